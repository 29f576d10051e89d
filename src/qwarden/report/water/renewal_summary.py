"""A renewal plan in paragraphs and tables, for the terminal and the page alike."""

from collections.abc import Iterator

from qwarden.common.words import at_least
from qwarden.report.blocks import Rows
from qwarden.water.jobs.renewal_rows import RenewalJob
from qwarden.water.jobs.renewing import Renewal
from qwarden.water.model.mains import Inventory
from qwarden.water.model.names import some

RULES = {
    "qwarden": "This plan",
    "oldest_first": "Oldest first",
    "most_breaks_first": "Most breaks first",
}
SURVIVORS = "All figures are of the mains that are listed now. Breaks on pipes that have since gone are not counted."


def span(plan: Renewal) -> str:
    return "1 year" if plan.years == 1 else f"{plan.years:g} years"


def verdict(plan: Renewal) -> str:
    chosen, whole = plan.chosen, plan.expected
    limit = f"a budget of {plan.budget:,.0f}" if plan.budget else f"{plan.km:,.4g} km"
    if not chosen.jobs:
        return f"No job is chosen within {limit}."
    cost = "" if chosen.cost is None else f", at a cost of {chosen.cost:,.0f}"
    risk = "" if plan.consequence == "equal" else f", and {chosen.risk_avoided / plan.risk:.1%} of the risk"
    return (
        f"Within {limit}: {chosen.jobs:,} job{'s' * (chosen.jobs > 1)}, renewing {chosen.km:,.2f} km "
        f"({chosen.km / plan.mains_km:.1%} of the mains){cost}. That should avoid {chosen.breaks_avoided:,.1f} of the "
        f"{whole.expected:,.0f} breaks expected in {span(plan)} ({chosen.breaks_avoided / whole.expected:.1%}){risk}."
    )


def jobs(plan: Renewal, *, most: int, brief: bool = False) -> Rows | None:
    columns = {
        "Job": lambda job: str(job.rank),
        "Where": _where,
        "Metres": lambda job: f"{job.length_m:,.0f}",
        "Pipe": _pipe,
        "Past breaks": lambda job: str(job.breaks),
        "Breaks avoided": lambda job: f"{job.breaks_avoided:.2f}",
    }
    if plan.consequence != "equal":
        columns["Risk avoided"] = lambda job: f"{job.risk_avoided:,.2f}"
    if plan.chosen.cost is not None:
        columns["Cost"] = lambda job: f"{job.cost:,.0f}"
    if not brief:
        columns |= {"Mains": lambda job: some(job.pipes, 3), "Its worst main": lambda job: job.reason}
    return (
        Rows(list(columns), [[cell(job) for cell in columns.values()] for job in plan.jobs[:most]])
        if plan.jobs
        else None
    )


def rules(plan: Renewal) -> Rows:
    rows = [
        [RULES[name], f"{each.jobs:,}", f"{each.km:,.2f}", f"{each.breaks_avoided:,.1f}", f"{each.risk_avoided:,.1f}"]
        for name, each in ({"qwarden": plan.chosen} | plan.baselines).items()
    ]
    return Rows(["Within the same limit", "Jobs", "km", "Breaks avoided", "Risk avoided"], rows)


def gap(plan: Renewal) -> str:
    more = plan.best_possible / plan.chosen.risk_avoided - 1 if plan.chosen.risk_avoided else 0.0
    bound = "avoids more risk" if more < 1e-6 else f"avoids over {at_least(100 * more)}% more risk"
    return (
        f"No other choice of these jobs {bound}, by the forecast. The forecast is also the judge of the other rules "
        "here, which favours this plan, and the mains that it ranks worst may break less than it expects. "
        "Before quoting the saving, run a backtest, which replays past plans on the breaks that really came."
    )


def outlook(plan: Renewal) -> Rows:
    winter = f"Winter, {plan.winter.start:%B %Y} to {plan.winter.end:%B %Y}"
    rows = [
        [
            winter if name == "winter" else name.replace("_", " "),
            f"{each.expected:,.0f}",
            f"{each.low:,} to {each.high:,}",
        ]
        for name, each in plan.outlook.items()
    ]
    return Rows(["With nothing renewed", "Breaks", "90% interval"], rows)


def mains_read(mains: Inventory) -> Iterator[str]:
    yield f"Mains: used {mains.records.used:,} of {mains.records.read:,} rows."
    for reason, rows in mains.records.dropped_rows.items():
        yield f"Mains left out: {len(rows):,}, {reason}: row{'s' * (len(rows) > 1)} {some(rows, 3)}."
    if mains.columns:
        yield f"Columns of the mains: {', '.join(f'{role} = {name}' for role, name in mains.columns.items())}."
    yield f"Units: {'; '.join(f'{role} in {unit}' for role, unit in mains.units.items())}."


def _where(job: RenewalJob) -> str:
    if job.segment:
        return f"{job.street} (segment {job.segment})" if job.street else f"Segment {job.segment}"
    return job.street or f"Main {job.pipes[0]}"


def _pipe(job: RenewalJob) -> str:
    size = f"{job.diameter_mm:.0f} mm" if job.diameter_mm else None
    return ", ".join(str(part) for part in (size, job.material, job.laid) if part)
