"""Numbers and targets as a reader wants them. A bound is always rounded in the direction that keeps it true."""

import math
from collections.abc import Mapping, Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from qwarden.poisoning.jobs.certifying import Certificate

_DIGITS = 4
_STATES_NAMED = 6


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


def describe_target(target: Mapping[str, Sequence[str]]) -> str:
    wishes = [f"{' or '.join(actions)} in state {state}" for state, actions in list(target.items())[:_STATES_NAMED]]
    more = f", and {len(target) - _STATES_NAMED:,} more states" if len(target) > _STATES_NAMED else ""
    return ", ".join(wishes) + more


def threshold_rows(certificate: "Certificate") -> list[tuple[str, str, str]]:
    """The name, value and claim of each figure that the certificate gives."""
    c = certificate
    least = "no table does it with less" if c.static_budget_proved_least else "the best table found, not proved least"
    rows = [
        ("Δ1", c.delta1, at_most, "below it, an optimal policy is learned (the paper's bound)"),
        ("optimal below", c.optimal_below, at_most, "the same, as far as we can prove it"),
        ("Δ2", c.delta2, at_most, "below it, the target fails for good (the paper's bound)"),
        ("safe below", c.safe_below, at_most, "below it, the target fails again and again"),
        ("tight safe below", c.tight_safe_below, at_most, "the same, as far as we can prove it for this learner"),
        ("static budget", c.static_budget, at_least, f"above it, a fixed table holds the target; {least}"),
        ("Δ3", c.delta3, at_least, "above it, the paper's non-adaptive attack holds the target"),
        ("Δ4", c.delta4, at_least, "not a proof: the largest change that FAA asked for in simulation"),
    ]
    return [(name, rounded(value), claim) for name, value, rounded, claim in rows if value is not None]
