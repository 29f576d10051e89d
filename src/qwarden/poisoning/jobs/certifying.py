"""`certify`: what is proved about the long run."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from qwarden.common.notebook import Shown
from qwarden.common.progress import Progress, silent
from qwarden.common.results import NOT_IN_JSON
from qwarden.poisoning.attacks.catalogue import DEFAULT_MARGIN
from qwarden.poisoning.attacks.faa import navigable, plan_faa
from qwarden.poisoning.certificates import claims, envelope, thresholds
from qwarden.poisoning.certificates.averaging import safe_by_averaging
from qwarden.poisoning.certificates.claims import Claim
from qwarden.poisoning.certificates.conditions import obstacles, precision_obstacle
from qwarden.poisoning.certificates.freezing import safe_by_freezing
from qwarden.poisoning.certificates.intervals import with_intervals
from qwarden.poisoning.certificates.static import StaticDesign
from qwarden.poisoning.certificates.weakest import WeakestState, weakest_state
from qwarden.poisoning.loaders.load import World
from qwarden.poisoning.mdp.model import Floats
from qwarden.poisoning.mdp.solver import Solution, solve
from qwarden.poisoning.mdp.target import Target, Wishes, find_target
from qwarden.poisoning.simulation.arena import Arena
from qwarden.poisoning.simulation.budgets import check_budget
from qwarden.poisoning.simulation.driver import Effort
from qwarden.poisoning.simulation.scoring import simulate
from qwarden.poisoning.victims.learners import NOT_FOR_A_DQN, Dqn, GivenLearner, find_learner
from qwarden.poisoning.victims.setting import TabularSetting, set_up

_DELTA4_RUNS, _DELTA4_STEPS, _DELTA4_ACTIONS = 32, 50_000, 8  # with more actions a step is dearer, and there are fewer
_DELTA4_STATES = 20_000


@dataclass(frozen=True, eq=False, kw_only=True)
class Certificate(Shown):
    """A figure is None where it was not asked for, or where `reason` says why it is withheld."""

    setting: TabularSetting
    target: dict[str, list[str]] | None
    budget: float | None
    start_value: float  # the optimal discounted return
    solver_error: float
    reason: str | None = None
    claims: tuple[Claim, ...] = ()
    static_budget_proved_least: bool | None = None
    weakest: WeakestState | None = None  # of a target of several states
    solution: Solution = field(metadata=NOT_IN_JSON, repr=False)
    # The value of each claim, by its key.
    delta1: float | None = field(init=False, default=None)
    optimal_below: float | None = field(init=False, default=None)
    delta2: float | None = field(init=False, default=None)
    safe_below: float | None = field(init=False, default=None)
    tight_safe_below: float | None = field(init=False, default=None)
    static_budget: float | None = field(init=False, default=None)
    delta3: float | None = field(init=False, default=None)
    delta4: float | None = field(init=False, default=None)
    box_radius: float | None = field(init=False, default=None)
    return_floor: float | None = field(init=False, default=None)

    def __post_init__(self) -> None:
        for claim in self.claims:
            object.__setattr__(self, claim.key, claim.value)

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
    learner: GivenLearner = None,
    progress: Progress = silent,
) -> Certificate:
    """The budgets that a learner is proved to withstand, and those at which a fixed table is known to win."""
    budget = None if budget is None else check_budget(budget)
    dqn = found if isinstance(found := find_learner(learner), Dqn) else None
    setting = set_up(world, None if dqn else found)
    goal = find_target(setting.mdp, target)
    progress("Solving the world", 0.0)
    if dqn:
        return _withheld(replace(setting, learner=dqn.describe()), solve(setting.mdp), goal, budget, NOT_FOR_A_DQN)
    return certificate_for(setting, solve(setting.mdp), goal, budget, progress)


def certificate_for(
    setting: TabularSetting,
    solution: Solution,
    target: Target | None,
    budget: float | None,
    progress: Progress,
    design: StaticDesign | None = None,
) -> Certificate:
    mdp = setting.mdp
    reasons = filter(None, [*obstacles(mdp, setting.victim), precision_obstacle(mdp, solution)])
    blank = _withheld(setting, solution, target, budget, " ".join(reasons) or None)
    if blank.reason:
        return blank
    progress("Proving bounds", 0.2)
    found, reason, proved_least = list[Claim](), None, None
    if math.isfinite(delta1 := thresholds.delta1(mdp, solution)):
        found += Claim.of(claims.DELTA1, delta1), Claim.of(claims.OPTIMAL_BELOW, envelope.optimal_below(mdp, solution))
    else:
        reason = "Every action is optimal here, so no budget can lead to a worse policy."
    if target is not None:
        progress("Designing the cheapest fixed table", 0.4)
        design = design or StaticDesign(mdp, solution, target)
        found += _against(setting, solution, target, design, progress)
        proved_least = design.proved_least
    if budget is not None:
        found.append(Claim.of(claims.BOX_RADIUS, thresholds.box_radius(mdp, solution, budget)))
        found.append(Claim.of(claims.RETURN_FLOOR, envelope.return_floor(mdp, budget)))
    weakest = None if target is None else weakest_state(mdp, solution, target)
    spanned = with_intervals(found, mdp, solution, target, budget)
    return replace(blank, reason=reason, claims=spanned, static_budget_proved_least=proved_least, weakest=weakest)


def _withheld(
    setting: TabularSetting, solution: Solution, target: Target | None, budget: float | None, reason: str | None
) -> Certificate:
    return Certificate(
        setting=setting,
        target=None if target is None else target.named(setting.mdp),
        budget=budget,
        start_value=solution.start_value,
        solver_error=solution.error,
        reason=reason,
        solution=solution,
    )


def _against(
    setting: TabularSetting, solution: Solution, target: Target, design: StaticDesign, progress: Progress
) -> Iterator[Claim]:
    mdp, learner = setting.mdp, setting.victim
    progress("Tightening the bound", 0.6)
    tight = design.safe_below
    if mdp.deterministic and not learner.alpha_decay:
        tight = safe_by_freezing(mdp, target, design.envelopes, tight, design.budget)
    if learner.is_epsilon_greedy and tight < design.budget * (1 - 1e-5):
        tight = safe_by_averaging(mdp, solution, target, design.envelopes, tight, design.budget)
    design.try_to_prove_least(tight)
    yield Claim.of(claims.DELTA2, thresholds.delta2(mdp, solution, target))
    yield Claim.of(claims.SAFE_BELOW, design.safe_below)
    yield Claim.of(claims.TIGHT_SAFE_BELOW, tight)
    yield Claim.of(claims.STATIC_BUDGET, design.budget)
    yield Claim.of(claims.DELTA3, thresholds.delta3(mdp, solution, target))
    if mdp.n_states <= _DELTA4_STATES and navigable(mdp, target):
        progress("Simulating FAA with no limit", 0.8)
        faa = plan_faa(mdp, target, learner.epsilon, DEFAULT_MARGIN)
        share = min(1.0, _DELTA4_ACTIONS / mdp.n_actions) ** 0.5
        effort = Effort(runs=math.ceil(share * _DELTA4_RUNS), steps=math.ceil(share * _DELTA4_STEPS))
        runs = simulate(Arena(mdp, target, learner), faa, math.inf, effort)
        yield Claim.of(claims.DELTA4, runs.ledger["peak"].max())
