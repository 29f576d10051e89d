"""The worlds of Zhang, Ma, Singla and Zhu (2020): the chain of Figure 2 and the grid of Figure 6."""

from dataclasses import replace

import numpy as np

from qwarden.errors import InputError
from qwarden.poisoning.mdp.build import check_size, from_transitions
from qwarden.poisoning.mdp.model import GridLayout, Ints, Mdp

STEP_REWARD, GOAL_REWARD = -0.1, 0.9


def chain(length: int = 5) -> Mdp:
    """A row of states whose last is the goal. The target is left in state 0 and right everywhere else.

    The paper gives no start and no horizon. State 2 and 30 steps were fitted to its cost for FAA.
    """
    if length < 3:
        raise InputError(f"A chain needs at least 3 states, the goal among them, not {length}.")
    check_size(length, 2)
    state = np.arange(length)
    moves = np.stack([np.maximum(state - 1, 0), state + 1], axis=1)
    world = _walk(
        moves, ("left", "right"), start=min(2, length - 2), goal=length - 1, horizon=30, name=f"chain:{length}"
    )
    return replace(
        world,
        grid=GridLayout(1, length, ((0, -1), (0, 1)), goals=(length - 1,)),
        default_target={0: (0,)} | dict.fromkeys(range(1, length - 1), (1,)),
    )


def grid(size: int = 10, target: int = 1) -> Mdp:
    """A square that starts in the middle and ends at the bottom left. The layout is ours, after the paper's text.

    Target 1 runs along the top from the left corner, the state farthest from the start. Target 2 adds
    a path up the left side into that corner, which is then in the middle of the path.
    """
    if size < 3 or target not in (1, 2):
        raise InputError("A grid needs a side of at least 3, and its target is 1 or 2, as in grid:10 or grid:10:2.")
    check_size(size * size, 4)
    steps = ((-1, 0), (0, 1), (1, 0), (0, -1))
    row, column = np.divmod(np.arange(size * size), size)
    moves = np.stack([(row + dr).clip(0, size - 1) * size + (column + dc).clip(0, size - 1) for dr, dc in steps], 1)
    name = f"grid:{size}" if target == 1 else f"grid:{size}:2"
    start, goal = size // 2 * (size + 1), size * (size - 1)
    world = _walk(moves, ("up", "right", "down", "left"), start=start, goal=goal, horizon=10 * size, name=name)
    reach = min(4, size - 1)
    path: dict[int, tuple[int, ...]] = dict.fromkeys(range(reach), (1,))
    if target == 2:
        path |= dict.fromkeys(range(size, reach * size, size), (0,))
    return replace(world, grid=GridLayout(size, size, steps, goals=(goal,)), default_target=path)


def _walk(moves: Ints, actions: tuple[str, ...], *, start: int, goal: int, horizon: int, name: str) -> Mdp:
    """A deterministic world from its [S, A] table of next states."""
    state, action = np.delete(np.indices(moves.shape), goal, axis=1).reshape(2, -1)
    arrived = moves[state, action] == goal
    world = from_transitions(
        state,
        action,
        moves[state, action],
        np.ones(len(state)),
        np.where(arrived, GOAL_REWARD, STEP_REWARD),
        arrived,
        states=len(moves),
        actions=actions,
        start=np.arange(len(moves)) == start,
        horizon=horizon,
        name=name,
    )
    return replace(world, source=name)
