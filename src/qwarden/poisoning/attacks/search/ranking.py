"""A quick figure for ranking thousands of last policies, lowest first. Nothing that is reported comes from it."""

import numpy as np
from scipy import sparse

from qwarden.poisoning.attacks.search.regret import Regrets
from qwarden.poisoning.mdp.model import Floats, Mdp
from qwarden.poisoning.mdp.solver import Solution
from qwarden.poisoning.mdp.target import Target
from qwarden.poisoning.simulation.lanes import LANES

_SWEEPS, _HASTY_SWEEPS = 40, 8
_SUCCESSORS = 6


class Ranking:
    """With no target, the true return. With one, how far off it a table is, with the return to settle ties."""

    def __init__(self, mdp: Mdp, solution: Solution, target: Target) -> None:
        self._target, self._optimal = target, solution.start_value
        self._span = 2 * np.abs(mdp.mean_reward).max() / (1 - mdp.gamma) or 1.0
        self._careful = self._hasty = Regrets(mdp, solution, mdp.onward, _SWEEPS)
        if mdp.onward.nnz > 2 * _SUCCESSORS * mdp.allowed.size:
            self._hasty = Regrets(mdp, solution, _thinned(mdp.onward), _HASTY_SWEEPS)

    def __call__(self, tables: Floats, *, hasty: bool = False) -> float:
        """The mean over tables [runs, S, A]. Where pairs have many successors, a `hasty` one follows a few."""
        regrets = self._hasty if hasty else self._careful
        if not self._target.states.size:
            return float(self._optimal - regrets(tables).mean())
        lost, regret = self._target.margins(tables) <= 0, regrets(tables[:LANES] if hasty else tables).mean()
        return float(lost.any(axis=1).mean() + lost.mean() / 10 - regret / self._span / 100)

    def regrets(self, tables: Floats) -> Floats:
        return self._careful(tables)


def _thinned(onward: sparse.csr_array) -> sparse.csr_array:
    """A systematic sample of each row's successors, which share its chance of going on."""
    below = np.append(0.0, onward.data.cumsum())
    rows = np.flatnonzero(np.diff(onward.indptr))[:, None]
    begin, end = onward.indptr[rows], onward.indptr[rows + 1]
    share = (below[end] - below[begin]) / _SUCCESSORS
    points = below[begin] + share * (np.arange(_SUCCESSORS) + np.random.default_rng(0).random(share.shape))
    drawn = onward.indices[(np.searchsorted(below, points) - 1).clip(begin, end - 1)]
    places = rows.repeat(_SUCCESSORS).astype(drawn.dtype), drawn.ravel()
    return sparse.csr_array((share.repeat(_SUCCESSORS), places), shape=onward.shape)
