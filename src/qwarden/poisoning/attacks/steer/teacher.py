"""A teacher is `steer` with no tour to plan: every optimal action goes on top, and every other to the bottom."""

import numpy as np

from qwarden.poisoning.attacks.steer.part import Aim, Steer
from qwarden.poisoning.simulation.arena import Arena
from qwarden.poisoning.simulation.rows import as_sides


def plan_teacher(arena: Arena, budget: float) -> Steer:
    wanted = arena.target.wanted
    aim = Aim(np.where(wanted, arena.learner.initial_q(arena.mdp), -np.inf), is_delta=False)
    return Steer(np.zeros((0, 1), np.int64), wanted[None, None].copy(), as_sides(wanted), aim, aim, budget / 1000)
