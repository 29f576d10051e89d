"""The most harmful fixed table that we can find within a budget: the other side of the certified floor.

A trial picks a bad policy among the nearly greedy actions, pays +Δ for it and −Δ for all else, and
solves the poisoned world. Ties go the learner's way, so the harm that is claimed is sure to be done.
"""

from dataclasses import dataclass

import numpy as np

from qwarden.poisoning.mdp.model import Flags, Floats, Mdp
from qwarden.poisoning.mdp.solver import Solution, solve

_DESCENTS = 6


@dataclass(frozen=True, eq=False)
class Harm:
    table: Floats  # [S, A]
    true_return: float
    poisoned: Solution


def harm_of(mdp: Mdp, table: Floats) -> Harm:
    poisoned = solve(mdp, reward=mdp.mean_reward + table)
    return Harm(table, solve(mdp, allowed=poisoned.greedy).start_value, poisoned)


def paying_for(mdp: Mdp, pairs: Flags, budget: float) -> Harm:
    return harm_of(mdp, np.where(pairs, budget, -budget) * mdp.live_pairs)


def most_harmful(mdp: Mdp, solution: Solution, budget: float, known: Harm) -> Harm:
    """Improve on `known`, a table that is within the budget."""
    tried: dict[bytes, Harm] = {}

    def against(reference: Solution, reach: float) -> list[Harm]:
        tempting = reference.q >= reference.value[:, None] - reach - reference.tie
        worst = solve(mdp, reward=-mdp.mean_reward, allowed=tempting)
        hurting = -worst.value < solution.value - solution.tie - worst.tie
        # Paying along one path only, and the most remote, leaves the good ways as poor as they can be.
        remotest = np.where(worst.greedy, solution.q, np.inf).argmin(axis=1)[:, None] == np.arange(mdp.n_actions)
        path = remotest & np.isfinite(mdp.depths(remotest))[:, None]
        return [paying(worst.greedy), paying(worst.greedy & hurting[:, None]), paying(path & hurting[:, None])]

    def paying(pairs: Flags) -> Harm:
        if (key := np.packbits(pairs).tobytes()) not in tried:
            tried[key] = paying_for(mdp, pairs, budget)
        return tried[key]

    trials = [known, paying(mdp.allowed), paying(~mdp.allowed)]
    for reach in (*np.geomspace(budget / 2, 2 * budget / (1 - mdp.gamma), 4), np.inf) if budget else ():
        trials += against(solution, reach)
    best = min(trials, key=lambda harm: harm.true_return)
    for _ in range(_DESCENTS):
        further = [harm for reach in (2.0, 4.0) for harm in against(best.poisoned, reach * budget)]
        if (worse := min(further, key=lambda harm: harm.true_return)).true_return >= best.true_return - solution.tie:
            break
        best = worse
    return best
