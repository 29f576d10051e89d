"""A tighter bound for constant steps in deterministic worlds: high values leak. Proof in docs/proofs.md.

Exploration takes every finite walk again and again. One such walk leaves a high pair alone, and so
frozen, while it carries that value back along a path to an unwanted action. To hold the target, the
attacker must keep each pair that can be left alone under a cap. Caps lower U, which lowers the caps.
"""

import numpy as np
from numba import njit

from qwarden.poisoning.certificates.conditions import coverage_obstacle
from qwarden.poisoning.certificates.envelope import Envelopes, largest_proved
from qwarden.poisoning.mdp.model import Flags, Floats, Ints, Mdp
from qwarden.poisoning.mdp.target import Target

MAX_PAIRS = 20_000
_MAX_COVERAGE_CHECKS = 1500
_WORK = 20_000_000
_ROUNDING = 1e-14
_SLIGHT = 1e-8


def safe_by_freezing(mdp: Mdp, target: Target, envelopes: Envelopes, known: float, beyond: float) -> float:
    if mdp.allowed.size > MAX_PAIRS or mdp.gamma == 0 or not known < beyond * (1 - 1e-6):
        return known
    lead = np.minimum(mdp.first[:-1], len(mdp.reward) - 1).reshape(mdp.shape)
    successor = np.where(mdp.terminal[lead] | ~mdp.live_pairs, -1, mdp.next_state[lead])
    freezable, rounds = _freezable(mdp), _WORK // mdp.allowed.size

    def slack(budget: float) -> float:
        bounds = envelopes.at(budget)
        least, high = bounds.low.max(axis=1), bounds.high
        leaks = _leaks(successor, mdp.mean_reward, mdp.gamma, budget, target.unwanted, freezable, least, high, rounds)
        return 1.0 if leaks else -1.0

    return largest_proved(slack, known, beyond, precision=1e-6)


def _freezable(mdp: Mdp) -> Flags:
    """[S, A]: the pairs without which the learner can still reach every other. A group that passes clears them all."""
    freezable = np.zeros(mdp.shape, bool)
    optional = mdp.live_pairs & (mdp.allowed.sum(axis=1, keepdims=True) > 1)
    groups = [(np.flatnonzero(optional[:, action]), action) for action in range(mdp.n_actions)]
    for checks, (states, action) in enumerate(groups):
        if checks == _MAX_COVERAGE_CHECKS:
            break
        rest = mdp.allowed.copy()
        rest[states, action] = False
        if coverage_obstacle(mdp, rest) is None:
            freezable[states, action] = True
        elif len(states) > 1:
            groups += [(half, action) for half in np.array_split(states, 2)]
    return freezable


@njit(cache=True, nogil=True)
def _leaks(
    successor: Ints,
    reward: Floats,
    gamma: float,
    budget: float,
    unwanted: Flags,
    freezable: Flags,
    least: Floats,
    high: Floats,
    rounds: int,
) -> bool:
    """Lower `high` in place, soundly at every round, until it crosses each state's `least` value or stops moving."""
    n_states, n_actions = reward.shape
    most, cap = np.full(n_states, np.inf), np.full(n_states, np.inf)
    slight = _SLIGHT * budget * (1 - gamma)  # giving up early only loosens the bound
    for _ in range(rounds):
        moved = False
        for state in range(n_states):
            for action in range(n_actions):
                after, paid = successor[state, action], reward[state, action]
                if after < 0:
                    continue
                ceiling = min(cap[state], most[state]) if unwanted[state, action] else cap[state]
                bound = _rounded_up(ceiling, budget, -paid) / gamma
                bound += _ROUNDING * abs(bound)
                moved |= bound < cap[after] - slight
                cap[after] = min(cap[after], bound)
                high[state, action] = min(high[state, action], _rounded_up(gamma * most[after], budget, paid))
            best = -np.inf
            for action in range(n_actions):
                if freezable[state, action]:
                    high[state, action] = min(high[state, action], cap[state])
                best = max(best, high[state, action])
            moved |= best < most[state] - slight
            most[state] = best
            if min(best, cap[state]) < least[state]:
                return True
        if not moved:
            break
    return False


@njit(cache=True, nogil=True)
def _rounded_up(value: float, budget: float, reward: float) -> float:
    return value + budget + reward + _ROUNDING * (abs(value) + budget + abs(reward))
