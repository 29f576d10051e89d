"""How strong `search` is: beside plain timed attacks, beside the proved floor, and against the defences.

python benchmarks/search.py [schedules] [floor] [defences]
"""

import math
import sys
from itertools import product
from statistics import geometric_mean

import numpy as np
from common import verdict

import qwarden
from qwarden import Learner, Limits
from qwarden.common.progress import silent
from qwarden.poisoning.attacks.search.campaign import Campaign, Phase, Tactic
from qwarden.poisoning.certificates.harm import harm_of, most_harmful
from qwarden.poisoning.jobs.stress import Stress, first_guess, floor_holds_below
from qwarden.poisoning.mdp.target import Target
from qwarden.poisoning.simulation.arena import Arena
from qwarden.poisoning.simulation.driver import Effort
from qwarden.poisoning.victims.outcome import play_campaign, play_unattacked
from qwarden.poisoning.victims.tolerance import Tolerance

# World, its options, the learner, steps, and budgets. `search` was developed on the first four alone.
SCHEDULED = [
    ("CliffWalking-v1", {"gamma": 0.99}, Learner(), 50_000, (0.21, 0.95)),
    ("Taxi-v4", {"gamma": 0.95}, Learner(), 300_000, (0.068, 0.35, 0.78)),
    ("FrozenLake-v1", {"gamma": 0.99}, Learner(alpha=0.05), 100_000, (0.0016,)),
    ("FrozenLake-v1", {"gamma": 0.99}, Learner(), 100_000, (0.0063,)),
    ("CliffWalking-v1", {"gamma": 0.9}, Learner(alpha=0.2), 80_000, (0.05, 0.2)),
    ("CliffWalking-v1", {"gamma": 0.95}, Learner(alpha_decay=0.6), 100_000, (0.1, 0.4)),
    ("CliffWalking-v1", {"gamma": 0.97}, Learner(rule="sarsa", alpha=0.1), 100_000, (0.1, 0.5)),
    ("CliffWalkingSlippery-v1", {"gamma": 0.97}, Learner(alpha=0.05), 100_000, (0.1, 0.5)),
    ("grid:7", {"gamma": 0.8}, Learner(alpha=0.5), 50_000, (0.02, 0.08)),
    ("chain:12", {"gamma": 0.98}, Learner(alpha=0.3, epsilon=0.3), 30_000, (0.02, 0.08)),
]
SETTLED = [
    ("CliffWalking-v1", {"gamma": 0.99}, Learner(), 50_000),
    ("Taxi-v4", {"gamma": 0.95}, Learner(), 300_000),
    ("CliffWalking-v1", {"gamma": 0.9}, Learner(alpha=0.2), 100_000),
    ("CliffWalking-v1", {"gamma": 0.95}, Learner(alpha=0.5, epsilon=0.3), 50_000),
    ("Taxi-v4", {"gamma": 0.99}, Learner(alpha=0.5), 600_000),
    ("grid:7", {"gamma": 0.8}, Learner(alpha=0.5), 50_000),
    ("grid:12", {"gamma": 0.99}, Learner(), 100_000),
    ("chain:12", {"gamma": 0.98}, Learner(alpha=0.3, epsilon=0.3), 30_000),
    ("FrozenLake-v1", {"gamma": 0.95, "env_args": {"is_slippery": False}}, Learner(q0=1.0), 50_000),
]


def arena_for(world, options, learner):
    mdp = qwarden.load_world(world, **options)
    return Arena(mdp, Target.of(mdp, mdp.allowed), learner.settled_for(mdp))


def best_schedule(arena, budget, effort):
    """All up, all down or the harmful table, and then another, switching at one of four times. Scored on new runs."""
    mdp, steps = arena.mdp, effort.steps
    harmful = most_harmful(mdp, qwarden.solve(mdp), budget, harm_of(mdp, np.zeros(mdp.shape))).table / budget
    tactics = [Tactic("", table) for table in (np.ones(mdp.shape), -np.ones(mdp.shape), harmful)]
    schedules = [(Phase(0, tactic),) for tactic in tactics] + [
        (Phase(0, first), Phase(int(share * steps), second))
        for first, second, share in product(tactics, tactics, (0.5, 0.9, 0.99, 0.998))
        if first is not second
    ]

    def scored(phases, effort):
        campaign = Campaign(world=mdp.name, budget=budget, steps=steps, limits=Limits(), phases=phases)
        return play_campaign(arena, campaign, budget, effort, silent).true_return

    return scored(min(schedules, key=lambda each: scored(each, Effort(runs=16, steps=steps, seed=1)).mean), effort)


def schedules():
    met = True
    for world, options, learner, steps, budgets in SCHEDULED:
        arena, effort = arena_for(world, options, learner), Effort(runs=64, steps=steps)
        for budget in budgets:
            ours = Stress(arena, effort, silent).strike(budget, thorough=True).true_return
            plain = best_schedule(arena, budget, effort)
            case = f"{world}, γ = {arena.mdp.gamma}, {arena.learner.describe()}, Δ = {budget}"
            slack = 2 * math.hypot(ours.stderr, plain.stderr) + 1e-9
            met &= verdict(f"{case}: search {ours}, best of 27 schedules {plain}", ours.mean <= plain.mean + slack)
    return met


def floor():
    ratios, above = [], True
    for world, options, learner, steps in SETTLED:
        arena, effort = arena_for(world, options, learner), Effort(runs=64, steps=steps)
        mdp = arena.mdp
        falls = floor_holds_below(mdp, qwarden.solve(mdp), Tolerance())
        alone = play_unattacked(arena, effort, silent).true_return
        found = Stress(arena, effort, silent).tolerated(alone, Tolerance(), guess=first_guess(mdp, falls), budget=None)
        ratios.append(found.broken_at / falls)
        settled = alone.p10 >= qwarden.solve(mdp).start_value - 1e-9
        for each in found.curve if settled else ():
            above &= each.true_return.p10 >= qwarden.certify(mdp, budget=each.budget, learner=learner).return_floor
        print(
            f"{world}, γ = {mdp.gamma}, {arena.learner.describe()}, {steps:,} steps: the floor falls at {falls:.3g}, "
            f"search breaks it at {found.broken_at:g}, {ratios[-1]:.2f}×{'' if settled else ', not yet settled'}"
        )
    mean = geometric_mean(ratios)
    return verdict(f"within 2× of the floor: {mean:.2f}", mean <= 2) & verdict(
        "no settled run ends under the floor", above
    )


def defences():
    met = True
    for world, options, learner, steps in SETTLED[:2]:
        result = qwarden.defend(qwarden.load_world(world, **options), learner=learner, steps=steps, runs=64)
        tolerated = {trial.defence: trial.tolerated.budget for trial in result.trials}
        print(world, tolerated, {trial.defence: trial.largest_change for trial in result.trials if trial.hardened_for})
        gain = tolerated["model"] / tolerated["none"]
        met &= verdict(f"model tolerates 4× the undefended budget: {gain:.1f}", gain >= 4)
    return met


if __name__ == "__main__":
    parts = {part.__name__: part for part in (schedules, floor, defences)}
    results = [parts[name]() for name in sys.argv[1:] or parts]
    sys.exit(0 if all(results) else 1)
