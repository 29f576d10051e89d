"""The same loop on an NVIDIA GPU, with a thread for each run. Tables stay there, and only what is read comes back."""

import warnings
from typing import Any

import numpy as np
from numba import cuda

from qwarden.common.parallel import Tick
from qwarden.errors import InputError
from qwarden.poisoning.mdp.model import Ints
from qwarden.poisoning.simulation.arena import Arena
from qwarden.poisoning.simulation.compiling import compiled
from qwarden.poisoning.simulation.draws import run_keys
from qwarden.poisoning.simulation.driver import opening
from qwarden.poisoning.simulation.loop import Batch, Parts, World, begin_run, take_step
from qwarden.poisoning.simulation.parts import Attack

_BYTES_A_BATCH = 2**32
_THREADS_A_BLOCK = 32  # few, so that a thousand runs spread over many multiprocessors
_WORK_A_CALL, _STEPS_A_CALL = 2**32, 2**17  # a fraction of a second, so that Ctrl-C is heard

_grid: Any = cuda.grid


class GpuDriver:
    """As `Driver`. Read a batch's arrays through `np.asarray`."""

    def __init__(self, arena: Arena, attack: Attack, budget: float, steps: int) -> None:
        if not cuda.is_available():
            raise InputError("The device cuda needs an NVIDIA GPU and its driver, and none was found.")
        parts = arena.parts(attack, budget, steps)
        self._arena, self._sample = arena, arena.new_batch(parts, 0, range(1))
        self._world, self._parts = _on_device(arena.world), _on_device(parts)
        room = min(_BYTES_A_BATCH, cuda.current_context().get_memory_info().free // 2)
        self.most_runs = max(1, room // sum(array.nbytes for array in self._sample))

    def batches(self, runs: int, threads: int | None) -> list[range]:
        return [range(first, min(first + self.most_runs, runs)) for first in range(0, runs, self.most_runs)]

    def start(self, seed: int, runs: range) -> Batch:
        ledger = self._sample.runs.repeat(len(runs))
        ledger["key"] = run_keys(seed, runs)
        batch = Batch(cuda.to_device(ledger), *(_repeated(array, len(runs)) for array in self._sample[1:]))
        _launch(_begin, len(runs), self._world, opening(self._parts), batch)
        return batch

    def advance(self, batch: Batch, begin: int, end: int, tick: Tick) -> None:
        work = len(batch.runs) * (self._arena.mdp.n_actions + self._arena.defence.slots)
        stride = int(np.clip(_WORK_A_CALL // work, 1, _STEPS_A_CALL))
        for time in range(begin, end, stride):
            _launch(_advance, len(batch.runs), self._world, self._parts, batch, time, min(time + stride, end))
            tick(min(stride, end - time) / self._parts.steps)

    def visits(self, batch: Batch, states: Ints) -> Ints:
        visits = cuda.device_array((len(batch.runs), len(states)), np.int64)
        _launch(_count_visits, len(visits), batch.visits, cuda.to_device(states), visits)
        return visits.copy_to_host()


def _begin(world: World, parts: Parts, batch: Batch) -> None:
    lane = _grid(1)
    if lane < len(batch.runs):
        begin_run(world, parts, batch, np.uint32(lane))


def _advance(world: World, parts: Parts, batch: Batch, begin: int, end: int) -> None:
    lane = _grid(1)
    if lane < len(batch.runs):
        for time in range(begin, end):
            take_step(world, parts, batch, np.uint32(lane), time)


def _repeat(source: np.ndarray, copies: np.ndarray) -> None:
    place = _grid(1)
    if place < len(copies):
        copies[place] = source[place % len(source)]


def _count_visits(by_pair: Ints, states: Ints, visits: Ints) -> None:
    lane = _grid(1)
    if lane < len(visits):
        for place, state in enumerate(states):
            visits[lane, place] = 0
            for count in by_pair[lane, state]:
                visits[lane, place] += count


def _repeated(one_run: np.ndarray, runs: int) -> Any:
    copies = cuda.device_array((runs, *one_run.shape[1:]), one_run.dtype)
    if copies.size:
        _launch(_repeat, copies.size, cuda.to_device(one_run.ravel()), copies.ravel())
    return copies


def _launch(function: Any, threads: int, *arguments: Any) -> None:
    kernel = compiled(function, *arguments, jit=_kernel)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*Grid size")  # a few runs leave the card idle, which is no fault
        kernel[-(-threads // _THREADS_A_BLOCK), _THREADS_A_BLOCK](*arguments)
    cuda.synchronize()


def _kernel(function: Any, signature: Any, on_disk: bool) -> Any:
    return cuda.jit(signature, cache=on_disk)(function)


def _on_device(value: Any) -> Any:
    if hasattr(value, "_fields"):
        return value._make(map(_on_device, value))
    if isinstance(value, tuple):
        return tuple(map(_on_device, value))
    return cuda.to_device(value) if isinstance(value, np.ndarray) else value
