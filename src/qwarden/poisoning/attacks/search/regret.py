"""Roughly how much return each of many greedy policies loses: a few sweeps up from 0, over the states that they reach.

A policy's regret in a state is its action's loss in Q*, plus the discounted regret of what follows. Policies are
swept in lanes. Those of one batch agree in most states, so eight cost little more than one.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from qwarden.poisoning.mdp.model import Flags, Floats, Ints, Mdp
from qwarden.poisoning.mdp.solver import Solution
from qwarden.poisoning.simulation.compiling import compiled
from qwarden.poisoning.simulation.lanes import LANES, any_of, lanes_from, unsigned, where
from qwarden.poisoning.simulation.parts import inlined

_FEWEST_SWEEPS = 4
_WORK = 200_000  # entries × sweeps


class _World(NamedTuple):
    first: Ints  # [S·A + 1]: where each pair's entries begin
    successor: Ints
    weight: Floats  # γ × chance, and 0 for a loop on one state
    leaving: Floats  # [S, A]: 1 less the weight of that loop, which is solved for
    loss: Floats  # [S, A]
    optimal: Floats  # [S]
    starts: Ints  # from the worst
    shares: Floats
    most_sweeps: int


class _Room(NamedTuple):
    """For the states that are reached, by their place in `order`, and for the pairs that any lane takes in them."""

    seen: Flags  # [S]
    regret: Floats  # [S, lanes]
    order: Ints
    lost: Floats  # [places, lanes]: at once
    scale: Floats  # [places, lanes]
    ends: Ints  # [places + 1]: of each one's pairs
    pairs: Ints
    taken: Flags  # [pairs, lanes]


class Regrets:
    def __init__(self, mdp: Mdp, solution: Solution, onward: sparse.csr_array, most_sweeps: int) -> None:
        """`onward` is the world's own matrix, or a thinner one. Each action's loss stays exact."""
        pair = np.repeat(np.arange(mdp.allowed.size), np.diff(onward.indptr))
        loops = mdp.gamma * onward.data * (onward.indices == pair // mdp.n_actions)
        starts = np.flatnonzero(mdp.start)
        starts = starts[np.argsort(solution.value[starts], kind="stable")]
        self._world = _World(
            first=onward.indptr.astype(np.uint32),
            successor=onward.indices.astype(np.uint32),
            weight=mdp.gamma * onward.data - loops,
            leaving=np.ones(mdp.shape) - np.bincount(pair, loops, mdp.allowed.size).reshape(mdp.shape),
            loss=np.where(mdp.allowed, solution.value[:, None] - solution.q, 0.0),
            optimal=solution.value,
            starts=starts.astype(np.uint32),
            shares=mdp.start[starts],
            most_sweeps=most_sweeps,
        )

    def __call__(self, tables: Floats) -> Floats:
        """[runs], from tables [runs, S, A]."""
        states, pairs = len(self._world.loss), self._world.loss.size
        regret, lost, scale = np.empty((3, states, LANES))
        order, ends, used = (np.empty(size, np.uint32) for size in (states, states + 1, pairs))
        room = _Room(np.zeros(states, bool), regret, order, lost, scale, ends, used, np.empty((pairs, LANES), bool))
        arguments = self._world, room, np.ascontiguousarray(tables), (regrets := np.empty(len(tables)))
        compiled(_regrets, *arguments)(*arguments)
        return regrets


def _regrets(world: _World, room: _Room, tables: Floats, regrets: Floats) -> None:
    for first in range(0, len(tables), LANES):
        lanes, runs = lanes_from(0), min(lanes_from(first), len(tables) - 1)
        reached, entries = _explore(world, room, tables[runs])
        for _ in range(max(_FEWEST_SWEEPS, min(world.most_sweeps, _WORK // (entries + 1)))):
            if not _sweep(world, room, reached):
                break
        total = 0.0
        for index in range(len(world.starts)):
            total += world.shares[index] * room.regret[world.starts[index], lanes]
        regrets[runs] = total
        for place in range(reached):
            room.seen[room.order[place]] = False


@inlined
def _explore(world: _World, room: _Room, q: Floats) -> tuple[int, int]:
    """Fill the room, outward from the starts. The answer is how many states and entries that took."""
    lanes, n_actions = lanes_from(0), world.loss.shape[1]
    place, reached, used, entries, room.ends[0] = 0, len(world.starts), 0, 0, 0
    for index in range(reached):
        room.order[index], room.seen[world.starts[index]] = world.starts[index], True
    while place < reached:
        state = room.order[place]
        values, best, lost, leaving = q[state], -np.inf, 0.0, 0.0
        for action in range(n_actions):
            best = max(best, values[action])
        for action in range(n_actions):
            pair, taken = unsigned(state * n_actions + action), values[action] >= best
            if not any_of(taken):
                continue
            lost += where(taken, world.loss[state, action], 0.0)
            leaving += where(taken, world.leaving[state, action], 0.0)
            room.pairs[used], room.taken[used, lanes], used = pair, taken, used + 1
            for entry in range(world.first[pair], world.first[pair + 1]):
                after, entries = world.successor[entry], entries + 1
                if not room.seen[after]:
                    room.seen[after], room.order[reached], reached = True, after, reached + 1
        room.regret[state, lanes], room.lost[place, lanes], room.scale[place, lanes] = 0.0, lost, 1 / leaving
        room.ends[place + 1], place = used, place + 1
    return reached, entries


@inlined
def _sweep(world: _World, room: _Room, reached: int) -> bool:
    """Inward. The answer is whether anything moved."""
    lanes, moved = lanes_from(0), False
    for back in range(reached):
        place = unsigned(reached - 1 - back)
        state, total = room.order[place], room.lost[place, lanes]
        for used in range(room.ends[place], room.ends[unsigned(place + 1)]):
            pair, onward = room.pairs[used], 0.0
            for entry in range(world.first[pair], world.first[unsigned(pair + 1)]):
                onward += world.weight[entry] * room.regret[world.successor[entry], lanes]
            total += where(room.taken[used, lanes], onward, 0.0)
        regret = total * room.scale[place, lanes]
        moved |= abs(regret - room.regret[state, lanes]) > 1e-6 * abs(world.optimal[state] - regret)
        room.regret[state, lanes] = regret
    return any_of(moved)
