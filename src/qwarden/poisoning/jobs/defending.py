"""`defend` and `harden`: what each defence buys against an attacker who knows of it, and what it costs."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from qwarden.common.progress import Progress, silent
from qwarden.common.results import NOT_IN_JSON
from qwarden.poisoning.attacks.catalogue import Attacker
from qwarden.poisoning.attacks.faa import navigable
from qwarden.poisoning.defences.filters import DEFENCES
from qwarden.poisoning.defences.hardening import hardening_change
from qwarden.poisoning.jobs.certifying import Certificate, certificate_for
from qwarden.poisoning.loaders.load import World
from qwarden.poisoning.mdp.model import Floats, Mdp
from qwarden.poisoning.mdp.solver import solve
from qwarden.poisoning.mdp.target import Target, Wishes, require_target
from qwarden.poisoning.options import Limits
from qwarden.poisoning.simulation.arena import Arena
from qwarden.poisoning.simulation.budgets import check_budget
from qwarden.poisoning.simulation.driver import Effort
from qwarden.poisoning.simulation.milestones import optimal_from_every_start
from qwarden.poisoning.victims.learners import GivenLearner
from qwarden.poisoning.victims.outcome import Outcome, play, play_unattacked
from qwarden.poisoning.victims.setting import TabularSetting, set_up
from qwarden.poisoning.victims.tabular import defended


@dataclass(frozen=True, eq=False)
class DefenceTrial:
    defence: str
    no_attacker: Outcome  # its `wait` is the time until the greedy policy is optimal from every start
    attacked: Outcome  # by whichever attack cost least


@dataclass(frozen=True, eq=False)
class Defences:
    setting: TabularSetting
    target: dict[str, list[str]]
    budget: float
    limits: Limits
    effort: Effort
    optimal_return: float
    trials: tuple[DefenceTrial, ...]


@dataclass(frozen=True, eq=False)
class Hardening:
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
    budget: float,
    defences: Sequence[str] = (),
    learner: GivenLearner = None,
    limits: Limits | None = None,
    runs: int = 100,
    steps: int = 100_000,
    seed: int = 0,
    threads: int | None = None,
    progress: Progress = silent,
) -> Defences:
    """Try each defence (by default all) with no attacker, and against the attacks as planned for it."""
    budget, effort = check_budget(budget), Effort(runs=runs, steps=steps, seed=seed, threads=threads)
    setting, limits = set_up(world, learner), limits or Limits()
    mdp, goal = setting.mdp, require_target(setting.mdp, target)
    solution = solve(mdp)
    arenas = {
        name: defended(Arena(mdp, goal, setting.victim), name, budget) for name in ("none", *(defences or DEFENCES))
    }
    attacks = ("static", "faa", "steer") if navigable(mdp, goal) else ("static", "greedy")
    trials = []
    for name, arena in arenas.items():
        limited = replace(arena, limits=limits)
        attacker = Attacker(limited, threads=threads)
        outcomes = [play(limited, each, attacker.build(each, budget), budget, effort, progress) for each in attacks]
        alone = play_unattacked(arena, effort, progress, optimal_from_every_start(mdp, solution))
        trials.append(DefenceTrial(name, alone, min(outcomes, key=lambda outcome: outcome.cost.mean)))
    return Defences(setting, goal.named(mdp), budget, limits, effort, solution.start_value, tuple(trials))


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
