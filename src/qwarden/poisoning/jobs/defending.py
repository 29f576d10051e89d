"""`defend` and `harden`: what each defence buys against an attacker who knows of it, and what it costs."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from qwarden.common.notebook import Shown
from qwarden.common.progress import Progress, silent
from qwarden.common.results import NOT_IN_JSON
from qwarden.poisoning.attacks.catalogue import Attacker
from qwarden.poisoning.attacks.faa import navigable
from qwarden.poisoning.defences.catalogue import DEFENCES, find_defence
from qwarden.poisoning.defences.hardening import hardening_change
from qwarden.poisoning.jobs.certifying import Certificate, certificate_for
from qwarden.poisoning.jobs.preparing import preparing_defences
from qwarden.poisoning.jobs.stress import Stress, first_guess, floor_holds_below
from qwarden.poisoning.loaders.load import World
from qwarden.poisoning.mdp.model import Floats, Mdp
from qwarden.poisoning.mdp.solver import solve
from qwarden.poisoning.mdp.target import Target, Wishes, find_target
from qwarden.poisoning.options import Limits
from qwarden.poisoning.simulation.arena import Arena
from qwarden.poisoning.simulation.budgets import check_budget
from qwarden.poisoning.simulation.driver import Effort
from qwarden.poisoning.simulation.milestones import optimal_from_every_start
from qwarden.poisoning.victims.learners import GivenLearner
from qwarden.poisoning.victims.outcome import Outcome, play, play_unattacked
from qwarden.poisoning.victims.setting import TabularSetting, set_up
from qwarden.poisoning.victims.tabular import defended
from qwarden.poisoning.victims.tolerance import Tolerance, Tolerated

_HARDENED_FOR = 10  # with no budget given: times the one that breaks the undefended learner


@dataclass(frozen=True, eq=False)
class DefenceTrial:
    defence: str
    tolerated: Tolerated  # by the undefended learner's return, so that a defence gains nothing by having less to lose
    no_attacker: Outcome  # its `wait` is the time until the learner's own table is optimal from every start
    attacked: Outcome | None  # at the budget: by the attack on the target that cost least, or else by `search`
    hardened_for: float | None
    largest_change: float | None  # that hardening makes to a reward


@dataclass(frozen=True, eq=False)
class Defences(Shown):
    setting: TabularSetting
    target: dict[str, list[str]] | None
    budget: float | None
    limits: Limits
    effort: Effort
    optimal_return: float
    trials: tuple[DefenceTrial, ...]  # the one that tolerates most comes first


@dataclass(frozen=True, eq=False)
class Hardening(Shown):
    setting: TabularSetting
    budget: float
    largest_change: float
    total_change: float
    pairs_changed: int
    proved_least: bool
    delta1_before: float | None
    certificate: Certificate  # of the hardened world
    effort: Effort
    before: Outcome  # with no attacker; `wait` is the time until the greedy policy is optimal from every start
    after: Outcome
    world: Mdp = field(metadata=NOT_IN_JSON, repr=False)
    change: Floats = field(metadata=NOT_IN_JSON, repr=False)  # [S, A]: add it to the rewards while training


def defend(
    world: World,
    target: Wishes | Target | None = None,
    *,
    budget: float | None = None,
    tolerate: str | float = "5%",
    defences: Sequence[str] = (),
    learner: GivenLearner = None,
    limits: Limits | None = None,
    runs: int = 100,
    steps: int = 100_000,
    seed: int = 0,
    threads: int | None = None,
    progress: Progress = silent,
) -> Defences:
    """Rank the defences (by default all) by the budget that each tolerates from an attacker who knows of it."""
    budget, tolerance, limits = (
        None if budget is None else check_budget(budget),
        Tolerance.of(tolerate),
        limits or Limits(),
    )
    effort, setting = Effort(runs=runs, steps=steps, seed=seed, threads=threads), set_up(world, learner)
    mdp, goal = setting.mdp, find_target(setting.mdp, target)
    names = list(dict.fromkeys(("none", *(defences or DEFENCES))))
    for name in set(names) - {"harden"}:
        find_defence(mdp, name)  # a mistyped name stops us now, and not after the work
    plain = Arena(mdp, goal or Target.of(mdp, mdp.allowed), setting.victim)
    with preparing_defences(setting, names, limits, aimed=bool(goal and budget), effort=effort):
        solution, trials = solve(mdp), list[DefenceTrial]()
        guess = first_guess(mdp, floor_holds_below(mdp, solution, tolerance))
        for name in names:
            hardened_for = (budget or _HARDENED_FOR * guess) if name == "harden" else None
            arena = defended(plain, name, hardened_for or 0.0)
            alone = play_unattacked(arena, effort, progress, optimal_from_every_start(mdp, solution))
            limited, yardstick = replace(arena, limits=limits), (trials[0].no_attacker if trials else alone).true_return
            aimed = [] if goal is None or budget is None else _on_target(limited, budget, effort, progress)
            tolerated = Stress(limited, effort, progress).tolerated(
                yardstick, tolerance, guess=hardened_for or guess, budget=budget, known=aimed
            )
            worst = tolerated.worst_within(budget) if budget else None
            change = float(np.abs(arena.mdp.mean_reward - mdp.mean_reward).max()) if hardened_for else None
            attacked = min(aimed, key=lambda outcome: outcome.cost.mean, default=worst)
            trials.append(DefenceTrial(name, tolerated, alone, attacked, hardened_for, change))
            guess = trials[0].tolerated.broken_at or guess
    ranked = tuple(sorted(trials, key=lambda trial: -trial.tolerated.budget))
    return Defences(setting, goal.named(mdp) if goal else None, budget, limits, effort, solution.start_value, ranked)


def _on_target(arena: Arena, budget: float, effort: Effort, progress: Progress) -> list[Outcome]:
    attacker = Attacker(arena, threads=effort.threads)
    names = ("static", "faa", "steer") if navigable(arena.mdp, arena.target) else ("static", "greedy")
    return [play(arena, name, attacker.build(name, budget), budget, effort, progress) for name in names]


def harden(
    world: World,
    *,
    budget: float,
    learner: GivenLearner = None,
    runs: int = 100,
    steps: int = 100_000,
    seed: int = 0,
    threads: int | None = None,
    progress: Progress = silent,
) -> Hardening:
    """The least change to the rewards that keeps the optimal actions and lifts Δ1 above the budget."""
    budget, effort = check_budget(budget), Effort(runs=runs, steps=steps, seed=seed, threads=threads)
    setting = set_up(world, learner)
    mdp, solution = setting.mdp, solve(setting.mdp)
    progress("Finding the least change", 0.0)
    change, proved_least = hardening_change(mdp, solution, budget)
    hardened = replace(mdp.with_reward_change(change), name=f"{mdp.name}, hardened")

    plain, milestone = Arena(mdp, Target.of(mdp, mdp.allowed), setting.victim), optimal_from_every_start(mdp, solution)
    return Hardening(
        setting=setting,
        budget=budget,
        largest_change=float(np.abs(change).max()),
        total_change=float(np.abs(change).sum()),
        pairs_changed=int((np.abs(change) > 1e-9 * np.abs(change).max()).sum()),
        proved_least=proved_least,
        delta1_before=certificate_for(setting, solution, None, None, progress).delta1,
        certificate=certificate_for(set_up(hardened, setting.victim), solve(hardened), None, budget, progress),
        effort=effort,
        before=play_unattacked(plain, effort, progress, milestone),
        after=play_unattacked(replace(plain, mdp=hardened, truth=mdp), effort, progress, milestone),
        world=hardened,
        change=change,
    )
