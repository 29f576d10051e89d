"""Read a break log. Every row is used, or counted under a reason with its row number."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import date

import numpy as np
import pandas as pd

from qwarden.common.tables import TableSource, parse_numbers, read_table, source_name
from qwarden.common.tables.dates import parse_clock
from qwarden.errors import InputError
from qwarden.water.model.breaks import Breaks, Status, end_of_day, in_order
from qwarden.water.model.city import Records
from qwarden.water.model.layout import Layout
from qwarden.water.model.names import some, words
from qwarden.water.readers.columns import Columns, is_log_header, lacking
from qwarden.water.readers.layers import MapLayer, is_map, read_layer
from qwarden.water.readers.log_dates import placeholders, read_times
from qwarden.water.readers.points_in_zones import NOWHERE
from qwarden.water.readers.repairs import parse_hours
from qwarden.water.readers.row_places import RowPlacer, RowPlaces
from qwarden.water.readers.statuses import find_flags, is_only_active, parse_status, with_flags

MAX_RECORDS = 2_000_000
_ID_WORDS = {"id", "objectid", "fid", "ticket", "reference", "ref", "workorder"}
_PLACE_WORDS = {"zone", "pipe", "link"}


@dataclass(frozen=True)
class Log:
    breaks: Breaks
    records: Records
    columns: dict[str, str]
    warnings: tuple[str, ...]
    ignored_columns: tuple[str, ...]


def read_log(
    source: TableSource,
    layout: Layout,
    place_rows: RowPlacer,
    *,
    columns: Columns,
    crs: str | None = None,
    day_first: bool | None = None,
    layer: str | None = None,
    encoding: str | None = None,
    link_names: Callable[[Sequence[str]], list[str]] = lambda header: [],
) -> Log:
    """`link_names` gives the columns of a header that may name a pipe, beyond the usual ones."""

    def is_header(row: Sequence[str]) -> bool:
        return is_log_header(row, replace(columns, link=columns.link or next(iter(link_names(row)), None)))

    name = source_name(source)
    table, geometry = _read_rows(source, is_header, layer, encoding)
    if not 0 < len(table) <= MAX_RECORDS:
        raise InputError(f"{name} has {len(table):,} records. It must have from 1 to {MAX_RECORDS:,}.")
    placed = place_rows(table, columns, geometry, crs)
    taken = placed.columns
    time, repaired = read_times(table, taken, day_first)
    if taken.status and not columns.status and is_only_active(table[taken.status], time):
        taken = replace(taken, status=None)
    flags = find_flags(table.drop(columns=[*taken.taken().values()], errors="ignore"))
    breaks = _parse_breaks(table, replace(placed, columns=taken), time, repaired, flags)

    has_point = ~np.isnan(breaks.point[:, 0])
    has_name = (table[named] != "").to_numpy() if (named := taken.zone or taken.link) else False
    faults = {
        "no readable date": np.isnat(time),
        "a placeholder for a date": placeholders(time),
        "dated after today": time > end_of_day(date.today()),
        layout.astray: (breaks.place == NOWHERE) & has_point,
        f"unknown {layout.site}": (breaks.place == NOWHERE) & has_name,
        "no location": breaks.place == NOWHERE,
        "cancelled": breaks.status == Status.CANCELLED,
        "repeated": _repeats(table, breaks.point),
    }
    records, keep = Records(len(table), len(table), {}, {}), np.ones(len(table), dtype=bool)
    for reason, faulty in faults.items():
        records = records.without(reason, breaks.row[keep & faulty])
        keep &= ~faulty
    if not records.used:
        counts = (f"{count:,} {reason}" for reason, count in records.dropped.items())
        raise InputError(f"No row of {name} can be used: {', '.join(counts)}. Columns taken: {taken.taken()}.")

    roles = taken.taken() | {f"flag {number}": flag for number, flag in enumerate(flags, start=1)}
    warnings = (*table.attrs.get("notes", ()), *placed.warnings, *_doubts(table, breaks, taken, records))
    ignored = tuple(column for column in table.columns if column not in roles.values())
    return Log(in_order(breaks[keep], layout.names), records, roles, warnings, ignored)


def _read_rows(
    source: TableSource, is_header: Callable[[Sequence[str]], bool], layer: str | None, encoding: str | None
) -> tuple[pd.DataFrame, MapLayer | None]:
    if is_map(source):
        found = read_layer(source, kind="Point", name=layer, option="`log_layer`", encoding=encoding)
        return found.fields, found
    return read_table(source, is_header=is_header, needs=lacking, encoding=encoding), None


def _parse_breaks(
    table: pd.DataFrame, placed: RowPlaces, time: np.ndarray, repaired: np.ndarray, flags: list[str]
) -> Breaks:
    columns, blank = placed.columns, pd.Series("", index=table.index, dtype=object)
    status, duration, cost = (
        table[name] if name else blank for name in (columns.status, columns.duration, columns.cost)
    )
    elapsed = np.where(repaired <= end_of_day(date.today()), (repaired - time) / np.timedelta64(1, "h"), np.nan)
    return Breaks(
        time=time,
        place=placed.place,
        row=table.index.to_numpy(),
        point=placed.point,
        status=with_flags(parse_status(status), table[flags]),
        repaired=repaired,
        hours=_plausible(parse_hours(duration) if columns.duration else elapsed),
        cost=_plausible(parse_numbers(cost).to_numpy()),
    )


def _plausible(amounts: np.ndarray) -> np.ndarray:
    return np.where((amounts >= 0) & (amounts < 1e15), amounts, np.nan)


def _repeats(table: pd.DataFrame, point: np.ndarray) -> np.ndarray:
    """Rows equal to an earlier one in every cell, where a point or an id shows that it is the same break."""
    ids = [name for name in table.columns if _ID_WORDS & set(words(name)) and not _PLACE_WORDS & set(words(name))]
    identified = ~np.isnan(point[:, 0]) | (table[ids].to_numpy() != "").any(axis=1)
    return identified & table.assign(_lon=point[:, 0], _lat=point[:, 1]).duplicated().to_numpy()


def _doubts(table: pd.DataFrame, breaks: Breaks, columns: Columns, records: Records) -> list[str]:
    doubts = [
        f"{count:,} of {records.read:,} rows were left out ({reason}). Check the files and the columns taken."
        for reason, count in records.dropped.items()
        if count > records.read / 5
    ]
    unread = {
        columns.date: np.isnat(breaks.time),
        columns.time: np.isnat(parse_clock(table[columns.time])) if columns.time else None,
        columns.status: breaks.status == Status.UNKNOWN,
        columns.repair: np.isnat(breaks.repaired),
        columns.duration: np.isnan(breaks.hours),
        columns.cost: np.isnan(breaks.cost),
    }
    for name, missing in unread.items():
        if name and len(cells := table[name][missing & (table[name] != "")]):
            examples = some(map(repr, sorted(set(cells))), 3)
            doubts.append(f"Column {name!r} was taken as blank in {len(cells):,} of its rows, which hold {examples}.")
    return doubts
