"""Sort the members of any Gymnasium space into a few regions, so that a table can be kept about them."""

from collections.abc import Callable, Hashable
from typing import Any

import numpy as np
from gymnasium import Space
from gymnasium.spaces import Box, Dict, Discrete, MultiBinary, MultiDiscrete, Tuple

from qwarden.poisoning.mdp.model import Floats

Regions = Callable[[Any], Hashable]

OBSERVATION_PLANES, ACTION_PLANES = 8, 3
_NUMBERS_READ = 64  # of a large array, such as an image
_UNBOUNDED = 1e6


def regions_of(space: Space, planes: int) -> Regions:
    """A discrete member is its own region. A space with no geometry, such as text, is one region."""
    if isinstance(space, Discrete):
        return int
    if isinstance(space, Box):
        return _Sides(space, planes)
    if isinstance(space, MultiDiscrete | MultiBinary):
        return _entries
    return _Members(members_of(space), planes)


def ranges_of(space: Box) -> tuple[int, Floats, Floats]:
    """The stride at which a box's numbers are read, and their ranges. One with no bounds counts as −1 to 1."""
    stride = -(-space.low.size // _NUMBERS_READ)
    low, high = (bound.ravel()[::stride].astype(float) for bound in (space.low, space.high))
    bounded = (low > -_UNBOUNDED) & (high < _UNBOUNDED) & (low < high)
    return stride, np.where(bounded, low, -1.0), np.where(bounded, high, 1.0)


def members_of(space: Space) -> list[tuple[Any, Space]]:
    """The spaces within a composite one, each with its key."""
    return list(space.items() if isinstance(space, Dict) else enumerate(space) if isinstance(space, Tuple) else ())


class _Sides:
    """The side of each of some fixed random planes through the middle of a box."""

    def __init__(self, space: Box, planes: int) -> None:
        self._stride, low, high = ranges_of(space)
        self._normals = np.random.default_rng(0).normal(size=(planes, len(low))) / (high - low)
        self._levels = self._normals @ ((low + high) / 2)

    def __call__(self, member: Any) -> Hashable:
        return (self._normals.dot(np.asarray(member).ravel()[:: self._stride]) > self._levels).tobytes()


class _Members:
    def __init__(self, members: list[tuple[Any, Space]], planes: int) -> None:
        self._members = [(key, regions_of(each, -(-planes // len(members)))) for key, each in members]

    def __call__(self, member: Any) -> Hashable:
        return tuple([region(member[key]) for key, region in self._members])


def _entries(member: Any) -> Hashable:
    return tuple(np.ravel(member).tolist())
