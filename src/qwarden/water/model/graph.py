"""A directed graph, and the three questions asked of it: what is reached, at what cost, and by which path.

Costs and closures belong to links, so a border (two links) and a one-way pipe (one) are treated alike.
"""

from collections.abc import Sequence
from heapq import heappop, heappush
from typing import NamedTuple

import numpy as np
from numba import njit


class Graph(NamedTuple):
    """Links sorted by the node they leave. Those of node i are `first[i]` up to `first[i + 1]`."""

    first: np.ndarray  # (nodes + 1,)
    tail: np.ndarray  # (links,) the node that a link leaves
    head: np.ndarray  # (links,) the node that it enters
    origin: np.ndarray  # (links,) its position in the list that the graph was made from

    @property
    def nodes(self) -> int:
        return len(self.first) - 1


def directed(nodes: int, links: np.ndarray | Sequence[tuple[int, int]]) -> Graph:
    """The graph of these (tail, head) pairs."""
    tail, head = np.asarray(links, dtype=np.int64).reshape(-1, 2).T
    if len(tail) and not 0 <= min(tail.min(), head.min()) <= max(tail.max(), head.max()) < nodes:
        raise ValueError(f"A link names a node outside 0 to {nodes - 1}.")
    order = np.lexsort((head, tail))
    return Graph(np.searchsorted(tail[order], np.arange(nodes + 1)), tail[order], head[order], order)


def undirected(nodes: int, pairs: np.ndarray | Sequence[tuple[int, int]]) -> Graph:
    """The graph with one link each way between the two nodes of each pair."""
    ends = np.asarray(pairs, dtype=np.int64).reshape(-1, 2)
    ends = ends[ends[:, 0] != ends[:, 1]]
    return directed(nodes, np.unique(np.vstack([ends, ends[:, ::-1]]), axis=0))


def reached(graph: Graph, starts: Sequence[int], closed: np.ndarray) -> np.ndarray:
    """Which nodes can be reached from the starts without setting foot in a closed node."""
    open_starts = np.array([node for node in starts if not closed[node]], dtype=np.int64)
    return flood(graph, open_starts, ~closed[graph.head])


@njit(cache=True)
def flood(graph: Graph, starts: np.ndarray, open_links: np.ndarray) -> np.ndarray:
    """Which nodes can be reached from the starts along open links."""
    seen = np.zeros(len(graph.first) - 1, dtype=np.bool_)
    stack = np.empty(len(seen) + len(starts), dtype=np.int64)
    size = 0
    for node in starts:
        seen[node], stack[size] = True, node
        size += 1
    while size:
        size -= 1
        node = stack[size]
        for link in range(graph.first[node], graph.first[node + 1]):
            head = graph.head[link]
            if open_links[link] and not seen[head]:
                seen[head], stack[size] = True, head
                size += 1
    return seen


class PathFinder:
    """Exact cheapest paths to one destination, under link costs that make every cycle cost something.

    An infinite cost closes a link.
    """

    def __init__(self, graph: Graph, destination: int) -> None:
        self.graph = graph
        self.destination = destination
        self._backwards = directed(graph.nodes, np.column_stack([graph.head, graph.tail]))

    def exact_q(self, cost: np.ndarray) -> np.ndarray:
        """The fixed point of Q(i,j) = cost(i,j) + min Q(j,·); infinite where a link cannot lead there."""
        return _sweep(self._backwards, cost, self.destination)

    def greedy(self, q: np.ndarray, sources: Sequence[int]) -> np.ndarray | None:
        """The links of the walk that follows the least Q from the best source; None if it loops or ends short."""
        links, arrived = _follow(self.graph, q, np.array(sources, dtype=np.int64), self.destination)
        return links if arrived else None

    def cheapest(self, cost: np.ndarray, sources: Sequence[int]) -> np.ndarray | None:
        return self.greedy(self.exact_q(cost), sources)


@njit(cache=True)
def _sweep(backwards: Graph, cost: np.ndarray, destination: int) -> np.ndarray:
    """Updating the links into the nearest node first, as Dijkstra does, settles each in one update."""
    first, tail, origin = backwards.first, backwards.head, backwards.origin
    q = np.full(len(cost), np.inf)
    to_go = np.full(len(first) - 1, np.inf)
    to_go[destination] = 0.0
    waiting = [(0.0, destination)]
    while waiting:
        distance, node = heappop(waiting)
        if distance > to_go[node]:
            continue
        for entering in range(first[node], first[node + 1]):
            link, before = origin[entering], tail[entering]
            if before != destination:
                q[link] = cost[link] + distance
                if q[link] < to_go[before]:
                    to_go[before] = q[link]
                    heappush(waiting, (q[link], before))
    return q


@njit(cache=True)
def _follow(graph: Graph, q: np.ndarray, sources: np.ndarray, destination: int) -> tuple[np.ndarray, bool]:
    links = np.empty(len(graph.first) - 1, dtype=np.int64)
    choices = sources
    for step in range(len(links)):
        best, least = -1, np.inf
        for node in choices:
            if node == destination:
                return links[:step], True
            for link in range(graph.first[node], graph.first[node + 1]):
                if q[link] < least:
                    best, least = link, q[link]
        if best < 0:
            break
        links[step] = best
        choices = graph.head[best : best + 1]
    return links[:0], False
