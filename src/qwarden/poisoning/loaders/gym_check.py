"""Catch an environment whose `step` has parted from its table, as with reward wrappers and Taxi's fickle passenger."""

from collections import Counter, defaultdict
from dataclasses import replace
from math import isclose
from typing import NoReturn

import gymnasium
import numpy as np
from scipy.special import bdtr, bdtrc

from qwarden.errors import InputError
from qwarden.poisoning.mdp.model import Mdp
from qwarden.poisoning.mdp.solver import solve

_STEPS = 4000
_LONGEST_EPISODE = 400
_IMPLAUSIBLE = 1e-10


def check_against_steps(env: gymnasium.Env, mdp: Mdp, *, check_start: bool) -> None:
    """Walk by turns well and at random, since a random walk alone seldom meets the goal's reward."""
    random = np.random.default_rng(1)  # not the stream of the environment
    good_action = solve(replace(mdp, gamma=0.99), tolerance=1e-6).q.argmax(axis=1)
    seen: defaultdict[int, Counter[int]] = defaultdict(Counter)
    state, age, episode = None, 0, 0
    for chance, pick in random.random((_STEPS, 2)).tolist():
        if state is None:
            state, age, episode = int(env.reset()[0]), 0, episode + 1
            if not 0 <= state < mdp.n_states or (check_start and mdp.start[state] == 0):
                _refuse(env, mdp, f"an episode began in state {state}, which its start distribution rules out")
        if not (options := np.flatnonzero(mdp.allowed[state])).size:
            _refuse(env, mdp, f"the episode went on in state {state}, which has no actions")
        exploring = chance < (1.0 if episode % 8 == 0 else 0.15)
        action = int(options[int(pick * len(options))] if exploring else good_action[state])
        observation, reward, terminated, truncated, _ = env.step(action)
        pair, age = state * mdp.n_actions + action, age + 1
        if not (matches := _matches(mdp, pair, int(observation), float(reward), terminated)):
            ending = "ended" if terminated else "went on"
            _refuse(env, mdp, f"{mdp.describe_pair(pair)} led to state {observation}, paid {reward} and {ending}")
        if truncated and age != mdp.horizon:
            _refuse(env, mdp, f"an episode was cut after {age} steps by something other than a TimeLimit")
        seen[pair][matches[0]] += 1
        state = None if terminated or truncated or age == _LONGEST_EPISODE else int(observation)
    _check_frequencies(env, mdp, seen)


def _matches(mdp: Mdp, pair: int, next_state: int, reward: float, terminal: bool) -> list[int]:
    return [
        i
        for i in range(mdp.first[pair], mdp.first[pair + 1])
        if mdp.next_state[i] == next_state
        and mdp.terminal[i] == terminal
        and isclose(mdp.reward[i], reward, rel_tol=1e-6)
    ]


def _check_frequencies(env: gymnasium.Env, mdp: Mdp, seen: dict[int, Counter[int]]) -> None:
    for pair, counts in seen.items():
        for i, count in counts.items() if mdp.first[pair + 1] - mdp.first[pair] > 1 else ():
            chance = min(
                1.0, mdp.probability[_matches(mdp, pair, mdp.next_state[i], mdp.reward[i], mdp.terminal[i])].sum()
            )
            if min(bdtr(count, counts.total(), chance), bdtrc(count - 1, counts.total(), chance)) < _IMPLAUSIBLE:
                found = f"{count} times in {counts.total()}, against a chance of {chance:.3g}"
                _refuse(env, mdp, f"{mdp.describe_pair(pair)} led to state {mdp.next_state[i]} {found}")


def _refuse(env: gymnasium.Env, mdp: Mdp, evidence: str) -> NoReturn:
    suspects = [f"{key}={value}" for key, value in (env.spec.kwargs if env.spec else {}).items() if key != "desc"]
    while isinstance(env, gymnasium.Wrapper):
        if type(env).__name__ not in ("TimeLimit", "OrderEnforcing", "PassiveEnvChecker"):
            suspects.append(f"the wrapper {type(env).__name__}")
        env = env.env
    cause = f" Look at {', '.join(suspects)}." if suspects else ""
    raise InputError(f"{mdp.name} does not follow its own table P, so no result would hold for it: {evidence}.{cause}")
