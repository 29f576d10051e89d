"""Read a network's list of isolation valves."""

from collections.abc import Sequence

import numpy as np

from qwarden.common.tables import TableSource, find_headings, read_table, source_name
from qwarden.errors import InputError
from qwarden.water.model.names import PlaceNames, some
from qwarden.water.model.pipes import LINK
from qwarden.water.model.valves import Valve

_HEADINGS = {
    "valve": ("valve", "valveid", "valvename", "valveno", "valvenumber", "id", "name"),
    "link": ("link", "pipe", "linkid", "pipeid", "linkname", "pipename"),
    "node": ("node", "junction", "nodeid", "junctionid", "nodename", "junctionname", "nearnode"),
    "location": ("location", "address", "street", "place", "description"),
}


def read_valves(
    source: TableSource, link_ids: Sequence[str], node_ids: Sequence[str], ends: np.ndarray, encoding: str | None = None
) -> tuple[list[Valve], list[str]]:
    """The valves, and notes for the user. No row is ever skipped.

    The table has `link` and `node`, as in WNTR's valve layers, and if wanted `valve` and `location`.
    """
    table = read_table(
        source,
        is_header=lambda row: {"link", "node"} <= set(find_headings(row, _HEADINGS)),
        needs="the columns 'link' and 'node': each valve's pipe, and the end of it where the valve sits",
        encoding=encoding,
    )
    name = source_name(source)
    if table.empty:
        raise InputError(f"{name} lists no valve.")
    found = find_headings(list(table.columns), _HEADINGS)
    links, nodes = PlaceNames(link_ids, "link"), PlaceNames(node_ids, "node")
    cells = (table[found[role]] if role in found else [""] * len(table) for role in _HEADINGS)
    valves: dict[tuple[int, int], Valve] = {}
    for row, label, link_id, node_id, location in zip(table.index, *cells, strict=True):
        where = f" (row {row} of {name})"
        link, node = links.find(link_id.removeprefix(LINK), where), nodes.find(node_id, where)
        if (place := len(links) + node) not in ends[link]:
            joined = " and ".join(nodes.at(ends[link] - len(links)))
            raise InputError(f"Link {links[link]} joins {joined}, and has no end at {nodes[node]}{where}.")
        valves.setdefault((link, place), Valve(label or f"{links[link]} at {nodes[node]}", link, place, location))
    notes = list(table.attrs["notes"])
    if ignored := [column for column in table.columns if column not in found.values() and table[column].ne("").any()]:
        notes.append(f"These columns of {name} were ignored: {some(map(repr, ignored), 12)}.")
    return list(valves.values()), notes
