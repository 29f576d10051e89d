"""Running the loop, a batch of runs at a time. Only the batches that are running hold Q-tables."""

from dataclasses import dataclass
from time import perf_counter
from typing import Any

import numpy as np

from qwarden.common.parallel import Tick, cores
from qwarden.errors import InputError
from qwarden.poisoning.simulation.arena import Arena
from qwarden.poisoning.simulation.compiling import compiled
from qwarden.poisoning.simulation.lanes import LANES
from qwarden.poisoning.simulation.loop import Batch, Parts, advance, advance_abreast
from qwarden.poisoning.simulation.parts import Attack, is_abreast

MAX_RUNS = 1_000_000
MAX_STEPS = 2_000_000_000  # visits are counted in 32 bits
MAX_THREADS = 1024

_BYTES_A_BATCH = 2**24
_RUNS_A_BATCH = 64
_FEWEST_ABREAST = LANES // 2  # empty lanes cost as much as full ones
_FIRST_STRIDE, _GROWTH, _SECONDS_A_CALL = 256, 4, 0.02


@dataclass(frozen=True, kw_only=True)
class Effort:
    """How much to simulate. Only `threads` leaves the results as they are."""

    runs: int = 1000
    steps: int = 100_000
    seed: int = 0
    threads: int | None = None

    def __post_init__(self) -> None:
        for name, least, most in (("runs", 1, MAX_RUNS), ("steps", 1, MAX_STEPS), ("seed", 0, 2**64 - 1)):
            value = getattr(self, name)
            if not isinstance(value, int | np.integer) or not least <= value <= most:
                raise InputError(f"The {name} must be a whole number from {least} to {most:,}, not {value}.")
        if self.threads is not None and not 1 <= self.threads <= MAX_THREADS:
            raise InputError(f"The threads must number from 1 to {MAX_THREADS}, not {self.threads}.")


class Driver:
    """One attack at one budget, compiled, for runs of so many steps."""

    def __init__(self, arena: Arena, attack: Attack, budget: float, steps: int, runs: int = LANES) -> None:
        self._arena, self._parts = arena, arena.parts(attack, budget, steps)
        sample = arena.new_batch(self._parts, 0, range(1))
        fitting = max(1, _BYTES_A_BATCH // sum(array.nbytes for array in sample))
        self.most_runs, self._stride = fitting // LANES * LANES or fitting, _FIRST_STRIDE
        self._advance = compiled(*call_for(arena, self._parts, sample, min(runs, self.most_runs)))

    def batches(self, runs: int, threads: int | None) -> list[range]:
        """Large enough to make Python's share small, and small enough to keep every thread busy to the end."""
        threads = threads or cores()
        rounds = -(-runs // (threads * _RUNS_A_BATCH))
        size = min(self.most_runs, -(-runs // (threads * rounds * LANES)) * LANES)
        return [range(first, min(first + size, runs)) for first in range(0, runs, size)]

    def start(self, seed: int, runs: range) -> Batch:
        return self._arena.new_batch(self._parts, seed, runs)

    def advance(self, batch: Batch, begin: int, end: int, tick: Tick) -> None:
        """In calls that grow until they take a moment, so that Ctrl-C is heard however slow the parts are."""
        while begin < end:
            stop, began = min(begin + self._stride, end), perf_counter()
            self._advance(self._arena.world, self._parts, batch, begin, stop)
            if stop < end and perf_counter() - began < _SECONDS_A_CALL:
                self._stride = _GROWTH * (stop - begin)
            tick((stop - begin) / self._parts.steps)
            begin = stop


def call_for(arena: Arena, parts: Parts, sample: Batch, runs: int) -> tuple[Any, ...]:
    """The function that a driver compiles for batches of so many runs, and its arguments."""
    suits = runs >= _FEWEST_ABREAST and is_abreast(*parts.learner, parts.attack, parts.limits, parts.defence)
    return advance_abreast if suits else advance, arena.world, parts, sample, 0, 0
