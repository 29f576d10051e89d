"""A renewal plan for the terminal."""

from pathlib import Path

from qwarden.cli.water.words import LISTED, what_was_read
from qwarden.report.blocks import as_text
from qwarden.report.water import renewal_summary as summary
from qwarden.water.jobs.renewing import Renewal


def renewal_words(plan: Renewal, page: Path | None) -> str:
    opening = [f"Renewal plan as of {plan.as_of}", *what_was_read(plan)]
    opening += [f"  {line}" for line in summary.mains_read(plan.mains)]
    more = len(plan.jobs) - 2 * LISTED
    blocks = [
        summary.verdict(plan),
        summary.jobs(plan, most=2 * LISTED, brief=True),
        f"{more:,} more jobs are in the report and the JSON." if more > 0 else None,
        summary.rules(plan),
        summary.gap(plan),
        summary.outlook(plan),
        f"Consequence: {plan.consequence}. {plan.consequence_meaning}",
        summary.SURVIVORS,
    ]
    return "\n".join([*opening, "", as_text(blocks), *([f"\nReport: {page}"] if page else [])])
