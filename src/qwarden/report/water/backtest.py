"""A backtest's forecasts as CSV."""

from qwarden.common.spreadsheet import csv_text
from qwarden.water.jobs.backtesting import Backtest


def backtest_csv(result: Backtest) -> str:
    names = list(result.city.layout.names[: result.city.layout.sites])
    rows = (
        (window, zone, expected)
        for window, forecast in enumerate(result.expected)
        for zone, expected in zip(names, forecast.tolist(), strict=True)
    )
    return csv_text(("window", "zone", "expected"), rows)
