import numpy as np
from scipy.sparse.csgraph import dijkstra

from qwarden.water.model.graph import directed, undirected
from qwarden.water.model.names import PlaceNames
from qwarden.water.model.zones import Zones
from qwarden.water.routing.isolation import Concerns, advise_closures


def random_case(seed):
    random = np.random.default_rng(seed)
    nodes = int(random.integers(2, 25))
    pairs = np.unique(random.integers(nodes, size=(int(nodes * random.uniform(0.5, 3)), 2)), axis=0)
    graph = undirected(nodes, pairs) if seed % 2 else directed(nodes, pairs[pairs[:, 0] != pairs[:, 1]])
    return random, graph, random.choice(nodes, random.integers(1, 3)).tolist(), int(random.integers(nodes))


def distances(graph, sources, cost, closed):
    """SciPy's Dijkstra, from the nearest open source, on the graph without the closed nodes."""
    matrix = np.zeros((graph.nodes, graph.nodes))
    matrix[graph.tail, graph.head] = cost[graph.head] * ~closed[graph.head]
    starts = [node for node in sources if not closed[node]]
    return dijkstra(matrix, indices=starts, min_only=True) if starts else np.full(graph.nodes, np.inf)


def test_closures_that_are_harmless_alone_may_strand_a_zone_together():
    zones = Zones(names=PlaceNames("SABT"), graph=undirected(4, [(0, 1), (0, 2), (1, 3), (2, 3)]), size=np.ones(4))
    both, none = np.array([0, 2, 1, 0]), np.zeros(4, dtype=int)
    leaks = advise_closures(zones, [0], [0], Concerns(none > 0, both, none, np.ones(4)))
    assert [step.zone for step in leaks.isolate] == ["A"]
    assert [(held.zone, held.would_cut_off) for held in leaks.held_back] == [("B", ("T",))]
    dangers = advise_closures(zones, [0], [0], Concerns(both > 0, none, none, np.ones(4)))
    assert [(step.cuts_off, step.cuts_off_together) for step in dangers.isolate] == [((), ("T",))] * 2


def test_closures_on_random_graphs():
    for seed in range(150):
        random, graph, sources, _ = random_case(seed)
        ids, ones = np.arange(graph.nodes), np.ones(graph.nodes)
        dangerous, leaks = random.random(graph.nodes) < 0.1, random.poisson(0.4, graph.nodes)
        concerns = Concerns(dangerous, leaks, 0 * leaks, ones)
        advice = advise_closures(
            Zones(names=PlaceNames([str(n) for n in ids]), graph=graph, size=ones), sources, sources, concerns
        )

        def lost(closed, graph=graph, sources=sources, ones=ones):
            before, after = (np.isfinite(distances(graph, sources, ones, shut)) for shut in (ones < 0, closed))
            return {str(node) for node in np.flatnonzero(before & ~after & ~closed)}

        closed = np.isin(ids, [int(step.zone) for step in advice.isolate])
        assert closed[dangerous].all()
        assert len(advice.isolate) + len(advice.held_back) == np.count_nonzero(dangerous | (leaks > 0))
        assert all(set(step.cuts_off) == lost(ids == int(step.zone)) for step in advice.isolate)
        assert set(advice.cut_off) == lost(closed) == {z for step in advice.isolate for z in step.cuts_off_together}
        assert all(leaks[int(zone)] for zone in lost(closed) - lost(dangerous))
