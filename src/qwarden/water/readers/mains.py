"""Read a break log with a city's mains: a layer, a table, an EPANET network, or a table joined to a network."""

from collections import defaultdict
from dataclasses import replace
from datetime import date
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from qwarden.common.tables import source_files
from qwarden.errors import InputError, suggest
from qwarden.water.model.breaks import end_of_day
from qwarden.water.model.city import City, Records, day_of
from qwarden.water.model.mains import Mains
from qwarden.water.model.pipes import first_of_the_day, of_this_pipe
from qwarden.water.readers.city import with_console
from qwarden.water.readers.columns import Columns
from qwarden.water.readers.dating import on_date
from qwarden.water.readers.epanet_file import NetworkOptions, read_network
from qwarden.water.readers.inventory import read_inventory
from qwarden.water.readers.log import read_log
from qwarden.water.readers.main_columns import MainsOptions
from qwarden.water.readers.main_joining import Joiner
from qwarden.water.readers.network_mains import joined_to, moved_to_network, network_as_mains, network_sizes
from qwarden.water.readers.sketches import with_log, with_roads

File = str | PathLike[str]


def read_mains(
    log: File,
    mains: File | None = None,
    *,
    network: File | None = None,
    valves: File | None = None,
    network_options: NetworkOptions | None = None,
    roads: File | None = None,
    roads_crs: str | None = None,
    columns: Columns | None = None,
    crs: str | None = None,
    log_layer: str | None = None,
    day_first: bool | None = None,
    encoding: str | None = None,
    as_of: date | None = None,
    db: File | bool = True,
    **options: Unpack[MainsOptions],
) -> City:
    """A city whose sites are its mains. `columns` and `crs` are of the log, and `options` of the mains.

    `db` is a console's log, as for `read_city`.
    """
    for name in options.keys() - MainsOptions.__annotations__.keys():
        raise InputError(f"{name!r} is not an option for the mains. {suggest(name, MainsOptions.__annotations__)}")
    if mains and Path(mains).suffix.lower() == ".inp" and not network:
        mains, network = None, mains
    if valves and not network:
        raise InputError("`valves` needs `network`.")
    network_options = network_options or NetworkOptions()
    listed_valves = Path(valves) if valves else None
    model = read_network(network, listed_valves, network_options, encoding=encoding) if network else None
    if mains:
        sizes = network_sizes(model) if model else None
        listed = read_inventory(Path(mains), options, network_options.snap_metres, encoding, sizes)
        listed = joined_to(listed, model) if model else listed
    elif model:
        listed = network_as_mains(model, options)
    else:
        raise InputError("Give the mains: a layer or a table as `mains`, or an EPANET file as `network`.")
    layout = with_roads(listed.mains, Path(roads), roads_crs, encoding) if roads else listed.mains

    joiner = Joiner(listed)
    of_log: dict[str, Any] = {"encoding": encoding, "crs": crs, "day_first": day_first, "layer": log_layer}
    read = read_log(Path(log), layout, joiner, columns=columns or Columns(), link_names=joiner.likely_ids, **of_log)
    whole = City(
        layout=layout,
        breaks=read.breaks,
        as_of=day_of(read.breaks.time[-1]),
        as_of_given=False,
        records=_renamed(read.records, layout, joiner),
        columns=read.columns | joiner.taken,
        ignored_columns={"log": tuple(name for name in read.ignored_columns if name not in joiner.taken.values())},
        files=source_files(log, mains, network, valves, roads),
        log_name=Path(log).name,
        warnings=(*layout.warnings, *read.warnings),
    )
    city = on_date(whole, as_of)
    city = _keeping(city, of_this_pipe(city.breaks, layout.build), "on an earlier pipe of the same ID")
    city = _keeping(city, first_of_the_day(city.breaks), "on the same pipe and day as another")
    if not len(city.breaks):
        raise InputError("Every break is from the year in which its pipe was laid, or before. Check `laid_column`.")
    city = replace(city, layout=with_log(layout, city.breaks, joiner.streets, joiner.points_crs))
    moved = moved_to_network(city, layout)
    return replace(with_console(city, Path(log), db), on_network=moved and with_console(moved, Path(log), db))


def _keeping(city: City, keep: np.ndarray, reason: str) -> City:
    """A leak that may still run is always kept, for a plan to act on. The forecast leaves it out by itself."""
    keep = keep | np.logical_or(*city.breaks.leaks_at(end_of_day(city.as_of)))
    return replace(city, breaks=city.breaks[keep], records=city.records.without(reason, city.breaks.row[~keep]))


def _renamed(records: Records, mains: Mains, joiner: Joiner) -> Records:
    """The log's reader knows only that a row has no pipe. The joiner knows why."""
    placeless = (mains.astray, f"unknown {mains.site}", "no location")
    better = dict.fromkeys(joiner.unlisted.tolist(), "on a pipe that is not listed")
    better |= dict.fromkeys(joiner.not_of_mains.tolist(), "of a service or a fitting, not a main")
    lost = defaultdict(list)
    for reason, rows in records.dropped_rows.items():
        usual = "no pipe ID" if mains.plane is None else reason
        for row in rows:
            lost[better.get(row, usual) if reason in placeless else reason].append(row)
    renamed = Records(records.read, records.read, {}, {})
    for reason, each in lost.items():
        renamed = renamed.without(reason, np.array(each))
    return renamed
