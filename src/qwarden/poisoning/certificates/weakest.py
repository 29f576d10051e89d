"""A bound for a target of several states is about holding them all at once. One of them alone takes less."""

from dataclasses import dataclass

import numpy as np

from qwarden.common.parallel import Tick, in_parallel
from qwarden.common.words import at_least
from qwarden.poisoning.certificates.static import StaticDesign
from qwarden.poisoning.mdp.model import Mdp
from qwarden.poisoning.mdp.solver import Solution
from qwarden.poisoning.mdp.target import Target, describe_target

_STATES_TRIED = 6


@dataclass(frozen=True)
class WeakestState:
    target: dict[str, list[str]]
    static_budget: float  # above it, a fixed table holds this state alone

    def describe(self) -> str:
        return (
            f"The weakest part of the target is {describe_target(self.target)}: a fixed table holds it above "
            f"{at_least(self.static_budget)}. The target's other figures are for holding all of its states at once."
        )


def weakest_state(mdp: Mdp, solution: Solution, target: Target) -> WeakestState | None:
    """Among the states whose wanted actions are not optimal already, and give up the least."""
    losses = -target.margins(solution.q)
    order = [index for index in np.argsort(losses, kind="stable") if losses[index] > solution.tie]
    if len(target.states) < 2 or not order:
        return None
    alone = [
        Target.of(mdp, target.wanted | (np.arange(mdp.n_states) != state)[:, None])
        for state in target.states[order[:_STATES_TRIED]]
    ]

    def priced(part: Target, tick: Tick) -> WeakestState:
        return WeakestState(part.named(mdp), StaticDesign(mdp, solution, part).budget)

    return min(in_parallel(priced, alone, None, lambda done: None), key=lambda each: each.static_budget)
