"""The jobs that avoid the most risk within a limit, and a bound on what any choice of them could avoid.

Let λ be the value per unit spent of the first job that a greedy choice cannot fit. No choice is worth more than
λ·limit + Σ max(value − λ·spend, 0), and a choice that treats a job against the sign of value − λ·spend loses at
least the size of that margin. So HiGHS need only decide the jobs of least margin, and the rest bound themselves.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp

_CORE = 200  # jobs
_MOST_NODES = 2_000  # a count, not a time, so that every machine gives the same plan
_SLACK = 1 + 1e-12  # for rounding in a sum


@dataclass(frozen=True)
class Choice:
    chosen: np.ndarray  # (jobs,)
    bound: float


def in_order(order: np.ndarray, spend: np.ndarray, limit: float) -> np.ndarray:
    """Take each job in turn if it still fits."""
    chosen, left = np.zeros(len(spend), dtype=bool), limit * _SLACK
    for job, amount in zip(order.tolist(), spend[order].tolist(), strict=True):
        if amount <= left:
            chosen[job], left = True, left - amount
    return chosen


def best_choice(value: np.ndarray, spend: np.ndarray, limit: float) -> Choice:
    order = np.argsort(-value / spend, kind="stable")
    order = order[(value[order] > 0) & (spend[order] <= limit * _SLACK)]
    greedy = in_order(order, spend, limit)
    if greedy[order].all():
        return Choice(greedy, float(value[greedy].sum()))
    stop = int(greedy[order].argmin())
    price = value[order[stop]] / spend[order[stop]]
    margin = value[order] - price * spend[order]
    relaxed = price * limit + margin.clip(0).sum()

    by_doubt = np.argsort(np.abs(margin), kind="stable")
    core, rest = order[by_doubt[:_CORE]], by_doubt[_CORE:]
    chosen = np.zeros(len(value), dtype=bool)
    chosen[order[rest[rest < stop]]] = True
    settled, scale = value[chosen].sum(), 1e4 / relaxed
    solved = milp(
        -scale * value[core],
        integrality=np.ones(len(core)),
        bounds=Bounds(0, 1),
        constraints=LinearConstraint(1e4 * spend[core] / limit, ub=1e4 * (1 - spend[chosen].sum() / limit)),
        options={"node_limit": _MOST_NODES, "mip_rel_gap": 1e-7, "presolve": False},
    )
    bound = relaxed
    if solved.x is not None:
        chosen[core] = solved.x > 0.5
        outside = relaxed - np.abs(margin[rest]).min(initial=np.inf)
        bound = min(relaxed, max(settled - solved.mip_dual_bound / scale, outside))
    if spend[chosen].sum() > limit * _SLACK or value[chosen].sum() < value[greedy].sum():
        chosen = greedy
    return Choice(chosen, float(max(bound, value[chosen].sum())))
