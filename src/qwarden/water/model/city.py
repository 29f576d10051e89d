"""A city: its zones or pipes and its breaks, as known on one date. Every water job starts from one."""

from dataclasses import dataclass
from datetime import date
from os import PathLike
from pathlib import Path

import numpy as np

from qwarden.errors import InputError
from qwarden.water.model.breaks import DAY, Breaks, end_of_day
from qwarden.water.model.marks import Mark
from qwarden.water.model.names import some
from qwarden.water.model.network import Network
from qwarden.water.model.zones import Zones, read_zones
from qwarden.water.readers.columns import Columns
from qwarden.water.readers.epanet_file import NetworkOptions, read_network
from qwarden.water.readers.log import Records, read_log

File = str | PathLike[str]


@dataclass(frozen=True, kw_only=True)
class City:
    layout: Zones | Network
    breaks: Breaks
    as_of: date
    as_of_given: bool
    records: Records
    columns: dict[str, str]  # the column taken for each role
    files: tuple[Path, ...]  # that were read, the log first
    warnings: tuple[str, ...]
    live_marks: tuple[Mark, ...] = ()  # from the console. They stand whatever the date, and overrule a file's

    @property
    def zones(self) -> Zones:
        if isinstance(self.layout, Network):
            raise InputError("This needs zones, and the city was read with a pipe network.")
        return self.layout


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
    layout: Zones | Network
    if network and (zones or links):
        raise InputError("--network takes the place of --zones and --links. Give one or the other.")
    if network:
        layout, naming = read_network(Path(network), Path(valves) if valves else None, network_options), None
    elif valves:
        raise InputError("--valves needs --network.")
    else:
        zones_file, links_file = (Path(file) if file else None for file in (zones, links))
        layout = read_zones(zones_file, links_file, name_field=name_field, crs=zones_crs, layer=zones_layer)
        naming = layout.name_field
    read = read_log(Path(log), layout, columns=columns or Columns(), crs=crs, day_first=day_first, layer=log_layer)
    breaks, records = read.breaks, read.records
    if as_of:
        if breaks.time[0] > (moment := end_of_day(as_of)):
            raise InputError(f"The log starts on {day_of(breaks.time[0])}, after --as-of {as_of}.")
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


def day_of(moment: np.datetime64) -> date:
    return moment.astype("datetime64[D]").item()


def _stray_dates(breaks: Breaks) -> list[str]:
    """A mistyped year at the end of a log would move the whole plan to that year."""
    end = breaks.steady().stop
    if end == len(breaks):
        return []
    last, years = day_of(breaks.time[end - 1]), (breaks.time[end] - breaks.time[end - 1]) / DAY / 365
    return [
        f"The log runs to {last}, and then after {years:.1f} years has only row {some(breaks.row[end:])}. "
        f"If that date is mistyped, mend it or give --as-of {last}."
    ]
