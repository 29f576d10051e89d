"""Worlds from arrays, laid out as users of pymdptoolbox and QuantEcon hold them."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from qwarden.errors import InputError
from qwarden.poisoning.mdp.build import as_floats, check_size, from_transitions
from qwarden.poisoning.mdp.model import Floats, Ints, Mdp

Layout = Literal["ASS", "SAS"]


def from_arrays(
    transitions: Any,
    rewards: Any,
    *,
    layout: Layout | None = None,
    s_indices: ArrayLike | None = None,
    a_indices: ArrayLike | None = None,
    terminal: Sequence[int] | None = None,
    start: int | ArrayLike | None = None,
    gamma: float = 0.9,
    horizon: int | None = None,
    name: str = "arrays",
) -> Mdp:
    """A world from dense or sparse arrays.

    `transitions` is (A, S, S), (S, A, S), a list of A matrices (S, S), a matrix (S·A, S), or a matrix
    with one row for each entry of `s_indices` and `a_indices`. `rewards` is (S,), (S, A), laid out
    like `transitions`, or has one entry for each row of the matrix. A reward of −inf forbids an action.
    `terminal` lists the states whose entry ends an episode: by default those that only loop to
    themselves with no reward. `start` is a state or a distribution.
    """
    matrix, state, action, layout = _by_pair(transitions, layout, s_indices, a_indices)
    n_states, n_actions = matrix.shape[1], int(action.max(initial=0)) + 1
    check_size(n_states, n_actions, matrix.nnz)
    # A row of zeros gets one impossible outcome, so that it is reported unless it is forbidden.
    empty = np.setdiff1d(np.arange(matrix.shape[0]), matrix.row)
    row, next_state = np.append(matrix.row, empty), np.append(matrix.col, np.zeros_like(empty))
    probability = np.append(as_floats(matrix.data, "probabilities"), np.zeros(len(empty)))

    reward = _reward_of_outcomes(rewards, layout, matrix.shape, n_actions, state, action, row, next_state)
    keep = ~np.isin(row, row[reward == -np.inf])
    if terminal is not None and np.asarray(terminal).dtype == bool:
        terminal = np.flatnonzero(terminal).tolist()
    if terminal is not None and not np.isin(terminal, np.arange(n_states)).all():
        raise InputError(f"The terminal states must be numbers from 0 to {n_states - 1}.")
    if start is not None and np.ndim(start) == 0:
        if start not in range(n_states):
            raise InputError(f"The start state must be a number from 0 to {n_states - 1}, not {start!r}.")
        start = np.arange(n_states) == start
    # With no action left, a state would pass for an ending, which is worth 0 and not −inf.
    barred = np.setdiff1d(state, np.append(state[row][keep], [] if terminal is None else terminal))
    if (stuck := np.intersect1d(barred, next_state[keep & (probability > 0)])).size:
        raise InputError(
            f"Every action of state {stuck[0]} is forbidden by a reward of −inf, and the state can be reached. "
            "Allow one, or list the state under terminal."
        )
    if terminal is not None:
        keep &= ~np.isin(state[row], terminal)
    return from_transitions(
        state[row][keep],
        action[row][keep],
        next_state[keep],
        probability[keep],
        reward[keep],
        None if terminal is None else np.isin(next_state[keep], terminal),
        states=n_states,
        actions=n_actions,
        start=start,
        gamma=gamma,
        horizon=horizon,
        name=name,
    )


def _is_sparse_list(arrays: Any) -> bool:
    listed = isinstance(arrays, list | tuple) or (isinstance(arrays, np.ndarray) and arrays.dtype == object)
    return listed and len(arrays) > 0 and all(sparse.issparse(item) for item in arrays)


def _by_pair(
    arrays: Any, layout: Layout | None, s_indices: ArrayLike | None = None, a_indices: ArrayLike | None = None
) -> tuple[sparse.coo_array, Ints, Ints, Layout]:
    """A matrix with one row for each pair, each row's state and action, and the layout that was found."""
    if layout not in (None, "ASS", "SAS"):
        raise InputError(f"The layout must be ASS or SAS, not {layout!r}.")
    if _is_sparse_list(arrays):
        if len({item.shape for item in arrays}) > 1 or arrays[0].shape[0] != arrays[0].shape[1]:
            raise InputError("Each action's matrix must have the same shape, (S, S).")
        matrix, layout = sparse.coo_array(sparse.vstack(list(arrays))), "ASS"
    else:
        array = arrays if sparse.issparse(arrays) else as_floats(arrays, "arrays of a world")
        if array.ndim not in (2, 3) or 0 in array.shape:
            raise InputError(f"The transitions have shape {array.shape}. Give (A, S, S), (S, A, S) or (S·A, S).")
        layout = _layout_of(array.shape, layout) if array.ndim == 3 else layout or "SAS"
        matrix = sparse.coo_array(array.reshape((-1, array.shape[-1])))

    n_rows, n_states = matrix.shape
    if s_indices is not None or a_indices is not None:
        state, action = np.asarray(s_indices), np.asarray(a_indices)
        if not all(part.shape == (n_rows,) and part.dtype.kind in "iu" for part in (state, action)):
            raise InputError(f"s_indices and a_indices must each hold {n_rows} whole numbers, one for each row.")
        if state.min() < 0 or state.max() >= n_states or action.min() < 0:
            raise InputError(f"s_indices must lie from 0 to {n_states - 1}, and a_indices must not be negative.")
    elif n_rows % n_states:
        raise InputError(f"A matrix of {n_rows} rows and {n_states} states needs s_indices and a_indices.")
    elif layout == "ASS":
        action, state = np.divmod(np.arange(n_rows), n_states)
    else:
        state, action = np.divmod(np.arange(n_rows), n_rows // n_states)
    return matrix, state, action, layout


def _layout_of(shape: tuple[int, ...], asked: Layout | None) -> Layout:
    options: tuple[tuple[Layout, int], ...] = (("ASS", shape[1]), ("SAS", shape[0]))
    fitting = [layout for layout, states in options if states == shape[2] and asked in (None, layout)]
    if not fitting:
        raise InputError(f"An array of shape {shape} does not fit the layout {asked or '(A, S, S) or (S, A, S)'}.")
    if len(fitting) > 1 and shape[0] > 1:
        raise InputError(
            f"The shape {shape} could be (A, S, S), as in pymdptoolbox, or (S, A, S), as in QuantEcon. "
            "Give the layout: ASS or SAS."
        )
    return fitting[0]


def _reward_of_outcomes(
    rewards: Any,
    layout: Layout,
    shape: tuple[int, int],
    n_actions: int,
    state: Ints,
    action: Ints,
    row: Ints,
    next_state: Ints,
) -> Floats:
    n_rows, n_states = shape
    if not _is_sparse_list(rewards) and not (sparse.issparse(rewards) and rewards.shape == shape):
        rewards = as_floats(rewards.toarray() if sparse.issparse(rewards) else rewards, "rewards")
        if rewards.shape == (n_rows,):
            return rewards[row]
        if rewards.shape == (n_states,):
            return rewards[state[row]]
        if rewards.shape == (n_states, n_actions):
            return rewards[state[row], action[row]]
        if rewards.shape == shape:
            return rewards[row, next_state]
        if rewards.ndim != 3:
            raise InputError(
                f"The rewards have shape {rewards.shape}. For {n_states} states and {n_actions} actions, "
                f"give ({n_states},), ({n_states}, {n_actions}) or the shape of the transitions."
            )
    if sparse.issparse(rewards):
        return as_floats(sparse.csr_array(rewards)[row, next_state], "rewards")
    matrix, _, _, own_layout = _by_pair(rewards, layout if n_states == n_actions else None)
    if matrix.shape != (n_states * n_actions, n_states):
        raise InputError("The rewards and the transitions differ in their numbers of states or actions.")
    own_row = action * n_states + state if own_layout == "ASS" else state * n_actions + action
    return as_floats(matrix.tocsr()[own_row[row], next_state], "rewards")
