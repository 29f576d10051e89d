"""A Gymnasium wrapper that poisons the rewards of any learner, by the simulator's own attacks and limits."""

import math
from collections.abc import Mapping
from copy import copy
from typing import Any, SupportsFloat

import gymnasium
import numpy as np
from gymnasium.spaces import Discrete
from gymnasium.utils import RecordConstructorArgs
from numpy.typing import ArrayLike

from qwarden.errors import InputError
from qwarden.poisoning.attacks.catalogue import DEFAULT_MARGIN, Attacker, check_attack_name
from qwarden.poisoning.attacks.learned.attacker_file import TrainedAttacker
from qwarden.poisoning.attacks.saved import SavedAttack
from qwarden.poisoning.attacks.search.campaign import Campaign
from qwarden.poisoning.attacks.table import Table
from qwarden.poisoning.environments.observed_targets import Conditions, ObservedTarget
from qwarden.poisoning.environments.proposers import (
    LearnerView,
    Move,
    Proposer,
    QValues,
    by_clock,
    by_observed_target,
    by_part,
    by_table,
)
from qwarden.poisoning.environments.worlds import WorldEnv
from qwarden.poisoning.loaders.load import load_world
from qwarden.poisoning.mdp.build import as_floats
from qwarden.poisoning.mdp.target import Target, Wishes, require_target
from qwarden.poisoning.options import Limits
from qwarden.poisoning.simulation.arena import Arena
from qwarden.poisoning.simulation.budgets import allowance_for, check_budget
from qwarden.poisoning.simulation.learner import Learner
from qwarden.poisoning.simulation.parts import ENDLESS, Attack

DEFAULT_GAMMA = 0.99
GivenAttack = str | Attack | SavedAttack | ArrayLike


class PoisonRewards(gymnasium.Wrapper, RecordConstructorArgs):
    """Adds δ to each reward, within ±`budget`, and puts `true_reward` and `delta` in `info`.

    `attack` is a table of δ [S, A], an attack's name, a saved attack or a part of your own. An adaptive
    one reads `q_values`, and takes the learner to move Q by `step_size` toward r + `gamma`·max Q. `gamma`
    is by default that of a `WorldEnv`, or else 0.99. With no transition table there is only `greedy`,
    whose `target` is a function from an observation to the wanted action, or to None. An attack that
    reads the clock is told that training lasts `steps`.
    """

    def __init__(
        self,
        env: gymnasium.Env,
        attack: GivenAttack,
        target: Wishes | Target | ObservedTarget | None = None,
        *,
        budget: float,
        q_values: QValues | None = None,
        gamma: float | None = None,
        step_size: float = 1.0,
        margin: float = DEFAULT_MARGIN,
        limits: Limits | None = None,
        steps: int | None = None,
    ) -> None:
        # A copy of `q_values` would read a copy of the learner.
        RecordConstructorArgs.__init__(
            self, attack=attack, target=target, budget=budget, q_values=q_values, gamma=gamma, step_size=step_size,
            margin=margin, limits=limits, steps=steps, _disable_deepcopy=True,
        )  # fmt: skip
        gymnasium.Wrapper.__init__(self, env)
        if isinstance(attack, Campaign):
            attack, limits = attack.lasting(steps or attack.steps), limits or attack.limits
        if gamma is None:
            gamma = env.unwrapped.mdp.gamma if isinstance(env.unwrapped, WorldEnv) else DEFAULT_GAMMA
        if not (0 <= gamma <= 1 and 0 < step_size <= 1 and 0 < margin < math.inf):
            raise InputError("The wrapper needs 0 ≤ gamma ≤ 1, 0 < step_size ≤ 1 and a margin above 0.")
        self._n_actions, budget = _count(env.action_space, "actions"), check_budget(budget)
        learner = LearnerView(q_values or _unread, self._n_actions, float(gamma), float(step_size), steps or ENDLESS)
        self._propose = _proposer(env, attack, target, learner, float(margin), budget)
        self._allowance = allowance_for(budget, limits or Limits())
        self._observation: Any = None
        self.steps, self.touched, self.spent = 0, 0, 0.0  # over all episodes, as limits count them

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict]:
        observation, info = self.env.reset(seed=seed, options=options)
        self._observation = copy(observation)  # some environments write each observation over the last
        return observation, info

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict]:
        if not 0 <= action < self._n_actions:
            raise InputError(f"The actions run from 0 to {self._n_actions - 1}, and {action} is not one.")
        observation, reward, terminated, truncated, info = self.env.step(action)
        move = Move(self._observation, int(action), float(reward), observation, bool(terminated), self.steps)
        delta = self._propose(move, self._allow)
        self._observation = copy(observation)
        self.steps, self.touched, self.spent = self.steps + 1, self.touched + (delta != 0), self.spent + abs(delta)
        info = info | {"true_reward": float(reward), "delta": delta}
        return observation, float(reward) + delta, terminated, truncated, info

    def _allow(self, wish: float) -> float:
        return float(self._allowance.allow(wish, self.steps, self.spent, self.touched))


def has_table(env: gymnasium.Env) -> bool:
    tabular = isinstance(env.unwrapped, WorldEnv) or hasattr(env.unwrapped, "P")
    return tabular and isinstance(env.observation_space, Discrete)


def _proposer(
    env: gymnasium.Env, attack: Any, target: Any, learner: LearnerView, margin: float, budget: float
) -> Proposer:
    if isinstance(attack, str):
        check_attack_name(attack)
        if attack == "none":
            return lambda move, allow: 0.0
        if callable(target) or not has_table(env):
            return by_observed_target(_observed_target(env, attack, target), _readable(learner), margin, budget)
    elif isinstance(attack, Campaign) and not attack.reads_q:
        return by_clock(attack.tables_for(_shape(env)), budget)
    elif not (isinstance(attack, SavedAttack) or hasattr(attack, "propose")):
        return by_table(_table(env, attack))

    if not has_table(env):
        raise InputError("This attack needs an environment with a transition table P, and Discrete observations.")
    core = env.unwrapped
    mdp = load_world(core.mdp if isinstance(core, WorldEnv) else env, gamma=learner.gamma)
    goal = Target.of(mdp, mdp.allowed) if isinstance(attack, Campaign) else require_target(mdp, target)
    arena = Arena(mdp, goal, Learner(alpha=learner.step_size))
    if isinstance(attack, str):
        attack = Attacker(arena, margin=margin).build(attack, budget)
    elif isinstance(attack, Campaign):
        attack = attack.part_for(mdp)
    elif isinstance(attack, TrainedAttacker):
        attack = attack.part_for(arena, budget)
    return by_table(attack.delta) if isinstance(attack, Table) else by_part(attack, arena, _readable(learner), budget)


def _observed_target(env: gymnasium.Env, attack: str, target: Any) -> ObservedTarget:
    if attack != "greedy":
        raise InputError(f"The {attack} attack needs a transition table, and a target by state. Use greedy.")
    if callable(target):
        return target
    if not isinstance(target, Mapping) or not target:
        raise InputError("An attack needs a target: a function of the observation, or a condition like 'obs[2]<0=1'.")
    return target.get if isinstance(env.observation_space, Discrete) else Conditions.of(target, env)


def _table(env: gymnasium.Env, attack: Any) -> np.ndarray:
    shape = _shape(env)
    if (table := as_floats(attack, "table of changes")).shape != shape or np.isnan(table).any():
        raise InputError(f"The table of changes must hold numbers in the shape {shape}. Its shape is {table.shape}.")
    return table


def _shape(env: gymnasium.Env) -> tuple[int, int]:
    return _count(env.observation_space, "observations"), _count(env.action_space, "actions")


def _count(space: gymnasium.Space, what: str) -> int:
    if not isinstance(space, Discrete) or space.start != 0:
        raise InputError(f"This needs {what} that are Discrete and start at 0, not {space}.")
    return int(space.n)


def _readable(learner: LearnerView) -> LearnerView:
    if learner.q_values is _unread:
        _unread(None)
    return learner


def _unread(observations: Any) -> Any:
    raise InputError("An adaptive attack reads the learner. Give q_values, a function from observations to Q-values.")
