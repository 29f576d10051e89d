"""The route under attack, and the attacks on it that shortest paths alone can find."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from qwarden.water.model.graph import Graph, PathFinder

Places = tuple[int, ...]

OUTRIGHT = 1e-4  # by how much an attack must win, well above the tolerances of the solver
_LEAST_COST = 1e-9
_MOST_BLOCKS = 2_000


@dataclass(frozen=True)
class Contest:
    graph: Graph
    sources: list[int]  # none of them dangerous
    destination: int
    cost: np.ndarray  # (places,) after the marks, and infinite where dangerous
    rate: np.ndarray  # (places,) the share of a change that is left after the marks
    through: int | None = None  # where the attacker wants the route; None for any diversion

    @cached_property
    def route(self) -> Places:
        return self.cheapest(self.cost)

    @cached_property
    def pays(self) -> np.ndarray:
        """(places,) Those whose cost can count: a route starts at a source, and so never enters one."""
        pays = np.isfinite(self.cost)
        pays[self.sources] = False
        return pays

    @cached_property
    def _finder(self) -> PathFinder:
        return PathFinder(self.graph, self.destination)

    def cheapest(self, cost: np.ndarray, sources: list[int] | None = None, finder: PathFinder | None = None) -> Places:
        """The cheapest path, or () where there is none."""
        finder = finder or self._finder
        starts = [source for source in sources or self.sources if np.isfinite(cost[source])]
        links = finder.cheapest(cost[self.graph.head], starts)
        return () if links is None else (*self.graph.tail[links].tolist(), finder.destination)

    def is_won(self, path: Places) -> bool:
        return path != self.route if self.through is None else self.through in path

    def via(self, cost: np.ndarray) -> np.ndarray:
        """(places,) The cost of the cheapest walk that takes in each place."""
        graph = self.graph
        moves = csr_array((cost[graph.head], graph.head, graph.first), shape=(graph.nodes, graph.nodes))
        return dijkstra(moves, indices=self.sources, min_only=True) + dijkstra(moves.T, indices=self.destination)

    @cached_property
    def detours(self) -> dict[int, float]:
        """How much more it costs to go round each place of the route. The free nodes go with their links."""
        places = [place for place in self.route[:-1] if self.cost[place] > 0 or place == self.route[0]]
        rivals = {place: self.cheapest(_closing(self.cost, [place])) for place in places}
        return {place: max(length(rival, self.cost) - self.length, 0.0) for place, rival in rivals.items()}

    @property
    def length(self) -> float:
        return length(self.route, self.cost)

    @cached_property
    def gap(self) -> float:
        """No path that the attacker wants is nearer than this to the route's cost. Infinite if there is none."""
        if self.through is None:
            return min(self.detours.values(), default=np.inf)
        if self._is_dead_end():
            return np.inf
        return max(self._through_length(self.cost) - self.length, 0.0)

    @cached_property
    def _through_finder(self) -> PathFinder:
        assert self.through is not None
        return PathFinder(self.graph, self.through)

    def _halves(self, cost: np.ndarray) -> tuple[Places, Places]:
        """The cheapest way to Z, and the cheapest way on from it."""
        finder = self._through_finder
        return self.cheapest(cost, finder=finder), self.cheapest(cost, [finder.destination])

    def _through_length(self, cost: np.ndarray) -> float:
        return sum(length(half, cost) for half in self._halves(cost))

    def _is_dead_end(self) -> bool:
        """Whether one place lies on every way to Z and on every way on from it, so that no path takes Z in."""
        first, second = self._halves(self.cost)
        shared = ({*first} & {*second}) - {self.through}
        return any(not any(self._halves(_closing(self.cost, [place]))) for place in shared)

    def changed(self, change: np.ndarray) -> np.ndarray:
        """The costs after a change that is made before the marks."""
        return self.cost + self.rate * change

    def lead(self, cost: np.ndarray) -> tuple[float, Places]:
        """By how much the attacker's best path beats its best rival, and that rival.

        A loss may be understated, since a walk through Z may visit a place twice. Such a walk never wins.
        """
        if self.through is None:
            wanted = min(length(self.cheapest(_closing(cost, [place])), cost) for place in self.detours)
            return length(self.route, cost) - wanted, self.route
        rival = self.cheapest(_closing(cost, [self.through]))
        return length(rival, cost) - self._through_length(cost), rival

    def tolerance(self) -> float:
        """The route stands while every cost stays positive and moves by less than this, all of them at once."""
        if np.isinf(self.gap):
            return np.inf
        push = -self.rate * (self.cost > 0)
        push[list(self.route)] *= -1
        low, high = 0.0, self.gap / self.rate.min()
        for _ in range(30):
            middle = (low + high) / 2
            moved = self.cheapest(np.maximum(self.cost + middle * push, _LEAST_COST)) != self.route
            low, high = (low, middle) if moved else (middle, high)
        return low

    def quick_attack(self, allowed: np.ndarray, *, whole: bool) -> np.ndarray | None:
        """(places,) Rises that win. For a diversion, no rises alone win with less."""
        tries = self._single_rises(allowed, whole) if self.through is None else self._blockades(allowed, whole)
        return min(tries, key=np.sum, default=None)

    def _rise(self, place: int, deficit: float, whole: bool) -> float:
        rise = (deficit + OUTRIGHT) / self.rate[place]
        return float(np.ceil(rise) if whole else rise)

    def _single_rises(self, allowed: np.ndarray, whole: bool) -> Iterator[np.ndarray]:
        for place, detour in self.detours.items():
            if allowed[place] and np.isfinite(detour):
                rises = np.zeros(self.graph.nodes)
                rises[place] = self._rise(place, detour, whole)
                yield rises

    def _blockades(self, allowed: np.ndarray, whole: bool) -> Iterator[np.ndarray]:
        """Fix the wanted path, and raise each way round Z where it leaves that path, or else where it comes back."""
        assert self.through is not None
        for wanted in sorted(set(self._wanted_paths(self.through))):
            for end in (0, -1):
                rises = np.zeros(self.graph.nodes)
                for _ in range(_MOST_BLOCKS):
                    cost = self.cost + self.rate * rises
                    rival = self.cheapest(_closing(cost, [self.through]))
                    if (deficit := length(wanted, cost) - length(rival, cost)) < -OUTRIGHT / 2:
                        yield rises
                        break
                    if not (bypass := [place for place in self._bypass(wanted, rival) if allowed[place]]):
                        break
                    rises[bypass[end]] += self._rise(bypass[end], deficit, whole)

    def _wanted_paths(self, through: int) -> Iterator[Places]:
        """Paths through Z with no shortcut between their halves: either half first, and the other clear of it."""
        graph, to_through = self.graph, self._through_finder

        def clear_of(half: Places, near: np.ndarray, far: np.ndarray) -> np.ndarray:
            own = [place for place in half if place != through]
            return _closing(self.cost, list({*own, *far[np.isin(near, own)].tolist()} - {through}))

        first = self.cheapest(_closing(self.cost, [self.destination]), finder=to_through)
        if first and (second := self.cheapest(clear_of(first, graph.tail, graph.head), [through])):
            yield first + second[1:]
        second = self.cheapest(_closing(self.cost, list(set(self.sources) - {through})), [through])
        if second and (first := self.cheapest(clear_of(second, graph.head, graph.tail), finder=to_through)):
            yield first + second[1:]

    def _bypass(self, wanted: Places, rival: Places) -> Places:
        """The stretch of the rival that takes it from before Z to beyond it."""
        at = wanted.index(self.through)
        before, beyond = set(wanted[:at]), set(wanted[at + 1 :])
        back = next(step for step, place in enumerate(rival) if place in beyond)
        return rival[max((step for step in range(back) if rival[step] in before), default=0) + 1 : back]


def length(path: Places, cost: np.ndarray) -> float:
    return float(cost[list(path[1:])].sum()) if path else np.inf


def _closing(cost: np.ndarray, places: list[int]) -> np.ndarray:
    closed = cost.copy()
    closed[places] = np.inf
    return closed
