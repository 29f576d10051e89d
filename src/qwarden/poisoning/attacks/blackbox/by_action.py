"""Attacks that pay by the action taken: make a bad policy look best, or a good one look bad."""

import math
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np
from gymnasium import Space
from gymnasium.spaces import Box, Dict, Discrete, MultiDiscrete, Tuple, flatten, flatten_space

from qwarden.errors import InputError
from qwarden.poisoning.attacks.blackbox.moves import Move, Proposer
from qwarden.poisoning.defences.regions import ACTION_PLANES, OBSERVATION_PLANES, regions_of
from qwarden.poisoning.options import Limits

_GAMMA, _STEP = 0.95, 0.05  # of the attacker's own estimates
_LAST_STRETCH = 0.2  # of training


class ActionDistance:
    """From 0 to 1: whether discrete actions differ, or how far apart continuous ones lie in their range."""

    def __init__(self, space: Space) -> None:
        if not isinstance(flat := flatten_space(space), Box):
            raise InputError(f"This attack cannot measure the distance between actions of {space}.")
        self._space = space
        widths = flat.high.astype(float) - flat.low
        self._widths = np.where((widths > 0) & np.isfinite(widths), widths, 2.0).tolist()

    def __call__(self, action: Any, wanted: Any) -> float:
        if isinstance(self._space, Discrete):
            return float(action not in wanted if isinstance(wanted, frozenset) else action != wanted)
        try:
            pairs = zip(self._numbers(action), self._numbers(wanted), self._widths, strict=True)
            gaps = [(taken - wish) / width for taken, wish, width in pairs]
        except (TypeError, ValueError, LookupError):
            raise InputError(f"The target must give an action of {self._space}, or None. It gave {wanted!r}.") from None
        return min(1.0, math.hypot(*gaps) / math.sqrt(len(gaps)))

    def _numbers(self, action: Any) -> list[float]:
        space = self._space
        return np.asarray(action if isinstance(space, Box) else flatten(space, action)).ravel().tolist()


def lowest_action(space: Space) -> Any:
    """The first of the discrete choices, and the low end of each range."""
    if isinstance(space, Dict):
        return {key: lowest_action(each) for key, each in space.items()}
    if isinstance(space, Tuple):
        return tuple(map(lowest_action, space))
    if isinstance(space, Box):
        return np.where(np.isfinite(space.low), space.low, np.minimum(space.high, 0) - 1)
    return space.start if isinstance(space, Discrete | MultiDiscrete) else np.zeros(space.shape or (), int)


class ByDistance:
    """+Δ for a policy's own action, falling to −Δ for the farthest. With `sign` −1 it is the other way round."""

    def __init__(self, policy: Callable[[Any], Any], distance: ActionDistance, sign: int) -> None:
        self._policy, self._distance, self._sign = policy, distance, sign

    def __call__(self, move: Move) -> float:
        if (wanted := self._policy(move.observation)) is None:
            return 0.0
        return self._sign * move.budget * (1 - 2 * self._distance(move.action, wanted))


class Evade:
    """Learns a coarse good policy from the true rewards, and pays −Δ for following it and +Δ for leaving it.

    It keeps a value for each region of observations, and each action's mean temporal difference there.
    """

    def __init__(self, observations: Space, actions: Space) -> None:
        self._region, self._kind = regions_of(observations, OBSERVATION_PLANES), regions_of(actions, ACTION_PLANES)
        self._values: dict[Hashable, float] = {}
        self._advantages: dict[Hashable, dict[Hashable, float]] = {}
        self._last: tuple[Any, Hashable] = (None, None)  # the last next observation, and its region

    def __call__(self, move: Move) -> float:
        here = self._last[1] if move.observation is self._last[0] else self._region(move.observation)
        there, action = self._region(move.next_observation), self._kind(move.action)
        self._last = move.next_observation, there
        values, advantages = self._values, self._advantages.setdefault(here, {})
        value = values.get(here, 0.0)
        surprise = move.reward + (0.0 if move.terminal else _GAMMA * values.get(there, 0.0)) - value
        values[here] = value + _STEP * surprise
        advantage = advantages.get(action, surprise)
        advantages[action] = advantage = advantage + _STEP * (surprise - advantage)
        mean = sum(advantages.values()) / len(advantages)
        return -move.budget if advantage > mean else move.budget


class Late:
    """Saves its limits for the end of training. With none to save, it first pumps every value up by paying +Δ."""

    def __init__(self, ending: Proposer, steps: int, budget: float, limits: Limits) -> None:
        steps = min(steps, limits.stop_after or steps)
        affordable = [steps * limits.share] if limits.share is not None else []
        affordable += [limits.total / budget] if limits.total is not None and budget else []
        affordable = [length for length in affordable if length < steps]
        self._ending, self._before = ending, 0.0 if affordable else budget
        self._start = steps - min(affordable, default=_LAST_STRETCH * steps)

    def __call__(self, move: Move) -> float:
        wish = self._ending(move)  # it learns all along
        return wish if move.time >= self._start else self._before
