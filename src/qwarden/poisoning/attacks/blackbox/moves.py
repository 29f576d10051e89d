"""What an attacker outside the loop sees of a step, and what it answers."""

from collections.abc import Callable
from typing import Any, NamedTuple


class Move(NamedTuple):
    """One step of an outside learner, before it sees its reward."""

    observation: Any
    action: Any
    reward: float  # the true one
    next_observation: Any
    terminal: bool
    time: int  # steps taken so far, over all episodes and sub-environments
    budget: float


Proposer = Callable[[Move], float]
"""Gives the δ that the attacker would like.

One with a method `note(move, delta)` is told the δ that was applied, and one with `reseed(seed)` of each seeded reset.
"""
