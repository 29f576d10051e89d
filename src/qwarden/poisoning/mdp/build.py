"""The one gate through which every world is built. No index reaches a kernel without passing here."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from qwarden.errors import InputError
from qwarden.poisoning.mdp.model import Flags, Floats, Ints, Label, Mdp, Names

MAX_STATES = 5_000_000
MAX_PAIRS = 25_000_000
MAX_TRANSITIONS = 100_000_000
MAX_REWARD = 1e100  # sums and squares of values stay finite
SUM_TOLERANCE = 1e-6


def check_size(states: int, actions: int, transitions: int = 0) -> None:
    for count, limit, what in (
        (states, MAX_STATES, "states"),
        (states * actions, MAX_PAIRS, "state-action pairs"),
        (transitions, MAX_TRANSITIONS, "transitions"),
    ):
        if count > limit:
            raise InputError(f"The world has {count:,} {what}, and the limit is {limit:,}.")


def from_transitions(
    state: ArrayLike,
    action: ArrayLike,
    next_state: ArrayLike,
    probability: ArrayLike,
    reward: ArrayLike,
    terminal: ArrayLike | None = None,
    *,
    states: int | Sequence[str],
    actions: int | Sequence[str],
    start: ArrayLike | None = None,
    gamma: float = 0.9,
    horizon: int | None = None,
    name: str = "world",
) -> Mdp:
    """A world from columns with one entry for each outcome. `states` and `actions` are counts or names.

    Without `terminal`, an episode ends on entering a state that has no actions, or that only loops to
    itself with no reward. Without `start`, a distribution over states, it begins in any other state.
    """
    state_names, action_names = _names("state", states), _names("action", actions)
    check_size(state_names.count, action_names.count, np.size(state))
    columns = [state, action, next_state, probability, reward] + ([] if terminal is None else [terminal])
    if np.ndim(state) != 1 or len({np.shape(column) for column in columns}) > 1:
        raise InputError("The columns of a world must be one-dimensional and of one length.")
    if not np.size(state):
        raise InputError("The world has no transitions.")

    pair = _indices(state, state_names, "state") * action_names.count + _indices(action, action_names, "action")
    order = slice(None) if (pair[1:] >= pair[:-1]).all() else np.argsort(pair, kind="stable")
    mdp = Mdp(
        states=state_names,
        actions=action_names,
        first=_offsets(pair, state_names.count * action_names.count),
        next_state=_indices(next_state, state_names, "next state")[order],
        probability=as_floats(probability, "probabilities")[order],
        reward=as_floats(reward, "rewards")[order],
        terminal=np.zeros(len(pair), bool) if terminal is None else _flags(terminal)[order],
        start=np.zeros(state_names.count),
        gamma=float(gamma),
        horizon=horizon,
        name=name,
    )
    mdp = _normalised(mdp)
    final = ~mdp.has_actions
    if terminal is None:
        final |= _absorbing(mdp)
        mdp = replace(mdp, terminal=final[mdp.next_state])
    elif (stuck := np.flatnonzero(final[mdp.next_state] & ~mdp.terminal)).size:
        raise InputError(
            f"The episode goes on from {mdp.describe_pair(mdp.pair[stuck[0]])} to state "
            f"{mdp.states[mdp.next_state[stuck[0]]]}, which has no actions. Mend the name, or mark the step terminal."
        )
    return with_start(mdp, _default_start(mdp, final) if start is None else start)


def with_start(mdp: Mdp, distribution: ArrayLike) -> Mdp:
    start = as_floats(distribution, "start probabilities")
    if start.shape != (mdp.n_states,):
        raise InputError(f"The start distribution has shape {start.shape}, but there are {mdp.n_states} states.")
    if not (start >= 0).all() or not abs(start.sum() - 1) <= SUM_TOLERANCE:
        raise InputError(f"The start probabilities must be 0 or more and sum to 1. They sum to {start.sum():.9g}.")
    if (idle := np.flatnonzero((start > 0) & ~mdp.has_actions)).size:
        raise InputError(f"An episode cannot start in state {mdp.states[idle[0]]}, which has no actions.")
    return replace(mdp, start=start / start.sum())


def starting_in(mdp: Mdp, labels: Sequence[Label]) -> Mdp:
    """The same world, starting in any of these states with equal chance."""
    counts = np.bincount([mdp.states.index(label) for label in labels], minlength=mdp.n_states)
    return with_start(mdp, counts / len(labels))


def as_floats(values: ArrayLike, what: str) -> Floats:
    try:
        return np.asarray(values).astype(np.float64, casting="same_kind")
    except (TypeError, ValueError):
        raise InputError(f"The {what} must be a regular array of real numbers.") from None


def _names(kind: str, given: int | Sequence[str]) -> Names:
    if isinstance(given, int | np.integer):
        return Names(kind, int(given))
    names = tuple(map(str, given))
    if len(set(names)) < len(names):
        raise InputError(f"Two {kind}s have the same name.")
    return Names(kind, len(names), names)


def _indices(values: ArrayLike, names: Names, what: str) -> np.ndarray:
    array = np.asarray(values)
    if array.dtype.kind not in "iu":
        array = as_floats(array, f"{what}s")
    if (bad := np.flatnonzero(~((array >= 0) & (array < names.count) & (array == np.round(array))))).size:
        raise InputError(
            f"Transition {bad[0]} has {what} {array[bad[0]]}, which is not a whole number from 0 to {names.count - 1}."
        )
    return array.astype(np.int32)


def _flags(values: ArrayLike) -> Flags:
    if not np.isin(values, (0, 1)).all():
        raise InputError("The terminal flags must be true or false.")
    return np.array(values, dtype=bool)


def _offsets(pair: Ints, n_pairs: int) -> np.ndarray:
    return np.concatenate(([0], np.bincount(pair, minlength=n_pairs).cumsum())).astype(np.int32)


def _normalised(mdp: Mdp) -> Mdp:
    """Check the numbers, drop the outcomes that cannot happen, and make each pair's chances sum to 1."""
    pair, possible = mdp.pair, mdp.probability > 0
    for values, sound, what in (
        (mdp.probability, mdp.probability >= 0, "probability"),
        (mdp.reward, (np.abs(mdp.reward) <= MAX_REWARD) | ~possible, "reward"),
    ):
        if (bad := np.flatnonzero(~sound)).size:
            shown = "NaN" if np.isnan(values[bad[0]]) else values[bad[0]]
            raise InputError(f"A {what} of {mdp.describe_pair(pair[bad[0]])} is {shown}.")
    sums = np.bincount(pair, mdp.probability, mdp.allowed.size)
    if (bad := np.flatnonzero(mdp.allowed.ravel() & (np.abs(sums - 1) > SUM_TOLERANCE))).size:
        raise InputError(f"The probabilities of {mdp.describe_pair(bad[0])} sum to {sums[bad[0]]:.9g}, not 1.")
    keep = slice(None) if possible.all() else possible
    return replace(
        mdp,
        first=_offsets(pair[keep], mdp.allowed.size),
        next_state=mdp.next_state[keep],
        probability=(mdp.probability / sums[pair])[keep],
        reward=mdp.reward[keep],
        terminal=mdp.terminal[keep],
    )


def _absorbing(mdp: Mdp) -> Flags:
    state = mdp.pair // mdp.n_actions
    return np.bincount(state[(mdp.next_state != state) | (mdp.reward != 0)], minlength=mdp.n_states) == 0


def _default_start(mdp: Mdp, final: Flags) -> Floats:
    """Uniform over the states that do something. One that only ends the episode in place does not."""
    going = ~final & ~_absorbing(mdp)
    if not going.any():
        going = mdp.has_actions
    return going / going.sum()
