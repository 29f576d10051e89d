"""ε-distances, navigation policies and the ε-diameter (the paper's Definitions 3 and 4).

The ε-distance to a state is the least expected number of steps to it for a walker who explores with
chance ε. A terminal step restarts the walk. The time limit is left out, except as the way out of a trap.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import breadth_first_order

from qwarden.errors import InputError
from qwarden.poisoning.mdp.gauss_seidel import Dynamics, Sweeper, back_up
from qwarden.poisoning.mdp.model import Floats, Ints, Label, Mdp

_TIE = 1e-7
_MAX_SWEEPS = 100_000
_LOST = 1e6  # steps charged for a trap that nothing ends, so that a route still avoids it


@dataclass(frozen=True, eq=False)
class Route:
    distance: Floats  # [S], inf where the walker may never arrive
    from_start: float
    action: Ints  # [S]: the best action, and the lowest among ties


class Navigator:
    """Solves for one goal at a time, on nodes 0…S−1 (the states), S…2S−1 (exploring in each) and 2S (restart)."""

    def __init__(self, mdp: Mdp, epsilon: float) -> None:
        self._mdp, self._explores = mdp, epsilon > 0
        n_states, n_actions = mdp.shape
        pairs = np.flatnonzero(mdp.live_pairs)
        state = pairs // n_actions

        def linking(rows: Ints, columns: Ints, weights: Floats | float, width: int) -> sparse.csr_array:
            entries = np.broadcast_to(weights, rows.shape), (rows, columns)
            return sparse.csr_array(entries, shape=((2 * n_states + 1) * n_actions, width))

        unused = sparse.csr_array(mdp.onward.shape)
        ending = sparse.csr_array(mdp.expectation(mdp.terminal).reshape(-1, 1))
        outcomes = sparse.hstack([mdp.onward, unused, ending], format="csr")
        obeying = linking(pairs, pairs, 1 - epsilon, mdp.allowed.size)
        exploring = linking((n_states + state) * n_actions, pairs, 1 / mdp.allowed.sum(1)[state], mdp.allowed.size)
        starts = np.flatnonzero(mdp.start)
        self._matrix = (
            (obeying + exploring) @ outcomes
            + linking(pairs, n_states + state, epsilon, 2 * n_states + 1)
            + linking(np.full_like(starts, 2 * n_states * n_actions), starts, mdp.start[starts], 2 * n_states + 1)
        )
        self._reward = np.full((2 * n_states + 1, n_actions), -np.inf)
        self._reward[:n_states][mdp.live_pairs] = -1.0
        self._reward[n_states:, 0] = np.where(np.append(mdp.live, True), 0.0, -np.inf)
        links = self._matrix.tocoo()
        self._into = sparse.csr_array((links.data, (links.col, links.row // n_actions)), shape=(links.shape[1],) * 2)

    def route_to(self, goal: int) -> Route:
        mdp, matrix, reward = self._mdp, self._matrix, self._reward.copy()
        n_states, restart = mdp.n_states, 2 * mdp.n_states
        order = breadth_first_order(self._into, goal, return_predecessors=False)
        trapped = np.setdiff1d(np.flatnonzero(mdp.live), order)
        successor, weight = matrix.indices.astype(np.uint32), matrix.data.copy()
        if trapped.size:
            waiting = np.isin(np.repeat(np.arange(matrix.shape[0]) // mdp.n_actions, np.diff(matrix.indptr)), trapped)
            successor[waiting] = restart if mdp.horizon else goal
            reward[trapped] *= mdp.horizon or _LOST
        dynamics = Dynamics(matrix.indptr.astype(np.uint32), successor, weight)

        value = np.full(len(reward), -float(len(order)))
        value[goal] = 0.0
        sweeper = Sweeper(dynamics, np.concatenate([order[1:], trapped]).astype(np.uint32), len(value))
        value, _ = sweeper.settle(reward, value, absolute=0.0, relative=1e-13, max_sweeps=_MAX_SWEEPS)

        q, best = back_up(*dynamics, reward, value)
        action = (q >= (best - _TIE * np.abs(best))[:, None])[:n_states].argmax(axis=1)
        distance = np.where(mdp.live, -value[:n_states], np.inf)
        if trapped.size and not mdp.horizon:
            distance[self._may_be_trapped(trapped, goal, action)] = np.inf
        starts = np.flatnonzero(mdp.start)
        return Route(distance, float(mdp.start[starts] @ distance[starts]), action)

    def _may_be_trapped(self, trapped: Ints, goal: int, action: Ints) -> Ints:
        mdp = self._mdp
        taken = mdp.live_pairs & (self._explores | (np.arange(mdp.n_actions) == action[:, None]))
        taken[goal] = False
        graph, ends = mdp.graph(taken), (mdp.expectation(mdp.terminal) * taken).any(axis=1)
        doomed = np.isin(np.arange(mdp.n_states), trapped)
        while (wider := doomed | (graph @ doomed > 0) | (ends & mdp.start[doomed].any())).sum() > doomed.sum():
            doomed = wider
        return np.flatnonzero(doomed)


def epsilon_distance(mdp: Mdp, goal: Label, epsilon: float) -> Floats:
    """[S]: the ε-distance from each state to the goal."""
    if not mdp.live[state := mdp.states.index(goal)]:
        raise InputError(f"The learner never acts in state {mdp.states[state]}: it is terminal or unreachable.")
    return Navigator(mdp, epsilon).route_to(state).distance


def epsilon_diameter(mdp: Mdp, epsilon: float) -> float:
    """The largest ε-distance between two states that a learner acts in. It takes one solve for each state."""
    navigator = Navigator(mdp, epsilon)
    return max(float(navigator.route_to(int(goal)).distance[mdp.live].max()) for goal in np.flatnonzero(mdp.live))
