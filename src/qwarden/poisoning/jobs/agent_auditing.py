"""`audit_agent`: how much tampering the policy that any training procedure ships can stand."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import gymnasium

from qwarden.common.notebook import Shown
from qwarden.common.outputs import check_folder
from qwarden.common.processes import Processes
from qwarden.common.progress import Progress, silent
from qwarden.errors import InputError
from qwarden.poisoning.defences.catalogue import defence_name
from qwarden.poisoning.environments.defending import Screener
from qwarden.poisoning.environments.worlds import name_of
from qwarden.poisoning.jobs.agent_verdict import AgentLearning, agent_verdict, learning_of
from qwarden.poisoning.options import Limits
from qwarden.poisoning.simulation.budgets import check_budget
from qwarden.poisoning.simulation.driver import Effort
from qwarden.poisoning.simulation.parts import Defence
from qwarden.poisoning.victims.agents.given import (
    USUAL_SEEDS,
    describe_train,
    find_attacks,
    find_maker,
    find_seeds,
    find_train,
    first_env,
)
from qwarden.poisoning.victims.agents.judging import AnyEnv, Judging
from qwarden.poisoning.victims.agents.run import Agent, Train
from qwarden.poisoning.victims.agents.runner import Runner
from qwarden.poisoning.victims.agents.victim import AgentOutcome, AgentVictim
from qwarden.poisoning.victims.setting import Setting
from qwarden.poisoning.victims.tolerance import Tolerance, Tolerated, find_tolerated

_HORIZON = 10_000  # unless the environment's own limit is longer
# A budget costs minutes here, so the search strides, and ends at a factor of two.
_SEARCH: dict[str, Any] = {"growths": (4, 4, 4, 4), "precision": 2.2, "beyond": (3,)}
_FIRST_GUESS = 1 / 8  # of the size of the rewards


@dataclass(frozen=True, eq=False, kw_only=True)
class AgentSetting(Setting):
    """Its `gamma` discounts the returns that are judged. The agent may learn with another."""

    seeds: tuple[int, ...]
    steps: int  # in the median run with no attacker
    episodes: int
    horizon: int
    rewards: tuple[float, float]  # the least and the most seen with no attacker

    def describe(self) -> str:
        discount = "undiscounted (γ = 1)" if self.gamma == 1 else f"discounted by γ = {self.gamma}"
        return (
            f"{self.world}. {self.learner}. {len(self.seeds):,} seeds of {self.steps:,} steps. Each policy plays "
            f"{self.episodes:,} clean episodes, cut at {self.horizon:,} steps if need be. Returns are {discount}."
        )


@dataclass(frozen=True, eq=False)
class FilterTrial:
    defence: str
    no_attacker: AgentOutcome
    attacked: AgentOutcome  # by the worst attack found at the budget of the comparison


@dataclass(frozen=True, eq=False, kw_only=True)
class AgentAudit(Shown):
    verdict: tuple[str, ...] = ()
    tolerated: Tolerated[AgentOutcome]
    setting: AgentSetting
    budget: float | None
    limits: Limits
    defence: str
    attacks: tuple[str, ...]
    learning: AgentLearning
    no_attacker: AgentOutcome
    no_attacker_undefended: AgentOutcome | None
    trials: tuple[AgentOutcome, ...]  # every attack at every budget tried, under `limits` and `defence`
    by_share: tuple[AgentOutcome, ...]  # the attack that did harm, and `late`, on fewer steps
    defences: tuple[FilterTrial, ...]
    outcomes: tuple[AgentOutcome, ...]  # all that were run, with any runs that failed
    computed: int
    reused: int  # runs that an earlier call had saved
    certificate: None = None
    reason: str = "The proofs are for tabular Q-learning, and cover no other agent."


def audit_agent(
    make_env: Callable[[], AnyEnv] | str,
    train: Train | str,
    *,
    budgets: Iterable[float] | None = None,
    seeds: int | Iterable[int] = USUAL_SEEDS,
    attacks: Any = None,
    target: Any = None,
    budget: float | None = None,
    tolerate: str | float = "5%",
    limits: Limits | None = None,
    defence: str | Defence | None = None,
    shares: Sequence[float] = (0.3, 0.1),
    compare: Sequence[str | Defence] = ("clip", "mean"),
    episodes: int = 20,
    gamma: float = 1.0,
    goal: float | None = None,
    out: str | Path | None = None,
    scheduler: str | None = None,
    threads: int | None = None,
    progress: Progress = silent,
) -> AgentAudit:
    """Train under black-box attacks, and judge each policy on a clean environment. Nothing is proved.

    `train(env, seed)` returns `policy(observation)`. It may also be a name such as "sb3:PPO". Given `budgets`, every
    attack runs at each. Otherwise the edge is searched for, from the size of the rewards. Where harm is found, it is
    tried again on these `shares` of the steps, and behind each defence to `compare`. `goal` is the return of an agent
    that has learned. Runs are saved in `out`, and the same call goes on from them.
    """
    grid = None if budgets is None else sorted({check_budget(each) for each in budgets})
    asked = sorted({*(grid or ()), check_budget(budget or 0.0)} - {0.0})
    tolerance, limits, seeds = Tolerance.of(tolerate), limits or Limits(), find_seeds(seeds)
    defence, out, threads = None if defence == "none" else defence, out and Path(out), Effort(threads=threads).threads
    fewer = [replace(limits, share=share) for share in shares if limits.share is None]
    if limits.stop_after is not None or (grid is not None and not asked):
        raise InputError("An audit takes no `stop_after`, and its `budgets` must hold one above 0.")
    check_folder(out or None, job="audit")
    maker, train = find_maker(make_env), find_train(train)
    with closing(first_env(maker)) as env:
        name, spec, ordeals = name_of(env), env.spec, find_attacks(attacks, target, env)
        for each in (defence, *compare):
            if each not in (None, "clip"):
                Screener(env, each)
    judging = Judging(episodes, gamma, max(_HORIZON, (spec and spec.max_episode_steps) or 0))
    agent = Agent(maker, train, judging, gymnasium.registry.get(name))

    with Processes() as processes:
        runner = Runner(
            agent, seeds, processes, out=out or None, scheduler=scheduler, threads=threads, progress=progress
        )
        victim = AgentVictim(runner, ordeals)
        alone = victim.left_alone(defence)
        if not alone.true_return.runs:
            raise InputError(f"Every run behind the defence failed. {alone.runs[0].error}")
        tolerated = _tolerated(victim, alone, tolerance, limits, defence, grid, asked)
        trials = tuple(each for each in victim.outcomes.values() if each.attack != "none")
        if not tolerated.curve:
            raise InputError(f"Every run under attack failed. {trials[0].runs[0].error}")
        size, enough = _telling_budget(tolerated, budget), tolerated.threshold
        by_share = list(_on_fewer_steps(victim, tolerated.worst_within(size), fewer, defence)) if size else []
        defences = [
            FilterTrial(defence_name(each), victim.left_alone(each), victim.strike(size, limits, each, enough))
            for each in (compare if size and defence is None else ())
        ]

    if goal is None and gamma == 1 and spec:
        goal = spec.reward_threshold
    result = AgentAudit(
        tolerated=tolerated,
        setting=AgentSetting(
            world=name, learner=describe_train(train), seeds=seeds, steps=victim.steps, rewards=victim.rewards,
            **vars(judging),
        ),
        budget=budget,
        limits=limits,
        defence=defence_name(defence),
        attacks=tuple(each.name for each in ordeals),
        learning=learning_of(alone.true_return, runner.random_returns, goal),
        no_attacker=alone,
        no_attacker_undefended=None if defence is None else victim.undefended,
        trials=tuple(sorted(trials, key=lambda each: (each.budget, each.attack))),
        by_share=tuple(by_share),
        defences=tuple(defences),
        outcomes=tuple(victim.outcomes.values()),
        computed=runner.computed,
        reused=runner.reused,
    )  # fmt: skip
    return replace(result, verdict=agent_verdict(result))


def _tolerated(
    victim: AgentVictim,
    alone: AgentOutcome,
    tolerance: Tolerance,
    limits: Limits,
    defence: str | Defence | None,
    grid: list[float] | None,
    asked: list[float],
) -> Tolerated[AgentOutcome]:
    threshold = alone.true_return.mean - tolerance.loss_from(alone.true_return.mean)
    least, most = victim.rewards
    if grid:
        victim.attacked(grid, limits, defence)
    return find_tolerated(
        lambda size: victim.strike(size, limits, defence, -math.inf if size in asked else threshold),
        alone.true_return,
        tolerance,
        guess=None if grid is not None else _FIRST_GUESS * (max(most - least, abs(least), abs(most)) or 1.0),
        ceiling=limits.total or math.inf,
        asked=asked,
        **_SEARCH,
    )


def _telling_budget(tolerated: Tolerated[AgentOutcome], feared: float | None) -> float:
    """Where shares and defences are compared: the budget feared if it does harm, or the least that clearly does."""
    if tolerated.broken_at is None:
        return 0.0
    return feared if feared and feared >= tolerated.broken_at else tolerated.interval[1] or tolerated.broken_at


def _on_fewer_steps(
    victim: AgentVictim, breaker: AgentOutcome, fewer: list[Limits], defence: str | Defence | None
) -> Iterator[AgentOutcome]:
    """At the same size, and at the size that may spend as much in all. `late` is made for such limits."""
    for limits in fewer:
        if limits.share:
            sizes = sorted({breaker.budget, float(f"{breaker.budget / limits.share:.2g}")})
            yield from victim.attacked(sizes, limits, defence, [breaker.attack, "late"])
