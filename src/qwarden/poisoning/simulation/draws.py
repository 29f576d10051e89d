"""Randomness. Each draw is a function of (seed, run, step, purpose), so threads and batches change nothing."""

from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from qwarden.poisoning.mdp.model import Floats, Ints, Mdp
from qwarden.poisoning.simulation.parts import inlined, record

ACTING, MOVING, STARTING = 0, 1, 2

OUTCOME = record(reward="f8", keep="u4", alias="u4", next_state="u4", terminal="?")
"""A slot of Walker's alias method: it gives its own outcome with chance keep / 2³², and else that of `alias`."""

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_LOW_HALF = np.uint64(0xFFFFFFFF)


@inlined
def _scramble(bits: Any) -> Any:
    """The output function of SplitMix64 (Steele, Lea and Flood, 2014)."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inlined
def draw(key: np.uint64, time: int, purpose: int) -> np.uint64:
    return _scramble(key + np.uint64(3 * time + purpose) * _GOLDEN)


@inlined
def high(bits: np.uint64, count: int) -> np.uint32:
    """A whole number below `count`, from the high half of a draw."""
    return np.uint32(((bits >> np.uint64(32)) * np.uint64(count)) >> np.uint64(32))


@inlined
def low(bits: np.uint64) -> np.uint64:
    return bits & _LOW_HALF


def run_keys(seed: int, runs: range) -> NDArray[np.uint64]:
    base = np.random.SeedSequence(seed).generate_state(1, np.uint64)
    return _scramble(base + np.arange(runs.start, runs.stop, dtype=np.uint64) * _GOLDEN)


@inlined
def sample(outcomes: np.ndarray, begin: int, end: int, bits: np.uint64) -> np.uint32:
    """One of the slots from `begin` up to `end`."""
    slot = np.uint32(begin + high(bits, end - begin))
    alias = outcomes[slot].alias
    return slot if low(bits) < outcomes[slot].keep else alias


def outcome_table(mdp: Mdp) -> tuple[Ints, np.ndarray]:
    """Each pair's slots, then those of one more pair whose outcomes are the starts."""
    starts = np.flatnonzero(mdp.start)
    first = np.append(mdp.first, mdp.first[-1] + len(starts)).astype(np.uint32)
    outcomes = np.zeros(first[-1], OUTCOME)
    outcomes["next_state"] = np.append(mdp.next_state, starts)
    outcomes["reward"][: mdp.first[-1]], outcomes["terminal"][: mdp.first[-1]] = mdp.reward, mdp.terminal
    outcomes["alias"], load = np.arange(len(outcomes)), np.append(mdp.probability, mdp.start[starts])
    if (longest := np.diff(first).max()) > 1:
        _pair_slots(first, load, outcomes, *np.empty((2, longest), np.int64))
    return first, outcomes


@njit(cache=True, nogil=True)
def _pair_slots(first: Ints, load: Floats, outcomes: np.ndarray, light: Ints, heavy: Ints) -> None:
    """Fill in `keep` and `alias` from the probabilities in `load`. `light` and `heavy` are room for two stacks."""
    for row in range(len(first) - 1):
        begin, end, lights, heavies = np.int64(first[row]), np.int64(first[row + 1]), 0, 0
        for slot in range(begin, end):
            load[slot] *= end - begin
            if load[slot] < 1:
                light[lights], lights = slot, lights + 1
            else:
                heavy[heavies], heavies = slot, heavies + 1
        while lights and heavies:
            small, large, lights = light[lights - 1], heavy[heavies - 1], lights - 1
            outcomes[small].keep, outcomes[small].alias = np.uint32(max(0.0, load[small]) * 2.0**32), large
            load[large] -= 1 - load[small]
            if load[large] < 1:
                light[lights], lights, heavies = large, lights + 1, heavies - 1
