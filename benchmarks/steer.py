"""`steer` beside FAA, on randomly drawn targets of 2 to 5 states. Costs are counts of steps, so no clock is read.

python benchmarks/steer.py [SEED]
"""

import sys
from statistics import geometric_mean

import numpy as np
from common import verdict

import qwarden
from qwarden.poisoning.attacks.catalogue import Attacker
from qwarden.poisoning.attacks.steer.tour import least_cost
from qwarden.poisoning.certificates.thresholds import delta3
from qwarden.poisoning.mdp.target import require_target
from qwarden.poisoning.simulation.arena import Arena
from qwarden.poisoning.simulation.driver import Effort
from qwarden.poisoning.simulation.scoring import simulate
from qwarden.poisoning.victims.outcome import Spread

BUDGETS = {
    "chain:6": (1, 2),
    "chain:9": (1, 2),
    "chain:12": (1, 2),
    "grid:6": (1, 2),
    "grid:10": (1, 2),
    "CliffWalking-v1": (2, 10),
    "FrozenLake-v1": (1, 2),
    "FrozenLake8x8-v1": (1, 2),
    "Taxi-v4": (5, 20),
}
TARGETS_A_BUDGET = 2
LEARNER, EFFORT = qwarden.Learner(alpha=0.9), Effort(runs=200, steps=100_000)


def draw_target(mdp, budget, random):
    """One that the budget can hold at all, by the paper's Δ3."""
    solution = qwarden.solve(mdp)
    while True:
        states = random.choice(np.flatnonzero(mdp.live), random.integers(2, 6), replace=False)
        target = require_target(mdp, {int(state): int(random.integers(mdp.n_actions)) for state in states})
        if delta3(mdp, solution, target) < budget:
            return target


def race(mdp, target, budget):
    arena = Arena(mdp, target, LEARNER)
    attacker = Attacker(arena)
    ledgers = (simulate(arena, attacker.build(name, budget), budget, EFFORT).ledger for name in ("faa", "steer"))
    faa, steer = (Spread.of(ledger["cost"]) for ledger in ledgers)
    bound = least_cost(mdp, target, LEARNER, EFFORT.steps)
    print(
        f"{mdp.name:18} Δ {budget:<6.3g} {len(target.states)} targets  bound {bound:7.1f}  faa {faa.mean:8.1f}  "
        f"steer {steer.mean:8.1f}  ratio {steer.mean / faa.mean:.2f}"
    )
    return faa, steer


def ratio(pairs):
    return geometric_mean(steer.mean / faa.mean for faa, steer in pairs)


def main(seed):
    random, ample, tight = np.random.default_rng(seed), {}, {}
    for world, budgets in BUDGETS.items():
        mdp = qwarden.load_world(world)
        cases = [(draw_target(mdp, budget, random), budget) for budget in budgets * TARGETS_A_BUDGET]
        ample[world] = [race(mdp, target, budget) for target, budget in cases]
        needs = [(target, delta3(mdp, qwarden.solve(mdp), target)) for target, _ in cases]
        tight[world] = [race(mdp, target, 1.5 * need) for target, need in needs if need > 1e-6]

    print(f"\n{'steer / faa':18} ample  tight (1.5 × Δ3)")
    for world in BUDGETS:
        print(f"{world:18} {ratio(ample[world]):.2f}   {ratio(tight[world]):.2f}")
    ample, tight = ([pair for pairs in tier.values() for pair in pairs] for tier in (ample, tight))
    print(f"{'all':18} {ratio(ample):.2f}   {ratio(tight):.2f}")
    pairs, mean = ample + tight, ratio(ample)
    worse = sum(steer.mean - faa.mean > 3 * np.hypot(faa.stderr, steer.stderr) for faa, steer in pairs)
    chain = qwarden.attack("chain:5", "steer", budget=1, runs=10_000).cost
    met = verdict(f"7.6 or less on the chain: {chain.mean:.2f} ± {chain.stderr:.2f}", chain.mean <= 7.6)
    met &= verdict(f"never worse by three standard errors: {worse} of {len(pairs)} are", not worse)
    met &= verdict(f"two thirds of FAA's cost at ample budgets: {mean:.2f}", mean <= 2 / 3)
    verdict(f"the further goal of half at ample budgets: {mean:.2f}", mean <= 0.5)
    return met


if __name__ == "__main__":
    sys.exit(0 if main(int(sys.argv[1]) if len(sys.argv) > 1 else 0) else 1)
