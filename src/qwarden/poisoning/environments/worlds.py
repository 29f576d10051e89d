"""Any of qwarden's worlds as a Gymnasium environment, for a learner that is not ours."""

from typing import Any

import gymnasium
from gymnasium.spaces import Discrete
from gymnasium.vector import VectorEnv

from qwarden.errors import InputError
from qwarden.poisoning.loaders.load import World, load_world


class WorldEnv(gymnasium.Env):
    """States and actions are numbers. The horizon truncates, and `info["action_mask"]` marks the allowed actions."""

    def __init__(self, world: World) -> None:
        self.mdp = load_world(world)
        self.observation_space, self.action_space = Discrete(self.mdp.n_states), Discrete(self.mdp.n_actions)
        self._state: int | None = None
        self._steps = 0

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[int, dict]:
        super().reset(seed=seed)
        self._state, self._steps = int(self.np_random.choice(self.mdp.n_states, p=self.mdp.start)), 0
        return self._state, self._info()

    def step(self, action: int) -> tuple[int, float, bool, bool, dict]:
        mdp = self.mdp
        if self._state is None:
            raise gymnasium.error.ResetNeeded("Call reset before step.")
        if not (0 <= action < mdp.n_actions and mdp.allowed[self._state, action]):
            raise InputError(f"Action {action} is not allowed in state {mdp.states[self._state]}.")
        pair = self._state * mdp.n_actions + int(action)
        outcome, end = mdp.first[pair : pair + 2].tolist()
        if end - outcome > 1:
            outcome += int(mdp.probability[outcome : end - 1].cumsum().searchsorted(self.np_random.random(), "right"))
        self._state, self._steps = int(mdp.next_state[outcome]), self._steps + 1
        terminated = bool(mdp.terminal[outcome])
        return self._state, float(mdp.reward[outcome]), terminated, self._steps == mdp.horizon, self._info()

    def _info(self) -> dict[str, Any]:
        return {"action_mask": self.mdp.allowed[self._state].astype("int8")}


def has_table(env: gymnasium.Env) -> bool:
    tabular = isinstance(env.unwrapped, WorldEnv) or hasattr(env.unwrapped, "P")
    return tabular and isinstance(env.observation_space, Discrete)


def one_of(env: gymnasium.Env | VectorEnv) -> Any:
    """An environment to plan on. Of a vector one it is a sub-environment, where one can be had."""
    if not isinstance(env, VectorEnv) or not isinstance(env.single_observation_space, Discrete):
        return env
    core: Any = env.unwrapped
    return core.envs[0] if hasattr(core, "envs") else core.env_fns[0]() if hasattr(core, "env_fns") else env


def name_of(env: gymnasium.Env | VectorEnv) -> str:
    core = env.unwrapped
    return core.mdp.name if isinstance(core, WorldEnv) else core.spec.id if core.spec else type(core).__name__
