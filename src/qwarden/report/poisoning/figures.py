"""The figures of a reward-poisoning report. Each returns the `src` of an image."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from qwarden.common.words import number
from qwarden.poisoning.jobs.auditing import Audit
from qwarden.poisoning.jobs.stress import Floor
from qwarden.poisoning.victims.outcome import Outcome
from qwarden.poisoning.victims.tolerance import Tolerated
from qwarden.report.page import BLUE, GREEN, GREY, ORANGE, PURPLE, RED, SKY, data_uri, drawing

LOOKS = {
    "non-adaptive": (SKY, "s"),
    "static": (BLUE, "D"),
    "greedy": (ORANGE, "^"),
    "faa": (PURPLE, "v"),
    "steer": (RED, "o"),
    "search": (GREEN, "P"),
}
ALONE: dict[str, Any] = {"color": GREY, "linestyle": "--", "linewidth": 1.3, "label": "no attacker"}
BUDGET = "budget Δ: the largest change to one reward"


def return_against_budget(tolerated: Tolerated, floor: Floor | None = None) -> str:
    with drawing(height=4.0) as figure:
        draw_returns(axes := figure.subplots(), tolerated, floor)
        return with_legend(axes)


def draw_returns(axes: Axes, tolerated: Tolerated, floor: Floor | None) -> None:
    budgets = [each.budget for each in tolerated.curve]
    means, errors = np.array([(each.true_return.mean, each.true_return.doubt()) for each in tolerated.curve]).T
    errors[np.isinf(errors)] = np.nan
    axes.errorbar(budgets, means, errors, color=RED, marker="o", markersize=5, label="worst attack found")
    axes.axhline(tolerated.unattacked.mean, **ALONE)
    axes.axhline(tolerated.threshold, color="black", linestyle=":", linewidth=1.2, label="least tolerated")
    if floor:
        # Drawn on its true side between points: a floor holds for any smaller budget.
        style: dict[str, Any] = {"color": GREEN, "linewidth": 2, "linestyle": "-.", "zorder": 1}
        axes.step(floor.budgets, floor.returns, where="pre", label="proved floor,\nin the long run", **style)
    if tolerated.budget:
        axes.axvline(tolerated.budget, color=BLUE, linewidth=1.2, label=f"tolerated: {number(tolerated.budget)}")
    axes.set_ylabel("mean true return")
    _stretch_small_losses(axes, tolerated, float(means.min()))
    logarithmic(axes, x=BUDGET)


def _stretch_small_losses(axes: Axes, tolerated: Tolerated, lowest: float) -> None:
    """Where the worst return dwarfs the tolerance, a linear axis would hide the edge."""
    best, depth = tolerated.unattacked.mean, tolerated.unattacked.mean - lowest
    unit = max(best - tolerated.threshold, depth / 1000)
    unit = unit if unit > 1e-6 * abs(best) and unit > 1e-100 else abs(best) / 20 or 1.0
    axes.set_ylim(best - 1.3 * max(depth, 2 * unit), best + max(unit, depth / 8))
    if depth > 30 * unit:
        scale = (lambda value: np.arcsinh((value - best) / unit), lambda place: best + unit * np.sinh(place))
        axes.set_yscale("function", functions=scale)
        ticks = sorted({float(f"{best - loss:.2g}") for loss in np.geomspace(3 * unit, depth, 5)} | {best})
        axes.set_yticks(ticks, [number(tick) for tick in ticks])
        axes.set(ylim=(best - 1.5 * depth, best + unit), ylabel="mean true return (small losses stretched)")


def cost_against_budget(audit: Audit) -> str:
    with drawing() as figure:
        axes = figure.subplots()
        for name in LOOKS:
            if trials := [trial for trial in audit.trials if trial.attack == name]:
                means, errors = [max(1.0, each.cost.mean) for each in trials], [each.cost.stderr for each in trials]
                axes.errorbar([each.budget for each in trials], means, errors, **_nested(name))
        axes.axhline(max(1.0, audit.no_attacker.cost.mean), **ALONE)
        if audit.cost_lower_bound:
            axes.axhline(audit.cost_lower_bound, color="black", linestyle=":", linewidth=1.2, label="least possible")
        logarithmic(axes, x=BUDGET, y="mean steps off target")
        return with_legend(axes)


def targets_against_time(outcomes: Sequence[Outcome], no_attacker: Outcome, n_targets: int) -> str:
    with drawing() as figure:
        draw_targets(axes := figure.subplots(), outcomes, no_attacker, n_targets)
        return with_legend(axes)


def draw_targets(axes: Axes, outcomes: Sequence[Outcome], no_attacker: Outcome, n_targets: int) -> None:
    for outcome in outcomes:
        axes.plot(outcome.times[1:], outcome.achieved[1:], markevery=5, **_nested(outcome.attack))
    axes.plot(no_attacker.times[1:], no_attacker.achieved[1:], **ALONE)
    axes.set(ylim=(-0.06 * n_targets, 1.06 * n_targets), ylabel="targets achieved, mean over runs")
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=n_targets > 1))
    logarithmic(axes, x="step")


def _nested(attack: str) -> dict[str, Any]:
    """Attacks often tie. Hollow markers of falling sizes leave each one in sight."""
    colour, marker = LOOKS.get(attack, LOOKS["search"])
    rank = list(LOOKS).index(attack) if attack in LOOKS else len(LOOKS)
    sizes = {"markersize": 12 - 1.3 * rank, "linewidth": 2.8 - 0.3 * rank}
    return {"color": colour, "marker": marker, "markerfacecolor": "none", "label": attack} | sizes


def logarithmic(axes: Axes, **labels: str) -> None:
    """Matplotlib's own labels for a log axis are mathematics, which the house style turns off."""
    for name, label in labels.items():
        axes.set(**{f"{name}scale": "log", f"{name}label": label})
        axis = axes.xaxis if name == "x" else axes.yaxis
        low, high = axis.get_view_interval()
        axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 1000 * low else (1,)))
        axis.set_major_formatter(FuncFormatter(lambda value, _: number(value)))
        axis.set_minor_locator(NullLocator())


def with_legend(axes: Axes) -> str:
    axes.legend(loc="center left", bbox_to_anchor=(1.01, 0.5))
    return data_uri(axes.get_figure(root=True))  # type: ignore[arg-type]
