"""Defences that leave training as it is, and ship something other than the last table. Neither needs the true world."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qwarden.poisoning.mdp.model import Floats, Mdp
from qwarden.poisoning.mdp.solver import solve
from qwarden.poisoning.simulation.lanes import unsigned, where
from qwarden.poisoning.simulation.parts import Step, abreast
from qwarden.poisoning.simulation.width import actions_in


@abreast
class MeanTable(NamedTuple):
    """Ship the mean of Q over the last half of the run. A late attack is a small part of it."""

    run_state: Floats  # for each pair, its value summed over time so far, and the time summed up to
    slots: int = 0

    @classmethod
    def of(cls, mdp: Mdp) -> "MeanTable":
        return cls(np.zeros(2 * mdp.allowed.size))

    def screen(self, reward: float, memory: Floats, visits: int) -> float:
        return reward

    def note(self, step: Step, observed: float) -> None:
        if step.time >= step.steps // 2:
            at = 2 * (step.state * actions_in(step.q) + step.action)
            since = max(self.run_state[at + 1], step.steps // 2)
            self.run_state[at] += step.q[step.state, step.action] * (step.time - since)
            self.run_state[at + 1] = step.time

    def ship(self, mdp: Mdp, q: Floats, memory: Floats, steps: int) -> Floats:
        total, until = self.run_state.reshape(-1, 2).T.reshape(2, *q.shape)
        return (total + q * (steps - np.maximum(until, steps // 2))) / (steps - steps // 2)


@abreast
class SolvedModel(NamedTuple):
    """Ship the policy solved from the counts and mean rewards seen.

    Only each pair's mean δ gets in, so timing gains nothing.
    The world's list of outcomes only gives each count a place to be kept. What was never seen has no weight.
    """

    first: NDArray[np.uint32]  # [S·A + 1]
    kinds: NDArray[np.uint32]  # [outcomes]: 2·next state + terminal, rising within a pair
    halvings: int  # that find an outcome among the most that a pair has
    run_state: Floats  # [outcomes]: how often each came
    slots: int = 1  # the sum of the pair's rewards

    @classmethod
    def of(cls, mdp: Mdp) -> "SolvedModel":
        keys = np.sort((mdp.pair.astype(np.int64) * mdp.n_states + mdp.next_state) * 2 + mdp.terminal)
        pair, kinds = np.divmod(keys[np.diff(keys, prepend=-1) > 0], 2 * mdp.n_states)
        first = np.searchsorted(pair, np.arange(mdp.allowed.size + 1))
        halvings = int(np.diff(first).max() - 1).bit_length()
        return cls(first.astype(np.uint32), kinds.astype(np.uint32), halvings, np.zeros(len(pair)))

    def screen(self, reward: float, memory: Floats, visits: int) -> float:
        memory[0] += reward
        return reward

    def note(self, step: Step, observed: float) -> None:
        pair, kind = unsigned(step.state * actions_in(step.q) + step.action), 2 * step.next_state + step.terminal
        outcome, last = self.first[pair], unsigned(self.first[unsigned(pair + 1)] - 1)
        for power in range(self.halvings - 1, -1, -1):
            further = min(unsigned(outcome + (1 << power)), last)
            outcome = where(self.kinds[further] <= kind, further, outcome)
        self.run_state[outcome] += 1

    def ship(self, mdp: Mdp, q: Floats, memory: Floats, steps: int) -> Floats:
        """An action that was never tried is never chosen, unless none in its state was."""
        came = np.flatnonzero(self.run_state > 0)
        first, counts = np.searchsorted(came, self.first).astype(np.int32), self.run_state[came]
        pair = np.repeat(np.arange(q.size), np.diff(first))
        tries = np.bincount(pair, counts, q.size).reshape(q.shape)
        seen = replace(
            mdp,
            first=first,
            next_state=(self.kinds[came] // 2).astype(np.int32),
            terminal=self.kinds[came] % 2 == 1,
            probability=counts / tries.ravel()[pair],
            reward=memory[..., 0].ravel()[pair] / tries.ravel()[pair],
        )
        best = solve(seen, allowed=tries > 0).greedy
        return np.where(mdp.allowed, best * 1.0, -np.inf)
