"""Isolation valves. Crews close valves and not pipes, so the unit of a closure is the segment between them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from qwarden.common.tables import find_headings, read_table
from qwarden.errors import InputError
from qwarden.water.model.names import Names

_HEADINGS = {
    "valve": ("valve", "valveid", "valvename", "valveno", "valvenumber", "id", "name"),
    "link": ("link", "pipe", "linkid", "pipeid", "linkname", "pipename"),
    "node": ("node", "junction", "nodeid", "junctionid", "nodename", "junctionname", "nearnode"),
}


@dataclass(frozen=True)
class Valves:
    names: tuple[str, ...]
    sides: np.ndarray  # (valves, 2) the link and the node that each one parts
    segment: np.ndarray  # (places,)

    def segments_of(self, places: np.ndarray) -> np.ndarray:
        touched = np.zeros(len(places), dtype=bool)
        touched[self.segment[places]] = True
        return touched[self.segment]

    def around(self, shut: np.ndarray) -> tuple[str, ...]:
        on_the_edge = np.flatnonzero(shut[self.sides[:, 0]] != shut[self.sides[:, 1]])
        return tuple(sorted(self.names[valve] for valve in on_the_edge))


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
    links, nodes = Names(link_ids, "link"), Names(node_ids, "node")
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
