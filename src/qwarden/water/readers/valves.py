"""Read a network's list of isolation valves."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from qwarden.common.tables import find_headings, read_table
from qwarden.errors import InputError
from qwarden.water.model.names import PlaceNames
from qwarden.water.model.valves import Valves

_HEADINGS = {
    "valve": ("valve", "valveid", "valvename", "valveno", "valvenumber", "id", "name"),
    "link": ("link", "pipe", "linkid", "pipeid", "linkname", "pipename"),
    "node": ("node", "junction", "nodeid", "junctionid", "nodename", "junctionname", "nearnode"),
}


def read_valves(path: Path, link_ids: Sequence[str], node_ids: Sequence[str], ends: np.ndarray) -> Valves:
    """A table of `link` and `node`, as in WNTR's valve layers, and if wanted `valve`. No row is ever skipped."""
    table = read_table(
        path,
        is_header=lambda row: {"link", "node"} <= set(find_headings(row, _HEADINGS)),
        needs="the columns 'link' and 'node': each valve's pipe, and the end of it where the valve sits",
    )
    if table.empty:
        raise InputError(f"{path.name} lists no valve.")
    found = find_headings(list(table.columns), _HEADINGS)
    links, nodes = PlaceNames(link_ids, "link"), PlaceNames(node_ids, "node")
    labels = table[found["valve"]] if "valve" in found else [""] * len(table)
    valves: dict[tuple[int, int], str] = {}
    for row, label, link_id, node_id in zip(
        table.index, labels, table[found["link"]], table[found["node"]], strict=True
    ):
        where = f" (row {row} of {path.name})"
        link, node = links.find(link_id.removeprefix("link:"), where), nodes.find(node_id, where)
        if len(links) + node not in ends[link]:
            joined = " and ".join(nodes.at(ends[link] - len(links)))
            raise InputError(f"Link {links[link]} joins {joined}, and has no end at {nodes[node]}{where}.")
        valves.setdefault((link, len(links) + node), label or f"{links[link]} at {nodes[node]}")
    return Valves(tuple(valves.values()), np.array(list(valves)), _segments(len(links) + len(nodes), ends, valves))


def _segments(places: int, ends: np.ndarray, valves: dict[tuple[int, int], str]) -> np.ndarray:
    joints = [(link, node) for link, nodes in enumerate(ends.tolist()) for node in nodes if (link, node) not in valves]
    links, nodes = np.array(joints, dtype=int).reshape(-1, 2).T
    return connected_components(coo_array((np.ones(len(links)), (links, nodes)), (places, places)), directed=False)[1]
