"""A tighter bound for ε-greedy learners: the actions of one state share their successors. Proof in docs/proofs.md.

The envelope lets a successor be high for the wanted action and low for the others. But while a state
with one wanted action w stays on target, its actions are taken in fixed proportions, so on average
they all see the same successor values V̄, which lie within the envelope. Holding the target needs

    R(s, b) − Δ + γ·P(s, b)·V̄  ≤  V̄(s)  ≤  R(s, w) + Δ + γ·P(s, w)·V̄    for every unwanted b.
"""

import numpy as np
from scipy.optimize import linprog

from qwarden.poisoning.certificates.envelope import Envelope, Envelopes, largest_proved
from qwarden.poisoning.mdp.model import Mdp
from qwarden.poisoning.mdp.solver import Solution
from qwarden.poisoning.mdp.target import Target

_STATES_TRIED = 8
_ROUNDING = 1e-13


def safe_by_averaging(
    mdp: Mdp, solution: Solution, target: Target, envelopes: Envelopes, known: float, beyond: float
) -> float:
    hardest_first = target.states[np.argsort(target.margins(solution.q), kind="stable")]
    states = hardest_first[target.wanted[hardest_first].sum(axis=1) == 1][:_STATES_TRIED]

    def slack(budget: float) -> float:
        bounds = envelopes.at(budget)
        if (shortfall := bounds.shortfall(target)) > 0:
            return shortfall
        return max(_violation(mdp, target, bounds, int(state), budget) for state in states)

    return largest_proved(slack, known, beyond, precision=1e-7) if states.size else known


def _violation(mdp: Mdp, target: Target, bounds: Envelope, state: int, budget: float) -> float:
    """Above 0 if no V̄ meets the state's inequalities. An LP finds weights for them, and we check the weighted sum."""
    actions = np.flatnonzero(mdp.allowed[state])
    onward = mdp.onward[state * mdp.n_actions + actions]
    states = np.union1d(onward.indices, [state])
    sign = np.where(target.wanted[state, actions], -1.0, 1.0)
    rows = sign[:, None] * (mdp.gamma * onward[:, states].toarray() - (states == state))
    limits = budget - sign * mdp.mean_reward[state, actions]  # rows·V̄ ≤ limits
    low, high = bounds.low[states].max(axis=1), bounds.high[states].max(axis=1)
    if (low > high).any():
        return float((low - high).max())

    # In units of the budget and from the envelope's lower side, so that the solver's tolerances fit any world.
    unit = budget or 1.0
    program = linprog(
        np.append(np.zeros(len(states)), 1.0),
        A_ub=np.column_stack([rows, -np.ones(len(actions))]),
        b_ub=(limits - rows @ low) / unit,
        bounds=[*((0, width) for width in (high - low) / unit), (None, None)],
    )
    if not program.success:
        return -unit
    weights = np.maximum(-program.ineqlin.marginals, 0.0)
    combined = weights @ rows
    rounding = _ROUNDING * len(states) * (np.abs(limits).max() + np.abs(low).max() + np.abs(high).max())
    return float(np.minimum(combined * low, combined * high).sum() - weights @ limits - rounding)
