"""Read a break log. Every row is used, or counted under a reason with its row number."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from qwarden.common.tables import parse_dates, parse_numbers, read_table, shown_day_first
from qwarden.errors import InputError
from qwarden.water.model.breaks import Breaks, Status, in_order
from qwarden.water.model.city import Records
from qwarden.water.model.layout import Layout
from qwarden.water.model.names import some, words
from qwarden.water.readers.columns import Columns, is_log_header
from qwarden.water.readers.layers import MAP_SUFFIXES, MapLayer, read_layer
from qwarden.water.readers.points_in_zones import NOWHERE
from qwarden.water.readers.repairs import parse_hours, parse_status
from qwarden.water.readers.row_places import RowPlacer, RowPlaces

MAX_RECORDS = 2_000_000
_ID_WORDS = {"id", "objectid", "fid", "ticket", "reference", "ref", "workorder"}
_PLACE_WORDS = {"zone", "pipe", "link"}


@dataclass(frozen=True)
class Log:
    breaks: Breaks
    records: Records
    columns: dict[str, str]
    warnings: tuple[str, ...]


def read_log(
    path: Path,
    layout: Layout,
    place_rows: RowPlacer,
    *,
    columns: Columns,
    crs: str | None = None,
    day_first: bool | None = None,
    layer: str | None = None,
) -> Log:
    table, geometry = _read_rows(path, columns, layer)
    if not 0 < len(table) <= MAX_RECORDS:
        raise InputError(f"{path.name} has {len(table):,} records. It must have from 1 to {MAX_RECORDS:,}.")
    placed = place_rows(table, columns, geometry, crs)
    taken = placed.columns
    breaks = _parse_breaks(table, placed, day_first)

    has_point = ~np.isnan(breaks.point[:, 0])
    has_name = (table[named] != "").to_numpy() if (named := taken.zone or taken.link) else False
    faults = {
        "no readable date": np.isnat(breaks.time),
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
        raise InputError(f"No row of {path.name} can be used: {', '.join(counts)}. Columns taken: {taken.taken()}.")

    warnings = (*placed.warnings, *_doubts(table, breaks, taken, records))
    return Log(in_order(breaks[keep], layout.names), records, taken.taken(), warnings)


def _read_rows(path: Path, columns: Columns, layer: str | None) -> tuple[pd.DataFrame, MapLayer | None]:
    if path.suffix.lower() in MAP_SUFFIXES:
        found = read_layer(path, kind="Point", name=layer, option="`log_layer`")
        return found.fields, found
    needs = (
        "a date and a place by usual names "
        "(see `columns.date`, `columns.x`, `columns.y`, `columns.zone`, `columns.link`)"
    )
    return read_table(path, is_header=lambda row: is_log_header(row, columns), needs=needs), None


def _parse_breaks(table: pd.DataFrame, placed: RowPlaces, day_first: bool | None) -> Breaks:
    columns, blank = placed.columns, pd.Series("", index=table.index, dtype=object)
    dates, repairs, status, duration, cost = (
        table[name] if name else blank
        for name in (columns.date, columns.repair, columns.status, columns.duration, columns.cost)
    )
    if columns.time:
        dates = dates.where(dates.str.contains(":") | (table[columns.time] == ""), dates + " " + table[columns.time])
    if day_first is None:
        day_first = shown_day_first(pd.concat([dates, repairs]))
    time, repaired = (parse_dates(column, day_first=day_first).to_numpy() for column in (dates, repairs))
    hours = parse_hours(duration) if columns.duration else (repaired - time) / np.timedelta64(1, "h")
    return Breaks(
        time=time,
        place=placed.place,
        row=table.index.to_numpy(),
        point=placed.point,
        status=parse_status(status),
        repaired=repaired,
        hours=_plausible(hours),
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
