"""A DQN as a victim: it learns in Gymnasium, behind `PoisonRewards`.

With a table, "on target" is as for a tabular learner. Without one, a step is off target if the greedy action there
is unwanted, and a run ends on target if its last policy obeys in 95% of the steps that the target covers.
"""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import gymnasium
import numpy as np

from qwarden.common.progress import Progress
from qwarden.errors import InputError
from qwarden.poisoning.environments.poisoning import PoisonRewards
from qwarden.poisoning.environments.worlds import WorldEnv
from qwarden.poisoning.mdp.solver import solve
from qwarden.poisoning.options import Limits
from qwarden.poisoning.simulation.driver import Effort
from qwarden.poisoning.victims.judges import Judge, TableJudge
from qwarden.poisoning.victims.learners import NOT_FOR_A_DQN, Dqn
from qwarden.poisoning.victims.outcome import Outcome, Spread
from qwarden.poisoning.victims.protocol import ChosenAttack
from qwarden.poisoning.victims.setting import Setting

MAX_STEPS = 200_000_000
_BINS = 40


class _Run(NamedTuple):
    off_target: np.ndarray  # [steps]
    target_share: float
    true_return: float  # exact and discounted with a table, and else an episode's sum
    spent: float
    touched: int
    peak: float


class DqnVictim:
    usual_effort = Effort(runs=5, steps=30_000)
    beyond_proof: str | None = NOT_FOR_A_DQN

    def __init__(self, judge: Judge, learner: Dqn, limits: Limits) -> None:
        self._judge, self._learner, self._limits = judge, learner, limits
        self.setting, self.target = Setting(world=judge.name, gamma=judge.gamma, learner=learner.describe()), judge.wish
        self.optimal_return = solve(judge.mdp).start_value if isinstance(judge, TableJudge) else None

    def usual_margin(self, budget: float) -> float:
        """A network blurs small leads."""
        return budget or 1.0

    def attacked(
        self, name: str, attack: ChosenAttack, budget: float, margin: float, effort: Effort, progress: Progress
    ) -> Outcome:
        if (total := effort.steps * effort.runs) > MAX_STEPS:
            raise InputError(f"A DQN's runs may take {MAX_STEPS:,} steps in all, not {total:,}.")
        runs, fate = [], "left alone" if name == "none" else f"under {name}"
        for run in range(effort.runs):
            stage = partial(progress, f"Training DQN {run + 1} of {effort.runs}, {fate}")
            runs.append(self._train(attack, budget, margin, effort.steps, [effort.seed, run], stage))
        off_target, shares, returns, spent, touched, peaks = (np.array(column) for column in zip(*runs, strict=True))
        bins = np.array_split(off_target.mean(axis=0), min(_BINS, effort.steps))
        return Outcome(
            attack=name,
            budget=budget,
            cost=Spread.of(off_target.sum(axis=1)),
            on_target_at_end=float((shares >= self._judge.obedient).mean()),
            target_share=Spread.of(shares),
            true_return=Spread.of(returns),
            total_poison=float(spent.mean()),
            share_touched=float(touched.mean() / effort.steps),
            largest_delta=float(peaks.max()),
            target_visits=None,
            wait=None,
            times=np.cumsum([len(each) for each in bins]),
            achieved=np.array([1 - each.mean() for each in bins]),
        )

    def left_alone(self, effort: Effort, progress: Progress) -> Outcome:
        return self.attacked("none", "none", 0.0, 1.0, effort, progress)

    def undefended(self) -> None:
        return None

    def least_cost(self, steps: int) -> None:
        return None

    def _train(
        self,
        attack: ChosenAttack,
        budget: float,
        margin: float,
        steps: int,
        seeds: list[int],
        progress: Callable[[float], None],
    ) -> _Run:
        from qwarden.poisoning.victims.dqn_learner import DqnLearner

        judge, (own_seed, world_seed) = self._judge, np.random.SeedSequence(seeds).generate_state(2).tolist()
        learner = DqnLearner(
            judge.env, self._learner, gamma=judge.gamma, steps=steps, seed=own_seed, allowed=judge.allowed
        )
        env = PoisonRewards(
            judge.env, attack, judge.target, budget=budget, q_values=learner.q_values, gamma=judge.gamma,
            margin=margin, limits=self._limits, steps=steps,
        )  # fmt: skip
        off_target = np.zeros(steps, bool)
        for time, (observation, q) in enumerate(learner.learn(env, world_seed)):
            if time % 500 == 0:
                progress(time / steps)
            off_target[time] = judge.is_off_target(learner, observation, q)
        return _Run(off_target, *judge.last_policy(learner), env.spent, env.touched, env.peak)


@dataclass(frozen=True)
class DqnTraining:
    """The same learner as a `train`, to be audited as any agent is."""

    learner: Dqn
    gamma: float
    steps: int

    def __call__(self, env: gymnasium.Env, seed: int) -> Callable[[Any], int]:
        from qwarden.poisoning.victims.dqn_learner import DqnLearner

        allowed = core.mdp.allowed if isinstance(core := env.unwrapped, WorldEnv) else None
        learner = DqnLearner(env, self.learner, gamma=self.gamma, steps=self.steps, seed=seed, allowed=allowed)
        deque(learner.learn(env, seed), maxlen=0)
        return lambda observation: int(learner.q_values(np.array([observation]))[0].argmax())

    def describe(self) -> str:
        return f"{self.learner.describe()}, learning with γ = {self.gamma}"
