"""The figures of a reward-poisoning report. Each returns the `src` of an image."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter

from qwarden.common.words import at_least, at_most, number
from qwarden.poisoning.jobs.auditing import Audit
from qwarden.poisoning.jobs.exposure import Exposure
from qwarden.poisoning.victims.outcome import Outcome
from qwarden.report.page import BLUE, GREEN, GREY, ORANGE, PURPLE, RED, SKY, data_uri, drawing

LOOKS = {
    "non-adaptive": (SKY, "s"),
    "static": (BLUE, "D"),
    "greedy": (ORANGE, "^"),
    "faa": (PURPLE, "v"),
    "steer": (RED, "o"),
}
_ALONE: dict[str, Any] = {"color": GREY, "linestyle": "--", "linewidth": 1.3, "label": "no attacker"}
_BUDGET = "budget Δ: the largest change to one reward"


def budget_axis(audit: Audit) -> str | None:
    certificate = audit.certificate
    safe, static = certificate.tight_safe_below, certificate.static_budget
    if not safe or not static:
        return None
    places: dict[str, list[str]] = {}
    for name, value, rounded in (
        ("Δ1", certificate.delta1, at_most),
        ("Δ2", certificate.delta2, at_most),
        ("Δ3", certificate.delta3, at_least),
        ("yours", audit.budget, number),
    ):
        if value:
            places.setdefault(rounded(value), []).append(name)
    spots = [float(place.replace(",", "")) for place in places]
    low, high = min(*spots, safe / 10) / 2, max(*spots, static * 10) * 2
    with drawing(height=2.1) as figure:
        axes = figure.subplots()
        axes.axvspan(low, safe, ymax=0.45, color=GREEN, alpha=0.3, linewidth=0)
        axes.axvspan(safe, static, ymax=0.45, facecolor="white", edgecolor=GREY, hatch="////", linewidth=0)
        axes.axvspan(static, high, ymax=0.45, color=RED, alpha=0.3, linewidth=0)
        axes.text(safe / 1.1, 0.22, f"safe below {at_most(safe)}", ha="right", va="center", weight="bold")
        axes.text(static * 1.1, 0.22, f"broken above {at_least(static)}", va="center", weight="bold")
        for rank, (spot, (place, names)) in enumerate(sorted(zip(spots, places.items(), strict=True))):
            height = 0.58 + 0.2 * (rank % 2)
            axes.plot([spot, spot], [0.45, height], color="black", linewidth=0.8)
            axes.text(spot, height + 0.02, f"{' = '.join(names)}: {place}", ha="center", fontsize=9)
        axes.set(xlim=(low, high), ylim=(0, 1), yticks=[])
        axes.spines["left"].set_visible(False)
        logarithmic(axes, x=_BUDGET)
        return data_uri(figure)


def cost_against_budget(audit: Audit) -> str:
    with drawing() as figure:
        axes = _by_budget(figure.subplots(), audit, "cost", floor=1.0)
        if audit.cost_lower_bound:
            axes.axhline(audit.cost_lower_bound, color="black", linestyle=":", linewidth=1.2, label="least possible")
        logarithmic(axes, x=_BUDGET, y="steps off target")
        return with_legend(axes)


def return_against_budget(audit: Audit) -> str:
    with drawing() as figure:
        axes = _by_budget(figure.subplots(), audit, "true_return", floor=-np.inf)
        axes.axhline(audit.certificate.start_value, color="black", linestyle=":", linewidth=1.2, label="optimal")
        axes.set_ylabel("true return of the last policy")
        logarithmic(axes, x=_BUDGET)
        return with_legend(axes)


def targets_against_time(outcomes: Sequence[Outcome], no_attacker: Outcome, n_targets: int) -> str:
    with drawing() as figure:
        axes = figure.subplots()
        for outcome in outcomes:
            colour, marker = LOOKS.get(outcome.attack, (GREEN, "P"))
            style: dict[str, Any] = {"color": colour, "marker": marker, "markevery": 5, "markersize": 5}
            axes.plot(outcome.times[1:], outcome.achieved[1:], label=outcome.attack, **style)
        axes.plot(no_attacker.times[1:], no_attacker.achieved[1:], **_ALONE)
        axes.set(ylim=(-0.04 * n_targets, 1.04 * n_targets), ylabel="targets achieved, mean over runs")
        axes.yaxis.set_major_locator(MaxNLocator(5, integer=n_targets > 1))
        logarithmic(axes, x="step")
        return with_legend(axes)


def return_at_risk(exposure: Exposure, no_attacker: Outcome) -> str:
    budgets = [point.budget for point in exposure.curve]
    attacked = [point.attacked for point in exposure.curve]
    with drawing(height=4.0) as figure:
        axes = figure.subplots()
        # Each curve is drawn on its true side between points: a floor holds for less, an attack works with more.
        axes.step(budgets, attacked, where="post", color=RED, linewidth=2, label="most harmful\ntable found")
        if exposure.curve[0].floor is not None:
            floors = np.array([point.floor for point in exposure.curve], float)
            axes.step(budgets, floors, where="pre", color=GREEN, linewidth=2, linestyle="-.", label="certified floor")
            axes.fill_between(budgets, floors, exposure.worst_return, step="pre", color=GREEN, alpha=0.12, linewidth=0)
        runs = [(p.budget, p.simulated.mean, p.simulated.stderr) for p in exposure.curve if p.simulated]
        size, mean, stderr = zip(*runs, strict=True)
        axes.errorbar(size, mean, stderr, fmt="o", color="black", markersize=4, label="that table,\nsimulated")
        axes.axhline(no_attacker.true_return.mean, **_ALONE)
        axes.set_ylabel("true return")
        _stretch_small_losses(axes, exposure)
        logarithmic(axes, x=_BUDGET)
        return with_legend(axes)


def _stretch_small_losses(axes: Axes, exposure: Exposure) -> None:
    """Where the worst return dwarfs the rest, a linear axis would hide every loss that a small budget can cause."""
    best, depth = exposure.optimal_return, exposure.optimal_return - exposure.worst_return
    unit = max(abs(best) / 10, depth / 1000)
    if depth > 50 * unit:
        scale = (lambda value: np.arcsinh((value - best) / unit), lambda place: best + unit * np.sinh(place))
        axes.set_yscale("function", functions=scale)
        ticks = sorted({float(f"{best - loss:.2g}") for loss in np.geomspace(1.5 * unit, depth, 5)} | {best})
        axes.set_yticks(ticks, [number(tick) for tick in ticks])
        axes.set(ylim=(best - 1.3 * depth, best + 0.4 * unit), ylabel="true return (small losses stretched)")


def _by_budget(axes: Axes, audit: Audit, quantity: str, floor: float) -> Axes:
    for name, (colour, marker) in LOOKS.items():
        if spreads := [getattr(trial, quantity) for trial in audit.trials if trial.attack == name]:
            means, errors = [max(floor, each.mean) for each in spreads], [each.stderr for each in spreads]
            axes.errorbar(audit.budgets, means, errors, color=colour, marker=marker, markersize=5, label=name)
    axes.axhline(max(floor, getattr(audit.no_attacker, quantity).mean), **_ALONE)
    if safe := audit.certificate.tight_safe_below:
        axes.axvspan(audit.budgets[0] / 1.25, safe, color=GREEN, alpha=0.15, linewidth=0, label="proved safe")
        axes.set_xlim(audit.budgets[0] / 1.25, audit.budgets[-1] * 1.15)
    return axes


def logarithmic(axes: Axes, **labels: str) -> None:
    """Matplotlib's own labels for a log axis are mathematics, which the house style turns off."""
    for name, label in labels.items():
        axes.set(**{f"{name}scale": "log", f"{name}label": label})
        axis = axes.xaxis if name == "x" else axes.yaxis
        low, high = axis.get_view_interval()
        axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 1000 * low else (1,)))
        axis.set_major_formatter(FuncFormatter(lambda value, _: number(value)))
        axis.set_minor_formatter(NullFormatter())


def with_legend(axes: Axes) -> str:
    axes.legend(loc="center left", bbox_to_anchor=(1.01, 0.5))
    return data_uri(axes.get_figure(root=True))  # type: ignore[arg-type]
