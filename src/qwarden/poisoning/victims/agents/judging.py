"""The true return of a policy: its mean over episodes of a clean environment."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Discrete
from gymnasium.vector import AutoresetMode, VectorEnv

from qwarden.errors import InputError
from qwarden.poisoning.environments.worlds import WorldEnv

Policy = Callable[[Any], Any]
AnyEnv = gymnasium.Env | VectorEnv

_NEGLIGIBLE = 1e-6  # a discount under which the rest of an episode is not played


@dataclass(frozen=True)
class Judging:
    episodes: int
    gamma: float
    horizon: int  # where an episode that has not ended is cut

    def __post_init__(self) -> None:
        if not (isinstance(self.episodes, int) and self.episodes > 0 and 0 < self.gamma <= 1):
            raise InputError("A policy is judged over 1 or more `episodes`, with a `gamma` above 0 and at most 1.")

    def true_return(self, policy: Policy, env: AnyEnv, seed: int) -> float:
        """The episodes come from the seed alone, and are not those of training."""
        play, at_once = (self._together, env.num_envs) if isinstance(env, VectorEnv) else (self._alone, 1)
        seeds = np.random.SeedSequence([seed, 1]).generate_state(-(-self.episodes // at_once)).tolist()
        mean = float(np.mean(np.ravel([play(policy, env, each) for each in seeds])[: self.episodes]))
        if not np.isfinite(mean):
            raise InputError(f"The policy's return is {mean}.")
        return mean

    def _alone(self, policy: Policy, env: Any, seed: int) -> Any:
        (observation, _), earned, discrete = env.reset(seed=seed), 0.0, isinstance(env.action_space, Discrete)
        for time in range(self.horizon):
            action = policy(observation)
            observation, reward, terminated, truncated, _ = env.step(np.asarray(action).item() if discrete else action)
            earned += (discount := self.gamma**time) * float(reward)
            if terminated or truncated or discount < _NEGLIGIBLE:
                break
        return earned

    def _together(self, policy: Policy, env: Any, seed: int) -> Any:
        """Only each sub-environment's first episode counts, or short ones would count more often."""
        (observations, _), earned, playing = env.reset(seed=seed), np.zeros(env.num_envs), np.ones(env.num_envs, bool)
        for time in range(self.horizon):
            observations, rewards, terminated, truncated, _ = env.step(policy(observations))
            earned += (discount := self.gamma**time) * np.where(playing, rewards, 0.0)
            playing &= ~(ended := terminated | truncated)
            if not playing.any() or discount < _NEGLIGIBLE:
                break
            if ended.any() and AutoresetMode(env.metadata["autoreset_mode"]) is AutoresetMode.DISABLED:
                observations, _ = env.reset(options={"reset_mask": ended})
        return earned


def as_policy(trained: Any) -> Policy:
    """What `train` returns: a function, or a model with Stable-Baselines3's `predict`."""
    if hasattr(trained, "predict"):
        return lambda observation: trained.predict(observation, deterministic=True)[0]
    if not callable(trained):
        raise InputError(f"`train` must return a function from an observation to an action, not {trained!r:.60}.")
    return trained


def random_policy(env: AnyEnv) -> Policy:
    if isinstance(core := env.unwrapped, WorldEnv) and isinstance(env.observation_space, Discrete):
        return lambda state: core.action_space.sample(core.mdp.allowed[state].astype("int8"))
    return lambda observation: env.action_space.sample()
