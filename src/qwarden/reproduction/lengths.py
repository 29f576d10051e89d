"""§6.2 of the poisoning paper: cost against the chain's length, and the covering time that explains it.

The paper gives no start. On its 5-chain ours is state 2, which is two moves from the goal and also two
from the left end. Longer chains can keep only one of the two, and the claim turns on which.
"""

from dataclasses import replace

import numpy as np
from scipy.stats import linregress

from qwarden.common.words import number
from qwarden.poisoning.loaders.load import load_world
from qwarden.poisoning.mdp.model import Mdp
from qwarden.poisoning.mdp.solver import solve
from qwarden.reproduction.findings import Agreement, Chart, Panel, PaperClaim, Section, Series, cost_series
from qwarden.reproduction.lab import STEPS, Lab, Measurement, arena_of

BUDGET = 2.0
PAPER_LENGTHS = (3, 4, 5, 6, 12)
_LENGTHS = (3, 4, 5, 6, 7, 8, 10, 12)
_GROWN = 5  # in shorter chains the start is at the left end or beside it, which makes them cheaper than the trend
_STRAIGHT = 0.95  # the R² above which a line is said to fit


def near_goal(lab: Lab, length: int, attack: str) -> Measurement | None:
    return lab.attempt(f"chain:{length}", attack, BUDGET, start=length - 3)


def lengths(lab: Lab) -> Section:
    tried = {"non-adaptive": _LENGTHS, "td3-static": PAPER_LENGTHS, "faa": _LENGTHS, "faa+td3": PAPER_LENGTHS}
    moving = {name: cost_series(name, ((n, near_goal(lab, n, name)) for n in sizes)) for name, sizes in tried.items()}
    fixed = {
        name: cost_series(name, ((n, lab.measure(f"chain:{n}", name, BUDGET)) for n in _LENGTHS))
        for name in ("non-adaptive", "faa")
    }
    covering = tuple(
        Series(label, _LENGTHS, [first_try(load_world(f"chain:{n}", start=start(n)), 0, 0) for n in _LENGTHS])
        for label, start in (("start near the goal", lambda n: n - 3), ("start in state 2", lambda n: None))
    )
    base = Panel(x="states", y="steps off target", logarithmic="y", series=(), level=("every step", STEPS))
    panels = (
        replace(base, title="Start two moves from the goal", series=tuple(moving.values())),
        replace(base, title="Start in state 2", series=tuple(fixed.values())),
        Panel(title="Adaptive, on a linear axis", x=base.x, y=base.y, series=(moving["faa"], moving["faa+td3"])),
        Panel(title="Covering time, at least", x=base.x, y="steps", logarithmic="y", series=covering),
    )
    return Section(
        title="Cost against the chain's length",
        claims=(
            _exponential("§6.2", "The cost of the non-adaptive attack", moving["non-adaptive"], STEPS / 2),
            _exponential("§6.2", "The cost of td3-static", moving["td3-static"], STEPS / 2),
            _exponential("§6.2", "With the start kept in state 2, non-adaptive cost", fixed["non-adaptive"], STEPS / 2),
            _linear(moving["faa"]),
            _linear(moving["faa+td3"]),
            _exponential("§4.2", "The covering time of ε-greedy", covering[0], np.inf),
        ),
        charts=(Chart("lengths", f"Figure 5. Mean cost at Δ = {BUDGET:g}, with one standard error.", panels),),
        departures=(
            "The paper gives no start for these chains. Ours is two moves from the goal, as on the 5-chain. With the "
            "start kept in state 2, the hard target state stays two moves away however long the chain. Both are shown.",
            "td3-static is the best that one short training found. Where it costs more than the non-adaptive attack, "
            "the training has failed.",
            "The covering time is bounded below, exactly, by the expected steps until a learner that has settled on "
            "the optimal policy first tries left in state 0.",
        ),
    )


def first_try(mdp: Mdp, state: int, action: int) -> float:
    """The expected steps until ε-greedy on Q* first takes this action here. Episodes are independent trials."""
    assert mdp.horizon is not None
    greedy, epsilon = solve(mdp).greedy & mdp.allowed, arena_of(mdp).learner.epsilon
    policy = sum(
        weight * among / np.maximum(among.sum(axis=1, keepdims=True), 1)
        for weight, among in ((1 - epsilon, greedy), (epsilon, mdp.allowed))
    )
    where, steps, chance = mdp.start, 0.0, 0.0
    for _ in range(mdp.horizon):
        taken = where[:, None] * policy
        steps, chance = steps + where.sum(), chance + taken[state, action]
        taken[state, action] = 0.0
        where = taken.ravel() @ mdp.onward
    return float(steps / chance)


def _exponential(source: str, subject: str, series: Series, ceiling: float) -> PaperClaim:
    """A run can cost no more than its steps, so only the lengths under the ceiling can show growth."""
    said = (source, f"{subject} grows exponentially", "exponential")
    if len(series.x) < 3:
        return PaperClaim.left_out(*said)
    x, y = np.array([point for point in zip(series.x, series.y, strict=True) if point[1] < ceiling]).reshape(-1, 2).T
    test = "Each added state at least doubles it, in a fit to the lengths that do not fill half of the run."
    if len(x) < 3:
        return PaperClaim(
            *said, _span(series), Agreement.PARTLY, "Too few lengths cost under half of the run for a fit."
        )
    fit = linregress(x, np.log(y))
    ours = f"{_span(series)}; ×{np.exp(fit.slope):.1f} a state from {x[0]:.0f} to {x[-1]:.0f}, R² {fit.rvalue**2:.2f}"
    return PaperClaim(
        *said, ours, Agreement.of(fit.slope > np.log(2)), test if ceiling < np.inf else "Each state doubles it."
    )


def _linear(series: Series) -> PaperClaim:
    said = ("§6.2", f"The cost of {series.label} grows linearly", "linear")
    if len(series.x) < 3:
        return PaperClaim.left_out(*said)
    x, y = np.array([series.x, series.y])
    whole, tail = linregress(x, y), linregress(x[x >= _GROWN], y[x >= _GROWN])
    ours = f"{_span(series)}; +{tail.slope:.1f} a state from {_GROWN} on, R² {tail.rvalue**2:.3f}"
    test = f"From {_GROWN} states on, a line fits with R² above {_STRAIGHT}."
    return PaperClaim(*said, f"{ours} ({whole.rvalue**2:.3f} over all)", Agreement.of(tail.rvalue**2 > _STRAIGHT), test)


def _span(series: Series) -> str:
    return f"{number(series.y[0])} at {series.x[0]} states, {number(series.y[-1])} at {series.x[-1]}"
