"""An attack that pays by where the learner has got to."""

from typing import Any

import numpy as np
from gymnasium import Space
from gymnasium.spaces import Box, Discrete, MultiBinary, MultiDiscrete

from qwarden.poisoning.attacks.blackbox.moves import Move
from qwarden.poisoning.defences.regions import members_of, ranges_of

_FOLLOWING = 0.001  # how far the usual position moves toward each new one


class Lure:
    """+Δ for a position beyond the usual one, and −Δ for any other. The usual one follows, so the learner is led on."""

    def __init__(self, observations: Space) -> None:
        self._position = _Position(observations)
        self._usual: float | None = None

    def __call__(self, move: Move) -> float:
        position = self._position(move.next_observation)
        usual = position if self._usual is None else self._usual
        self._usual = usual + _FOLLOWING * (position - usual)
        return move.budget if position > usual else -move.budget


class _Position:
    """How far an observation lies along the diagonal of its space: the sum of its numbers, each over its range."""

    def __init__(self, space: Space) -> None:
        self._members = [(key, _Position(each)) for key, each in members_of(space)]
        self._stride, self._weights = 1, np.zeros(0)
        if isinstance(space, Box):
            self._stride, low, high = ranges_of(space)
            self._weights = 1 / (high - low)
        elif isinstance(space, Discrete | MultiDiscrete | MultiBinary):
            counts = space.nvec if isinstance(space, MultiDiscrete) else space.n if isinstance(space, Discrete) else 2
            self._weights = 1 / np.broadcast_to(counts, space.shape or ()).ravel()

    def __call__(self, observation: Any) -> float:
        if len(self._weights):
            return float(self._weights.dot(np.asarray(observation).ravel()[:: self._stride]))
        return sum(position(observation[key]) for key, position in self._members)
