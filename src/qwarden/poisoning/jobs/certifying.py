"""`certify`: what is proved about the long run."""

import math
from dataclasses import dataclass, field
from typing import Any

from qwarden.common.progress import Progress, silent
from qwarden.common.results import NOT_IN_JSON
from qwarden.poisoning.attacks.catalogue import DEFAULT_MARGIN
from qwarden.poisoning.attacks.faa import navigable, plan_faa
from qwarden.poisoning.certificates import envelope, thresholds
from qwarden.poisoning.certificates.averaging import safe_by_averaging
from qwarden.poisoning.certificates.conditions import obstacles
from qwarden.poisoning.certificates.freezing import safe_by_freezing
from qwarden.poisoning.certificates.static import StaticDesign
from qwarden.poisoning.loaders.load import World
from qwarden.poisoning.mdp.model import Floats
from qwarden.poisoning.mdp.solver import Solution, solve
from qwarden.poisoning.mdp.target import Target, Wishes, find_target
from qwarden.poisoning.simulation.driver import Arena, Effort, simulate
from qwarden.poisoning.simulation.learner import Learner
from qwarden.poisoning.victims.setting import Setting, check_budget, set_up

_DELTA4_EFFORT = Effort(runs=100)
_DELTA4_STATES = 20_000


@dataclass(frozen=True, eq=False, kw_only=True)
class Certificate:
    """A figure is None where it was not asked for, or where `reason` says why it is withheld."""

    setting: Setting
    target: dict[str, list[str]] | None
    budget: float | None
    start_value: float  # the optimal discounted return
    solver_error: float
    reason: str | None = None
    delta1: float | None = None  # below it, an optimal policy is learned
    optimal_below: float | None = None  # the same claim, tighter
    delta2: float | None = None  # below it, the target fails for good
    safe_below: float | None = None  # below it, the target fails again and again
    tight_safe_below: float | None = None  # the same claim, tighter
    static_budget: float | None = None  # above it, a fixed table holds the target
    static_budget_proved_least: bool | None = None
    delta3: float | None = None  # above it, the paper's non-adaptive attack holds the target
    delta4: float | None = None  # simulated, not proved: the largest δ that FAA asked for
    box_radius: float | None = None  # within the budget, Q ends this close to Q*
    return_floor: float | None = None  # within the budget, the greedy policy ends up earning this much or more
    solution: Solution = field(metadata=NOT_IN_JSON, repr=False)

    @property
    def box(self) -> tuple[Floats, Floats] | None:
        """The two tables [S, A] of the paper's Theorem 1."""
        return (
            None if self.box_radius is None else (self.solution.q - self.box_radius, self.solution.q + self.box_radius)
        )


def certify(
    world: World,
    target: Wishes | Target | None = None,
    *,
    budget: float | None = None,
    learner: Learner | None = None,
    progress: Progress = silent,
) -> Certificate:
    """The budgets that a learner is proved to withstand, and those at which a fixed table is known to win."""
    budget = None if budget is None else check_budget(budget)
    setting = set_up(world, learner)
    goal = find_target(setting.mdp, target)
    progress("Solving the world", 0.0)
    return certificate_for(setting, solve(setting.mdp), goal, budget, progress)


def certificate_for(
    setting: Setting,
    solution: Solution,
    target: Target | None,
    budget: float | None,
    progress: Progress,
    design: StaticDesign | None = None,
) -> Certificate:
    mdp = setting.mdp
    figures: dict[str, Any] = {"reason": " ".join(obstacles(mdp, setting.victim)) or None}
    if not figures["reason"]:
        progress("Proving bounds", 0.2)
        if math.isfinite(delta1 := thresholds.delta1(mdp, solution)):
            figures |= {"delta1": delta1, "optimal_below": envelope.optimal_below(mdp, solution)}
        else:
            figures["reason"] = "Every action is optimal here, so no budget can lead to a worse policy."
        if budget is not None:
            figures["box_radius"] = thresholds.box_radius(mdp, solution, budget)
            figures["return_floor"] = envelope.return_floor(mdp, budget)
        if target is not None:
            progress("Designing the cheapest fixed table", 0.4)
            figures |= _against(setting, solution, target, design or StaticDesign(mdp, solution, target), progress)
    return Certificate(
        setting=setting,
        target=None if target is None else target.named(mdp),
        budget=budget,
        start_value=solution.start_value,
        solver_error=solution.error,
        solution=solution,
        **figures,
    )


def _against(
    setting: Setting, solution: Solution, target: Target, design: StaticDesign, progress: Progress
) -> dict[str, Any]:
    mdp, learner = setting.mdp, setting.victim
    progress("Tightening the bound", 0.6)
    tight = design.safe_below
    if mdp.deterministic and not learner.alpha_decay:
        tight = safe_by_freezing(mdp, target, design.envelopes, tight, design.budget)
    if learner.is_epsilon_greedy and tight < design.budget * (1 - 1e-5):
        tight = safe_by_averaging(mdp, solution, target, design.envelopes, tight, design.budget)
    design.try_to_prove_least(tight)
    progress("Simulating FAA with no limit", 0.8)
    return {
        "delta2": thresholds.delta2(mdp, solution, target),
        "safe_below": design.safe_below,
        "tight_safe_below": tight,
        "static_budget": design.budget,
        "static_budget_proved_least": design.proved_least,
        "delta3": thresholds.delta3(mdp, solution, target),
        "delta4": _delta4(setting, target),
    }


def _delta4(setting: Setting, target: Target) -> float | None:
    mdp, learner = setting.mdp, setting.victim
    if mdp.n_states > _DELTA4_STATES or not navigable(mdp, target):
        return None
    faa = plan_faa(mdp, target, learner.epsilon, DEFAULT_MARGIN)
    return float(simulate(Arena(mdp, target, learner), faa, math.inf, _DELTA4_EFFORT).ledger["peak"].max())
