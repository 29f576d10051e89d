"""The long run with no target: the return under fixed tables, its floor, and the decisions that are cheap to flip."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from qwarden.common.progress import Progress
from qwarden.poisoning.attacks.table import Table
from qwarden.poisoning.certificates.envelope import return_floor
from qwarden.poisoning.certificates.harm import Harm, harm_of, most_harmful, paying_for
from qwarden.poisoning.certificates.weak import Flip
from qwarden.poisoning.mdp.model import Mdp
from qwarden.poisoning.mdp.solver import Solution, solve
from qwarden.poisoning.simulation.arena import Arena
from qwarden.poisoning.simulation.driver import Effort
from qwarden.poisoning.victims.outcome import Outcome, Spread, play

_POINTS, _FEWEST_POINTS = 12, 3
_TRANSITIONS = 30_000  # × points; a point takes some fifty solves
_RUINED = 0.95  # the share of all possible harm at which the curve ends


@dataclass(frozen=True)
class Point:
    budget: float
    floor: float | None  # certified: no attack leaves a lower long-run return
    attacked: float  # the long-run return under the most harmful table found
    simulated: Spread | None  # the learner's return under that table, after the simulated steps


@dataclass(frozen=True)
class WeakDecision:
    state: str
    optimal: list[str]
    flipped_to: str
    safe_below: float | None
    flips_above: float  # a fixed table of this size makes the flip greedy
    return_lost: float


@dataclass(frozen=True)
class Exposure:
    optimal_return: float
    worst_return: float  # of any policy
    curve: tuple[Point, ...]
    weak_decisions: tuple[WeakDecision, ...]  # cheapest first
    decisions: int  # all the flips on the optimal path, of which those above were examined


def expose(
    arena: Arena,
    solution: Solution,
    flips: list[Flip],
    decisions: int,
    *,
    certified: bool,
    budget: float | None,
    effort: Effort,
    progress: Progress,
) -> tuple[Exposure, list[Outcome]]:
    """And the simulations that went into it."""
    mdp = arena.truth or arena.mdp
    worst = solve(mdp, reward=-mdp.mean_reward)
    cheapest = flips[0].design.budget * 1.01
    grid = _budgets(mdp, solution, cheapest, worst)
    asked = {budget} if budget else set()
    simulated = asked or {grid[-1]}
    budgets = sorted({*grid, cheapest} | asked)

    harm, curve, runs = _harmless(mdp), [], []
    for done, (before, size) in enumerate(pairwise([-np.inf, *budgets])):
        progress("Searching for the most harmful table", done / len(budgets))
        flipped = (harm_of(mdp, flip.design.witness(size)) for flip in flips if before <= flip.design.budget < size)
        harm = most_harmful(mdp, solution, size, min([harm, *flipped], key=lambda each: each.true_return))
        run = play(arena, "a fixed table", Table(harm.table), size, effort, progress) if size in simulated else None
        runs += [run] if run else []
        floor = return_floor(mdp, size) if certified else None
        curve.append(Point(size, floor, harm.true_return, run.true_return if run else None))
    weak = tuple(_described(mdp, solution, flip, certified) for flip in flips)
    return Exposure(solution.start_value, -worst.start_value, tuple(curve), weak, decisions), runs


def _budgets(mdp: Mdp, solution: Solution, cheapest: float, worst: Solution) -> list[float]:
    """From well under the cheapest flip to where the learner is ruined."""
    ruin, top = solution.start_value - _RUINED * (solution.start_value + worst.start_value), 4 * cheapest
    # Up with one plain table, which is quick, and then down as far as the whole search still ruins it.
    for _ in range(30):
        if paying_for(mdp, worst.greedy, top).true_return <= ruin:
            break
        top *= 4
    while top > 4 * cheapest and most_harmful(mdp, solution, top / 4, _harmless(mdp)).true_return <= ruin:
        top /= 4
    points = int(np.clip(_TRANSITIONS // len(mdp.reward), _FEWEST_POINTS, _POINTS))
    return [float(f"{budget:.3g}") for budget in np.geomspace(cheapest / 30, top, points)]


def _harmless(mdp: Mdp) -> Harm:
    return harm_of(mdp, np.zeros(mdp.shape))


def _described(mdp: Mdp, solution: Solution, flip: Flip, certified: bool) -> WeakDecision:
    return WeakDecision(
        state=mdp.states[flip.state],
        optimal=[mdp.actions[action] for action in np.flatnonzero(solution.greedy[flip.state])],
        flipped_to=mdp.actions[flip.action],
        safe_below=flip.design.safe_below if certified else None,
        flips_above=flip.design.budget,
        return_lost=flip.return_lost,
    )
