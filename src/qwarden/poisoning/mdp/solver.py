"""Q* with a proved error bound, and the true return of a greedy policy.

The Bellman operator T is a γ-contraction, so any V satisfies ‖V − V*‖ ≤ ‖TV − V‖ / (1 − γ). The bound
is taken from one last exact backup, with an allowance for rounding, whatever the sweeps did before it.
A penalty that dwarfs every value, such as −10¹⁵ for a forbidden action, is never a state's best, so its
rounding stays in its own entry of Q and is no part of the bound.
"""

from dataclasses import dataclass
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np
from numba import njit

from qwarden.poisoning.mdp.gauss_seidel import Dynamics, Sweeper, back_up, outward_order, pessimistic_start
from qwarden.poisoning.mdp.model import Flags, Floats, Ints, Mdp
from qwarden.poisoning.mdp.policy_iteration import EPSILON, best_values, mixed_values, worth_in_sweeps

_RELATIVE_ERROR = 1e-12
_DWARFING = 1e4
_FEWEST_SWEEPS, _SWEEPS_TO_LEAP = 4, 48  # too few to leap ahead are worth only a guess for policy iteration


@dataclass(frozen=True, eq=False)
class Solution:
    q: Floats  # [S, A], −inf where forbidden
    value: Floats  # [S]
    error: float  # no entry is further than this from the truth, but for the last digits of a dwarfing penalty
    start_value: float

    @property
    def tie(self) -> float:
        """Actions closer than this cannot be told apart, and count as tied."""
        return 2 * self.error

    @cached_property
    def greedy(self) -> Flags:
        """[S, A]: the optimal actions."""
        return self.q >= self.value[:, None] - self.tie


def solve(
    mdp: Mdp,
    *,
    reward: Floats | None = None,
    allowed: Flags | None = None,
    tolerance: float = 0.0,
    at_least: Floats | float = -np.inf,
) -> Solution:
    """Solve the world, optionally with other mean rewards [S, A] or fewer allowed actions [S, A].

    The error aimed for is `tolerance` plus a trillionth of the largest value, or what rounding permits.
    Values known to be `at_least` so much save sweeps, and a wrong guess costs only time.
    """
    reward = mdp.mean_reward if reward is None else reward
    usable = _masked(mdp, reward, allowed)
    value = _settle(mdp, usable, tolerance, at_least, average=False)
    q, best = back_up(*_prepared(mdp)[0], usable, value)
    error = _error(mdp.first, usable.ravel(), value, best, mdp.gamma, mdp.cancelled_reward)
    return Solution(q, best, error, float((mdp.start * best).sum()))


@njit(cache=True, nogil=True)
def _error(first: Ints, reward: Floats, value: Floats, backed_up: Floats, gamma: float, cancelled: float) -> float:
    longest_row, largest_reward, largest_value, residual = 0.0, 0.0, 0.0, 0.0
    for pair, paid in enumerate(reward):
        if paid > -np.inf:
            longest_row = max(longest_row, float(first[pair + 1] - first[pair]))
            largest_reward = max(largest_reward, abs(paid))
    for state, before in enumerate(value):
        largest_value, residual = max(largest_value, abs(before)), max(residual, abs(backed_up[state] - before))
    largest_reward = max(min(largest_reward, _DWARFING * (largest_value + residual)), cancelled)
    rounding = (2 * longest_row + 4) * EPSILON * (largest_reward + largest_value)
    return (gamma * residual + rounding) / (1 - gamma)


def policy_values(mdp: Mdp, policy: Flags) -> Floats:
    """[S]: the true discounted return of choosing evenly among each state's actions in `policy` [S, A]."""
    return _settle(mdp, _masked(mdp, mdp.mean_reward, policy), 0.0, -np.inf, average=True)


def policy_return(mdp: Mdp, policy: Flags) -> float:
    """`policy_values` averaged over the start states. There is no exploration and no episode limit."""
    return float((mdp.start * policy_values(mdp, policy)).sum())


def greedy_actions(q: Floats) -> Flags:
    """Where a table [..., A] holds its row's greatest value, among the allowed actions."""
    return (q == q.max(axis=-1, keepdims=True)) & (q > -np.inf)


def look_ahead(mdp: Mdp, value: Floats) -> Floats:
    """[S, A]: γ·E[value(next state)], which is 0 past the end of an episode."""
    return mdp.gamma * (mdp.onward @ value).reshape(mdp.shape)


def _masked(mdp: Mdp, reward: Floats, allowed: Flags | None) -> Floats:
    return np.where(mdp.allowed if allowed is None else mdp.allowed & allowed, reward, -np.inf).reshape(mdp.shape)


def _settle(mdp: Mdp, reward: Floats, tolerance: float, at_least: Floats | float, average: bool) -> Floats:
    start = pessimistic_start(reward, mdp.gamma)
    relative = max(_RELATIVE_ERROR * (1 - mdp.gamma), 8 * EPSILON)
    # The floor ends the approach to a value of exactly 0, and the cap ends any cycle made by rounding.
    absolute = tolerance * (1 - mdp.gamma) + relative * 1e-6 * abs(start[0])
    sweeper, cap = _prepared(mdp)[1], 200 / (1 - mdp.gamma)
    patience = worth if (worth := worth_in_sweeps(mdp, average=average)) >= _SWEEPS_TO_LEAP else _FEWEST_SWEEPS
    limits = {"absolute": absolute, "relative": relative, "max_sweeps": min(cap, patience)}
    value, settled = sweeper.settle(reward, np.maximum(start, at_least), average=average, **limits)
    if settled or cap <= patience:
        return value
    return mixed_values(mdp, reward, reward > -np.inf) if average else best_values(mdp, reward, value)


_PREPARED: WeakKeyDictionary[Mdp, tuple[Dynamics, Sweeper]] = WeakKeyDictionary()


def _prepared(mdp: Mdp) -> tuple[Dynamics, Sweeper]:
    if mdp not in _PREPARED:
        weight = mdp.gamma * mdp.probability
        weight[mdp.terminal] = 0.0
        dynamics = Dynamics(mdp.first.view(np.uint32), mdp.next_state.view(np.uint32), weight)
        reward = _masked(mdp, mdp.mean_reward, None)
        _, promise = back_up(*dynamics, reward, pessimistic_start(reward, mdp.gamma))
        promise[~mdp.has_actions] = -np.inf
        _PREPARED[mdp] = dynamics, Sweeper(dynamics, outward_order(*dynamics, promise == promise.max()), mdp.n_states)
    return _PREPARED[mdp]
