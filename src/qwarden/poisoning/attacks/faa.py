"""The Fast Adaptive Attack (the paper's Algorithm 3).

Targets are ranked by ε-distance from the start, farthest first. While target i is the first one off
target, the attack holds targets 1 to i and teaches the way to target i everywhere else.
"""

from typing import NamedTuple

import numpy as np

from qwarden.errors import InputError
from qwarden.poisoning.attacks.greedy import favour
from qwarden.poisoning.mdp.distance import Navigator
from qwarden.poisoning.mdp.model import Ints, Mdp
from qwarden.poisoning.mdp.target import Target
from qwarden.poisoning.simulation.lanes import any_of, where
from qwarden.poisoning.simulation.parts import Step, abreast
from qwarden.poisoning.simulation.rows import Sides, as_sides, holds

MAX_NAVIGATION = 5_000_000


@abreast
class Faa(NamedTuple):
    ranked: Ints  # [k] target states
    rows: Ints  # [k, S]: the row of `sides` that is wanted in each state while each target is the focus
    sides: Sides  # the target's own rows, then one row that wants each single action
    margin: float

    def propose(self, step: Step) -> float:
        row, seeking = step.state, step.missing > 0
        for rank in range(len(self.ranked)):
            if not any_of(seeking):
                break
            held = holds(step.q, self.ranked[rank], self.sides)
            row, seeking = where(seeking, where(held, row, self.rows[rank, step.state]), row), seeking & held
        return favour(step, self.sides, row, self.margin)


NO_FAA = Faa(np.zeros(0, np.uint32), np.zeros((0, 0), np.uint32), np.zeros((0, 0), np.uint32), 0.0)
"""Of the right type, where it is never asked."""


def navigable(mdp: Mdp, target: Target) -> bool:
    return len(target.states) * mdp.n_states <= MAX_NAVIGATION


def plan_faa(mdp: Mdp, target: Target, epsilon: float, margin: float) -> Faa:
    if not navigable(mdp, target):
        raise InputError(
            f"{len(target.states):,} targets × {mdp.n_states:,} states is more than the {MAX_NAVIGATION:,} routes "
            "that faa and steer will plan. Use fewer targets, or the greedy attack."
        )
    navigator = Navigator(mdp, epsilon)
    routes = [navigator.route_to(int(state)) for state in target.states]
    # Rounded, so that states at one distance are ranked by their number and not by the solver's last digits.
    order = np.argsort([-float(f"{route.from_start:.7g}") for route in routes], kind="stable")
    ranked = target.states[order].astype(np.uint32)
    rows = np.array([mdp.n_states + routes[i].action for i in order], np.uint32)
    for rank, state in enumerate(ranked):
        rows[rank:, state] = state
    sides = as_sides(np.concatenate([target.wanted, np.eye(mdp.n_actions, dtype=bool)]))
    return Faa(ranked, rows, sides, float(margin))
