"""Read all of a city's files."""

from dataclasses import replace
from datetime import date
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias, overload

import pandas as pd

from qwarden.common.tables import TableSource, source_files, source_name
from qwarden.errors import InputError
from qwarden.water.model.city import City, day_of
from qwarden.water.model.layout import Layout
from qwarden.water.readers.columns import Columns
from qwarden.water.readers.dating import on_date
from qwarden.water.readers.entries import with_entries
from qwarden.water.readers.epanet_file import NetworkOptions, read_network
from qwarden.water.readers.journal import Journal, journal_beside
from qwarden.water.readers.log import read_log
from qwarden.water.readers.row_places import RowPlacer, place_rows
from qwarden.water.readers.snapping import snap_rows
from qwarden.water.readers.zones import read_zones

File = str | PathLike[str]
Table: TypeAlias = File | pd.DataFrame


def read_city(
    log: Table,
    zones: Table | None = None,
    *,
    links: Table | None = None,
    network: File | None = None,
    valves: Table | None = None,
    network_options: NetworkOptions | None = None,
    columns: Columns | None = None,
    name_field: str | None = None,
    crs: str | None = None,
    zones_crs: str | None = None,
    log_layer: str | None = None,
    zones_layer: str | None = None,
    day_first: bool | None = None,
    as_of: date | None = None,
    encoding: str | None = None,
    db: File | bool = True,
) -> City:
    """Read a break log with its zones or its network. Without `as_of`, the city stands as on its last break's day.

    `db` is a console's log, whose marks and records are taken in: by default the one beside `log`, if there is one.
    """
    table, zones, links, valves = _source(log), _source(zones), _source(links), _source(valves)
    layout: Layout
    place: RowPlacer
    naming, ignored = None, {}
    if network and (zones is not None or links is not None):
        raise InputError("`network` takes the place of `zones` and `links`. Give one or the other.")
    if network:
        layout = read_network(network, valves, network_options, encoding=encoding)
        place = partial(snap_rows, pipes=layout)
    elif valves is not None:
        raise InputError("`valves` needs `network`.")
    else:
        layout = read_zones(zones, links, name_field=name_field, crs=zones_crs, layer=zones_layer, encoding=encoding)
        naming, place, ignored = layout.name_field, partial(place_rows, zones=layout), {"links": layout.ignored_columns}
    options: dict[str, Any] = {"crs": crs, "day_first": day_first, "layer": log_layer, "encoding": encoding}
    read = read_log(table, layout, place, columns=columns or Columns(), **options)
    city = City(
        layout=layout,
        breaks=read.breaks,
        as_of=day_of(read.breaks.time[-1]),
        as_of_given=False,
        records=read.records,
        columns=read.columns | ({"zone names": naming} if naming else {}),
        ignored_columns={"log": read.ignored_columns} | ignored,
        files=source_files(table, zones, links, _source(network), valves),
        log_name=source_name(table),
        warnings=(*layout.warnings, *read.warnings),
    )
    return with_console(on_date(city, as_of), table, db)


@overload
def _source(table: Table) -> TableSource: ...
@overload
def _source(table: Table | None) -> TableSource | None: ...
def _source(table: Table | None) -> TableSource | None:
    return table if table is None or isinstance(table, pd.DataFrame) else Path(table)


def with_console(city: City, log: TableSource, db: File | bool) -> City:
    """The city with the entries of the console's log: that of `db`, or with True, any that is beside `log`."""
    beside = next((path for path in map(journal_beside, source_files(log)) if path.exists()), None)
    path = (beside if db else None) if isinstance(db, bool) else Path(db)
    if path is None:
        return city
    entries = Journal(path, create=False).entries()
    if beside and not beside.samefile(path):
        alert = f"{path.name} was read in place of the console's log {beside.name}, whose marks are NOT obeyed."
        city = replace(city, alerts=(alert,))
    return with_entries(replace(city, files=(*city.files, path)), entries)
