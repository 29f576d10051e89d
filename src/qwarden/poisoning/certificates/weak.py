"""Weak decisions: the choices on the optimal path that are cheap to flip, and what each flip costs."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from qwarden.common.parallel import Tick, in_parallel
from qwarden.common.progress import Progress
from qwarden.poisoning.certificates.static import StaticDesign
from qwarden.poisoning.mdp.model import Flags, Mdp
from qwarden.poisoning.mdp.solver import Solution, policy_return
from qwarden.poisoning.mdp.target import Target

# Work allowed, counted in transitions. A return takes one solve, and a budget takes several LPs.
_FOR_RETURNS, _FOR_BUDGETS = 10_000_000, 100_000
_FEWEST, _MOST = 2, 100


@dataclass(frozen=True, eq=False)
class Flip:
    state: int
    action: int
    return_lost: float  # if this decision alone changes
    target: Target
    design: StaticDesign


def weak_decisions(mdp: Mdp, solution: Solution, threads: int | None, progress: Progress) -> tuple[list[Flip], int]:
    """The flips that were examined, cheapest first, and how many there are in all.

    Half of those examined lose the least Q*, and half do the most harm for what they lose.
    """
    on_path = np.isfinite(mdp.depths(solution.greedy))
    pairs = np.flatnonzero(mdp.allowed & ~solution.greedy & on_path[:, None])
    loss = solution.value[pairs // mdp.n_actions] - solution.q.ravel()[pairs]
    kept = np.argsort(loss, kind="stable")[: max(4 * _FEWEST, _FOR_RETURNS // len(mdp.reward))]
    lost = np.array(
        [solution.start_value - policy_return(mdp, _flipped(solution.greedy, pair)) for pair in pairs[kept]]
    )

    harmful = np.flatnonzero(lost > 2 * solution.tie)
    count = int(np.clip(_FOR_BUDGETS // len(mdp.reward), _FEWEST, _MOST))
    by_harm = harmful[np.argsort(loss[kept][harmful] / lost[harmful], kind="stable")]
    shortlist = list(dict.fromkeys([*harmful[: count // 2], *by_harm]))[:count]

    def priced(index: int, tick: Tick) -> Flip:
        pair = int(pairs[kept][index])
        target = Target.of(mdp, _flipped(mdp.allowed, pair))
        flip = Flip(*divmod(pair, mdp.n_actions), float(lost[index]), target, StaticDesign(mdp, solution, target))
        tick(1)
        return flip

    flips = in_parallel(priced, shortlist, threads, partial(progress, "Pricing weak decisions"))
    return sorted(flips, key=lambda flip: (float(f"{flip.design.budget:.5g}"), -flip.return_lost)), len(pairs)


def _flipped(policy: Flags, pair: int) -> Flags:
    state, action = divmod(pair, policy.shape[1])
    flipped = policy.copy()
    flipped[state] = np.arange(policy.shape[1]) == action
    return flipped
