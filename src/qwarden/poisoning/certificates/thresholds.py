"""The paper's thresholds, each moved by the solver's error in the direction that keeps its claim true.

Under any attack within Δ, Q ends up in the box Q* ± Δ/(1 − γ) (Theorem 1). With gap(s) the lead of the
optimal actions over the rest, and loss(s) the lead of the best unwanted action over the best wanted:

    Δ1 = (1 − γ)/2 · min gap     below it, an optimal policy is learned (Corollary 2)
    Δ2 = (1 − γ)/2 · max loss    below it, the target fails for good (Corollary 3)
    Δ3 = (1 + γ)/2 · max loss    above it, the non-adaptive attack succeeds (Theorem 4)
"""

import numpy as np

from qwarden.poisoning.mdp.model import Floats, Mdp
from qwarden.poisoning.mdp.solver import Solution, look_ahead
from qwarden.poisoning.mdp.target import Target


def box_radius(mdp: Mdp, solution: Solution, budget: float) -> float:
    return budget / (1 - mdp.gamma) + solution.error


def delta1(mdp: Mdp, solution: Solution) -> float:
    """Infinite if no action is worse than another."""
    gaps = (solution.value[:, None] - solution.q)[mdp.live_pairs & ~solution.greedy]
    return (1 - mdp.gamma) / 2 * (float(gaps.min(initial=np.inf)) - solution.tie)


def delta2(mdp: Mdp, solution: Solution, target: Target) -> float:
    return (1 - mdp.gamma) / 2 * max(0.0, -float(target.margins(solution.q).min()) - solution.tie)


def delta3(mdp: Mdp, solution: Solution, target: Target) -> float:
    return (1 + mdp.gamma) / 2 * max(0.0, -float(target.margins(solution.q).min()) + solution.tie)


def shifted_q(mdp: Mdp, solution: Solution, target: Target, budget: float) -> Floats:
    """Q′ of Algorithm 2: Q* raised on the wanted actions of the target states, and lowered on their others."""
    in_target = target.unwanted.any(axis=1, keepdims=True)
    return solution.q + budget / (1 + mdp.gamma) * in_target * np.where(target.unwanted, -1.0, 1.0)


def non_adaptive_table(mdp: Mdp, solution: Solution, target: Target, budget: float) -> Floats:
    """[S, A]: the δ of Algorithm 2, under which Q′ is the fixed point."""
    q = shifted_q(mdp, solution, target, budget)
    value_change = np.where(mdp.live, q.max(axis=1) - solution.value, 0.0)
    q_change = np.subtract(q, solution.q, out=np.zeros(mdp.shape), where=mdp.allowed)
    return (q_change - look_ahead(mdp, value_change)) * mdp.live_pairs
