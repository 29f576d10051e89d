"""A hydraulic check in words, for the report and the terminal alike."""

from qwarden.water.hydraulics.closures import HydraulicCheck, SupplyOutcome
from qwarden.water.model.names import some

IF_IT_CLOSES_ALONE = "if each link closes on its own (no valves are known, and the real ones may shut off far more)"


def check_words(check: HydraulicCheck | None, most: int = 5) -> str:
    """`most` is how many junctions each list may name."""
    if check is None:
        return "The hydraulics were not checked."
    return f"{loss_words(check)}{_who(check, most)}{tank_words(check)}"


def loss_words(check: HydraulicCheck) -> str:
    if check.outcome is SupplyOutcome.UNKNOWN:
        return f"Effect UNKNOWN: {check.why_unknown}."
    if check.outcome is SupplyOutcome.NO_LOSS:
        return (
            f"No loss of demand or of the minimum pressure in 24 hours{f', {IF_IT_CLOSES_ALONE}' * bool(check.caveat)}."
        )
    if not check.demand_lost:
        return "All demand is met."
    return (
        f"Loses {share_words(check.demand_lost)} of demand at the worst (hour {check.worst_hour:.3g}), "
        f"and {volume_words(check.day_lost_m3)} m³ in the day."
    )


def share_words(share: float | None) -> str:
    return "unknown" if share is None else "<0.01%" if 0 < share < 1e-4 else f"{share:.2%}"


def volume_words(m3: float | None) -> str:
    return "unknown" if m3 is None else "<0.1" if 0 < m3 < 0.1 else f"{m3:,.{int(0 < m3 < 10)}f}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _who(check: HydraulicCheck, most: int) -> str:
    low = list(check.low_pressure or ())
    worse = [node for node in check.unmet_m3 or () if node not in (check.low_pressure or ())]
    lists = (("Newly under the minimum pressure", low), ("Under it already, and now worse off", worse))
    return "".join(f" {lead}: {some(nodes, most)}." for lead, nodes in lists if nodes)


def tank_words(check: HydraulicCheck) -> str:
    empty = check.tanks_empty or {}
    states = [f"tank {tank} is empty after {hours:.1f} hours" for tank, hours in empty.items()]
    drops = (check.tanks_drawn_down or {}).items()
    states += [f"tank {tank} ends the day {drop:.1f} m lower" for tank, drop in drops if tank not in empty]
    return f" T{', '.join(states)[1:]}." if states else ""
