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


def percent(share: float) -> str:
    """Only all and none read as 100% and 0%."""
    return "<1%" if 0 < share < 0.005 else ">99%" if 0.995 <= share < 1 else f"{share:.0%}"
