"""Policy iteration with linear solves, for worlds on which sweeps crawl: those with many successors, or γ near 1.

Like the sweeps it proves nothing: `solver` bounds the error of what it returns.
"""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import bicgstab

from qwarden.poisoning.mdp.model import Flags, Floats, Mdp

MAX_STATES = 3000
_MOST_ROUNDS = 100
_STATES_TO_ITERATE, _MOST_PRODUCTS = 400, 60
EPSILON = float(np.finfo(float).eps)
_RESIDUAL = 32 * EPSILON
_GAIN = 8 * EPSILON  # of the largest value. An action changes only for more, so ties cannot cycle


def worth_in_sweeps(mdp: Mdp, *, average: bool) -> float:
    """About how many sweeps take as long, or infinity where a dense matrix would be too large."""
    if mdp.n_states > MAX_STATES:
        return np.inf
    entries_a_solve = 100_000 + mdp.n_states**3 / 50
    return entries_a_solve / (len(mdp.reward) + mdp.allowed.size) * (1 if average else 4)


def best_values(mdp: Mdp, reward: Floats, value: Floats) -> Floats:
    """[S]: V* from a guess. A reward [S, A] of −inf forbids a pair."""
    states, actions, policy = np.arange(mdp.n_states), np.arange(mdp.n_actions), None
    for _ in range(_MOST_ROUNDS):
        q = reward + mdp.gamma * (mdp.onward @ value).reshape(mdp.shape)
        better = q.argmax(axis=1)
        if policy is not None:
            improves = q[states, better] > q[states, policy] + _GAIN * np.abs(value).max()
            if not improves.any():
                break
            better = np.where(improves, better, policy)
        policy = better
        value = mixed_values(mdp, reward, (policy[:, None] == actions) & (reward > -np.inf))
    return value


def mixed_values(mdp: Mdp, reward: Floats, taken: Flags) -> Floats:
    """[S]: the values of choosing evenly among the pairs `taken`, and 0 in a state that takes none."""
    pairs = np.flatnonzero(taken)
    states = pairs // mdp.n_actions
    mixing = sparse.csr_array((1 / taken.sum(axis=1)[states], (states, pairs)), (mdp.n_states, taken.size))
    paid = mixing @ np.where(taken, reward, 0.0).ravel()
    return _solved(sparse.eye_array(mdp.n_states, format="csr") - mdp.gamma * (mixing @ mdp.onward), paid)


def _solved(matrix: sparse.csr_array, paid: Floats) -> Floats:
    """Where a walk soon forgets its start, a few dozen products are as exact as elimination, and far quicker."""
    if len(paid) >= _STATES_TO_ITERATE:
        with np.errstate(all="ignore"):  # a breakdown fails the test below
            value, _ = bicgstab(matrix, paid, rtol=EPSILON, maxiter=_MOST_PRODUCTS // 2)
            if np.abs(matrix @ value - paid).max() < _RESIDUAL * np.abs(value).max():
                return value
    return np.linalg.solve(matrix.toarray(), paid)
