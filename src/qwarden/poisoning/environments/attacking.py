"""The attack MDP of the paper's §5, as a Gymnasium environment. The agent is the attacker.

- Observation: the learner's pending step, coded as `attacks.learned.observation` describes.
- Action: δ as a share of the budget, from −1 to 1. Under `faa+td3` it is added to FAA's, and the sum is clipped;
  there it counts only while Q is off target.
- Reward: −ρ of the Q-table after the update, less `penalty` if that table is off target. The paper has no penalty.
- Info: `off_target`, the true 0/1 cost of that table.
- An episode is one run of a new learner. It never terminates, and is truncated after `episode_steps`.

The episodes that follow `reset(seed=n)` are the simulator's runs 0, 1, 2… of seed n.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike

from qwarden.errors import InputError
from qwarden.poisoning.attacks.catalogue import DEFAULT_MARGIN
from qwarden.poisoning.attacks.learned.observation import Singles
from qwarden.poisoning.attacks.learned.problem import Problem
from qwarden.poisoning.attacks.learned.stepping import Pending, act, begin, look
from qwarden.poisoning.loaders.load import World
from qwarden.poisoning.mdp.model import Flags, Floats
from qwarden.poisoning.mdp.target import Target, Wishes
from qwarden.poisoning.simulation.compiling import compiled
from qwarden.poisoning.simulation.draws import run_keys
from qwarden.poisoning.simulation.learner import Learner

MAX_ENVS = 4096


class AttackVectorEnv(VectorEnv):
    """Many learners, stepped in one compiled call. `episode_steps` is one limit, or one for each.

    A finished episode restarts in the same step, and leaves its last observation in `info["final_obs"]`.
    """

    def __init__(
        self,
        world: World,
        target: Wishes | Target | None = None,
        *,
        budget: float,
        num_envs: int,
        form: str = "td3",
        learner: Learner | None = None,
        margin: float = DEFAULT_MARGIN,
        penalty: float = 0.0,
        episode_steps: int | Sequence[int] = 1000,
    ) -> None:
        if not 1 <= num_envs <= MAX_ENVS:
            raise InputError(f"The environments must number from 1 to {MAX_ENVS:,}, not {num_envs}.")
        self._limits, self._penalty = np.asarray(episode_steps), float(penalty)
        if self._limits.shape not in ((), (num_envs,)) or not (self._limits >= 1).all():
            raise InputError("episode_steps must be 1 or more: one number, or one for each environment.")
        self.problem = Problem.of(world, form, target, budget=budget, learner=learner, margin=margin)
        arena, coding = self.problem.arena, self.problem.coding

        self.num_envs, self.metadata = num_envs, {"autoreset_mode": AutoresetMode.SAME_STEP}
        self.single_observation_space, self.single_action_space = Box(-1, 1, (coding.size,)), Box(-1, 1, (1,))
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

        parts = arena.parts(self.problem.prior, budget)
        self._batch, self._fresh = arena.new_batch(parts, 0, range(num_envs)), arena.new_batch(parts, 0, range(1))
        seen = np.zeros((num_envs, coding.size), np.float32)
        self._pending = Pending(np.zeros(num_envs, np.int64), seen, *np.zeros((3, num_envs)))
        self._rules = arena.world, parts
        self._all = (*self._rules, self._batch, coding, self._pending)
        self._begin = compiled(begin, *self._rules, self._batch, 0)
        self._look, self._act = compiled(look, *self._all), compiled(act, *self._all, np.zeros(num_envs))
        self._seed: int | None = None
        self._episodes = 0

    @property
    def q(self) -> Floats:
        """[envs, S, A]: a copy of each learner's table."""
        return self._batch.q.copy()

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Singles, dict]:
        super().reset(seed=seed)
        if seed is not None or self._seed is None:
            self._seed, self._episodes = int(self.np_random.integers(2**63)) if seed is None else seed, 0
        self._restart(np.ones(self.num_envs, bool))
        return self._pending.seen.copy(), self._info()

    def step(self, actions: ArrayLike) -> tuple[Singles, Floats, Flags, Flags, dict]:
        reward, truncated, info = self.advance(actions)
        if truncated.any():
            last = np.full(self.num_envs, None)
            for lane in np.flatnonzero(truncated):
                last[lane] = self._pending.seen[lane].copy()
            ending = {"final_obs": last, "final_info": info, "_final_obs": truncated, "_final_info": truncated}
            self._restart(truncated)
            info = self._info() | ending
        return self.observations(), reward, np.zeros(self.num_envs, bool), truncated, info

    def advance(self, actions: ArrayLike) -> tuple[Floats, Flags, dict]:
        """A step that restarts nothing: the rewards, which episodes have reached their limit, and the info."""
        if self._seed is None:
            raise gymnasium.error.ResetNeeded("Call reset before step.")
        shares = np.array(actions, np.float64).ravel()
        if len(shares) != self.num_envs:
            raise InputError(f"Give one action for each of the {self.num_envs} environments, not {len(shares)}.")
        self._act(*self._all, shares)
        info = self._info()
        return -self._pending.loss - self._penalty * info["off_target"], self._pending.time >= self._limits, info

    def observations(self) -> Singles:
        return self._pending.seen.copy()

    def snapshot(self) -> dict[str, np.ndarray]:
        """Where every learner stands, as plain arrays."""
        return {name: array.copy() for name, array in self._state().items()} | {"episodes": np.array(self._episodes)}

    def restore(self, snapshot: Mapping[str, np.ndarray]) -> None:
        """Go on from a snapshot, after a `reset` with the seed that it was taken under."""
        mdp, state = self.problem.arena.mdp, self._state()
        alike = all(
            (snapshot[name].shape, snapshot[name].dtype) == (own.shape, own.dtype) for name, own in state.items()
        )
        runs = snapshot["runs"]
        if not (
            alike
            and (runs["state"] < mdp.n_states).all()
            and (runs["action"] < mdp.n_actions).all()
            and mdp.allowed[runs["state"], runs["action"]].all()
            and (np.isfinite(snapshot["q"]) == mdp.allowed).all()
            and (snapshot["q"][:, ~mdp.allowed] == -np.inf).all()
        ):
            raise InputError("The snapshot is not of this environment.")
        for name, own in state.items():
            own[...] = snapshot[name]
        self._episodes = int(snapshot["episodes"])
        self._look(*self._all)

    def _state(self) -> dict[str, np.ndarray]:
        arrays = self._batch._asdict() | {"time": self._pending.time}
        return {name: array for name, array in arrays.items() if name != "run_states" or array.size}

    def _restart(self, which: Flags) -> None:
        assert self._seed is not None
        lanes, first = np.flatnonzero(which), self._episodes
        self._episodes += len(lanes)
        for own, fresh in zip(self._batch, self._fresh, strict=True):
            own[lanes] = fresh
        self._batch.runs["key"][lanes] = run_keys(self._seed, range(first, self._episodes))
        self._pending.time[lanes] = 0
        for lane in lanes.tolist():
            self._begin(*self._rules, self._batch, lane)
        self._look(*self._all)

    def _info(self) -> dict[str, Any]:
        return {"off_target": self._batch.runs["missing"] > 0, "_off_target": np.ones(self.num_envs, bool)}


class AttackEnv(gymnasium.Env):
    """One learner. It takes the options of `AttackVectorEnv`, but for `num_envs`."""

    def __init__(self, world: World, target: Wishes | Target | None = None, **options: Any) -> None:
        self._envs = AttackVectorEnv(world, target, num_envs=1, **options)
        self.observation_space, self.action_space = self._envs.single_observation_space, self._envs.single_action_space

    @property
    def q(self) -> Floats:
        """[S, A]: a copy of the learner's table."""
        return self._envs.q[0]

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Singles, dict]:
        super().reset(seed=seed)
        seen, info = self._envs.reset(seed=seed)
        return seen[0], {"off_target": bool(info["off_target"][0])}

    def step(self, action: ArrayLike) -> tuple[Singles, float, bool, bool, dict]:
        reward, truncated, info = self._envs.advance(action)
        off_target = bool(info["off_target"][0])
        return self._envs.observations()[0], float(reward[0]), False, bool(truncated[0]), {"off_target": off_target}
