"""Linear programs over the changed world's values V, for designing a fixed table δ(s, a).

Write slack(s, a) = V(s) − γ·E V(s′) − R(s, a). A table makes V the optimal value when δ ≤ slack for
every pair, with equality for a chosen pair in each state. A pair loses by a margin m when δ ≤ slack − m.
The unknowns are x = (V − V*) / unit, which keeps the solver's tolerances relative to the budget.
"""

from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, linprog, milp
from scipy.sparse.csgraph import dijkstra

from qwarden.common.interrupts import interruptibly
from qwarden.poisoning.certificates.envelope import Envelope
from qwarden.poisoning.mdp.model import Flags, Floats, Ints, Mdp
from qwarden.poisoning.mdp.solver import Solution, look_ahead

FREE_STATES = 1500
_FREE_ENTRIES = 50_000  # of the transition matrix. An LP on many more takes minutes
LP_SECONDS, MILP_SECONDS = 20.0, 5.0
_MILP_WORK = 100_000  # nodes × pairs. It usually ends a search before the clock does, so that results repeat.
_ROUNDING = 1e-12
NEARLY = 1 - 1e-5
"""A budget is proved least when no table can do with this share of it."""


def slack_of(mdp: Mdp, value: Floats) -> Floats:
    """[S, A]"""
    return value[:, None] - look_ahead(mdp, value) - mdp.mean_reward


class Program:
    """V is free in the states nearest to `focus`, and stays V* beyond them. Each method returns V, or None."""

    def __init__(self, mdp: Mdp, solution: Solution, focus: Ints, unit: float, share: float = 1.0) -> None:
        """With a `share`, only so much of the usual number of states is free."""
        self.mdp, self._solution, self._unit = mdp, solution, unit
        self._free = _nearest(mdp, focus, share)
        self.whole = len(self._free) == mdp.live.sum()
        is_free = np.isin(np.arange(mdp.n_states), self._free)
        affected = is_free | (mdp.graph() @ is_free > 0)
        self._pairs = np.flatnonzero(mdp.live_pairs & affected[:, None])
        own = sparse.eye_array(mdp.n_states, format="csr")[self._pairs // mdp.n_actions]
        self._slope = (own - mdp.gamma * mdp.onward[self._pairs])[:, self._free]
        self._gap = self._rows(slack_of(mdp, solution.value)) / unit

    def least_budget(self, chosen: Flags, margin: Floats | float = 0.0) -> Floats | None:
        """The V whose table has the least max |δ|."""
        equal, open_ended = np.flatnonzero(self._rows(chosen)), np.full(len(self._pairs), np.inf)
        rows = LinearConstraint(
            self._with_budget[np.append(np.arange(len(self._pairs)), len(self._pairs) + equal)],
            np.append(self._scaled(margin) - self._gap, -open_ended[equal]),
            np.append(open_ended, -self._gap[equal]),
        )
        return self._minimise(np.ones(1), rows, Bounds(0, np.inf), presolve=False)  # it costs more than it saves

    @cached_property
    def _with_budget(self) -> sparse.csr_array:
        """Each pair's slack plus the budget, and then each one's less the budget."""
        ones = sparse.csr_array(np.ones((len(self._pairs), 1)))
        return sparse.block_array([[self._slope, ones], [self._slope, -ones]], format="csr")

    def widest_margin(self, chosen: Flags, losing: Flags, low: Floats, high: Floats) -> Floats | None:
        """The V at which the `losing` pairs lose by the most, with low ≤ δ ≤ high."""
        rows = LinearConstraint(
            sparse.hstack([self._slope, -1.0 * self._rows(losing)[:, None]]),
            self._scaled(low) - self._gap,
            np.where(self._rows(chosen), self._scaled(high) - self._gap, np.inf),
        )
        return self._minimise(-np.ones(1), rows, Bounds())

    def least_change(self, chosen: Flags, margin: Floats, low: Floats, high: Floats) -> Floats | None:
        """The V whose table has the least Σ|δ|, with low ≤ δ ≤ high. The unknowns are δ's parts above and below 0."""
        identity, limit = sparse.eye_array(len(self._pairs)), self._scaled(margin) - self._gap
        rows = LinearConstraint(
            sparse.hstack([self._slope, -identity, identity]), limit, np.where(self._rows(chosen), limit, np.inf)
        )
        low, high = self._scaled(low), self._scaled(high)
        parts = Bounds(np.concatenate([low, -high]).clip(min=0), np.concatenate([high, -low]).clip(min=0))
        return self._minimise(np.ones(2 * len(self._pairs)), rows, parts)

    def least_budget_of_any_choice(self, bounds: Envelope, least: float, most: float) -> tuple[Floats | None, bool]:
        """`least_budget` with the choice left to a MILP, and whether it claims the least. `bounds` is at `most`."""
        nodes, options = _MILP_WORK // len(self._pairs), bounds.may_be_greedy & self.mdp.live_pairs
        if (options.sum(axis=1) > 1).sum() > nodes:  # too few to decide each state even once
            return None, False
        open_rows = np.flatnonzero(self._rows(bounds.may_be_greedy))
        n_free, n_open = len(self._free), len(open_rows)
        value_low, value_high = bounds.low.max(axis=1), bounds.high.max(axis=1)
        states = self._pairs[open_rows] // self.mdp.n_actions
        excess = (value_high[states] - self._rows(bounds.low)[open_rows] - most - least).clip(min=0) / self._unit

        def row_block(slope: Any, budget: float, choices: Any) -> Any:
            return sparse.hstack([slope, np.full((slope.shape[0], 1), budget), choices])

        one_each = sparse.csr_array((np.ones(n_open), (np.unique(states, return_inverse=True)[1], np.arange(n_open))))
        constraints = [
            LinearConstraint(row_block(self._slope, 1, sparse.csr_array((len(self._pairs), n_open))), lb=-self._gap),
            LinearConstraint(
                row_block(self._slope[open_rows], -1, sparse.diags_array(excess)), ub=excess - self._gap[open_rows]
            ),
            LinearConstraint(row_block(sparse.csr_array((one_each.shape[0], n_free)), 0, one_each), 1, 1),
        ]
        lower, upper = (
            np.concatenate(
                [np.append((value - self._solution.value)[self._free], budget) / self._unit, [flag] * n_open]
            )
            for value, budget, flag in ((value_low, least, 0), (value_high, most * (1 + 1e-6), 1))
        )
        column = np.arange(len(lower))
        result = interruptibly(
            lambda: milp(
                1.0 * (column == n_free),
                constraints=constraints,
                bounds=Bounds(lower, upper),
                integrality=column > n_free,
                options={"node_limit": nodes, "time_limit": MILP_SECONDS, "mip_rel_gap": 1e-6},
            )
        )
        return self._value(result), bool(result.success) and self.whole

    def proved_budget(
        self, chosen: Flags, low: Floats, high: Floats, margin: Floats | float = 0.0
    ) -> tuple[float, Floats | None]:
        """A budget that every table with these pairs chosen and low ≤ V ≤ high needs, and the V that an LP ends on.

        The LP only suggests weights for the inequalities. The bound is their weighted sum, which we work out.
        """
        chosen = self._rows(chosen)
        rows = sparse.vstack([-self._slope, self._slope[chosen]])
        limits = np.append(self._gap - self._scaled(margin), -self._gap[chosen])  # rows·x − Δ ≤ limits
        low, high = ((side - self._solution.value)[self._free] / self._unit for side in (low, high))
        result = interruptibly(
            lambda: linprog(
                np.append(np.zeros(len(low)), 1.0),
                A_ub=sparse.hstack([rows, -np.ones((len(limits), 1))]),
                b_ub=limits,
                bounds=np.column_stack([np.append(low, -np.inf), np.append(high, np.inf)]),
                options={"time_limit": LP_SECONDS},
            )
        )
        if not (self.whole and result.success and (weights := (-result.ineqlin.marginals).clip(min=0)).any()):
            return 0.0, None
        combined = rows.T @ weights
        total = np.minimum(combined * low, combined * high).sum() - weights @ limits
        rounding = _ROUNDING * weights @ (abs(rows) @ np.maximum(np.abs(low), np.abs(high)) + np.abs(limits))
        return float((total - rounding) / weights.sum() * self._unit - self._solution.tie), self._value(result)

    def _minimise(
        self, costs: Floats, rows: LinearConstraint, bounds: Bounds, *, presolve: bool = True
    ) -> Floats | None:
        """Over x, which is free and costs nothing, followed by the unknowns that `costs` and `bounds` describe."""
        free = np.full(len(self._free), np.inf)
        lower, upper = (np.broadcast_to(side, costs.shape) for side in (bounds.lb, bounds.ub))
        result = interruptibly(
            lambda: milp(
                np.concatenate([np.zeros(len(free)), costs]),
                constraints=rows,
                bounds=Bounds(np.concatenate([-free, lower]), np.concatenate([free, upper])),
                options={"time_limit": LP_SECONDS, "presolve": presolve},
            )
        )
        return self._value(result)

    def _value(self, result: Any) -> Floats | None:
        if result.x is None:
            return None
        value = self._solution.value.copy()
        value[self._free] += self._unit * result.x[: len(self._free)]
        return value

    def _rows(self, per_pair: Any) -> Any:
        return np.broadcast_to(per_pair, self.mdp.shape).ravel()[self._pairs]

    def _scaled(self, per_pair: Floats | float) -> Floats:
        return self._rows(per_pair) / self._unit


def _nearest(mdp: Mdp, focus: Ints, share: float) -> Ints:
    hops = dijkstra(mdp.graph(mdp.live_pairs), directed=False, indices=focus, unweighted=True, min_only=True)
    live = np.flatnonzero(mdp.live)
    affordable = int(share * min(FREE_STATES, _FREE_ENTRIES * len(live) // max(1, mdp.onward.nnz)))
    return np.sort(live[np.argsort(hops[live], kind="stable")[: max(affordable, len(focus))]])
