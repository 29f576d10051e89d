"""Read an EPANET file through EPANET itself, so that it means here what it means there."""

import codecs
import re
from contextlib import closing
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

import numpy as np
import shapely

from qwarden.common.tables import TableSource, check_file, read_text, source_files
from qwarden.errors import InputError
from qwarden.water.model.epanet_model import EpanetModel
from qwarden.water.model.names import PlaceNames, some
from qwarden.water.model.network import Network, link_graph
from qwarden.water.model.pipes import LINK, Build
from qwarden.water.model.projection import Projection
from qwarden.water.model.valves import Valve, Valves
from qwarden.water.readers.epanet_parts import NetworkParts
from qwarden.water.readers.layers import parse_crs
from qwarden.water.readers.toolkit import (
    CLOSED,
    OPEN,
    LinkType,
    LinkValue,
    NodeType,
    Project,
    ToolkitError,
    first_fault,
)
from qwarden.water.readers.valves import read_valves

MAX_LINKS = 200_000
_MAX_LINES = 20 * MAX_LINKS
_SHORTEST_PIPE = 0.1  # m
_PIPES_TO_A_TCV = 20  # with more, a model's few TCVs are throttles, and no record of its isolation valves
_ONE_WAY_VALVES = (LinkType.PRV, LinkType.PSV, LinkType.FCV)
_MARKS_OF_UNICODE = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_SAVED_RESULTS = re.compile(rb"(?im)^[ \t]*HYDR\w*[ \t]+(USE|SAVE)[ \t]+[^\s;]+[^\n]*")


@dataclass(frozen=True, kw_only=True)
class NetworkOptions:
    crs: str | None = None  # of the network's coordinates
    snap_metres: float = 50.0  # how far from a pipe a record may lie
    min_pressure: float = 14.0  # m of head, which is 20 psi. Below it, demand is met only in part
    trust_controls: bool = False  # whether a route may use a closed link that a control can open
    tcv_valves: bool | None = None  # whether TCV links are isolation valves; None for "if many, and there is no list"

    def __post_init__(self) -> None:
        if not 0 < self.snap_metres < 1e6:
            raise InputError("The snapping distance must be above 0 and below 1,000 km.")
        if not 1 <= self.min_pressure <= 200:
            raise InputError("The minimum pressure must be from 1 to 200 m of head. 20 psi is 14 m.")


def read_network(
    path: str | PathLike[str],
    valves: TableSource | None = None,
    options: NetworkOptions | None = None,
    *,
    encoding: str | None = None,
) -> Network:
    """An EPANET file, with a table of its isolation valves if there is one. `encoding` is that of the names in both."""
    path, options = Path(path), options or NetworkOptions()
    source = _source(path)
    with closing(_open(path, source)) as project:
        parts = NetworkParts(project)
        link_ids, node_ids, notes = parts.ids(path, encoding)
        shapes, demand = parts.shapes(), parts.demand()
        lengths = np.maximum(parts.values(LinkValue.LENGTH)[: parts.pipes] * project.length_unit, _SHORTEST_PIPE)
        diameters = parts.values(LinkValue.DIAMETER)[: parts.pipes] * project.diameter_unit
        status, setting = parts.values(LinkValue.FIRST_STATUS), parts.values(LinkValue.FIRST_SETTING)

    types, ends, places = parts.link_types, parts.ends, len(link_ids) + len(node_ids)
    is_pump = types == LinkType.PUMP
    one_way = is_pump | (types == LinkType.CHECK_VALVE) | (np.isin(types, _ONE_WAY_VALVES) & (status != OPEN))
    starts_open = (status != CLOSED) & ~(is_pump & (setting == 0))
    opened = [link for link, actions in parts.actions.items() if any(action.opens for action in actions)]
    can_open = starts_open | np.isin(parts.link_index, opened)
    is_open = can_open if options.trust_controls else starts_open

    crs, pipes = parse_crs(options.crs) if options.crs else None, shapes[: parts.pipes]
    plane = Projection.fit(pipes, lengths, crs) if (shapely.length(pipes) > 0).any() else None
    if plane and (undrawn := [name for name, at in zip(node_ids, shapes[len(ends) :], strict=True) if at is None]):
        notes.append(f"These nodes have no coordinates, and are on no map: {some(undrawn)}.")
    listed, list_notes = ([], []) if valves is None else read_valves(valves, link_ids, node_ids, ends, encoding)
    tcvs, tcv_notes = _tcv_valves(link_ids, parts, listed, options.tcv_valves)
    junctions, tanks = (np.flatnonzero(parts.node_types == kind) for kind in (NodeType.JUNCTION, NodeType.TANK))
    return Network(
        names=PlaceNames([*(LINK + name for name in link_ids), *node_ids], "node or link"),
        graph=link_graph(places, ends, is_open, one_way),
        size=lengths,
        shapes=plane.exported(shapes) if plane else None,
        plane=plane.shapes(shapes) if plane else None,
        warnings=(*notes, *list_notes, *tcv_notes),
        as_built=replace(Build.unknown(parts.pipes), diameter=diameters.round(3)),
        kinds=parts.kinds,
        ends=ends,
        is_closed=~is_open,
        starts_closed=~starts_open,
        supply_graph=link_graph(places, ends, can_open, one_way),
        demand=demand,
        projection=plane,
        snap_metres=options.snap_metres,
        valves=Valves((*listed, *tcvs), ends, places) if listed or tcvs else None,
        files=(path, *source_files(valves)),
        model=EpanetModel(
            source=source,
            link_index=parts.link_index,
            node_index=parts.node_index,
            junction_ids=tuple(node_ids[node] for node in junctions),
            tank_ids=tuple(node_ids[node] for node in tanks),
            actions=parts.actions,
            min_pressure=options.min_pressure,
        ),
    )


def _source(path: Path) -> bytes:
    """The file's own bytes, less an order to use or save a file of results. EPANET takes no byte-order mark."""
    check_file(path)
    source = path.read_bytes()
    lines = (read_text(path).encode() if source.startswith(_MARKS_OF_UNICODE) else source).splitlines()
    if len(lines) > _MAX_LINES:
        raise InputError(f"{path.name} has more lines than the limit of {_MAX_LINES:,}.")
    return _SAVED_RESULTS.sub(b"", b"\n".join([*lines, b""]))


def _open(path: Path, source: bytes) -> Project:
    try:
        project = Project(source)
    except ToolkitError:
        raise InputError(f"{path.name} cannot be read as an EPANET file. {first_fault(source)}.") from None
    if project.links > MAX_LINKS:
        raise InputError(f"{path.name} has {project.links:,} links, and the limit is {MAX_LINKS:,}.")
    if not any(project.integer("getlinktype", link + 1) <= LinkType.PIPE for link in range(project.links)):
        raise InputError(f"{path.name} cannot be read as an EPANET file. It has no pipes.")
    return project


def _tcv_valves(
    link_ids: list[str], parts: NetworkParts, listed: list[Valve], wanted: bool | None
) -> tuple[list[Valve], list[str]]:
    """The TCV links that are taken as isolation valves, and a note where that was not the user's own choice."""
    links = np.setdiff1d(np.flatnonzero(parts.link_types == LinkType.TCV), [valve.link for valve in listed])
    valves = [Valve(link_ids[link], link) for link in links.tolist()]
    if wanted is not None or not valves:
        return valves if wanted else [], []
    have = f"The model's {len(valves):,} TCV link{'s' * (len(valves) > 1)}"
    if listed or len(valves) < max(2, parts.pipes / _PIPES_TO_A_TCV):
        return [], [f"{have} will not be closed to isolate a pipe, unless you choose to take TCVs as valves."]
    return valves, [f"{have} are taken as its isolation valves."]
