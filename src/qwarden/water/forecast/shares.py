"""Where the next breaks will fall: a log-linear model whose weights are learned as the log unfolds.

Zone z gets the share p(z) ∝ exp(θ·f(z)). The features f start with the logarithms of the zone's
long-run share of breaks, of its area, and of the density of breaks around it. The others say how far
the zone, and its neighbours, have run above their long-run share: lately, in this season of the
year, and whenever breaks came at the present pace, as they do in a cold snap.

θ starts at plain counting. After each window it takes one Newton step on the log-likelihood, with
old evidence fading, so a feature counts only as far as it has predicted in this city. The
forecaster sees a window only after it has predicted it, so no later record can reach a forecast.
"""

import numpy as np
from scipy.sparse import csr_array

from qwarden.water.model.breaks import DAY
from qwarden.water.model.graph import Graph

# Memories are in breaks: the count of later ones that shrinks a break's weight to 1/e.
_LONG_MEMORY = 15_000
_WEIGHT_MEMORY = 3_000
_MEMORIES = np.array([5, 45, 150, 600, 3_000])
_SEASON_SHARPNESS = np.array([[2.0], [8.0]])
_SEASONS = np.linspace(0, 2 * np.pi, 36, endpoint=False)
_PACES = np.linspace(0, 7.5, 31)  # log(1 + days that the last 30 breaks took)
# Breaks added to both sides of each ratio, so that a thin count says little.
_SHRINKAGE = np.array([1, 1, 2, 5, 10, 10, 10, 10])[:, None]
_PRIOR_PRECISION = 30.0
_LONGEST_STEP = 0.5
_FLOOR = 0.002  # shared evenly, so that no zone is ever ruled out


class Forecaster:
    """`size` is each zone's area, and `graph` says which are near each other. Each starts with one break."""

    def __init__(self, graph: Graph, size: np.ndarray) -> None:
        places = graph.nodes
        self._near = csr_array((np.ones(len(graph.head)), graph.head, graph.first), shape=(places, places))
        self._log_size, self._log_size_around = np.log(size), np.log(size + self._near @ size)
        self._lately = np.zeros((len(_MEMORIES), places))
        self._by_season = np.zeros((len(_SEASONS), places))
        self._by_pace = np.zeros((len(_PACES), places))
        self._last_days = np.zeros(0)
        self._features = self._describe()
        self._counting = np.eye(len(self._features))[0]
        self._prior = _PRIOR_PRECISION * np.eye(len(self._features))
        self._weights, self._precision = self._counting.copy(), self._prior.copy()

    def shares(self) -> np.ndarray:
        """The chance that the next break falls in each place."""
        score = self._weights @ self._features
        odds = np.exp(score - score.max())
        return (1 - _FLOOR) * odds / odds.sum() + _FLOOR / len(odds)

    def learn(self, time: np.ndarray, place: np.ndarray) -> None:
        """Take in the next breaks, in order."""
        self._step(place)
        self._count((time - np.datetime64(0, "s")) / DAY, place)
        self._features = self._describe()

    def _step(self, place: np.ndarray) -> None:
        shares, faded = self.shares(), -np.expm1(-len(place) / _WEIGHT_MEMORY)
        centred = self._features - (self._features @ shares)[:, None]
        self._precision += faded * (self._prior - self._precision) + len(place) * (centred * shares) @ centred.T
        gradient = centred[:, place].sum(axis=1) - faded * self._prior @ (self._weights - self._counting)
        step = np.linalg.solve(self._precision, gradient)
        self._weights += step / max(1.0, float(np.linalg.norm(step)) / _LONGEST_STEP)

    def _count(self, days: np.ndarray, place: np.ndarray) -> None:
        self._last_days = np.concatenate([self._last_days, days])[-30:]
        self._lately *= np.exp(-len(place) / _MEMORIES)[:, None]
        np.add.at(self._lately.T, place, np.exp(-np.arange(len(place))[::-1, None] / _MEMORIES))
        season = np.rint(days / 365.25 * len(_SEASONS)).astype(int) % len(_SEASONS)
        for table, row in ((self._by_season, season), (self._by_pace, np.abs(_PACES - self._pace()).argmin())):
            table *= np.exp(-len(place) / _LONG_MEMORY)
            np.add.at(table, (row, place), 1.0)

    def _pace(self) -> float:
        return float(np.log1p(self._last_days[-1] - self._last_days[0])) if len(self._last_days) else 0.0

    def _describe(self) -> np.ndarray:
        """(features, places)"""
        usual = self._by_season.sum(axis=0) + 1
        usual /= usual.sum()
        # The next window's middle is expected half the last one's length from now.
        middle = 1.5 * self._last_days[-1] - 0.5 * self._last_days[0] if len(self._last_days) else 0.0
        like_season = np.exp(_SEASON_SHARPNESS * (np.cos(_SEASONS - 2 * np.pi * middle / 365.25) - 1))
        like_pace = np.exp(-2 * (_PACES - self._pace()) ** 2)
        seen = np.vstack([self._lately, like_season @ self._by_season, like_pace @ self._by_pace])
        total = seen.sum(axis=1, keepdims=True)
        seen_near, usual_near = (self._near @ seen.T).T, self._near @ usual
        return np.vstack(
            [
                np.log(usual),
                self._log_size,
                np.log(usual + usual_near) - self._log_size_around,
                np.log((seen + _SHRINKAGE) / (total * usual + _SHRINKAGE)),
                np.log((seen_near + 2 * _SHRINKAGE) / (total * usual_near + 2 * _SHRINKAGE)),
            ]
        )
