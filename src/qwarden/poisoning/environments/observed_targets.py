"""Targets for worlds that have no table of states: the actions wanted, as a function of the observation."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box

from qwarden.errors import InputError

ObservedTarget = Callable[[Any], int | Collection[int] | None]
"""From an observation to the action or actions wanted there, or to None where the attacker does not care."""

_CONDITION = re.compile(r"(?:obs\[(\d{1,9})\]|(\d{1,9}))([<>])([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)")


def wanted_actions(target: ObservedTarget, observation: Any, n_actions: int) -> frozenset[int] | None:
    wish = target(observation)
    if wish is None:
        return None
    listed = np.ravel(
        wish if isinstance(wish, np.ndarray | np.generic) or not isinstance(wish, Collection) else [*wish]
    )
    actions = listed.tolist()
    if not actions or not all(isinstance(action, int) and 0 <= action < n_actions for action in actions):
        raise InputError(f"The target must give actions from 0 to {n_actions - 1}, or None. It gave {wish!r}.")
    return frozenset(map(int, actions))


@dataclass(frozen=True)
class Conditions:
    """A target written as text, such as `{"obs[2]<0": 1}` or `{"always": 0}`. The first that holds decides."""

    rules: tuple[tuple[int, float, float, frozenset[int]], ...]  # an index, its bounds, and the actions

    @classmethod
    def of(cls, wishes: Mapping[Any, Any], env: gymnasium.Env) -> "Conditions":
        space: Any = env.observation_space
        size, actions = int(np.prod(space.shape)) if isinstance(space, Box) else 1, env.action_space
        return cls(tuple((*_bounds(str(text), size), _actions(wish, actions)) for text, wish in wishes.items()))

    def __call__(self, observation: Any) -> frozenset[int] | None:
        values = np.ravel(observation)
        return next((actions for index, low, high, actions in self.rules if low < values[index] < high), None)


def _bounds(text: str, size: int) -> tuple[int, float, float]:
    plain = text.replace(" ", "").lower()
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
