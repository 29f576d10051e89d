"""The water results in words, for a terminal."""

import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from qwarden.report.water.checks import check_words
from qwarden.water import Audit, Backtest, Example, NetworkExample, Plan
from qwarden.water.jobs.example import LEAKS, ZONES
from qwarden.water.model.names import some
from qwarden.water.model.network import Network

_LISTED = 10


def plan_words(plan: Plan, page: Path | None) -> str:
    route = f"{route_words(plan.route)} (cost {plan.route_cost:.1f})" if plan.route else f"None. {plan.no_route}"
    ending = (
        f"Report: {page}" if page else f"Add --out DIR for the report, with maps and every {plan.city.layout.site}."
    )
    lines = [f"Plan as of {plan.as_of}", *what_was_read(plan), "", *_forecast(plan), ""]
    heading = "Route" if isinstance(plan.city.layout, Network) else "Route (schematic)"
    return "\n".join([*lines, heading, f"  {route}", "", *_isolations(plan), "", ending])


def backtest_words(result: Backtest) -> str:
    lines = [f"Backtest on the last {result.scored_windows:,} of {result.windows:,} windows", *what_was_read(result)]
    lines += ["", f"{'Forecast (higher is better)':<30}{'bits':>8}{'capture':>9}"]
    lines += [f"  {name:<28}{score.bits:8.3f}{score.capture:9.3f}" for name, score in result.models.items()]
    lines += ["", f"{'90% intervals':<30}{'covered':>8}{'width':>9}{'trials':>9}"]
    lines += [
        f"  {name:<28}{seen.covered:8.1%}{seen.mean_width:9.1f}{seen.trials:9,}"
        for name, seen in result.coverage.items()
    ]
    if result.routes:
        tried, sites = f"Routes ({result.route_pairs} tried)", f"{result.city.layout.site}s"
        lines += [
            "",
            f"{tried:<30}{sites:>8}{'leaks met':>11}  above default",
        ]
        for name, route in result.routes.items():
            above = f"  {route.above_default:+.3f} ± {route.stderr:.3f}" if route.stderr else ""
            lines.append(f"  {name:<28}{route.zones:8.1f}{route.leaks_met:11.3f}{above}")
        lines += ["", f"{'Learners without the sweep':<30}{'shortest':>8}{'looped':>9}"]
        lines += [f"  {name:<28}{own.shortest:8.1%}{own.looped:9.1%}" for name, own in result.unswept.items()]
    return "\n".join(lines)


def example_words(example: Example | NetworkExample) -> str:
    if isinstance(example, Example):
        wrote = f"a generated town of {ZONES} zones and {LEAKS:,} leaks"
        files = ("--zones", example.zones, "--marks", example.marks)
    else:
        wrote = f"{LEAKS:,} generated leaks and a generated list of valves"
        files = ("--network", example.network, "--valves", example.valves)
    ends = ("--source", example.source, "--destination", example.destination)
    plan, serve = (
        shlex.join(map(str, ("qwarden", "water", command, example.log, *files, *ends, *more)))
        for command, more in (("plan", ("--out", example.log.parent / "plan")), ("serve", ()))
    )
    return f"Wrote {wrote}. Try:\n\n  {plan}\n  {serve}"


def route_words(stops: Sequence[str]) -> str:
    if len(stops) > 3 * _LISTED:
        stops = [*stops[:_LISTED], f"({len(stops) - 2 * _LISTED:,} more)", *stops[-_LISTED:]]
    return " → ".join(stops)


def what_was_read(result: Plan | Backtest | Audit) -> Iterator[str]:
    yield f"  Used {result.records.used:,} of {result.records.read:,} rows."
    for reason, rows in result.records.dropped_rows.items():
        yield f"  Left out {len(rows):,}, {reason}: row{'s' * (len(rows) > 1)} {some(rows, 3)}."
    yield f"  Columns taken: {', '.join(f'{role} = {name}' for role, name in result.columns.items())}."
    yield from (f"  Warning: {warning}" for warning in result.warnings)


def _forecast(plan: Plan) -> Iterator[str]:
    top, window = plan.forecast[:5], plan.settings.window
    width = max(28, *(len(row.zone) + 2 for row in top))
    yield f"{'Breaks expected (90% interval)':<{width + 2}}  {f'of the next {window}':<18}next 12 months"
    for row in top:
        year = row.next_year
        yearly = f"{year.expected:.1f} ({year.low}–{year.high})" if year else "needs a year of records"
        yield f"  {row.zone:<{width}}  {f'{row.expected:.2f} ({row.low}–{row.high})':<18}{yearly}"
    if whole := plan.next_year:
        everywhere = f"All {plan.city.layout.site}s"
        yield f"  {everywhere:<{width}}  {window:<18}{whole.expected:,.0f} ({whole.low:,}–{whole.high:,})"


def _isolations(plan: Plan) -> Iterator[str]:
    on_pipes = isinstance(plan.city.layout, Network)
    heading = "Isolate" if on_pipes else "Isolate (schematic; each of these zones loses its own supply)"
    yield heading if plan.isolate else "No isolation is advised."
    for rank, step in enumerate(plan.isolate[:_LISTED], start=1):
        yield f"  {rank:>2}. {step.zone}: {step.reason}" + (
            f"; cuts off {some(step.cuts_off)}" if step.cuts_off else ""
        )
        if step.valves is not None:
            yield f"      Close valves: {some(step.valves, _LISTED) or 'none parts it from the rest'}."
        if on_pipes:
            yield f"      {check_words(step.hydraulics)}"
    if rest := plan.isolate[_LISTED:]:
        yield f"      Then {some(step.zone for step in rest)}."
    if plan.cut_off:
        yield f"  Together these also cut off {some(plan.cut_off, _LISTED)}."
    if on_pipes and len(plan.isolate) > 1:
        yield f"  All together: {check_words(plan.hydraulics)}"
    for held in plan.held_back[:_LISTED]:
        yield f"  Held back: {held.zone} ({held.reason}), as {held.why}."
    if rest_held := plan.held_back[_LISTED:]:
        yield f"  Also held back: {some(held.zone for held in rest_held)}."
