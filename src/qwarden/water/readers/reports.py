"""What the console's leaks, repairs and stuck valves do to a city. They are arrays, since a log may hold years of them.

No entry moves the city's date. A leak that is reported ten years after the last break is simply open, and what was
leaking on the last day of the break log stays so until it is repaired.
"""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import cache

import numpy as np

from qwarden.errors import InputError
from qwarden.water.model.breaks import Breaks, Status, end_of_day, in_order
from qwarden.water.model.city import City
from qwarden.water.model.layout import Layout
from qwarden.water.model.names import some
from qwarden.water.model.network import Network
from qwarden.water.model.valves import Valves
from qwarden.water.readers.journal import Entry, Kind

VALVE = "valve:"  # before its name, which a node may have too
_REPORT = np.dtype([("entry", "i8"), ("place", "i8"), ("time", "M8[s]"), ("is_leak", "?"), ("is_timed", "?")])
_MOST_ENTRIES = 2**28
_NEVER = np.iinfo(np.int64).min


def as_reports(entries: Iterable[Entry], layout: Layout) -> np.ndarray:
    """The leaks and repairs among them, at the sites that this layout has."""

    @cache
    def site(name: str) -> int | None:
        with suppress(InputError):
            return layout.find_site(name)
        return None

    rows = [
        (entry.id, place, entry.time, post.kind is Kind.LEAK, post.time is not None)
        for entry in entries
        if (post := entry.post).kind in (Kind.LEAK, Kind.REPAIR) and (place := site(post.place)) is not None
    ]
    return np.array(rows, dtype=_REPORT)


def with_reports(city: City, reports: np.ndarray) -> City:
    if not len(reports):
        return city
    logged, added = _after_repairs(city, reports)
    later = np.count_nonzero(added.time > end_of_day(city.as_of))
    note = f"The break log is taken as of {city.as_of}. Leaks reported at the console since then count too ({later:,})."
    return replace(
        city,
        breaks=in_order(logged + added, city.layout.names),
        records=replace(city.records, read=city.records.read + len(added), used=city.records.used + len(added)),
        warnings=(*city.warnings, note) if later else city.warnings,
    )


def count_unrepaired(city: City, reports: np.ndarray) -> int:
    """The leaks that are open, recent or stale, once these are taken in."""
    moment, (logged, added) = end_of_day(city.as_of), _after_repairs(city, reports)
    waiting = [*logged.leaks_at(moment), logged.stale_at(moment)]
    return int(np.count_nonzero(waiting) + np.count_nonzero(added.status == Status.OPEN))


def _after_repairs(city: City, reports: np.ndarray) -> tuple[Breaks, Breaks]:
    """The break log, and the reported leaks. A repair closes every earlier leak at its place."""
    place, entry, is_leak = reports["place"], reports["entry"], reports["is_leak"]
    seconds = reports["time"].astype(np.int64)

    def latest(values: np.ndarray, among: np.ndarray) -> np.ndarray:
        by_site = np.full(city.layout.sites, _NEVER)
        np.maximum.at(by_site, place[among], values[among])
        return by_site

    order = seconds * _MOST_ENTRIES + entry
    # Clocks differ, so a repair that gives no time also mends whatever was posted before it.
    mended = (order < latest(order, ~is_leak)[place]) | (entry < latest(entry, ~is_leak & ~reports["is_timed"])[place])
    added = Breaks.reported(reports["time"][is_leak], place[is_leak])
    added.status[mended[is_leak]] = Status.COMPLETED

    logged, moment = city.breaks, end_of_day(city.as_of)
    # A blank repair date is read by the records around it, and the reported leaks must not change that reading.
    status = np.where(logged.leaks_at(moment)[0] | logged.stale_at(moment), Status.OPEN, logged.status)
    status[logged.time.astype(np.int64) <= latest(seconds, ~is_leak)[logged.place]] = Status.COMPLETED
    return replace(logged, status=status), added


def valves_of(layout: Layout) -> Valves | None:
    return layout.valves if isinstance(layout, Network) else None


def is_valve(layout: Layout, place: str) -> bool:
    return (valves := valves_of(layout)) is not None and place.removeprefix(VALVE) in valves.names


def with_stuck(city: City, stuck: Iterable[str]) -> City:
    """As if these valves were plain pipe, so that no advice relies on them."""
    names = sorted({place.removeprefix(VALVE) for place in stuck})
    if not (names and isinstance(network := city.layout, Network) and network.valves):
        return city
    rest = network.valves.without([network.valves.find(name) for name in names])
    note = f"These valves are marked stuck, and no closure relies on them: {some(names, 20)}."
    return replace(city, layout=replace(network, valves=rest), warnings=(note, *city.warnings))
