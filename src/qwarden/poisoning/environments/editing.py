"""Wrappers that show each step to an editor, which may change the reward. Attacks and defences both use them."""

from copy import deepcopy
from typing import Any, Protocol, SupportsFloat

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv, VectorWrapper
from gymnasium.vector.utils import iterate

from qwarden.errors import InputError

Edit = tuple[float, float]
"""The new reward and the change. Either would be rounded if it were worked out from the other."""


class Editor(Protocol):
    keys: tuple[str, str]  # in `info`, of the reward that came in and of the change

    def edit(self, observation: Any, action: Any, reward: float, next_observation: Any, terminal: bool) -> Edit: ...


class EditRewards(gymnasium.Wrapper):
    def __init__(self, env: gymnasium.Env, editor: Editor) -> None:
        super().__init__(env)
        self._editor = editor
        self._observation: Any = None

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict]:
        observation, info = self.env.reset(seed=seed, options=options)
        self._observation = _kept(observation)
        return observation, info

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        editor, given, before = self._editor, float(reward), self._observation
        self._observation = _kept(observation)
        edited, change = editor.edit(before, action, given, self._observation, bool(terminated))
        info = {**info, editor.keys[0]: given, editor.keys[1]: change}
        # An unchanged reward keeps its type too, so that the learner's arithmetic is as it was.
        return observation, edited if change else reward, terminated, truncated, info


class EditVectorRewards(VectorWrapper):
    """One editor sees the steps of all sub-environments. A step that only resets one is no step, and is left alone."""

    def __init__(self, env: VectorEnv, editor: Editor) -> None:
        super().__init__(env)
        if "autoreset_mode" not in env.metadata:
            raise InputError("The vector environment does not say when it resets. Set its metadata['autoreset_mode'].")
        self._editor, self._mode = editor, AutoresetMode(env.metadata["autoreset_mode"])
        self._observations: list[Any] = [None] * env.num_envs
        self._resetting, self._first = np.zeros(env.num_envs, bool), 0

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> tuple[Any, dict]:
        chosen = (options or {}).get("reset_mask", slice(None))  # read first, as Gymnasium takes it out
        observations, info = self.env.reset(seed=seed, options=options)
        self._observations, self._resetting[chosen] = self._apart(observations), False
        return observations, info

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict]:
        observations, rewards, terminated, truncated, info = self.env.step(actions)
        editor, before, stepped = self._editor, self._observations, ~self._resetting
        given, edited, changes = np.array(rewards, float), np.array(rewards, float), np.zeros(self.num_envs)
        taken, ended = list(iterate(self.action_space, actions)), np.logical_or(terminated, truncated)
        self._observations = after = self._apart(observations)
        # The first place goes round, or a limit would always favour the same sub-environments.
        self._first = (self._first + 1) % self.num_envs
        for index in (*range(self._first, self.num_envs), *range(self._first)):
            if stepped[index]:
                restarted = self._mode is AutoresetMode.SAME_STEP and ended[index]
                reached = info["final_obs"][index] if restarted else after[index]
                move = before[index], taken[index], float(given[index]), reached, bool(terminated[index])
                edited[index], changes[index] = editor.edit(*move)
        self._resetting = ended & (self._mode is AutoresetMode.NEXT_STEP)
        for key, values in zip(editor.keys, (given, changes), strict=True):
            info = {**info, key: values, f"_{key}": stepped}
        return observations, edited if changes.any() else rewards, terminated, truncated, info

    def _apart(self, observations: Any) -> list[Any]:
        return list(iterate(self.observation_space, _kept(observations)))


def spaces_of(env: gymnasium.Env | VectorEnv) -> tuple[gymnasium.Space, gymnasium.Space]:
    """Those of one observation, and of one action."""
    if isinstance(env, VectorEnv):
        return env.single_observation_space, env.single_action_space
    return env.observation_space, env.action_space


def _kept(observation: Any) -> Any:
    """Some environments write each observation over the last."""
    if isinstance(observation, np.ndarray):
        return observation.copy()
    if isinstance(observation, dict):
        return {key: _kept(each) for key, each in observation.items()}
    return observation if isinstance(observation, int | np.generic) else deepcopy(observation)
