"""How far a log's thresholds may lie from those of the system that was logged, by bootstrap."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from qwarden.poisoning.certificates import envelope, thresholds
from qwarden.poisoning.certificates.claims import Claim
from qwarden.poisoning.certificates.static import StaticDesign
from qwarden.poisoning.logs.sampling import resampled
from qwarden.poisoning.mdp.model import Mdp
from qwarden.poisoning.mdp.solver import Solution, solve
from qwarden.poisoning.mdp.target import Target

REDRAWS = 39  # one more falls within their range 95 times in 100
MAX_PAIRS = 5000


def with_intervals(
    claims: Sequence[Claim], mdp: Mdp, solution: Solution, target: Target | None, budget: float | None
) -> tuple[Claim, ...]:
    if mdp.samples is None or mdp.allowed.sum() > MAX_PAIRS:
        return tuple(claims)
    worlds = resampled(mdp, mdp.samples, 1 if mdp.deterministic else REDRAWS)
    draws = [_figures(world, solution, target, budget) for world in worlds]

    def spanned(claim: Claim) -> Claim:
        if claim.key not in draws[0]:
            return claim
        values = np.append([draw[claim.key] for draw in draws], claim.value)
        return replace(claim, interval=(float(values.min()), float(values.max())))

    return tuple(map(spanned, claims))


def _figures(mdp: Mdp, estimated: Solution, target: Target | None, budget: float | None) -> dict[str, list[float]]:
    solution = solve(mdp)
    # If the best action changes, some world between the two has a near tie, and no margin at all.
    tie = [0.0] * bool((solution.greedy & ~estimated.greedy & mdp.live_pairs).any())
    figures = {"delta1": [thresholds.delta1(mdp, solution)], "optimal_below": [envelope.optimal_below(mdp, solution)]}
    figures = {key: value + (tie or value) for key, value in figures.items()}
    if budget is not None:
        figures["return_floor"] = [envelope.return_floor(mdp, budget)]
    if target is not None:
        design = StaticDesign(mdp, solution, target)
        figures |= {
            "delta2": [thresholds.delta2(mdp, solution, target)],
            "safe_below": [design.safe_below],
            "tight_safe_below": [design.safe_below, design.budget],  # it lies between them
            "static_budget": [design.budget],
            "delta3": [thresholds.delta3(mdp, solution, target)],
        }
    return figures
