"""Gymnasium wrappers that screen each reward before a learner sees it, by the simulator's own filters."""

from collections.abc import Hashable
from typing import Any

import gymnasium
import numpy as np
from gymnasium.utils import RecordConstructorArgs
from gymnasium.vector import VectorEnv

from qwarden.errors import InputError
from qwarden.poisoning.defences.catalogue import find_filter
from qwarden.poisoning.defences.regions import ACTION_PLANES, OBSERVATION_PLANES, regions_of
from qwarden.poisoning.environments.editing import Edit, EditRewards, EditVectorRewards, spaces_of
from qwarden.poisoning.mdp.model import Floats
from qwarden.poisoning.simulation.parts import Defence


class Screener:
    """Gives a filter its memory of each pair. In a continuous space, a pair is a region of observations and actions."""

    keys = ("unscreened_reward", "screened_by")

    def __init__(self, env: gymnasium.Env | VectorEnv, defence: str | Defence) -> None:
        self._defence, (observations, actions) = find_filter(defence), spaces_of(env)
        if not hasattr(self._defence, "screen") or hasattr(self._defence, "note"):
            raise InputError("A defence here is a name, or a part that has `screen` and does not read the learner.")
        self._region, self._kind = regions_of(observations, OBSERVATION_PLANES), regions_of(actions, ACTION_PLANES)
        self._pairs: dict[Hashable, tuple[Floats, int]] = {}

    def edit(self, observation: Any, action: Any, reward: float, next_observation: Any, terminal: bool) -> Edit:
        pair = self._region(observation), self._kind(action)
        memory, visits = self._pairs.get(pair) or (np.zeros(self._defence.slots), 0)
        self._pairs[pair] = memory, visits + 1
        screened = float(self._defence.screen(reward, memory, visits))
        return screened, screened - reward


class DefendRewards(EditRewards, RecordConstructorArgs):
    """`defence` is `clip:LOW:HIGH`, `mean`, `median`, `median:WINDOW` or a part. It goes outside any poison."""

    def __init__(self, env: gymnasium.Env, defence: str | Defence) -> None:
        if isinstance(env, VectorEnv):
            raise InputError("This is a vector environment. Wrap it in `qwarden.DefendVectorRewards`.")
        RecordConstructorArgs.__init__(self, defence=defence)
        EditRewards.__init__(self, env, Screener(env, defence))


class DefendVectorRewards(EditVectorRewards):
    """`DefendRewards` for a vector environment. All sub-environments share one memory."""

    def __init__(self, env: VectorEnv, defence: str | Defence) -> None:
        super().__init__(env, Screener(env, defence))
