"""A water plan in words, for a terminal."""

from collections.abc import Iterator
from pathlib import Path

from qwarden.cli.water.closure_words import closure_words
from qwarden.cli.water.words import route_words, what_was_read
from qwarden.water.jobs.planning import ForecastAlone, Plan


def plan_words(plan: Plan | ForecastAlone, page: Path | None) -> str:
    ending = (
        f"Report: {page}" if page else f"Add --out DIR for the report, with maps and every {plan.city.layout.site}."
    )
    title = "Plan" if isinstance(plan, Plan) else "Forecast"
    lines = [f"{title} as of {plan.as_of}", *what_was_read(plan), "", *_forecast(plan), ""]
    if isinstance(plan, Plan):
        lines += [*_route(plan), "", *closure_words(plan), ""]
    return "\n".join([*lines, ending])


def _route(plan: Plan) -> Iterator[str]:
    yield "Route (schematic)" if plan.city.layout.is_schematic else "Route"
    if not plan.route:
        yield f"  None. {plan.no_route}"
        return
    yield f"  {route_words(plan.route)} (cost {plan.route_cost:.1f})"
    if plan.learner_found_route:
        yield "  The learner reached a cheapest route by itself, and an exact sweep confirmed it."
    else:
        yield "  The learner did not reach a cheapest route by itself. This one is from the exact sweep."


def _forecast(plan: Plan | ForecastAlone) -> Iterator[str]:
    top, window = plan.forecast[:5], plan.settings.window
    digits = 2 if plan.city.layout.has_lengths else 1
    width = max(28, *(len(row.zone) + 2 for row in top))
    yield f"{'Breaks expected (90% interval)':<{width + 2}}  {f'of the next {window}':<18}next 12 months"
    for row in top:
        year = row.next_year
        yearly = f"{year.expected:.{digits}f} ({year.low}–{year.high})" if year else "needs a year of records"
        yield f"  {row.zone:<{width}}  {f'{row.expected:.2f} ({row.low}–{row.high})':<18}{yearly}"
    if whole := plan.next_year:
        everywhere = f"All {plan.city.layout.site}s"
        yield f"  {everywhere:<{width}}  {window:<18}{whole.expected:,.0f} ({whole.low:,}–{whole.high:,})"
