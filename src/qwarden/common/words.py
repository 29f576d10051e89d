"""Numbers as a reader wants them. A bound is always rounded in the direction that keeps it true."""

import math
from decimal import ROUND_CEILING, ROUND_FLOOR, Context

_DIGITS = 4


def number(value: float | None) -> str:
    if value is None or math.isnan(value):
        return "–"
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e12 else f"{value + 0.0:.{_DIGITS}g}"


def at_most(value: float | None) -> str:
    return _rounded(value, ROUND_FLOOR)


def at_least(value: float | None) -> str:
    return _rounded(value, ROUND_CEILING)


def _rounded(value: float | None, rounding: str) -> str:
    return number(None if value is None else float(Context(_DIGITS, rounding).create_decimal(repr(float(value)))))


def share_interval(share: float, runs: int) -> tuple[float, float]:
    """Wilson's 95% interval."""
    pull = 1.96**2 / runs
    middle, reach = (share + pull / 2) / (1 + pull), math.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return 0.0 if share == 0 else middle - reach, 1.0 if share == 1 else middle + reach


def share_of_runs(share: float, runs: int) -> str:
    low, high = share_interval(share, runs)
    return f"{percent(share)} ({percent(low)} to {percent(high)})"


def percent(share: float) -> str:
    """Only all and none read as 100% and 0%."""
    return "<1%" if 0 < share < 0.005 else ">99%" if 0.995 <= share < 1 else f"{share:.0%}"
