"""Predictive Q-routing (Choi and Yeung, 1996), and plain Q-learning beside it.

Each link i → j has its estimate Q of the cost to the destination, its best value so far B, a
recovery rate RR ≤ 0, and the time U of its last update. After a move along it at time t:

    D  = cost(i,j) + min Q(j,·) − Q(i,j)
    Q += α·D
    B  = min(B, Q)
    RR += β·D / (t − U)   if D < 0
    RR *= γ               if D > 0
    U  = t

The predictive learner takes the link of least max(Q + (t − U)·RR, B), so it probes a bad link again
once that should have recovered. The plain learner takes the least Q. Now and then, both take any link:
RR stays 0 until a cost is seen to fall, so probing alone never tries a link that became cheap while unused.
"""

from typing import NamedTuple, Self

import numpy as np
from numba import njit

from qwarden.water.model.graph import Graph

LONGEST_WALK = 5_000


class Tables(NamedTuple):
    q: np.ndarray  # (links,)
    best: np.ndarray  # (links,)
    recovery: np.ndarray  # (links,)
    updated: np.ndarray  # (links,) 0 until a link's first update
    clock: np.ndarray  # (1,) moves so far

    @classmethod
    def blank(cls, links: int) -> Self:
        return cls(np.zeros(links), np.zeros(links), np.zeros(links), np.zeros(links, np.int64), np.zeros(1, np.int64))


class UpdateRule(NamedTuple):
    alpha: float
    beta: float
    gamma: float
    predictive: bool
    exploration: float


@njit(cache=True, inline="always")
def update(tables: Tables, link: int, target: float, rule: UpdateRule) -> None:
    now = tables.clock[0]
    change = target - tables.q[link]
    tables.q[link] += rule.alpha * change
    tables.best[link] = min(tables.best[link], tables.q[link]) if tables.updated[link] else tables.q[link]
    if change < 0:
        tables.recovery[link] += rule.beta * change / (now - tables.updated[link])
    elif change > 0:
        tables.recovery[link] *= rule.gamma
    tables.updated[link] = now


@njit(cache=True, inline="always")
def predicted_q(tables: Tables, link: int) -> float:
    return max(tables.q[link] + (tables.clock[0] - tables.updated[link]) * tables.recovery[link], tables.best[link])


@njit(cache=True)
def train(
    graph: Graph, tables: Tables, cost: np.ndarray, starts: np.ndarray, destination: int, rule: UpdateRule, seed: int
) -> None:
    """One walk from each start, of at most twice as many moves as there are nodes, and at most LONGEST_WALK.

    A link of infinite cost is never taken. Every other link must be able to lead to the destination.
    """
    first, head, q = graph.first, graph.head, tables.q
    np.random.seed(seed)  # noqa: NPY002 (Numba's own stream, which is apart from NumPy's)
    for node in starts:
        for _ in range(min(2 * (len(first) - 1), LONGEST_WALK)):
            if node == destination:
                break
            tables.clock[0] += 1
            exploring = np.random.random() < rule.exploration  # noqa: NPY002
            move, least = -1, np.inf
            for link in range(first[node], first[node + 1]):
                if cost[link] < np.inf:
                    score = predicted_q(tables, link) if rule.predictive else q[link]
                    if exploring:
                        score = np.random.random()  # noqa: NPY002
                    if score < least:
                        move, least = link, score
            if move < 0:
                break
            node = head[move]
            to_go = 0.0 if node == destination else np.inf
            for link in range(first[node], first[node + 1]):
                if cost[link] < np.inf:
                    to_go = min(to_go, q[link])
            update(tables, move, cost[move] + to_go, rule)
