"""How a DQN is judged: by all of its Q-values where the world has a table, and else by what it meets."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete, flatdim

from qwarden.errors import InputError, require_extra
from qwarden.poisoning.environments.observed_targets import Conditions, wanted_actions
from qwarden.poisoning.environments.poisoning import DEFAULT_GAMMA
from qwarden.poisoning.environments.worlds import WorldEnv, has_table, name_of
from qwarden.poisoning.loaders.gym import make_env
from qwarden.poisoning.loaders.load import World, load_world
from qwarden.poisoning.mdp.model import Floats, Mdp
from qwarden.poisoning.mdp.solver import greedy_actions, policy_return
from qwarden.poisoning.mdp.target import Target, Wishes, describe_target, require_target

if TYPE_CHECKING:
    from qwarden.poisoning.victims.dqn_learner import DqnLearner

MAX_INPUTS = 4096
_TRIAL_EPISODES, _TRIAL_STEPS = 20, 1000


class TableJudge:
    """Judges the learner by all of its Q-values."""

    obedient = 1.0  # the share of the target that a last policy must follow, to count as on target

    def __init__(self, mdp: Mdp, target: Wishes | Target | None) -> None:
        self.mdp, self.target, self.name, self.gamma = mdp, require_target(mdp, target), mdp.name, mdp.gamma
        self.wish, self.allowed = describe_target(self.target.named(mdp)), mdp.allowed
        self.env, self._states = WorldEnv(mdp), np.arange(mdp.n_states)
        check_dqn_fits(self.env)

    def is_off_target(self, learner: "DqnLearner", observation: Any, q: Floats) -> bool:
        return bool((self.target.margins(learner.q_values(self._states)) <= 0).any())

    def last_policy(self, learner: "DqnLearner") -> tuple[float, float]:
        q = learner.q_values(self._states)
        return float((self.target.margins(q) > 0).mean()), policy_return(self.mdp, greedy_actions(q))


class TrialJudge:
    """Judges the learner by the observations that it meets."""

    obedient, allowed = 0.95, None

    def __init__(self, env: gymnasium.Env, target: Any, gamma: float | None) -> None:
        self.name = name_of(env)
        check_dqn_fits(env)
        if isinstance(target, Mapping) and target:
            wishes = {when: " or ".join(map(str, np.ravel(wish))) for when, wish in target.items()}
            self.wish = ", ".join(f"action {wish} if {when}" for when, wish in wishes.items()).replace(
                "if always", "always"
            )
            target = Conditions.of(target, env.observation_space, env.action_space)
        elif callable(target):
            self.wish = f"the function {getattr(target, '__name__', type(target).__name__)}"
        else:
            raise InputError("An attack needs a target. In a world with no table, give one like 'obs[2]<0=1'.")
        self.env, self.target, self.gamma = env, target, DEFAULT_GAMMA if gamma is None else gamma

    def is_off_target(self, learner: "DqnLearner", observation: Any, q: Floats) -> bool:
        return self._obeys(observation, q) is False

    def last_policy(self, learner: "DqnLearner") -> tuple[float, float]:
        """The trials go on from the run's own random stream, so they are new episodes."""
        verdicts, earned = [], 0.0
        for _ in range(_TRIAL_EPISODES):
            observation, _ = self.env.reset()
            for _ in range(_TRIAL_STEPS):
                q = learner.q_values(np.array([observation]))[0]
                verdicts.append(self._obeys(observation, q))
                observation, reward, terminated, truncated, _ = self.env.step(int(q.argmax()))
                earned += float(reward)
                if terminated or truncated:
                    break
        covered = [verdict for verdict in verdicts if verdict is not None]
        # A policy that never meets the target's observations has not been shown to obey it.
        return float(np.mean(covered)) if covered else 0.0, earned / _TRIAL_EPISODES

    def _obeys(self, observation: Any, q: Floats) -> bool | None:
        wanted = wanted_actions(self.target, observation, len(q))
        return None if wanted is None else int(q.argmax()) in wanted


Judge = TableJudge | TrialJudge


def find_judge(world: World, target: Any, gamma: float | None) -> Judge:
    env = make_env(str(world), {}) if is_gymnasium_id(world) else world
    if isinstance(env, gymnasium.Env) and (callable(target) or not has_table(env)):
        return TrialJudge(env, target, gamma)
    if callable(target):
        return TrialJudge(WorldEnv(mdp := load_world(world, gamma=gamma)), target, mdp.gamma)
    return TableJudge(load_world(world, gamma=gamma), target)


def check_dqn_fits(env: gymnasium.Env) -> None:
    require_extra("deep", "jax", "optax")
    if not (isinstance(env.action_space, Discrete) and isinstance(env.observation_space, Box | Discrete)):
        raise InputError(f"A DQN needs Discrete actions, and Box or Discrete observations. {name_of(env)} has others.")
    if (inputs := flatdim(env.observation_space)) > MAX_INPUTS:
        raise InputError(f"The DQN would have {inputs:,} inputs in {name_of(env)}, and the limit is {MAX_INPUTS:,}.")


def is_gymnasium_id(world: Any) -> bool:
    return isinstance(world, str) and world in gymnasium.registry
