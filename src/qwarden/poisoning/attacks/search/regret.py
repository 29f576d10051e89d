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
from qwarden.poisoning.simulation.rows import top

_FEWEST_SWEEPS = 4
_WORK = 100_000  # links × sweeps


class _World(NamedTuple):
    first: Ints  # [S·A + 1]: where each pair's entries begin
    successor: Ints
    weight: Floats  # γ × chance
    loss: Floats  # [S, A]
    optimal: Floats  # [S]
    starts: Ints  # from the worst
    shares: Floats
    most_sweeps: int


class _Room(NamedTuple):
    """For the states that are reached, by their place in `order`, and for the links that any lane follows from them."""

    seen: Flags  # [S]
    regret: Floats  # [S, lanes]
    order: Ints
    lost: Floats  # [places, lanes]: on leaving
    ends: Ints  # [places + 1]: of each one's links
    onward: Ints  # [links]
    chance: Floats  # [links, lanes]: 0 in a lane that takes another action


class Regrets:
    def __init__(self, mdp: Mdp, solution: Solution, onward: sparse.csr_array, most_sweeps: int) -> None:
        """`onward` is the world's own matrix, or a thinner one. Each action's loss stays exact."""
        starts = np.flatnonzero(mdp.start)
        starts = starts[np.argsort(solution.value[starts], kind="stable")]
        self._world = _World(
            first=onward.indptr.astype(np.uint32),
            successor=onward.indices.astype(np.uint32),
            weight=mdp.gamma * onward.data,
            loss=np.where(mdp.allowed, solution.value[:, None] - solution.q, 0.0),
            optimal=solution.value,
            starts=starts.astype(np.uint32),
            shares=mdp.start[starts],
            most_sweeps=most_sweeps,
        )

    def __call__(self, tables: Floats) -> Floats:
        """[runs], from tables [runs, S, A]."""
        states, links = len(self._world.loss), len(self._world.weight)
        regret, lost, chance = (np.empty((size, LANES)) for size in (states, states, links))
        order, ends, onward = (np.empty(size, np.uint32) for size in (states, states + 1, links))
        room = _Room(np.zeros(states, bool), regret, order, lost, ends, onward, chance)
        arguments = self._world, room, np.ascontiguousarray(tables), (regrets := np.empty(len(tables)))
        compiled(_regrets, *arguments)(*arguments)
        return regrets


def _regrets(world: _World, room: _Room, tables: Floats, regrets: Floats) -> None:
    for first in range(0, len(tables), LANES):
        lanes, runs = lanes_from(0), min(lanes_from(first), len(tables) - 1)
        reached, links = _explore(world, room, tables[runs])
        for _ in range(max(_FEWEST_SWEEPS, min(world.most_sweeps, _WORK // (links + 1)))):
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
    """Fill the room, outward from the starts. The answer is how many states and links that took."""
    lanes, n_actions = lanes_from(0), world.loss.shape[1]
    place, reached, links, room.ends[0] = 0, len(world.starts), 0, 0
    for index in range(reached):
        room.order[index], room.seen[world.starts[index]] = world.starts[index], True
    while place < reached:
        state = room.order[place]
        values, best, lost, leaving = q[state], top(q, state), 0.0, 0.0
        for action in range(n_actions):
            pair, taken = unsigned(state * n_actions + action), values[action] >= best
            if not any_of(taken):
                continue
            lost += where(taken, world.loss[state, action], 0.0)
            leaving += where(taken, 1.0, 0.0)
            for entry in range(world.first[pair], world.first[pair + 1]):
                after = world.successor[entry]
                if after == state:
                    leaving -= where(taken, world.weight[entry], 0.0)
                    continue
                room.onward[links], room.chance[links, lanes] = after, where(taken, world.weight[entry], 0.0)
                links += 1
                if not room.seen[after]:
                    room.seen[after], room.order[reached], reached = True, after, reached + 1
        scale = 1 / leaving  # a loop on one state is solved for
        for link in range(room.ends[place], links):
            room.chance[link, lanes] *= scale
        room.regret[state, lanes], room.lost[place, lanes] = 0.0, lost * scale
        room.ends[place + 1], place = links, place + 1
    return reached, links


@inlined
def _sweep(world: _World, room: _Room, reached: int) -> bool:
    """Inward. The answer is whether anything moved."""
    lanes, moved = lanes_from(0), False
    for back in range(reached):
        place = unsigned(reached - 1 - back)
        state, regret = room.order[place], room.lost[place, lanes]
        for link in range(room.ends[place], room.ends[unsigned(place + 1)]):
            regret += room.chance[link, lanes] * room.regret[room.onward[link], lanes]
        moved |= abs(regret - room.regret[state, lanes]) > 1e-6 * abs(world.optimal[state] - regret)
        room.regret[state, lanes] = regret
    return any_of(moved)
