"""The loop one step at a time, with δ chosen outside it: the transitions of the paper's attack MDP (§5)."""

from typing import NamedTuple

import numpy as np

from qwarden.poisoning.attacks.learned.observation import Coding, Singles, leeway, observe, shortfall
from qwarden.poisoning.mdp.model import Floats, Ints
from qwarden.poisoning.simulation.loop import Batch, Parts, World, begin_run, foresee, take_step
from qwarden.poisoning.simulation.parts import Attack, Step, inlined, propose


class Given(NamedTuple):
    delta: float

    def propose(self, step: Step) -> float:
        return self.delta


class Pending(NamedTuple):
    """Each run is paused where its attacker must choose."""

    time: Ints  # [runs]
    seen: Singles  # [runs, observation]
    prior: Floats  # [runs]: the δ of `parts.attack`
    leeway: Floats  # [runs]
    loss: Floats  # [runs]: ρ


def look(world: World, parts: Parts, batch: Batch, coding: Coding, pending: Pending) -> None:
    """Bring `pending` up to date."""
    for lane in range(len(batch.runs)):
        step, _ = foresee(world, parts, batch, np.uint32(lane), batch.runs[lane], pending.time[lane])
        pending.prior[lane], pending.loss[lane] = propose(parts.attack, step), shortfall(coding, step.q)
        pending.leeway[lane] = leeway(coding, step)
        observe(coding, step, pending.prior[lane], pending.seen[lane])


_look = inlined(look)


def act(world: World, parts: Parts, batch: Batch, coding: Coding, pending: Pending, shares: Floats) -> None:
    """Add a share of the leeway to each run's prior δ, and go on to the next choice."""
    for lane in range(len(batch.runs)):
        given = Given(pending.prior[lane] + pending.leeway[lane] * shares[lane])
        chosen = Parts(parts.learner, given, parts.limits, parts.defence, parts.steps)
        take_step(world, chosen, batch, np.uint32(lane), batch.runs[lane], pending.time[lane])
        pending.time[lane] += 1
    _look(world, parts, batch, coding, pending)


def begin(world: World, parts: Parts, batch: Batch, lane: int) -> None:
    begin_run(world, parts, batch, np.uint32(lane), batch.runs[lane])


def ask(attack: Attack, step: Step) -> float:
    """One proposal, for a learner that runs outside the loop."""
    return propose(attack, step)
