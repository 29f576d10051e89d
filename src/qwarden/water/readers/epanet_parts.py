"""The nodes and links of an open EPANET project, in a layout's order and in SI units."""

from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import shapely

from qwarden.common.tables import decode_file
from qwarden.water.readers.epanet_controls import actions_by_link
from qwarden.water.readers.toolkit import LinkType, LinkValue, NodeType, Project, ToolkitError

_LINK_KINDS, _NODE_KINDS = np.array(["pipe", "pump", "valve"]), np.array(["junction", "reservoir", "tank"])


class NetworkParts:
    """Pipes, pumps and valves, then junctions, reservoirs and tanks. Each kind keeps the order of the file."""

    def __init__(self, project: Project) -> None:
        self._project = project
        link_types = [LinkType(project.integer("getlinktype", link + 1)) for link in range(project.links)]
        node_types = np.array([project.integer("getnodetype", node + 1) for node in range(project.nodes)])
        link_kinds = np.clip(link_types, LinkType.PIPE, LinkType.PRV) - LinkType.PIPE
        self.link_index, self.node_index = link_kinds.argsort(stable=True), node_types.argsort(stable=True)
        self.link_types, self.node_types = np.array(link_types)[self.link_index], node_types[self.node_index]
        self.kinds = np.append(_LINK_KINDS[link_kinds[self.link_index]], _NODE_KINDS[self.node_types])
        self.pipes = int(np.count_nonzero(link_kinds == 0))
        self.actions = actions_by_link(project, link_types)
        self._links, self._nodes = (self.link_index + 1).tolist(), (self.node_index + 1).tolist()
        joins = np.array([project.get("getlinknodes", link, returns="ii") for link in self._links])
        self.ends = project.links + self.node_index.argsort()[joins - 1]

    def values(self, value: LinkValue) -> np.ndarray:
        return self._project.link_values(value)[self.link_index]

    def ids(self, path: Path, encoding: str | None) -> tuple[list[str], list[str], list[str]]:
        """Of the links and of the nodes, with notes. The comments, which may be in any encoding, play no part."""
        asked = [*(("getlinkid", link) for link in self._links), *(("getnodeid", node) for node in self._nodes)]
        with TemporaryDirectory() as folder:
            listing = Path(folder, path.name)
            listing.write_bytes(b"\n".join(self._project.get(*each, returns="s")[0] for each in asked))
            text, notes = decode_file(listing, encoding)
        ids = text.split("\n")
        return ids[: len(self._links)], ids[len(self._links) :], list(notes)

    def demand(self) -> np.ndarray:
        """(places,)"""
        demand = np.zeros(len(self.kinds))
        for node in np.flatnonzero(self.node_types == NodeType.JUNCTION):
            demand[len(self._links) + node] = sum(self._project.base_demands(self._nodes[node]))
        return demand

    def shapes(self) -> np.ndarray:
        """(places,) Lines and points, with None for what has no coordinates."""
        at = {}
        for place, node in enumerate(self._nodes, start=len(self._links)):
            with suppress(ToolkitError):
                at[place] = self._project.get("getcoord", node, returns="dd")
        paths = {
            place: [at[start], *self._vertices(self._links[place]), at[end]]
            for place, (start, end) in enumerate(self.ends.tolist())
            if start in at and end in at
        }
        shapes = np.full(len(self.kinds), None)
        if paths:
            owners = [place for place, path in paths.items() for _ in path]
            shapely.linestrings([point for path in paths.values() for point in path], indices=owners, out=shapes)
            shapes[list(at)] = shapely.points(list(at.values()))
        return shapes

    def _vertices(self, link: int) -> list[list[float]]:
        count = self._project.integer("getvertexcount", link)
        return [self._project.get("getvertex", link, vertex + 1, returns="dd") for vertex in range(count)]
