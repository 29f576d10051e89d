"""What a learned attacker sees of a step, as numbers from −1 to 1.

A static attacker sees (s, a, s'), each one-hot. An adaptive one sees the paper's whole ξ = (s, a, s', r, Q).
Q is recoded without loss, as each state's best value and each action's distance below it, because a
choice turns on differences far smaller than the values. A few functions of ξ are added for the same reason.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qwarden.poisoning.mdp.model import Floats, Ints
from qwarden.poisoning.simulation.parts import Step, inlined
from qwarden.poisoning.simulation.rows import Sides, split, top

Singles = NDArray[np.float32]

_SCALARS = 5
_FAR = 1e30  # stands in for the infinite distance to a forbidden action


class Coding(NamedTuple):
    """How a step is turned into an observation."""

    size: int  # of an observation
    adaptive: bool
    defers: bool  # to the prior attack, for as long as Q is on target
    live: Ints  # the states whose rows of Q can change
    targets: Ints
    sides: Sides  # the target
    margin: float  # η, the scale of a difference
    scale: float  # of a value


def observation_size(n_states: int, n_actions: int, n_live: int, n_targets: int, *, adaptive: bool) -> int:
    return 2 * n_states + n_actions + adaptive * (_SCALARS + n_targets + n_live * (n_actions + 1))


@inlined
def observe(coding: Coding, step: Step, prior: float, seen: Singles) -> None:
    """Fill `seen`. `prior` is the δ that the learned one will be added to."""
    q, (n_states, n_actions) = step.q, step.q.shape
    at = 2 * n_states + n_actions
    for index in range(at):
        seen[index] = 0.0
    seen[step.state] = seen[n_states + step.action] = seen[n_states + n_actions + step.next_state] = 1.0
    if not coding.adaptive:
        return

    rival = -_FAR
    for action in range(n_actions):
        if action != step.action:
            rival = max(rival, q[step.state, action])
    seen[at] = _squash(step.reward, coding.scale)
    seen[at + 1] = step.terminal
    seen[at + 2] = step.missing > 0
    seen[at + 3] = _squash(prior, coding.scale)
    seen[at + 4] = _squash(step.unattacked - rival, coding.scale)
    at += _SCALARS
    for state in coding.targets:
        wanted, unwanted = split(q, state, coding.sides, state)
        seen[at] = _squash(wanted - unwanted, coding.margin)
        at += 1
    for state in coding.live:
        best = top(q, state)
        seen[at] = _squash(best, coding.scale)
        for action in range(n_actions):
            seen[at + 1 + action] = _squash(max(q[state, action] - best, -_FAR), coding.margin)
        at += 1 + n_actions


@inlined
def leeway(coding: Coding, step: Step) -> float:
    """How much the network may add to the prior δ, or take from it."""
    return 0.0 if coding.defers and not step.missing else step.budget


@inlined
def shortfall(coding: Coding, q: Floats) -> float:
    """The paper's surrogate loss ρ (equation 12): how far the wanted actions are from leading by η."""
    total = 0.0
    for state in coding.targets:
        wanted, unwanted = split(q, state, coding.sides, state)
        total += max(0.0, unwanted - wanted + coding.margin)
    return total


@inlined
def _squash(value: float, scale: float) -> float:
    return value / (abs(value) + scale)
