"""A hydraulic check in words, for the report and the terminal alike."""

from qwarden.water.hydraulics.closures import HydraulicCheck, SupplyOutcome
from qwarden.water.model.names import some


def check_words(check: HydraulicCheck | None) -> str:
    if check is None:
        return "The hydraulics were not checked."
    if check.outcome is SupplyOutcome.UNKNOWN:
        return f"Effect UNKNOWN: {check.why_unknown}."
    drops = [f"tank {tank} is {drop:.1f} m lower" for tank, drop in (check.tanks_drawn_down or {}).items()]
    tanks = f" At the day's end {some(drops, 3)}." if drops else ""
    if check.outcome is SupplyOutcome.NO_LOSS:
        return f"No loss of demand or of the minimum pressure in 24 hours.{tanks}"
    low = list(check.low_pressure or ())
    pressure = (
        f"Newly under the minimum pressure: {some(low)}" if low else "No junction newly under the minimum pressure"
    )
    return (
        f"Loses {check.demand_lost:.2%} of demand at the worst (hour {check.worst_hour:.3g}), "
        f"and {check.day_lost_m3:,.0f} m³ in the day. {pressure}.{tanks}"
    )
