"""`audit`: how much tampering the policy that a learner ships can stand."""

from dataclasses import dataclass, field, replace

from qwarden.common.notebook import Shown
from qwarden.common.progress import Progress, silent
from qwarden.common.results import NOT_IN_JSON
from qwarden.errors import InputError
from qwarden.poisoning.attacks.catalogue import DEFAULT_MARGIN
from qwarden.poisoning.certificates.conditions import obstacles, precision_obstacle
from qwarden.poisoning.certificates.static import StaticDesign
from qwarden.poisoning.certificates.weak import weak_decisions
from qwarden.poisoning.defences.catalogue import defence_name
from qwarden.poisoning.jobs.certifying import Certificate, certificate_for
from qwarden.poisoning.jobs.exposure import Exposure, expose
from qwarden.poisoning.jobs.preparing import preparing_audit
from qwarden.poisoning.jobs.stress import Floor, Stress, first_guess, floor_holds_below, floor_under
from qwarden.poisoning.jobs.target_trials import TargetTrials, try_target
from qwarden.poisoning.jobs.verdict import verdict_on
from qwarden.poisoning.loaders.load import World
from qwarden.poisoning.mdp.model import Mdp
from qwarden.poisoning.mdp.solver import policy_return, solve
from qwarden.poisoning.mdp.target import Target, Wishes, find_target, is_given
from qwarden.poisoning.options import Limits
from qwarden.poisoning.simulation.arena import Arena
from qwarden.poisoning.simulation.budgets import check_budget
from qwarden.poisoning.simulation.driver import Effort
from qwarden.poisoning.simulation.parts import Defence
from qwarden.poisoning.victims.learners import GivenLearner
from qwarden.poisoning.victims.outcome import LEARNED, Outcome, play_unattacked
from qwarden.poisoning.victims.setting import TabularSetting, set_up
from qwarden.poisoning.victims.tabular import defended
from qwarden.poisoning.victims.tolerance import Tolerance, Tolerated

_BEYOND, _REMEDY = (3, 10), 4  # multiples of the budget that breaks it, for the curve and for trying a remedy


@dataclass(frozen=True)
class Learning:
    """The learner with no attacker."""

    learned: bool
    progress: float  # from 0, a random policy's return, to 1, the optimal one
    random_return: float


@dataclass(frozen=True, eq=False, kw_only=True)
class Audit(TargetTrials, Shown):
    verdict: tuple[str, ...] = ()
    tolerated: Tolerated
    floor: Floor | None  # None where no certificate holds, as under a defence
    remedy: Outcome | None  # the worst attack found on the `model` defence, at a budget that was not tolerated
    setting: TabularSetting
    effort: Effort
    margin: float
    budget: float | None
    limits: Limits
    defence: str
    target: dict[str, list[str]]
    target_given: bool  # if not, it is the world's own or else the cheapest weak decision
    learning: Learning
    certificate: Certificate  # of the learner with no defence
    no_attacker: Outcome
    no_attacker_undefended: Outcome | None
    exposure: Exposure | None  # when no target was given
    goal: Target = field(metadata=NOT_IN_JSON, repr=False)


def audit(
    world: World,
    target: Wishes | Target | None = None,
    *,
    budget: float | None = None,
    tolerate: str | float = "5%",
    learner: GivenLearner = None,
    defence: str | Defence | None = None,
    limits: Limits | None = None,
    margin: float = DEFAULT_MARGIN,
    runs: int = 64,
    steps: int = 100_000,
    seed: int = 0,
    threads: int | None = None,
    progress: Progress = silent,
) -> Audit:
    """The budget that the policy shipped after `steps` tolerates, what breaks it, and what is proved.

    `tolerate` is the loss of return that counts as harm: a share of the unattacked return, or an amount.
    """
    budget = None if budget is None else check_budget(budget)
    tolerance, limits = Tolerance.of(tolerate), limits or Limits()
    effort, setting = Effort(runs=runs, steps=steps, seed=seed, threads=threads), set_up(world, learner)
    if limits.stop_after is not None or (defence == "harden" and not budget):
        raise InputError("An audit takes no `stop_after`, and the defence harden needs a `budget` to harden against.")
    mdp, goal, named = setting.mdp, find_target(setting.mdp, target), is_given(target)
    with preparing_audit(setting, defence, limits, named=named, effort=effort):
        progress("Solving the world", 0.0)
        solution = solve(mdp)
        flips, decisions = ([], 0) if named else weak_decisions(mdp, solution, threads, progress)
        design = StaticDesign(mdp, solution, goal) if goal else flips[0].design if flips else None
        goal = goal or (flips[0].target if flips else None)
        certificate = certificate_for(setting, solution, goal, budget, progress, design)

        plain = Arena(mdp, goal or Target.of(mdp, mdp.allowed), setting.victim)
        unlimited = defended(plain, defence, budget or 0.0)
        arena = replace(unlimited, limits=limits)
        certified = not (obstacles(mdp, setting.victim) or precision_obstacle(mdp, solution))
        no_attacker, on_target = play_unattacked(unlimited, effort, progress), TargetTrials()
        if design:
            on_target = try_target(
                arena, design, bound=certificate.tight_safe_below or design.safe_below, budget=budget,
                named=named, margin=margin, effort=effort, progress=progress,
            )  # fmt: skip
        exposure, tables = None, list[Outcome]()
        if flips:
            exposure, tables = expose(
                arena, solution, flips, decisions, certified=certified, budget=budget, effort=effort, progress=progress
            )

        holds_below = floor_holds_below(mdp, solution, tolerance)
        tolerated = Stress(arena, effort, progress).tolerated(
            no_attacker.true_return, tolerance, guess=first_guess(mdp, holds_below), budget=budget,
            known=(*on_target.trials, *tables), beyond=_BEYOND,
        )  # fmt: skip
        remedy = _remedy(arena, tolerated, budget, effort, progress)
        undefended = play_unattacked(plain, effort, progress) if arena.is_defended else None
    result = Audit(
        **vars(on_target),
        tolerated=tolerated,
        floor=floor_under(mdp, solution, tolerated, holds_below) if certified and not arena.is_defended else None,
        remedy=remedy,
        setting=setting,
        effort=effort,
        margin=margin,
        budget=budget,
        limits=limits,
        defence=defence_name(defence),
        target=plain.target.named(mdp),
        target_given=named,
        learning=_learning(mdp, solution.start_value, solution.tie, no_attacker),
        certificate=certificate,
        no_attacker=no_attacker,
        no_attacker_undefended=undefended,
        exposure=exposure,
        goal=plain.target,
    )
    return replace(result, verdict=verdict_on(result))


def _remedy(
    arena: Arena, tolerated: Tolerated, budget: float | None, effort: Effort, progress: Progress
) -> Outcome | None:
    """Advice is tried before it is given."""
    if arena.is_defended or tolerated.broken_at is None:
        return None
    size = budget if budget and budget >= tolerated.broken_at else float(f"{_REMEDY * tolerated.broken_at:.2g}")
    return Stress(defended(arena, "model", size), effort, progress).strike(size)


def _learning(mdp: Mdp, optimal: float, tie: float, no_attacker: Outcome) -> Learning:
    random = policy_return(mdp, mdp.allowed)
    share = (no_attacker.true_return.mean - random) / (optimal - random) if optimal - random > tie else 1.0
    return Learning(share >= LEARNED, share, random)
