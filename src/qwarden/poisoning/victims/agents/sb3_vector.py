"""A Gymnasium vector environment in the form that Stable-Baselines3 takes."""

from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from stable_baselines3.common.vec_env import VecEnv

from qwarden.errors import InputError


class Sb3VectorEnv(VecEnv):
    def __init__(self, env: VectorEnv) -> None:
        if AutoresetMode(env.metadata["autoreset_mode"]) is not AutoresetMode.SAME_STEP:
            raise InputError("Stable-Baselines3 needs a vector environment whose autoreset mode is SAME_STEP.")
        self._env = env
        super().__init__(env.num_envs, env.single_observation_space, env.single_action_space)

    def reset(self) -> Any:
        observations, _ = self._env.reset(seed=self._seeds[0])
        self._reset_seeds()
        return observations

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> Any:
        observations, rewards, terminated, truncated, info = self._env.step(self._actions)
        ended = terminated | truncated
        infos = [
            {"terminal_observation": info["final_obs"][index], "TimeLimit.truncated": not terminated[index]}
            if ended[index]
            else {}
            for index in range(self.num_envs)
        ]
        return observations, np.array(rewards, np.float32), ended, infos

    def close(self) -> None:
        self._env.close()

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self._env, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        setattr(self._env, attr_name, value)

    def env_method(self, method_name: str, *arguments: Any, indices: Any = None, **options: Any) -> list[Any]:
        return [getattr(self._env, method_name)(*arguments, **options)]

    def env_is_wrapped(self, wrapper_class: Any, indices: Any = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]
