"""The paper's own defence: reshape the rewards until every optimal action leads by 2Δ/(1 − γ), so that Δ1 > Δ."""

import numpy as np

from qwarden.errors import InputError
from qwarden.poisoning.certificates.conditions import precision_obstacle
from qwarden.poisoning.certificates.programs import NEARLY, Program, slack_of
from qwarden.poisoning.mdp.model import Floats, Mdp
from qwarden.poisoning.mdp.solver import Solution

_LP_PAIRS = 60_000
_ROOM = 1e-6


def hardening_change(mdp: Mdp, solution: Solution, budget: float) -> tuple[Floats, bool]:
    """[S, A]: the change whose largest entry is least, and then whose sum is, and whether the first is proved.

    Where the world is too large for the LP, the values stay as they are and worse actions are penalised.
    """
    if reason := precision_obstacle(mdp, solution):
        raise InputError(reason)
    lead = 2 * budget / (1 - mdp.gamma)
    lead += _ROOM * lead + 100 * solution.tie
    optimal = mdp.live_pairs & solution.greedy
    margin = np.where(mdp.live_pairs & ~optimal, lead, 0.0)

    def change_at(value: Floats) -> Floats:
        slack = slack_of(mdp, value)
        return np.where(optimal, slack, np.minimum(slack - margin, 0.0)) * mdp.live_pairs

    plain = change_at(solution.value) * ~optimal
    if not plain.any() or mdp.live_pairs.sum() > _LP_PAIRS:
        return plain, not plain.any()
    program = Program(mdp, solution, np.flatnonzero(mdp.live), unit=float(np.abs(plain).max()))
    if (flattest := program.least_budget(optimal, margin)) is None:
        return plain, False
    limit = np.full(mdp.shape, np.abs(change_at(flattest)).max() * (1 + _ROOM))
    leanest = program.least_change(optimal, margin, -limit, limit)
    change = change_at(flattest if leanest is None else leanest)
    largest = float(np.abs(change).max())
    reach = largest / (1 - mdp.gamma) + solution.error  # no smaller change moves a value further
    needed, _ = program.proved_budget(optimal, solution.value - reach, solution.value + reach, margin)
    return change, needed >= NEARLY * largest
