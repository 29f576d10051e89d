"""The learner at work: window after window, under an operator, and the route that is read from it.

The learner nearly always finds a cheapest route by itself, but nothing guarantees it. The route that is
advised comes from a sweep of the Q update over every link, outwards from the destination, which is exact.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from qwarden.water.model.graph import Graph, PathFinder, flood, reached
from qwarden.water.model.marks import Operator, Verdict, marked_costs
from qwarden.water.model.settings import DEFAULTS, Settings
from qwarden.water.routing.learner import Tables, UpdateRule, train


@dataclass(frozen=True)
class GraphRoute:
    nodes: tuple[int, ...]
    links: np.ndarray
    cost: float


class Router:
    """One learner, whose tables last from window to window. Costs are given per link, verdicts per node."""

    def __init__(
        self,
        graph: Graph,
        sources: Sequence[int],
        destination: int,
        *,
        operator: Operator = Operator.SHAPING,
        settings: Settings = DEFAULTS,
        predictive: bool = True,
        sweep: bool = True,
        seed: int = 0,
    ) -> None:
        if not sources or not all(0 <= node < graph.nodes for node in (*sources, destination)):
            raise ValueError("A router needs a source and a destination that are nodes of its graph.")
        self.graph, self.sources, self.destination, self.operator = graph, list(sources), destination, operator
        self.tables = Tables.blank(len(graph.head))
        self._paths = PathFinder(graph, destination)
        self._rule = UpdateRule(
            float(settings.alpha), float(settings.beta), float(settings.gamma), predictive, float(settings.exploration)
        )
        self._starts = np.resize(np.array(self.sources, dtype=np.int64), settings.epochs)
        self._sweep = sweep
        self._learned = np.zeros(len(graph.head))  # Q before the sweep; infinite where a link cannot lead there
        self._random = np.random.default_rng(seed)

    def learn(self, cost: np.ndarray, verdicts: np.ndarray) -> float:
        """Train on one window. Returns the mean of |ΔQ| over the links that can lead to the destination."""
        seen = self._seen(cost, verdicts)
        exact = self._paths.exact_q(seen)
        useful = np.isfinite(exact)
        q, best = self.tables.q, self.tables.best
        before = q.copy()
        starts = self._starts[verdicts[self._starts] != Verdict.DANGEROUS]
        seed = int(self._random.integers(2**32))
        train(self.graph, self.tables, np.where(useful, seen, np.inf), starts, self.destination, self._rule, seed)
        self._learned = np.where(useful, q, np.inf)
        if self._sweep:
            q[useful] = exact[useful]
            np.minimum(best, q, out=best)
        return float(np.abs(q - before)[useful].mean()) if useful.any() else 0.0

    def route(self, cost: np.ndarray, verdicts: np.ndarray) -> GraphRoute | None:
        """The cheapest route. In either mode it is read on the graph without the dangerous nodes."""
        seen = self._avoiding(cost, verdicts)
        return self._along(self._paths.cheapest(seen, self._open_sources(verdicts)), seen)

    def greedy_route(self, cost: np.ndarray) -> GraphRoute | None:
        """Where the learner's own table led before any sweep; None if it loops. For study, not for advice."""
        return self._along(self._paths.greedy(self._learned, self.sources), cost)

    def found_by_itself(self, cost: np.ndarray, verdicts: np.ndarray) -> bool:
        """Whether the table led along a route as cheap as `route`, and as safe, after the last epochs and unswept."""
        exact, own = self.route(cost, verdicts), self._paths.greedy(self._learned, self._open_sources(verdicts))
        if exact is None or own is None:
            return False
        return bool(self._avoiding(cost, verdicts)[own].sum() <= exact.cost * (1 + 1e-9))

    def _avoiding(self, cost: np.ndarray, verdicts: np.ndarray) -> np.ndarray:
        return np.where(verdicts[self.graph.head] == Verdict.DANGEROUS, np.inf, self._seen(cost, verdicts))

    def _open_sources(self, verdicts: np.ndarray) -> list[int]:
        return [node for node in self.sources if verdicts[node] != Verdict.DANGEROUS]

    def _seen(self, cost: np.ndarray, verdicts: np.ndarray) -> np.ndarray:
        if cost.shape != self.graph.head.shape or verdicts.shape != (self.graph.nodes,) or not (cost >= 0).all():
            raise ValueError("Give each link a cost of at least 0, and each node a verdict.")
        return marked_costs(cost, verdicts[self.graph.head], self.operator)

    def _along(self, links: np.ndarray | None, cost: np.ndarray) -> GraphRoute | None:
        if links is None:
            return None
        return GraphRoute((*self.graph.tail[links].tolist(), self.destination), links, float(cost[links].sum()))


def blockers(graph: Graph, sources: Sequence[int], destination: int, dangerous: np.ndarray) -> list[int]:
    """The dangerous nodes at which every way to the destination is first stopped; none if there is no way at all."""
    supplied = reached(graph, sources, dangerous)
    frontier = {*graph.head[supplied[graph.tail]].tolist(), *sources}
    onward = ~supplied[graph.head]
    stops = {node for node in frontier if dangerous[node] and flood(graph, np.array([node]), onward)[destination]}
    return sorted(stops | ({destination} if stops and dangerous[destination] else set()))
