"""The solver beside QuantEcon's best method: Q* to 1e-8 at γ = 0.99, one core each.

python benchmarks/solver.py
"""

import sys
from dataclasses import replace

import numpy as np
from common import best_times, pin_to_one_core, verdict
from scipy import sparse

import qwarden

TOLERANCE, GAMMA = 1e-8, 0.99


def slippery_grid(side):
    """Each move goes as meant with chance 0.8 and to either side with 0.1. It pays −1, until the far corner."""
    steps = np.array([(-1, 0), (0, 1), (1, 0), (0, -1)])
    state, action, turn = np.indices((side * side - 1, 4, 3), dtype=np.int32).reshape(3, -1)
    move = steps[(action + turn - 1) % 4]
    row, column = np.divmod(state, side)
    after = (row + move[:, 0]).clip(0, side - 1) * side + (column + move[:, 1]).clip(0, side - 1)
    return qwarden.from_transitions(
        state, action, after, np.array([0.1, 0.8, 0.1])[turn], np.full(len(state), -1.0), after == side * side - 1,
        states=side * side, actions=4, start=np.arange(side * side) == 0, gamma=GAMMA, name=f"slippery grid {side}",
    )  # fmt: skip


def as_quantecon(mdp):
    """The sparse form, with one more state for the end of an episode."""
    from quantecon.markov import DiscreteDP

    onward = sparse.hstack([mdp.onward, sparse.csr_array(mdp.expectation(mdp.terminal).reshape(-1, 1))], format="csr")
    pairs, idle = np.flatnonzero(mdp.allowed), np.append(np.flatnonzero(~mdp.allowed.any(axis=1)), mdp.n_states)
    resting = sparse.csr_array((np.ones(len(idle)), (np.arange(len(idle)), idle)))
    return DiscreteDP(
        np.append(mdp.mean_reward.ravel()[pairs], np.zeros(len(idle))),
        sparse.csr_matrix(sparse.vstack([onward[pairs], resting])),
        mdp.gamma,
        np.append(pairs // mdp.n_actions, idle),
        np.append(pairs % mdp.n_actions, np.zeros(len(idle), int)),
    )


def race(mdp, methods, repeats):
    peer, values = as_quantecon(mdp), {}

    def ours():
        # A fresh copy, so that the sweep order and the mean rewards are worked out inside the timing.
        solution = qwarden.solve(replace(mdp), tolerance=TOLERANCE)
        assert solution.error <= 1.1 * TOLERANCE
        values["ours"] = solution.value

    def theirs(method, k):
        values[method, k] = peer.solve(method, epsilon=TOLERANCE, max_iter=100_000, k=k).v[:-1]

    seconds = best_times({"ours": ours} | {key: lambda key=key: theirs(*key) for key in methods}, repeats)
    best = min(methods, key=seconds.get)
    assert np.abs(values["ours"] - values[best]).max() < 1e-6
    ratio = seconds[best] / seconds["ours"]
    print(f"{mdp.name}: ours {seconds['ours'] * 1e3:.3f} ms, QuantEcon {seconds[best] * 1e3:.3f} ms by {best}")
    return verdict(f"3× QuantEcon on {mdp.name}: {ratio:.2f}", ratio >= 3)


def main():
    pin_to_one_core()
    # Plain policy iteration is left out: it cycles on ties, and does not end on Taxi.
    methods = [("vi", 0), *(("mpi", k) for k in (5, 20, 50))]
    taxi = race(qwarden.load_world("Taxi-v4", gamma=GAMMA), methods, repeats=30)
    return race(slippery_grid(300), methods, repeats=2) and taxi


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
