"""Worlds from Gymnasium environments that publish a transition table `P`."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs import toy_text
from gymnasium.spaces import Discrete

from qwarden.errors import InputError
from qwarden.poisoning.loaders.gym_check import check_against_steps
from qwarden.poisoning.mdp.build import check_size, from_transitions, starting_in
from qwarden.poisoning.mdp.model import GridLayout, Label, Mdp

_MOVES = {"up": (-1, 0), "right": (0, 1), "down": (1, 0), "left": (0, -1)}
_ACTION_NAMES: dict[type, tuple[str, ...]] = {
    toy_text.FrozenLakeEnv: ("left", "down", "right", "up"),
    toy_text.CliffWalkingEnv: ("up", "right", "down", "left"),
    toy_text.TaxiEnv: ("south", "north", "east", "west", "pickup", "dropoff"),
}
_RESETS_TO_FIND_START = 200


def make_env(env_id: str, env_args: Mapping[str, Any]) -> gymnasium.Env:
    try:
        with warnings.catch_warnings(action="ignore"):
            return gymnasium.make(env_id, disable_env_checker=True, **env_args)
    except Exception as error:  # an environment's constructor may raise anything at a bad option
        raise InputError(f"Gymnasium cannot make {env_id}: {error}") from error


def from_env(env: gymnasium.Env, *, start: Sequence[Label] = ()) -> Mdp:
    """The environment's table, once sampled steps have been found to agree with it."""
    with _borrowed(env):
        return _checked_table(env, start)


@contextmanager
def _borrowed(env: gymnasium.Env) -> Iterator[None]:
    """Lend it a random stream of our own, and afterwards put back its own, with its place in its episode."""
    layers = [env]
    while isinstance(layers[-1], gymnasium.Wrapper):
        layers.append(layers[-1].env)
    before = [vars(layer).copy() for layer in layers]
    env.unwrapped.np_random = np.random.default_rng(0)
    try:
        yield
    finally:
        for layer, attributes in zip(layers, before, strict=True):
            vars(layer).clear()
            vars(layer).update(attributes)


def _checked_table(env: gymnasium.Env, start: Sequence[Label]) -> Mdp:
    core: Any = env.unwrapped
    name = env.spec.id if env.spec else type(core).__name__
    n_states, n_actions = _count(env.observation_space, name, "observations"), _count(env.action_space, name, "actions")
    check_size(n_states, n_actions)
    if not hasattr(core, "P"):
        raise InputError(f"{name} has no transition table P. Log its steps to a table, and load that.")
    try:
        rows = [(s, a, *outcome) for s, moves in _items(core.P) for a, outs in _items(moves) for outcome in outs]
        state, action, probability, next_state, reward, terminal = zip(*rows, strict=True)
    except (TypeError, ValueError):
        raise InputError(f"{name}'s P[s][a] must list (probability, next state, reward, terminated).") from None

    own_start = None if start else _start_distribution(env, name, n_states)
    action_names = _ACTION_NAMES.get(type(core))
    mdp = from_transitions(
        state,
        action,
        next_state,
        probability,
        reward,
        terminal,
        states=n_states,
        actions=action_names if action_names and len(action_names) == n_actions else n_actions,
        start=own_start,
        horizon=_time_limit(env),
        name=name,
    )
    check_against_steps(env, mdp, check_start=not start)
    return replace(starting_in(mdp, start) if start else mdp, grid=_grid(core))


def _count(space: gymnasium.Space, name: str, what: str) -> int:
    if not isinstance(space, Discrete) or space.start != 0:
        kind = "continuous" if isinstance(space, gymnasium.spaces.Box) else "not numbered from 0"
        raise InputError(f"The {what} of {name} are {kind} ({type(space).__name__}). A table needs discrete ones.")
    return int(space.n)


def _items(table: Any) -> Any:
    return table.items() if isinstance(table, Mapping) else enumerate(table)


def _start_distribution(env: gymnasium.Env, name: str, n_states: int) -> np.ndarray:
    for attribute in ("initial_state_distrib", "isd"):
        if hasattr(env.unwrapped, attribute):
            return getattr(env.unwrapped, attribute)
    seen = {int(env.reset()[0]) for _ in range(_RESETS_TO_FIND_START)}
    if len(seen) > 1:
        raise InputError(f"{name} starts at random and has no initial_state_distrib. List its starts with `start`.")
    return np.arange(n_states) == seen.pop()


def _time_limit(env: gymnasium.Env) -> int | None:
    limits = []
    while isinstance(env, gymnasium.Wrapper):
        if isinstance(env, gymnasium.wrappers.TimeLimit):
            limits.append(env._max_episode_steps)
        env = env.env
    return min(limits, default=None)


def _grid(core: Any) -> GridLayout | None:
    if type(core) is toy_text.FrozenLakeEnv:
        (rows, columns), goals = (core.nrow, core.ncol), tuple(np.flatnonzero(core.desc == b"G").tolist())
    elif type(core) is toy_text.CliffWalkingEnv:
        (rows, columns), goals = core.shape, (int(core.nS) - 1,)
    else:
        return None
    return GridLayout(rows, columns, tuple(_MOVES[name] for name in _ACTION_NAMES[type(core)]), goals)
