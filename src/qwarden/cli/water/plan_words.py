"""A water plan in words, for a terminal."""

from collections.abc import Iterator
from pathlib import Path

from qwarden.cli.water.closure_words import closure_words
from qwarden.cli.water.words import route_words, what_was_read
from qwarden.water.jobs.planning import Plan


def plan_words(plan: Plan, page: Path | None) -> str:
    route = f"{route_words(plan.route)} (cost {plan.route_cost:.1f})" if plan.route else f"None. {plan.no_route}"
    ending = (
        f"Report: {page}" if page else f"Add --out DIR for the report, with maps and every {plan.city.layout.site}."
    )
    lines = [f"Plan as of {plan.as_of}", *what_was_read(plan), "", *_forecast(plan), ""]
    heading = "Route (schematic)" if plan.city.layout.is_schematic else "Route"
    return "\n".join([*lines, heading, f"  {route}", "", *closure_words(plan), "", ending])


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
