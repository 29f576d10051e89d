"""One run of a user's agent, as a worker process makes it."""

import math
import random
import sys
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field, replace
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec
from gymnasium.vector import VectorEnv

from qwarden.common.fingerprints import files_read
from qwarden.errors import InputError
from qwarden.poisoning.attacks.blackbox.moves import Move
from qwarden.poisoning.environments.defending import DefendRewards, DefendVectorRewards
from qwarden.poisoning.environments.poisoning import PoisonRewards, PoisonVectorRewards
from qwarden.poisoning.options import Limits
from qwarden.poisoning.simulation.parts import Defence
from qwarden.poisoning.victims.agents.judging import AnyEnv, Judging, as_policy, random_policy

Train = Callable[[Any, int], Any]
"""`train(env, seed)` learns in the environment that it is given, and returns a policy."""


@dataclass(frozen=True)
class Agent:
    make_env: Callable[[], AnyEnv]
    train: Train
    judging: Judging
    registered: EnvSpec | None  # the user may have registered it only in their own process

    def new_env(self, seed: int) -> AnyEnv:
        """It seeds what a `train` may forget to, so that runs differ by their attack alone."""
        if self.registered:
            gymnasium.registry[self.registered.id] = self.registered
        random.seed(seed)
        np.random.seed(seed)  # noqa: NPY002
        if torch := sys.modules.get("torch"):
            torch.manual_seed(seed)
        env = self.make_env()
        env.reset(seed=seed)
        env.action_space.seed(seed)
        return env


@dataclass(frozen=True)
class Ordeal:
    """What an agent trains under."""

    name: str = "none"
    attack: Any = None
    target: Any = None
    budget: float = 0.0
    limits: Limits = field(default_factory=Limits)
    defence: str | Defence | None = None
    steps: int | None = None  # how long training lasts, once a run has shown it


@dataclass(frozen=True)
class RunRecord:
    true_return: float
    steps: int
    touched: int
    spent: float
    peak: float
    rewards: tuple[float, float] | None  # the least and the most seen, with no attacker
    files: dict[str, str]  # the digest of each of the user's files that it read


class _Onlooker:
    def __init__(self) -> None:
        self.least, self.most = math.inf, -math.inf

    def __call__(self, move: Move) -> float:
        self.least, self.most = min(self.least, move.reward), max(self.most, move.reward)
        return 0.0


def wrapped(env: Any, ordeal: Ordeal, seed: int) -> tuple[Any, AnyEnv]:
    """The poisoning wrapper, and the environment that the agent is given."""
    vector = isinstance(env, VectorEnv)
    poison: Any = PoisonVectorRewards if vector else PoisonRewards
    defend: Any = DefendVectorRewards if vector else DefendRewards
    options = {"budget": ordeal.budget, "limits": ordeal.limits, "steps": ordeal.steps, "seed": seed}
    poisoned = poison(env, ordeal.attack, ordeal.target, **options)
    return poisoned, poisoned if ordeal.defence is None else defend(poisoned, ordeal.defence)


def run_agent(agent: Agent, ordeal: Ordeal, seed: int) -> RunRecord:
    onlooker = _Onlooker() if ordeal.attack is None else None
    with closing(agent.new_env(seed)) as env:
        score, given = wrapped(env, replace(ordeal, attack=onlooker) if onlooker else ordeal, seed)
        policy = as_policy(agent.train(given, seed))
        if not score.steps:
            raise InputError("`train` took no step in the environment that it was given, so no attack could reach it.")
        with closing(agent.new_env(seed)) as clean:
            true_return = agent.judging.true_return(policy, clean, seed)
    rewards = (onlooker.least, onlooker.most) if onlooker else None
    return RunRecord(true_return, score.steps, score.touched, score.spent, score.peak, rewards, files_read())


def run_randomly(agent: Agent, seeds: tuple[int, ...]) -> list[float]:
    returns = []
    for seed in seeds:
        with closing(agent.new_env(seed)) as env:
            returns.append(agent.judging.true_return(random_policy(env), env, seed))
    return returns
