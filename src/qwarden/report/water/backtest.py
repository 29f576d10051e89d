"""A backtest's forecasts as CSV, and its scores for mains as tables."""

from qwarden.common.spreadsheet import csv_text
from qwarden.report.blocks import Block, Rows
from qwarden.report.water.renewal_summary import SURVIVORS
from qwarden.water.jobs.backtesting import Backtest
from qwarden.water.jobs.pipe_backtesting import PipeScores


def backtest_csv(result: Backtest) -> str:
    names = list(result.city.layout.names[: result.city.layout.sites])
    rows = (
        (window, zone, expected)
        for window, forecast in enumerate(result.expected)
        for zone, expected in zip(names, forecast.tolist(), strict=True)
    )
    return csv_text(("window", "zone", "expected"), rows)


def pipe_blocks(scores: PipeScores) -> list[Block]:
    rules = list(scores.plans[-1].breaks)
    capture = [[name, *(f"{share:.1%}" for share in tops.values())] for name, tops in scores.capture.items()]
    classes = [
        [name, f"{each.expected:,.0f}", f"{each.actual:,}", f"{each.ratio:.2f}" if each.ratio else "–"]
        for name, each in scores.calibration.items()
    ]
    years = [
        [str(each.year), f"{each.expected:,.0f}", f"{each.low:,} to {each.high:,}", f"{each.actual:,}"]
        for each in scores.years
    ]
    plans = [
        [
            str(plan.year),
            f"{plan.km:,.1f}",
            str(plan.years),
            f"{plan.expected:,.0f}",
            *(str(plan.breaks.get(rule, "–")) for rule in rules),
        ]
        for plan in scores.plans
    ]
    return [
        f"The share of {scores.breaks:,} breaks that fell in the top share of the length, as ranked the year before:",
        Rows(["Ranking", *scores.capture["default"]], capture),
        Rows(["Earlier breaks", "Expected", "Actual", "Ratio"], classes),
        Rows(["Year", "Expected", "90% interval", "Actual"], years),
        "Past plans: the breaks that then fell on the pipes that each rule chose (more is better).",
        Rows(["Made at the end of", "km", "Years", "Expected", *rules], plans),
        SURVIVORS,
    ]
