"""Read all of a city's files."""

from datetime import date
from functools import partial
from os import PathLike
from pathlib import Path

from qwarden.errors import InputError
from qwarden.water.model.breaks import DAY, Breaks, end_of_day
from qwarden.water.model.city import City, day_of
from qwarden.water.model.layout import Layout
from qwarden.water.model.names import some
from qwarden.water.readers.columns import Columns
from qwarden.water.readers.epanet_file import NetworkOptions, read_network
from qwarden.water.readers.log import read_log
from qwarden.water.readers.row_places import RowPlacer, place_rows
from qwarden.water.readers.snapping import snap_rows
from qwarden.water.readers.zones import read_zones

File = str | PathLike[str]


def read_city(
    log: File,
    zones: File | None = None,
    *,
    links: File | None = None,
    network: File | None = None,
    valves: File | None = None,
    network_options: NetworkOptions | None = None,
    columns: Columns | None = None,
    name_field: str | None = None,
    crs: str | None = None,
    zones_crs: str | None = None,
    log_layer: str | None = None,
    zones_layer: str | None = None,
    day_first: bool | None = None,
    as_of: date | None = None,
) -> City:
    """Read a break log with its zones or its network. Without `as_of`, the city stands as on its last break's day."""
    layout: Layout
    place: RowPlacer
    if network and (zones or links):
        raise InputError("`network` takes the place of `zones` and `links`. Give one or the other.")
    if network:
        layout, naming = read_network(Path(network), Path(valves) if valves else None, network_options), None
        place = partial(snap_rows, pipes=layout)
    elif valves:
        raise InputError("`valves` needs `network`.")
    else:
        zones_file, links_file = (Path(file) if file else None for file in (zones, links))
        layout = read_zones(zones_file, links_file, name_field=name_field, crs=zones_crs, layer=zones_layer)
        naming, place = layout.name_field, partial(place_rows, zones=layout)
    read = read_log(
        Path(log), layout, place, columns=columns or Columns(), crs=crs, day_first=day_first, layer=log_layer
    )
    breaks, records = read.breaks, read.records
    if as_of:
        if breaks.time[0] > (moment := end_of_day(as_of)):
            raise InputError(f"The log starts on {day_of(breaks.time[0])}, after `as_of={as_of}`.")
        records = records.without("after the as-of date", breaks.row[breaks.time > moment])
        breaks = breaks.known_at(moment)
    return City(
        layout=layout,
        breaks=breaks,
        as_of=as_of or day_of(breaks.time[-1]),
        as_of_given=as_of is not None,
        records=records,
        columns=read.columns | ({"zone names": naming} if naming else {}),
        files=tuple(Path(file) for file in (log, zones, links, network, valves) if file),
        warnings=(*layout.warnings, *read.warnings, *_stray_dates(breaks)),
    )


def _stray_dates(breaks: Breaks) -> list[str]:
    """A mistyped year at the end of a log would move the whole plan to that year."""
    end = breaks.steady().stop
    if end == len(breaks):
        return []
    last, years = day_of(breaks.time[end - 1]), (breaks.time[end] - breaks.time[end - 1]) / DAY / 365
    return [
        f"The log runs to {last}, and then after {years:.1f} years has only row {some(breaks.row[end:])}. "
        f"If that date is mistyped, mend it or take {last} as the as-of date."
    ]
