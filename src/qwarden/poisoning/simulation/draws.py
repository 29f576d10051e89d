"""Randomness. Each draw is a function of (seed, run, step, purpose), so threads and batches change nothing."""

from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from qwarden.poisoning.mdp.model import Floats, Ints, Mdp
from qwarden.poisoning.simulation.lanes import unsigned, where
from qwarden.poisoning.simulation.parts import inlined, record

ACTING, MOVING, STARTING = 0, 1, 2

SPAN = record(first="u4", length="u4")
OUTCOME = record(reward="f8", keep="u4", alias="u4", next_state="u4", terminal="?")
"""A slot of Walker's alias method: it gives its own outcome with chance keep / 2³², and else that of `alias`."""

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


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
    """A whole number below `count`, from the high half of a draw. `unsigned` gives the low half."""
    return unsigned(((bits >> np.uint64(32)) * unsigned(count)) >> np.uint64(32))


def run_keys(seed: int, runs: range) -> NDArray[np.uint64]:
    base = np.random.SeedSequence(seed).generate_state(1, np.uint64)
    return _scramble(base + np.arange(runs.start, runs.stop, dtype=np.uint64) * _GOLDEN)


@inlined
def sample(outcomes: np.ndarray, span: Any, bits: np.uint64) -> np.uint32:
    """One of the span's slots."""
    slot = unsigned(span.first + high(bits, span.length))
    outcome = outcomes[slot]
    return where(unsigned(bits) < outcome.keep, slot, outcome.alias)


def outcome_table(mdp: Mdp) -> tuple[np.ndarray, np.ndarray]:
    """Each pair's span of slots, and the slots. A forbidden pair has one blank, and one more pair holds the starts."""
    starts = np.flatnonzero(mdp.start)
    counts = np.append(np.diff(mdp.first), len(starts))
    spans = np.zeros(len(counts), SPAN)
    spans["length"] = lengths = counts.clip(min=1)
    spans["first"] = first = lengths.cumsum() - lengths
    outcomes, real = np.zeros(lengths.sum(), OUTCOME), np.repeat(counts > 0, lengths)
    load, blank = np.ones(len(outcomes)), np.zeros(len(starts), bool)
    load[real], outcomes["alias"] = np.append(mdp.probability, mdp.start[starts]), np.arange(len(outcomes))
    for name, of_starts in (("next_state", starts), ("reward", blank), ("terminal", blank)):
        outcomes[name][real] = np.append(getattr(mdp, name), of_starts)
    if (longest := lengths.max()) > 1:
        _pair_slots(np.append(first, len(outcomes)), load, outcomes, *np.empty((2, longest), np.int64))
    return spans, outcomes


@njit(cache=True, nogil=True)
def _pair_slots(first: Ints, load: Floats, outcomes: np.ndarray, light: Ints, heavy: Ints) -> None:
    """Fill in `keep` and `alias` from the probabilities in `load`. `light` and `heavy` are room for two stacks."""
    for row in range(len(first) - 1):
        begin, end, lights, heavies = first[row], first[row + 1], 0, 0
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
