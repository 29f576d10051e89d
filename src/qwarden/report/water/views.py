"""The table, figure and summary that each water result shows in a notebook."""

from collections.abc import Mapping, Sequence

import pandas as pd
from matplotlib.axes import Axes

from qwarden.common.results import to_plain
from qwarden.report.blocks import Block
from qwarden.report.notebook import blocks, draw, draw_bars, table
from qwarden.report.water import criticality_words, renewal_summary, shutdown_words
from qwarden.water.jobs.auditing import RouteAudit
from qwarden.water.jobs.backtesting import Backtest
from qwarden.water.jobs.criticality import Criticality
from qwarden.water.jobs.isolating import Shutdown
from qwarden.water.jobs.planning import Forecast, Plan
from qwarden.water.jobs.renewing import Renewal

_ROWS_SHOWN = 20


def _frame(rows: Sequence[object]) -> pd.DataFrame:
    return pd.json_normalize([to_plain(row) for row in rows])


table.register(Forecast, lambda result: _frame(result.forecast))
table.register(Renewal, lambda result: _frame(result.jobs))
table.register(Shutdown, lambda result: _frame(result.customers))
table.register(Criticality, lambda result: _frame(result.segments))


@table.register
def _scores(result: Backtest) -> pd.DataFrame:
    scores = result.pipes.capture if result.pipes else {name: vars(score) for name, score in result.models.items()}
    return pd.DataFrame({"model": name} | each for name, each in scores.items())


@table.register
def _marks_buy(result: RouteAudit) -> pd.DataFrame:
    return pd.DataFrame({"marks": name} | vars(each) for name, each in result.divert.marks_buy.items())


def _bars(axes: Axes, values: Mapping[str, float | None], label: str) -> None:
    draw_bars(axes, pd.Series(values, dtype=float))
    axes.set_xlabel(label)


@draw.register
def _draw_jobs(result: Renewal, axes: Axes) -> None:
    _bars(axes, {f"{job.rank}. {job.street or job.pipes[0]}": job.risk_avoided for job in result.jobs}, "risk avoided")


@draw.register
def _draw_customers(result: Shutdown, axes: Axes) -> None:
    _bars(axes, {each.node: each.unmet_m3 for each in result.customers}, "unmet in a day, m³ (no bar: unknown)")


@draw.register
def _draw_segments(result: Criticality, axes: Axes) -> None:
    _bars(axes, {each.name: each.day_lost_m3 for each in result.segments}, "lost in a day, m³ (no bar: unknown)")


@blocks.register
def _plan(result: Plan) -> list[Block]:
    return [
        *result.warnings,
        f"Route: {' → '.join(result.route)}." if result.route else f"There is no route. {result.no_route}",
        *(f"Isolate {step.zone}: {step.reason}." for step in result.isolate),
        *(f"Repair {step.zone} in service, as {step.why}." for step in result.held_back),
        f"That cuts off: {', '.join(result.cut_off)}." if result.cut_off else None,
        "`write_report` gives the valves and the hydraulics, and `.to_frame()` the forecast.",
    ]


@blocks.register
def _shutdown(result: Shutdown) -> list[Block]:
    warned = shutdown_words.whom_to_warn(result, in_a_table=_ROWS_SHOWN)
    leading = [*shutdown_words.alarms(result), *result.warnings]
    return [*leading, *shutdown_words.closing(result), *shutdown_words.effect(result), *warned]


@blocks.register
def _criticality(result: Criticality) -> list[Block]:
    return [*result.warnings, *criticality_words.summary(result), criticality_words.segment_table(result, _ROWS_SHOWN)]


@blocks.register
def _renewal(result: Renewal) -> list[Block]:
    jobs = renewal_summary.jobs(result, most=_ROWS_SHOWN, brief=True)
    return [*result.warnings, renewal_summary.verdict(result), jobs, renewal_summary.gap(result)]
