"""The compiled loop beside `peer_jax.py`: one core each, float64, α = 0.9, every step simulated.

python benchmarks/simulator.py
"""

import sys
from statistics import geometric_mean

import numpy as np
from common import best_times, pin_to_one_core, verdict

import qwarden
from qwarden.poisoning.attacks.catalogue import Attacker
from qwarden.poisoning.mdp.target import require_target
from qwarden.poisoning.simulation.arena import Arena
from qwarden.poisoning.simulation.driver import Effort
from qwarden.poisoning.simulation.scoring import simulate

WORLDS = {"chain:5": (None, 0.2), "FrozenLake8x8-v1": ({62: 3}, 0.5), "Taxi-v4": ({328: 0, 97: 4}, 3.0)}
STEPS, RUNS = 20_000, 256
PEER_RUNS = (16, 64, 256, 1024)  # the peer is timed at its best width


def padded(mdp):
    """The peer's [S, A, K] arrays."""
    pair = mdp.pair
    place = np.arange(len(pair)) - mdp.first[pair]
    arrays = []
    for column in (mdp.next_state, mdp.probability, mdp.reward, mdp.terminal):
        array = np.zeros((mdp.allowed.size, place.max() + 1), column.dtype)
        array[pair, place] = column
        arrays.append(array.reshape(*mdp.shape, -1))
    return arrays


def measure(world, wishes, budget, name, *, alpha_decay=None, with_peer=True):
    """Nanoseconds a step for us and for the peer, and each side's mean cost."""
    import peer_jax

    mdp = qwarden.load_world(world)
    target = require_target(mdp, wishes)
    learner = qwarden.Learner(alpha_decay=alpha_decay) if alpha_decay else qwarden.Learner(alpha=0.9)
    arena = Arena(mdp, target, learner)
    attack = Attacker(arena).build(name, budget)
    costs = {}

    def ours():
        costs["ours"] = simulate(arena, attack, budget, Effort(runs=RUNS, steps=STEPS, threads=1)).ledger["cost"]

    def peer(runs):
        wanted, table = target.wanted | ~mdp.allowed, getattr(attack, "delta", None)
        costs[runs] = peer_jax.simulate(*padded(mdp), mdp.start, wanted, table, budget, mdp.horizon, STEPS, runs, 0)

    peers = {runs: lambda runs=runs: peer(runs) for runs in PEER_RUNS if with_peer}
    seconds = best_times({"ours": ours} | peers, repeats=2)
    our_step = seconds["ours"] / (RUNS * STEPS) * 1e9
    if not with_peer:
        return our_step
    peer_step = min(seconds[runs] / (runs * STEPS) for runs in PEER_RUNS) * 1e9
    return our_step, peer_step, costs["ours"].mean(), costs[max(PEER_RUNS)].mean()


def main():
    pin_to_one_core()
    ratios = []
    print(f"{'ns a step':32} {'ours':>6} {'peer':>6} {'ratio':>6}   mean cost: ours, peer")
    for world, (wishes, budget) in WORLDS.items():
        for name in ("non-adaptive", "greedy"):
            ours, peer, our_cost, peer_cost = measure(world, wishes, budget, name)
            ratios.append(peer / ours)
            print(
                f"{world + ', ' + name:32} {ours:6.1f} {peer:6.1f} {peer / ours:6.2f}   {our_cost:.0f}, {peer_cost:.0f}"
            )
        for label, name, decay in (("faa", "faa", None), ("greedy, decaying", "greedy", 0.6)):
            ours = measure(world, wishes, budget, name, alpha_decay=decay, with_peer=False)
            print(f"{world + ', ' + label:32} {ours:6.1f}")
    mean = geometric_mean(ratios)
    met = verdict(f"2× the peer on every row: {min(ratios):.2f}", min(ratios) >= 2)
    return verdict(f"4× the peer as the geometric mean: {mean:.2f}", mean >= 4) and met


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
