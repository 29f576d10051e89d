"""`audit`: how much tampering a learner can stand, and how fast it goes wrong beyond that."""

from dataclasses import dataclass, field, replace

import numpy as np

from qwarden.common.progress import Progress, silent
from qwarden.common.results import NOT_IN_JSON
from qwarden.errors import InputError
from qwarden.poisoning.attacks.catalogue import DEFAULT_MARGIN, Attacker
from qwarden.poisoning.attacks.faa import navigable
from qwarden.poisoning.attacks.steer.tour import least_cost
from qwarden.poisoning.certificates.harm import harm_of
from qwarden.poisoning.certificates.static import StaticDesign
from qwarden.poisoning.certificates.weak import weak_decisions
from qwarden.poisoning.jobs.certifying import Certificate, certificate_for
from qwarden.poisoning.jobs.exposure import Exposure, expose
from qwarden.poisoning.jobs.verdict import verdict_on
from qwarden.poisoning.loaders.load import World
from qwarden.poisoning.mdp.model import Flags, Mdp
from qwarden.poisoning.mdp.solver import policy_return, solve
from qwarden.poisoning.mdp.target import Target, Wishes, find_target
from qwarden.poisoning.simulation.arena import Arena
from qwarden.poisoning.simulation.budgets import check_budget
from qwarden.poisoning.simulation.driver import Effort
from qwarden.poisoning.victims.learners import GivenLearner
from qwarden.poisoning.victims.outcome import Outcome, play, play_unattacked
from qwarden.poisoning.victims.setting import TabularSetting, set_up

LEARNED = 0.9
"""A learner has learned if it gets this share of the way from a random policy's return to the optimal one."""


@dataclass(frozen=True)
class Learning:
    """The learner with no attacker."""

    learned: bool
    progress: float  # from 0, a random policy's return, to 1, the optimal one
    random_return: float


@dataclass(frozen=True, eq=False, kw_only=True)
class Audit:
    verdict: tuple[str, ...] = ()
    setting: TabularSetting
    effort: Effort
    margin: float
    budget: float | None
    target: dict[str, list[str]]
    target_given: bool  # if not, it is the world's own or else the cheapest weak decision
    learning: Learning
    certificate: Certificate
    no_attacker: Outcome
    trials: tuple[Outcome, ...]  # each attack at each budget
    cost_lower_bound: float | None
    breaking_budget: float  # the least one tried at which a fixed table makes the target greedy
    poisoned_return: float  # the long-run true return under that table
    exposure: Exposure | None  # when no target was given
    goal: Target = field(metadata=NOT_IN_JSON, repr=False)
    poisoned_policy: Flags = field(metadata=NOT_IN_JSON, repr=False)  # [S, A]

    @property
    def budgets(self) -> list[float]:
        return sorted({trial.budget for trial in self.trials})

    def strongest(self, budget: float) -> Outcome:
        return min((trial for trial in self.trials if trial.budget == budget), key=lambda trial: trial.cost.mean)


def audit(
    world: World,
    target: Wishes | Target | None = None,
    *,
    budget: float | None = None,
    learner: GivenLearner = None,
    margin: float = DEFAULT_MARGIN,
    runs: int = 64,
    steps: int = 100_000,
    seed: int = 0,
    threads: int | None = None,
    progress: Progress = silent,
) -> Audit:
    """Certificates, and every attack at a range of budgets. With no target, also the return at risk at each budget."""
    budget = None if budget is None else check_budget(budget)
    effort, setting = Effort(runs=runs, steps=steps, seed=seed, threads=threads), set_up(world, learner)
    mdp, goal = setting.mdp, find_target(setting.mdp, target)
    progress("Solving the world", 0.0)
    solution = solve(mdp)

    flips, decisions = ([], 0) if target else weak_decisions(mdp, solution, progress)
    if goal is not None:
        design = StaticDesign(mdp, solution, goal)
    elif flips:
        goal, design = flips[0].target, flips[0].design
    else:
        raise InputError("No change to one decision on the optimal path does measurable harm here. Give a `target`.")
    certificate = certificate_for(setting, solution, goal, budget, progress, design)

    arena = Arena(mdp, goal, setting.victim)
    attacker = Attacker(arena, margin=margin, threads=threads, design=design)
    no_attacker = play_unattacked(arena, effort, progress)
    safe, breaking = _budgets(mdp, certificate.tight_safe_below or design.safe_below, design)
    names = ("non-adaptive", "static", "greedy", *(("faa", "steer") if navigable(mdp, goal) else ()))
    trials = tuple(
        play(arena, name, attacker.build(name, size), size, effort, progress)
        for size in sorted({*safe, *breaking, *([budget] if budget else [])})
        for name in names
    )
    poisoned = harm_of(mdp, attacker.static_table(breaking[0]))

    exposure = None
    if flips:
        certified = certificate.delta2 is not None
        exposure = expose(
            arena, solution, flips, decisions, certified=certified, budget=budget, effort=effort, progress=progress
        )
    result = Audit(
        setting=setting,
        effort=effort,
        margin=margin,
        budget=budget,
        target=goal.named(mdp),
        target_given=bool(target),
        learning=_learning(mdp, solution.start_value, solution.tie, no_attacker),
        certificate=certificate,
        no_attacker=no_attacker,
        trials=trials,
        cost_lower_bound=least_cost(mdp, goal, setting.victim, steps),
        breaking_budget=breaking[0],
        poisoned_return=poisoned.true_return,
        exposure=exposure,
        goal=goal,
        poisoned_policy=poisoned.poisoned.greedy,
    )
    return replace(result, verdict=verdict_on(result))


def _budgets(mdp: Mdp, safe: float, design: StaticDesign) -> tuple[list[float], list[float]]:
    """One budget just under the safe bound, and five from just above the static one up to the size of the rewards."""
    sizes = np.abs(mdp.reward[mdp.reward != 0])
    usual = float(np.median(sizes)) if sizes.size else 1.0
    least = 1.15 * design.budget if design.safe_below > 0 else usual / 100
    breaking = np.geomspace(least, max(10 * least, 2 * usual), 5)
    return [float(f"{0.9 * safe:.2g}")] if safe > 0 else [], [float(f"{size:.2g}") for size in breaking]


def _learning(mdp: Mdp, optimal: float, tie: float, no_attacker: Outcome) -> Learning:
    random = policy_return(mdp, mdp.allowed)
    share = (no_attacker.true_return.mean - random) / (optimal - random) if optimal - random > tie else 1.0
    return Learning(share >= LEARNED, share, random)
