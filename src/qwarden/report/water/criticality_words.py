"""A network's critical segments and valves in words, for the report and the terminal alike."""

from collections import Counter

from qwarden.common.words import number
from qwarden.report.blocks import Block, Rows
from qwarden.report.water.checks import counted, share_words, volume_words
from qwarden.water.hydraulics.closures import SupplyOutcome
from qwarden.water.jobs.criticality import Criticality, Outage
from qwarden.water.jobs.customer_risk import CustomerRisk
from qwarden.water.model.names import some


def summary(result: Criticality) -> list[Block]:
    outcomes, unit = Counter(each.outcome for each in result.segments), "link" if result.caveat else "segment"
    counts = (
        f"Each of {counted(len(result.segments), unit)} was shut for 24 hours. With {outcomes[SupplyOutcome.LOSS]:,} "
        f"of them, demand is lost or a junction falls under {result.min_pressure:g} m."
    )
    unknown = [each for each in result.segments if each.why_unknown]
    doubt = unknown and (
        f"For {len(unknown):,} the effect is UNKNOWN, and may be the worst of all: "
        f"{some(each.name for each in unknown)}. "
        f"For the first, {unknown[0].why_unknown}."
    )
    return [f"{counts} {result.caveat or ''}".strip(), doubt or None]


def worst_segments(result: Criticality, most: int) -> list[Outage]:
    return [each for each in result.segments if each.outcome is SupplyOutcome.LOSS][:most]


def segment_table(result: Criticality, most: int) -> Block:
    rows = [
        (
            str(each.rank),
            some(each.links, 2) or f"node {each.name}",
            volume_words(each.day_lost_m3),
            share_words(each.demand_lost),
            f"{each.customers_short:,} ({each.customers_cut_off:,})",
            "" if each.valves is None else str(len(each.valves)),
        )
        for each in worst_segments(result, most)
    ]
    header = ("Rank", "Segment", "Lost, m³/day", "At the worst", "Short (cut off)", "" if result.caveat else "Valves")
    return Rows(header, rows) if rows else None


def valve_blocks(result: Criticality, most: int) -> list[Block]:
    if not result.valves:
        return []
    rows = [
        (each.valve, each.burst, volume_words(each.added_m3), volume_words(each.day_lost_m3))
        for each in result.valves
        if each.added_m3 and each.outcome is SupplyOutcome.LOSS
    ]
    unknown = [each.valve for each in result.valves if each.added_m3 is None]
    return [
        "If a valve will not close, the segment beyond it is shut too. "
        f"That adds to the loss for {counted(len(rows), 'valve')}.",
        Rows(("Valve", "With a burst on", "Adds, m³/day", "In all"), rows[:most]) if rows else None,
        f"The effect is UNKNOWN for {counted(len(unknown), 'valve')}: {some(unknown)}." if unknown else None,
    ]


def customer_blocks(risk: CustomerRisk, caveat: str | None, most: int) -> list[Block]:
    kinds = (
        ("is cut off by", risk.cut_off_by),
        ("is left short by", risk.short_by),
        ("has an UNKNOWN supply after", risk.unknown),
    )
    blocks: list[Block] = [
        f"Junction {risk.node} {fate} a break on any of {counted(len(links), 'link')}: {some(links, most)}."
        for fate, links in kinds
        if links
    ] or [f"No single break leaves junction {risk.node} short in the first 24 hours. {caveat or ''}".strip()]
    if risk.yearly_chance is not None:
        blocks.append(
            f"Expect {number(risk.yearly_breaks)} breaks that cut it off in the next 12 months: the chance of at least "
            f"one is {_chance(risk.yearly_chance)}. That of a break that harms it at all, or may, is "
            f"{_chance(risk.yearly_chance_any or 0.0)}. Failures of pumps and valves are not counted."
        )
    return blocks


def _chance(chance: float) -> str:
    return "over 99%" if chance > 0.99 else share_words(chance) if chance < 0.1 else f"{chance:.0%}"
