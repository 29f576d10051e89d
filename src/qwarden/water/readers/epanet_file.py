"""Read an EPANET file through WNTR."""

import re
import traceback
import warnings
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import shapely

from qwarden.common.tables import read_text
from qwarden.errors import InputError, require_extra
from qwarden.water.model.epanet_model import EpanetModel
from qwarden.water.model.names import PlaceNames, some
from qwarden.water.model.network import Network, link_graph
from qwarden.water.model.pipes import LINK
from qwarden.water.model.projection import Projection
from qwarden.water.readers.layers import parse_crs
from qwarden.water.readers.valves import read_valves

MAX_LINKS = 200_000
_MAX_LINES = 20 * MAX_LINKS
_SHORTEST_PIPE = 0.1  # m
_SIDE_OPTIONS = re.compile(r"(?im)^[ \t]*(quality|statistic|segments|backflow)\b.*")
_ONE_WAY_VALVES = ("PRV", "PSV", "FCV")


@dataclass(frozen=True, kw_only=True)
class NetworkOptions:
    crs: str | None = None  # of the network's coordinates
    snap_metres: float = 50.0  # how far from a pipe a record may lie
    min_pressure: float = 14.0  # m of head, which is 20 psi. Below it, demand is met only in part
    trust_controls: bool = False  # whether a route may use a closed link that a control can open

    def __post_init__(self) -> None:
        if not 0 < self.snap_metres < 1e6:
            raise InputError("The snapping distance must be above 0 and below 1,000 km.")
        if not 1 <= self.min_pressure <= 200:
            raise InputError("The minimum pressure must be from 1 to 200 m of head. 20 psi is 14 m.")


def read_network(path: Path, valves: Path | None = None, options: NetworkOptions | None = None) -> Network:
    options = options or NetworkOptions()
    model, drawn = _read_model(path)
    if not (model.num_pipes and model.num_links <= MAX_LINKS):
        raise InputError(f"{path.name} has {model.num_pipes:,} pipes. It must have from 1 to {MAX_LINKS:,} links.")
    # This is also the order in which WNTR writes them, and so the order of EPANET's results.
    link_ids = [*model.pipe_name_list, *model.pump_name_list, *model.valve_name_list]
    node_ids = [*model.junction_name_list, *model.reservoir_name_list, *model.tank_name_list]
    links, nodes = [model.get_link(name) for name in link_ids], [model.get_node(name) for name in node_ids]
    names = PlaceNames([*(LINK + name for name in link_ids), *node_ids], "node or link")
    place_of = {name: place for place, name in enumerate(node_ids, start=len(links))}
    ends = np.array([(place_of[link.start_node_name], place_of[link.end_node_name]) for link in links])

    one_way = np.array([_is_one_way(link) for link in links])
    starts_open = np.array([_starts_open(link) for link in links])
    can_open = starts_open | np.isin(link_ids, _opened_by_controls(model))
    is_open = can_open if options.trust_controls else starts_open
    lengths = np.maximum([pipe.length for pipe in links[: model.num_pipes]], _SHORTEST_PIPE)
    demand = np.zeros(len(names))
    demand[len(links) : len(links) + model.num_junctions] = [
        sum(part.base_value for part in junction.demand_timeseries_list) for junction in nodes[: model.num_junctions]
    ]

    shapes = _shapes(links, nodes, drawn)
    crs = parse_crs(options.crs) if options.crs else None
    pipes = shapes[: len(lengths)]
    plane = Projection.fit(pipes, lengths, crs) if (shapely.length(pipes) > 0).any() else None
    undrawn = [name for name in node_ids if name not in drawn] if plane else []
    return Network(
        names=names,
        graph=link_graph(len(names), ends, is_open, one_way),
        size=lengths,
        shapes=plane.exported(shapes) if plane else None,
        plane=plane.shapes(shapes) if plane else None,
        warnings=(f"These nodes have no coordinates, and are on no map: {some(undrawn)}.",) if undrawn else (),
        kinds=np.array([*(link.link_type.lower() for link in links), *(node.node_type.lower() for node in nodes)]),
        ends=ends,
        is_closed=~is_open,
        supply_graph=link_graph(len(names), ends, can_open, one_way),
        demand=demand,
        projection=plane,
        snap_metres=options.snap_metres,
        valves=read_valves(valves, link_ids, node_ids, ends) if valves else None,
        model=EpanetModel(model, tuple(link_ids), options.min_pressure),
    )


def _read_model(path: Path) -> tuple[Any, set[str]]:
    """WNTR's model, and the nodes that have coordinates."""
    require_extra("water", "wntr", "six")
    text = read_text(path)
    if text.count("\n") > _MAX_LINES:
        raise InputError(f"{path.name} has more lines than the limit of {_MAX_LINES:,}.")
    from wntr.epanet.io import InpFile

    reader = InpFile()
    with TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # remarks on unused curves
        # WNTR reads only UTF-8, and lacks EPANET's default for the units.
        defaults, copy = Path(folder, "defaults.inp"), Path(folder, "network.inp")
        defaults.write_text("[OPTIONS]\nUNITS GPM\n", encoding="utf-8")
        copy.write_text(_without_side_options(text), encoding="utf-8")
        try:
            model = reader.read([str(defaults), str(copy)])
        except Exception as error:  # a faulty line raises whatever its parser ran into
            raise InputError(f"{path.name} cannot be read as an EPANET file. {_fault(error)}") from None
    for kind, sections in (("node", ("JUNCTIONS", "RESERVOIRS", "TANKS")), ("link", ("PIPES", "PUMPS", "VALVES"))):
        if repeated := PlaceNames(_ids(reader, *sections)).shared:
            raise InputError(f"{path.name} has more than one {kind} with the ID {some(repeated)}.")
    return model, set(_ids(reader, "COORDINATES"))


def _without_side_options(text: str) -> str:
    """WNTR refuses some spellings that EPANET takes, in lines that no check depends on. The line numbers stay."""
    text = re.sub(r"(?im)^[ \t]*\[LEAKAGE\](?=(?:\s|;.*\n)*\[)", "", text)  # EPANET 2.3 writes it even when empty
    return re.sub(r"(?i)\[(OPTIONS|TIMES)\][^\[]*", lambda section: _SIDE_OPTIONS.sub("", section[0]), text)


def _ids(reader: Any, *sections: str) -> list[str]:
    lines = (line for section in sections for _, line in reader.sections[f"[{section}]"])
    return [line.split(None, 1)[0] for line in lines if not line.startswith(";")]


def _fault(error: BaseException) -> str:
    """Few of WNTR's errors name the line, but the parser that raised one was looking at it."""
    error = error.__cause__ or error
    parsers = [frame.f_locals for frame, _ in traceback.walk_tb(error.__traceback__) if "lnum" in frame.f_locals]
    cause = (
        f"it names {error}, which is unknown" if type(error) is KeyError else str(error.args[0] if error.args else "")
    )
    cause = "it has too few or too many values" if isinstance(error, IndexError | UnboundLocalError) else cause
    cause = cause.split(", at line")[0].replace(" (%s)", "")
    line = " ".join(str(parsers[-1].get("line", "")).split()) if parsers else ""
    return f"At line {parsers[-1]['lnum']}, {line[:120]!r}: {cause}." if line else f"{cause}."


def _is_one_way(link: Any) -> bool:
    if link.link_type == "Valve":
        return link.valve_type in _ONE_WAY_VALVES and link.initial_status.name not in ("Open", "Opened")
    return link.link_type == "Pump" or link.check_valve


def _starts_open(link: Any) -> bool:
    return link.initial_status.name != "Closed" and not (link.link_type == "Pump" and link.initial_setting == 0)


def _opened_by_controls(model: Any) -> list[str]:
    actions = (action for _, control in model.controls() for action in control.actions())
    scheduled = [name for name, pump in model.pumps() if pump.speed_pattern_name]
    return [*scheduled, *(action.target()[0].name for action in actions if not str(action).upper().endswith("CLOSED"))]


def _shapes(links: list[Any], nodes: list[Any], drawn: set[str]) -> np.ndarray:
    """Lines and points, with None for what has no coordinates."""
    at = {node.name: node.coordinates for node in nodes if node.name in drawn}
    paths = {
        place: [at[link.start_node_name], *link.vertices, at[link.end_node_name]]
        for place, link in enumerate(links)
        if link.start_node_name in at and link.end_node_name in at
    }
    shapes = np.full(len(links) + len(nodes), None)
    if paths:
        owners = [place for place, path in paths.items() for _ in path]
        shapely.linestrings([point for path in paths.values() for point in path], indices=owners, out=shapes)
        shapes[len(links) :][[node.name in at for node in nodes]] = shapely.points(list(at.values()))
    return shapes
