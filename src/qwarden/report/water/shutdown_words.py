"""A shutdown in words, for the crew's sheet and the terminal alike."""

from collections.abc import Iterator

from qwarden.report.blocks import Block, Rows
from qwarden.report.water.checks import counted, loss_words, volume_words
from qwarden.water.hydraulics.closures import SupplyOutcome
from qwarden.water.hydraulics.remedies import Remedy
from qwarden.water.jobs.isolating import Customer, Hardship, Shutdown
from qwarden.water.jobs.network_parts import ValvePlace
from qwarden.water.model.names import some
from qwarden.water.model.network import Network

_MOST_REMEDIES = 3


def title(result: Shutdown) -> str:
    return f"Isolating {some(result.pipes, 4)}"


def alarms(result: Shutdown) -> Iterator[str]:
    """What a crew must know before it relies on the rest."""
    if result.hydraulics.caveat:
        yield result.hydraulics.caveat
    if result.still_fed_by:
        yield (
            f"Closing valves will NOT stop the water: no known valve parts the burst from {some(result.still_fed_by)}. "
            "Shut that off at its own outlet, as the figures here assume."
        )


def closing(result: Shutdown) -> list[Block]:
    if result.valves is None:
        return [f"Shut {some(result.pipes, 20)} at both ends, with the nearest valves on the ground."]
    stuck = f" Stuck, and so of no use: {', '.join(result.stuck)}." * bool(result.stuck)
    nodes = f", with {counted(len(result.segment_nodes), 'node')}: {some(result.segment_nodes, 12)}"
    segment = f"The segment is {some(result.segment_links, 12)}{nodes * bool(result.segment_nodes)}."
    if not result.valves:
        return [f"No known valve parts this segment from the rest.{stuck} {segment}"]
    rows = [
        (str(number), each.valve, _where(each), _point(each), "live" if each.live else "drains back")
        for number, each in enumerate(result.valve_places, start=1)
    ]
    lead = f"Close {counted(len(rows), 'valve')}.{stuck} {segment}"
    return [lead, Rows(("", "Valve", "Where", "At (x, y)", "Beyond it"), rows)]


def effect(result: Shutdown) -> list[Block]:
    remedies = (_remedy(remedy, result.network) for remedy in result.remedies[:_MOST_REMEDIES])
    return [loss_words(result.hydraulics), _outlook(result), *remedies]


def whom_to_warn(result: Shutdown, in_a_table: int, most: int | None = None) -> list[Block]:
    """A table for a few, and for more a list of each kind, of about `most` in all."""
    customers, check = result.customers, result.hydraulics
    junctions = counted(len(customers), "junction")
    if check.outcome is SupplyOutcome.UNKNOWN:
        lead = f"Who loses pressure is UNKNOWN. The closure cuts off {junctions} with demand, and may harm any other."
    elif customers:
        lead = f"Warn the customers at {junctions}. Low pressure is under {result.min_pressure:g} m."
    else:
        lead = f"No customer goes short in the first 24 hours{', if it closes on its own' * bool(check.caveat)}."
    named = {each.node for each in customers}
    others = [node for node in check.low_pressure or () if node not in named and node not in result.cuts_off]
    also = f"Also under the minimum pressure, with no demand: {some(others, 10)}." if others else None
    if len(customers) <= in_a_table:
        return [lead, customer_rows(customers) if customers else None, also]
    kinds = {state: [each for each in customers if each.state is state] for state in Hardship}
    share = most // sum(map(bool, kinds.values())) if most and len(customers) > most else None
    lists = [
        f"{state.capitalize()} ({len(group):,}){_from_when(group)}, with their demand in m³ a day: "
        f"{some((f'{each.node} ({volume_words(each.demand_m3)})' for each in group), share or len(group))}."
        for state, group in kinds.items()
        if group
    ]
    return [lead, *lists, also]


def customer_rows(customers: tuple[Customer, ...]) -> Rows:
    def figure(value: float | None) -> str:
        return "unknown" if value is None else f"{value:.1f}"

    rows = [
        (
            each.node,
            each.state,
            *map(volume_words, (each.demand_m3, each.unmet_m3)),
            *map(figure, (each.from_hour, each.lowest_pressure)),
        )
        for each in customers
    ]
    return Rows(("Junction", "State", "Demand, m³/day", "Unmet, m³", "From hour", "Lowest, m"), rows)


def _from_when(customers: list[Customer]) -> str:
    first = min(each.from_hour or 0.0 for each in customers)
    return f", the first short from hour {first:.1f}" if first else ""


def _where(valve: ValvePlace) -> str:
    place = valve.link if valve.node is None else f"on {valve.link}, by node {valve.node}"
    return f"{valve.location}: {place}" if valve.location else place


def _point(valve: ValvePlace) -> str:
    return "not drawn" if valve.x is None else f"{valve.x:.9g}, {valve.y:.9g}"


def _outlook(result: Shutdown) -> str | None:
    outlook, has_tanks = result.outlook, "tank" in result.network.kinds
    if result.hydraulics.outcome is SupplyOutcome.UNKNOWN:
        return None
    last = sorted((outlook.tanks_last or result.hydraulics.tanks_empty or {}).items(), key=lambda tank: tank[1])
    sentences = [f"Tank {tank} lasts {hours:.1f} hours." for tank, hours in last]
    if outlook.why_unknown:
        sentences.append(f"What happens after the first day is unknown: {outlook.why_unknown}.")
    elif has_tanks:
        sentences.append(f"The closure empties no {'other ' * bool(last)}tank within {outlook.hours} hours.")
    if later := outlook.short_later:
        sentences.append(f"If it lasts {min(later.values()):.1f} hours or more, others go short too: {some(later)}.")
    return " ".join(sentences)


def _remedy(remedy: Remedy, network: Network) -> str:
    steps = (
        f"run pump {link} all day" if network.kinds[network.find_link(link)] == "pump" else f"open {link}"
        for link in remedy.open
    )
    gain = f"restores {some(remedy.restores)}" if remedy.restores else "restores no one in full"
    rest = (
        f"Still short: {some(remedy.still_short)}."
        if remedy.still_short
        else "No one outside the segment is then short."
    )
    saves = f"saves {volume_words(remedy.saves_m3)} m³ in the day"
    return f"To help, {' and '.join(steps)}. That {saves}, and {gain}. {rest}"
