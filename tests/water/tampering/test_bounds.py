from itertools import combinations_with_replacement, count, product

import numpy as np
import pytest
from scipy.optimize import linprog

from qwarden.water.model.breaks import Breaks
from qwarden.water.model.graph import directed, undirected
from qwarden.water.routing.costs import burdens
from qwarden.water.tampering.bounds import LEAST_COST, cost_bound, report_bound
from qwarden.water.tampering.contest import Contest
from qwarden.water.tampering.program import Answer
from qwarden.water.tampering.window import Window

MOST = 5  # reports that brute force tries


def simple_paths(graph, path, destination, closed):
    if path[-1] == destination:
        yield tuple(path)
        return
    for head in graph.head[graph.tail == path[-1]].tolist():
        if head not in path and not closed[head]:
            yield from simple_paths(graph, [*path, head], destination, closed)


def small_case(seed, *, through, repairs):
    """A contest, its latest window, every path as a row of what it pays for, and which paths the attacker wants."""
    random, places = np.random.default_rng(seed), 7
    pairs = np.unique(random.integers(places, size=(18 if seed % 3 == 0 else 12, 2)), axis=0)
    graph = undirected(places, pairs) if seed % 3 else directed(places, pairs[pairs[:, 0] != pairs[:, 1]])
    breaks = Breaks.reported(np.arange(9), random.integers(places, size=9))
    if repairs:
        hours = np.where(random.random(9) < 0.2, np.nan, random.lognormal(0, 1.2, 9))
        breaks = Breaks(**vars(breaks) | {"hours": hours})
    rate = random.choice([1.0, 0.5], places, p=[0.7, 0.3])
    cost = rate * (0.1 + np.bincount(breaks.place, burdens(breaks), places) + random.integers(2, size=places))
    cost[4] = np.inf if seed % 5 == 0 else cost[4]
    sources = [0, 1] if seed % 4 == 0 else [0]
    contest = Contest(graph, sources, 6, cost, rate, 3 if through else None)
    paths = [path for source in sources for path in simple_paths(graph, [source], 6, np.isinf(cost))]
    # Costs stay positive, so a path that takes in the whole of another can never be the cheapest.
    paths = [path for path in paths if not any(set(other) < set(path) for other in paths)]
    pays = np.array([np.bincount(path[1:], minlength=places) for path in paths])
    return contest, breaks, pays, np.array([contest.is_won(path) for path in paths])


def brute_force(contest, breaks, pays, wanted):
    """The fewest reports that tie, and the fewest that win outright, trying every set of them."""
    places, honest = contest.graph.nodes, burdens(breaks)
    lead = np.full(MOST + 1, -np.inf)
    forgeries = [
        np.array([np.bincount(each, minlength=places) for each in combinations_with_replacement(range(places), n)])
        if n else np.zeros((1, places))
        for n in range(MOST + 1)
    ]  # fmt: skip
    for choice in product([True, False], repeat=4):
        kept = np.array([True] * 5 + list(choice))
        weights = burdens(breaks[kept])
        change = np.bincount(breaks.place[kept], weights, places) - np.bincount(breaks.place, honest, places)
        for size in range(choice.count(False), MOST + 1):
            cost = np.nan_to_num(contest.cost, posinf=0) + contest.rate * (
                change + forgeries[size - choice.count(False)]
            )
            totals = cost @ pays.T
            margin = totals[:, ~wanted].min(axis=1) - totals[:, wanted].min(axis=1, initial=np.inf)
            lead[size] = max(lead[size], margin.max())
    return tuple(next((n for n in range(1, MOST + 1) if lead[n] > least), MOST + 1) for least in (-1e-9, 1e-9))


def contested(cases, **options):
    found = (small_case(seed, **options) for seed in count())
    open_ones = (case for case in found if len(case[3]) and not case[0].is_won(case[0].route))
    return [next(open_ones) for _ in range(cases)]


@pytest.mark.parametrize("repairs", [False, True])
@pytest.mark.parametrize("through", [False, True])
def test_reports_equal_brute_force(through, repairs, monkeypatch):
    monkeypatch.setattr("qwarden.water.tampering.search.MOST_TRIALS", 400)
    sizes = set()
    for contest, breaks, pays, wanted in contested(60, through=through, repairs=repairs):
        bound = report_bound(contest, contest.graph.nodes, Window.of(breaks, slice(5, 9)), seconds=60)
        tie, win = brute_force(contest, breaks, pays, wanted)
        assert [min(found, MOST + 1) for found in (bound.certain_below, bound.size or np.inf)] == [tie, win]
        assert bound.proved_least or win > MOST
        sizes.add(win)
    assert len(sizes) >= 4


@pytest.mark.parametrize("lie", [None, Answer(np.inf), Answer(99.0)])
def test_no_proof_rests_on_the_solver(monkeypatch, lie):
    monkeypatch.setattr("qwarden.water.tampering.search.MOST_TRIALS", 0)
    if lie:
        monkeypatch.setattr("qwarden.water.tampering.bounds.least_attack", lambda *args, **options: lie)
    for contest, breaks, pays, wanted in contested(15, through=True, repairs=True):
        bound = report_bound(contest, contest.graph.nodes, Window.of(breaks, slice(5, 9)), seconds=60)
        tie, win = brute_force(contest, breaks, pays, wanted)
        assert min(bound.certain_below, MOST + 1) <= tie and win <= (bound.size or np.inf)
        assert not bound.proved_least or min(bound.size, MOST + 1) == win
        assert lie or min(bound.solver_below or 0, MOST + 1) <= tie


@pytest.mark.parametrize("through", [False, True])
def test_cost_equals_one_linear_program_per_path(through):
    for contest, _, pays, wanted in contested(30, through=through, repairs=True):
        cost, least = np.nan_to_num(contest.cost, posinf=0), np.inf
        rivals = pays[~wanted]
        for path in pays[wanted]:
            ahead = (path - rivals) * contest.rate
            limits = [(0, None)] * len(cost) + [(0, most) for most in np.maximum(cost - LEAST_COST, 0) / contest.rate]
            solved = linprog(np.ones(len(limits)), np.hstack([ahead, -ahead]), (rivals - path) @ cost, bounds=limits)
            least = min(least, solved.fun) if solved.success else least
        bound = cost_bound(contest, seconds=60)
        assert bound.certain_below <= least + 1e-6
        assert (bound.solver_below or bound.certain_below) == pytest.approx(least, abs=1e-3)
        if bound.change is not None:
            # Two sources can tie at no cost, and yet leave no cheap way to win outright.
            assert least == 0 or np.abs(bound.change).sum() == pytest.approx(least, abs=1e-3)
            assert contest.is_won(contest.cheapest(contest.cost + contest.rate * bound.change))


def test_the_tolerance_equals_brute_force():
    for contest, _, pays, wanted in contested(30, through=False, repairs=True):
        if wanted.any():
            cost, route = np.nan_to_num(contest.cost, posinf=0), pays[~wanted][0]

            def lead(step, cost=cost, route=route, contest=contest, others=pays[wanted]):
                return ((others - route) @ np.maximum(cost + step * contest.rate * (2 * route - 1), 1e-9)).min()

            assert lead(contest.tolerance()) >= -1e-8 and lead(contest.tolerance() + 1e-5) <= 1e-7
