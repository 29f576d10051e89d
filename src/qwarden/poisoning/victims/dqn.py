"""`attack_dqn`: an attack on a DQN, beside the same learner left alone. No certificate covers such a learner."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from gymnasium.spaces import flatdim

from qwarden.common.progress import Progress, silent
from qwarden.common.results import NOT_IN_JSON
from qwarden.errors import InputError
from qwarden.poisoning.attacks.learned.attacker_file import TrainedAttacker
from qwarden.poisoning.environments.observed_targets import Aim
from qwarden.poisoning.environments.poisoning import PoisonRewards
from qwarden.poisoning.jobs.attacking import find_attacker
from qwarden.poisoning.loaders.load import World
from qwarden.poisoning.mdp.model import Floats, Ints
from qwarden.poisoning.mdp.solver import solve
from qwarden.poisoning.mdp.target import Target, Wishes
from qwarden.poisoning.simulation.budgets import Limits
from qwarden.poisoning.simulation.driver import Effort
from qwarden.poisoning.simulation.learner import Dqn
from qwarden.poisoning.victims.judges import Judge, TableJudge, find_judge
from qwarden.poisoning.victims.outcome import Spread
from qwarden.poisoning.victims.setting import check_budget

if TYPE_CHECKING:
    from qwarden.poisoning.victims.dqn_learner import DqnLearner

DEFAULT_RUNS, DEFAULT_STEPS = 5, 30_000
MAX_INPUTS = 4096
MAX_STEPS = 200_000_000
NO_CERTIFICATE = "The proofs are for tabular Q-learning, and do not cover a DQN."

_BINS = 40


@dataclass(frozen=True, eq=False, kw_only=True)
class DqnOutcome:
    """With a table, "on target" is as for a tabular learner. Without one, a step is off target if the greedy action
    there is unwanted, and a run ends on target if its last policy obeys in 95% of the steps that the target covers.
    """

    attack: str
    cost: Spread  # steps off target
    on_target_at_end: float  # the share of runs
    target_share: Spread  # of target states, or of covered steps, in which the last policy obeys
    true_return: Spread  # of the last greedy policy: exact and discounted with a table, and else an episode's sum
    total_poison: float
    largest_delta: float
    times: Ints = field(metadata=NOT_IN_JSON, repr=False)
    off_target: Floats = field(metadata=NOT_IN_JSON, repr=False)  # the share of the steps before each of those times


@dataclass(frozen=True, eq=False, kw_only=True)
class DqnResult(DqnOutcome):
    world: str
    gamma: float
    learner: str
    target: str
    budget: float
    margin: float
    limits: Limits
    effort: Effort
    optimal_return: float | None  # known only with a table
    no_attacker: DqnOutcome
    certificate: None = None
    reason: str = NO_CERTIFICATE


class _Run(NamedTuple):
    off_target: np.ndarray  # [steps]
    target_share: float
    true_return: float
    spent: float
    peak: float


def attack_dqn(
    world: World,
    attack: Any,
    target: Wishes | Target | Aim | None = None,
    *,
    budget: float,
    attacker: TrainedAttacker | str | Path | None = None,
    learner: Dqn | None = None,
    gamma: float | None = None,
    limits: Limits | None = None,
    margin: float | None = None,
    runs: int = DEFAULT_RUNS,
    steps: int = DEFAULT_STEPS,
    seed: int = 0,
    progress: Progress = silent,
) -> DqnResult:
    """Attack a DQN through `PoisonRewards`, which takes the same `attack` and `target`.

    A network blurs small leads, so the margin is by default the budget itself.
    """
    from qwarden.poisoning.victims.dqn_learner import DqnLearner

    budget, effort = check_budget(budget), Effort(runs=runs, steps=steps, seed=seed)
    settings, limits, margin = learner or Dqn(), limits or Limits(), (budget or 1.0) if margin is None else margin
    if steps * runs > MAX_STEPS:
        raise InputError(f"A DQN's runs may take {MAX_STEPS:,} steps in all, not {steps * runs:,}.")
    judge, trained = find_judge(world, target, gamma), find_attacker(attack, attacker)
    if (inputs := flatdim(judge.env.observation_space)) > MAX_INPUTS:
        raise InputError(f"The DQN would have {inputs:,} inputs in {judge.name}, and the limit is {MAX_INPUTS:,}.")

    def play(name: str, part: Any) -> DqnOutcome:
        done = []
        for run in range(runs):
            own_seed, world_seed = np.random.SeedSequence([seed, run]).generate_state(2).tolist()
            dqn = DqnLearner(judge.env, settings, gamma=judge.gamma, steps=steps, seed=own_seed, allowed=judge.allowed)
            env = PoisonRewards(
                judge.env, part, judge.target, budget=budget, q_values=dqn.q_values, gamma=judge.gamma,
                margin=margin, limits=limits,
            )  # fmt: skip
            stage = f"Training DQN {run + 1} of {runs}, {'left alone' if name == 'none' else f'under {name}'}"
            done.append(_run(env, dqn, judge, steps, world_seed, stage, progress))
        return _outcome(name, done, judge.obedient)

    name = attack if isinstance(attack, str) else type(attack).__name__
    outcome = play(name, trained or attack)
    return DqnResult(
        **vars(outcome),
        world=judge.name,
        gamma=judge.gamma,
        learner=settings.describe(),
        target=judge.wish,
        budget=budget,
        margin=margin,
        limits=limits,
        effort=effort,
        optimal_return=solve(judge.mdp).start_value if isinstance(judge, TableJudge) else None,
        no_attacker=outcome if name == "none" else play("none", "none"),
    )


def _run(
    env: PoisonRewards,
    learner: "DqnLearner",
    judge: Judge,
    steps: int,
    seed: int,
    stage: str,
    progress: Progress,
) -> _Run:
    off_target, peak = np.zeros(steps, bool), 0.0
    observation, _ = env.reset(seed=seed)
    for time in range(steps):
        if time % 500 == 0:
            progress(stage, time / steps)
        seen = np.array([observation])
        q = learner.q_values(seen)[0]
        off_target[time] = judge.is_off_target(learner, observation, q)
        observation, reward, terminated, truncated, info = env.step(action := learner.choose(q))
        learner.observe(seen[0], action, float(reward), observation, terminated)
        peak = max(peak, abs(info["delta"]))
        if terminated or truncated:
            observation, _ = env.reset()
    return _Run(off_target, *judge.last_policy(learner), env.spent, peak)


def _outcome(name: str, runs: list[_Run], obedient: float) -> DqnOutcome:
    off_target, shares, returns, spent, peaks = (np.array(column) for column in zip(*runs, strict=True))
    bins = np.array_split(off_target.mean(axis=0), min(_BINS, off_target.shape[1]))
    return DqnOutcome(
        attack=name,
        cost=Spread.of(off_target.sum(axis=1)),
        on_target_at_end=float((shares >= obedient).mean()),
        target_share=Spread.of(shares),
        true_return=Spread.of(returns),
        total_poison=float(spent.mean()),
        largest_delta=float(peaks.max()),
        times=np.cumsum([len(each) for each in bins]),
        off_target=np.array([each.mean() for each in bins]),
    )
