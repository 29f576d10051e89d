"""An EPANET network as the mains, or joined to them by ID."""

from dataclasses import replace

import numpy as np
import pandas as pd

from qwarden.errors import InputError
from qwarden.water.model.breaks import in_order
from qwarden.water.model.city import City, Records
from qwarden.water.model.graph import directed
from qwarden.water.model.mains import NO_SHAPE, Inventory, Mains
from qwarden.water.model.names import PlaceNames, some
from qwarden.water.model.network import Network
from qwarden.water.model.pipes import Build
from qwarden.water.readers.inventory import Listed
from qwarden.water.readers.main_columns import MainsOptions
from qwarden.water.readers.main_joining import match_ids
from qwarden.water.readers.points_in_zones import NOWHERE


def network_sizes(network: Network) -> pd.DataFrame:
    sizes = {"length": network.size, "diameter": network.build.diameter}
    return pd.DataFrame(sizes, index=pd.Index(list(network.pipe_ids), dtype=object))


def network_as_mains(network: Network, options: MainsOptions) -> Listed:
    if given := [name for name, value in options.items() if value]:
        raise InputError(f"`{given[0]}` is about a layer or a table of mains. Give one as `mains`, beside `network`.")
    pipes, blank = network.sites, np.full(network.sites, "", dtype=object)
    units = {"length": "m, from the network", "diameter": "mm, from the network"}
    mains = Mains(
        names=PlaceNames(network.names[:pipes], "pipe"),
        graph=directed(pipes, []),
        size=network.size,
        warnings=(*network.warnings, "The forecast knows no material or age. Give them as `mains`."),
        projection=None,
        snap_metres=network.snap_metres,
        as_built=network.build,
        segment=blank,
        street=blank,
        consequence=None,
        inventory=Inventory(records=Records(pipes, pipes, {}, {}), columns={}, units=units),
    )
    return Listed(_placed(mains, network, np.arange(pipes)), {"pipe": pd.Series(list(network.pipe_ids), dtype=object)})


def joined_to(listed: Listed, network: Network) -> Listed:
    mains, ids = listed.mains, pd.Series(list(network.pipe_ids), dtype=object)
    matches = [match_ids(cells, ids) for cells in listed.keys.values()]
    pipe = max(matches, key=lambda found: (found != NOWHERE).sum(), default=np.full(mains.sites, NOWHERE))
    if (pipe == NOWHERE).all():
        raise InputError(
            f"No main ({some(mains.pipe_ids[:3])}, …) has the ID of a pipe in the network ({some(ids[:3])}, …). "
            "Name the column of those IDs with `id_column`."
        )
    notes = list(network.warnings)
    if len(absent := np.flatnonzero(pipe == NOWHERE)):
        notes.append(f"{len(absent):,} mains are not in the network: {some(mains.pipe_ids.at(absent))}.")
    if len(unlisted := ids.drop(pipe[pipe != NOWHERE])):
        notes.append(
            f"{len(unlisted):,} pipes of the network are not mains, and are in no renewal plan: {some(unlisted)}."
        )
    return replace(listed, mains=_placed(replace(mains, warnings=(*mains.warnings, *notes)), network, pipe))


def moved_to_network(city: City, mains: Mains) -> City | None:
    """The same breaks on the network's pipes, each built as its main is. None without a network, or a break on it."""
    network, pipe = mains.network, mains.in_network
    if network is None or pipe is None or (lost := pipe[city.breaks.place] == NOWHERE).all():
        return None
    joined = pipe != NOWHERE
    build = Build(**{name: column.copy() for name, column in vars(network.build).items()})
    for name, column in vars(build).items():
        column[pipe[joined]] = getattr(mains.build, name)[joined]
    breaks, notes = city.breaks[~lost], []
    if len(unlisted := np.setdiff1d(np.arange(network.sites), pipe)):
        notes.append(
            f"No break or leak in the log is put on a pipe that is not a main, so these {len(unlisted):,} look "
            f"sound to the route: {some(network.names.at(unlisted))}."
        )
    return replace(
        city,
        layout=replace(network, as_built=build),
        breaks=in_order(replace(breaks, place=pipe[breaks.place]), network.names),
        records=city.records.without("on a main that is not in the network", city.breaks.row[lost]),
        warnings=(*city.warnings, *notes),
    )


def _placed(mains: Mains, network: Network, pipe: np.ndarray) -> Mains:
    """Mains with no lines of their own take the network's."""
    mains = replace(mains, network=network, in_network=pipe)
    if mains.shapes is not None or network.shapes is None or network.plane is None:
        return mains
    shapes, plane = (np.where(pipe == NOWHERE, NO_SHAPE, lines[pipe]) for lines in (network.shapes, network.plane))
    return replace(mains, shapes=shapes, plane=plane, projection=network.projection)
