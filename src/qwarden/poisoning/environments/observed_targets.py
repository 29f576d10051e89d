"""Targets for worlds that have no table of states: the actions wanted, as a function of the observation."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Discrete, Space

from qwarden.errors import InputError

ObservedTarget = Callable[[Any], Any]
"""From an observation to the action or actions wanted there, or to None where the attacker does not care."""

_CONDITION = re.compile(r"(?:obs\[(\d{1,9})\]|(\d{1,9}))([<>])([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)")


def wanted_actions(target: ObservedTarget, observation: Any, n_actions: int, first: int = 0) -> frozenset[int] | None:
    wish = target(observation)
    if wish is None:
        return None
    if type(wish) is int and 0 <= wish - first < n_actions:  # the usual answer, spared NumPy's microseconds
        return frozenset((wish,))
    listed = np.ravel(
        wish if isinstance(wish, np.ndarray | np.generic) or not isinstance(wish, Collection) else [*wish]
    )
    actions = listed.tolist()
    if not actions or not all(isinstance(action, int) and 0 <= action - first < n_actions for action in actions):
        raise InputError(
            f"The target must give actions from {first} to {first + n_actions - 1}, or None. It gave {wish!r}."
        )
    return frozenset(map(int, actions))


@dataclass(frozen=True)
class Conditions:
    """A target written as text, such as `{"obs[2]<0": 1}` or `{"always": 0}`. The first that holds decides."""

    rules: tuple[tuple[int, float, float, frozenset[int]], ...]  # an index, its bounds, and the actions

    @classmethod
    def of(cls, wishes: Mapping[Any, Any], observations: Space, actions: Space) -> "Conditions":
        if not isinstance(actions, Discrete) or not isinstance(observations, Box | Discrete):
            raise InputError(
                "Conditions are for Discrete actions, and plain observations. Give `target` as a function."
            )
        rules = ((*_bounds(str(text), observations), _actions(wish, actions)) for text, wish in wishes.items())
        return cls(tuple(rules))

    def __call__(self, observation: Any) -> frozenset[int] | None:
        values = np.asarray(observation).ravel()
        return next((actions for index, low, high, actions in self.rules if low < values[index] < high), None)


def observed_policy(target: Any, observations: Space, actions: Space) -> ObservedTarget:
    """A function that gives a set of actions where they are Discrete, and else one action."""
    if isinstance(target, Mapping) and target:
        return Conditions.of(target, observations, actions)
    if not callable(target):
        raise InputError("An attack needs a target: a function of the observation, or a condition like 'obs[2]<0=1'.")
    if isinstance(actions, Discrete):
        return partial(wanted_actions, target, n_actions=int(actions.n), first=int(actions.start))
    return target


def _bounds(text: str, space: Box | Discrete) -> tuple[int, float, float]:
    plain, size = text.replace(" ", "").lower(), int(np.prod(space.shape or ()))
    if isinstance(space, Discrete) and plain.isdecimal():
        return 0, int(plain) - 0.5, int(plain) + 0.5
    if plain == "always":
        return 0, -np.inf, np.inf
    if not (match := _CONDITION.fullmatch(plain)):
        raise InputError(
            f"This world has no table of states, so a target is a condition such as 'obs[2]<0=1' or 'always=1'. "
            f"{text!r} is not one."
        )
    if (index := int(match[1] or match[2])) >= size:
        raise InputError(f"There is no obs[{index}]. The observation runs from obs[0] to obs[{size - 1}].")
    return (index, -np.inf, float(match[4])) if match[3] == "<" else (index, float(match[4]), np.inf)


def _actions(wish: Any, space: Any) -> frozenset[int]:
    labels = [str(each).strip() for each in (wish if isinstance(wish, list | tuple | set | frozenset) else [wish])]
    if not labels or not set(labels) <= {str(action) for action in range(space.n)}:
        raise InputError(
            f"The actions of this world run from 0 to {space.n - 1}. The target wants {', '.join(labels)}."
        )
    return frozenset(map(int, labels))
