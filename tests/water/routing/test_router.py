from itertools import islice, pairwise

import numpy as np
import pytest
from scipy.sparse.csgraph import dijkstra

from qwarden.water.model.breaks import windows
from qwarden.water.model.graph import directed, undirected
from qwarden.water.model.marks import Operator, Verdict, random_operator
from qwarden.water.model.settings import Settings
from qwarden.water.routing.costs import entry_costs
from qwarden.water.routing.router import Router, blockers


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


def test_costs_worked_on_paper(city_of):
    city = city_of("date,zone,repair hours\n2020-01-01,A,2\n2020-01-02,B,6\n2020-01-03,A,\n")
    first, second = entry_costs(city.breaks, windows(3, 2), 6, Settings(history_decay=0.5))
    np.testing.assert_allclose(first[:3], [0.1 + 1, 0.1 + (1 + 6 / 4) / 2, 0.1])
    np.testing.assert_allclose(second[:3], [0.1 + 0.5 + 1, 0.1 + 1.25 / 2, 0.1])


def test_windows_may_be_partial_or_slide():
    assert windows(5, 2) == [slice(0, 2), slice(2, 4), slice(4, 5)]
    assert windows(4, 3, step=1) == [slice(0, 3), slice(1, 4)]
    assert windows(1, 30) == [slice(0, 1)]


@pytest.mark.parametrize("operator", Operator)
def test_routes_on_random_graphs(operator):
    outcomes = set()
    for seed in range(300):
        random, graph, sources, destination = random_case(seed)
        router = Router(graph, sources, destination, operator=operator, settings=Settings(epochs=5))
        for _ in range(3):
            cost = random.choice([0.1, 1.0, 1e3], graph.nodes) * random.integers(1, 3, graph.nodes)
            verdicts = random.choice([-1, 0, 1], graph.nodes, p=[0.15, 0.7, 0.15])
            dangerous = verdicts == Verdict.DANGEROUS
            assert np.isfinite(router.learn(cost[graph.head], verdicts))
            route = router.route(cost[graph.head], verdicts)

            seen = np.where((verdicts == Verdict.SAFE) & (operator is Operator.SHAPING), cost / 2, cost)
            least = distances(graph, sources, seen, dangerous)[destination]
            assert (route is None) == np.isinf(least)
            outcomes.add(route is None)
            if route is None:
                blocking = np.isin(np.arange(graph.nodes), blockers(graph, sources, destination, dangerous))
                assert dangerous[blocking].all()
                assert np.isinf(distances(graph, sources, cost, blocking)[destination])
                continue
            nodes = list(route.nodes)
            assert nodes[0] in sources and nodes[-1] == destination and len(set(nodes)) == len(nodes)
            assert set(pairwise(nodes)) <= set(zip(graph.tail, graph.head, strict=True))
            assert not dangerous[nodes].any()
            assert route.cost == pytest.approx(least) == seen[nodes[1:]].sum()
    assert outcomes == {True, False}


def test_the_swept_table_leads_along_the_cheapest_route():
    for seed in range(100):
        random, graph, sources, destination = random_case(seed)
        router, unmarked = Router(graph, sources, destination), np.zeros(graph.nodes, dtype=np.int8)
        cost = random.uniform(0.1, 5, len(graph.head))
        router.learn(cost, unmarked)
        assert router.learn(cost, unmarked) == 0
        own, exact = router.greedy_route(cost), router.route(cost, unmarked)
        assert (own and own.nodes) == (exact and exact.nodes)


@pytest.mark.parametrize("predictive", [True, False])
def test_epochs_alone_learn_a_small_fixed_graph(predictive):
    graph = undirected(4, [(0, 1), (1, 3), (0, 2), (2, 3)])
    router, cost = Router(graph, [0], 3, predictive=predictive, sweep=False), np.array([1.0, 5, 2, 1])[graph.head]
    router.learn(cost, np.zeros(4))
    assert router.greedy_route(cost).nodes == (0, 2, 3)


def test_the_random_operator_only_adds_dangers_when_pruning():
    marks = np.array(list(islice(random_operator(50, [0, 1], Operator.PRUNING, seed=1), 100)))
    assert (np.diff(marks, axis=0) >= 0).all() and marks[-1].sum() == 5 and not marks[:, :2].any()
    marks = np.array(list(islice(random_operator(50, [0, 1], Operator.SHAPING, seed=1), 100)))
    assert set(marks.ravel()) == {-1, 0, 1} and ((marks[:-1] == 1) & (marks[1:] != 1)).any()
