"""Stable-Baselines3's algorithms, by name."""

from typing import Any

import gymnasium
from gymnasium.spaces import Dict
from gymnasium.vector import VectorEnv

from qwarden.errors import InputError, require_extra, suggest
from qwarden.poisoning.simulation.driver import Effort

# The last three update at every step, so a step costs them far more.
_USUAL_STEPS = {"PPO": 30_000, "A2C": 30_000, "DQN": 100_000, "SAC": 10_000, "TD3": 10_000, "DDPG": 10_000}


class Sb3:
    """A `train` that learns for `steps`. The `options` go to the algorithm, whose own defaults hold otherwise."""

    def __init__(self, algorithm: str, steps: int | None = None, **options: Any) -> None:
        if algorithm.upper() not in _USUAL_STEPS:
            raise InputError(f"Stable-Baselines3 has no {algorithm!r}. {suggest(algorithm, _USUAL_STEPS)}")
        require_extra("agents", "stable_baselines3")
        if "seed" in options:
            raise InputError("Each run gives the agent its own seed, so its options take none.")
        self.algorithm, self.options = algorithm.upper(), options
        self.steps = _USUAL_STEPS[self.algorithm] if steps is None else Effort(steps=steps).steps

    def describe(self) -> str:
        options = ", ".join(f"{key}={value!r}" for key, value in self.options.items())
        return f"Stable-Baselines3's {self.algorithm}, with {options or 'its own defaults'}"

    def __call__(self, env: gymnasium.Env | VectorEnv, seed: int) -> Any:
        import stable_baselines3

        from qwarden.poisoning.victims.agents.sb3_vector import Sb3VectorEnv

        policy = "MultiInputPolicy" if isinstance(env.observation_space, Dict) else "MlpPolicy"
        options = {"policy": policy, "device": "cpu"} | self.options
        task = Sb3VectorEnv(env) if isinstance(env, VectorEnv) else env
        return getattr(stable_baselines3, self.algorithm)(env=task, seed=seed, **options).learn(self.steps)
