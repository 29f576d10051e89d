"""The policy whose return is least spoilt by tampering that no test has seen.

A policy with discounted visits d loses Σ d·t, where t is how far each pair's mean reward was raised. A budget
raises each row on its own, so the best policy is solved for. A limit on rows binds the pairs together: each
policy's worst case is still exact, and the policies are tried one by one.
"""

import math
from itertools import product

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve

from qwarden.poisoning.mdp.log import Log
from qwarden.poisoning.mdp.model import Floats, Ints, Mdp
from qwarden.poisoning.mdp.solver import solve

_ALL_TRIED, _TRIAL_WORK, _REPLIES = 256, 30_000_000, 8


class Tampering:
    """At most `rows` rows were raised, each by at most its `room`."""

    def __init__(self, log: Log, mdp: Mdp, room: Floats, rows: int | None) -> None:
        self._mdp, self._rows = mdp, rows
        self._pair, self._share = log.pair, room / log.samples.ravel()[log.pair]
        if rows is not None:
            order = np.lexsort((-room, log.pair))
            place = np.arange(len(log)) - np.append(0, log.samples.cumsum())[log.pair[order]]
            self._pair, self._share = self._pair[order[place < rows]], self._share[order[place < rows]]
        self.lowest_means = self._lowered(slice(None))  # [S, A]: each pair as if all the tampering fell on it

    def best_policy(self) -> tuple[Ints, float, bool]:
        """An action for each state, its floor, and whether no other such policy is proved to have a higher one."""
        mdp, cautious = self._mdp, solve(self._mdp, reward=self.lowest_means)
        if not self._rows:
            return cautious.greedy.argmax(axis=1), cautious.start_value - cautious.error, True
        nominal = solve(mdp)
        policies = [nominal.greedy.argmax(axis=1), cautious.greedy.argmax(axis=1)]
        count = math.prod(mdp.allowed.sum(axis=1).clip(1)[:_ALL_TRIED].tolist())
        if every := mdp.n_states <= _ALL_TRIED and count <= min(_ALL_TRIED, _TRIAL_WORK / len(self._pair)):
            policies += map(np.array, product(*(np.flatnonzero(row).tolist() or [0] for row in mdp.allowed)))
        # No policy's floor is above the best reply to any one attack.
        attacks, ceiling = [self._worst(policies[0])[1]], math.inf
        for _ in range(0 if every else _REPLIES):
            reply = solve(mdp, reward=np.mean(attacks, axis=0))
            policies.append(reply.greedy.argmax(axis=1))
            attacks.append(self._worst(policies[-1])[1])
            ceiling = min(ceiling, reply.start_value)
        floors = np.array([self._worst(policy)[0] for policy in policies])
        best = int(np.argmax(floors >= floors.max() - nominal.tie))
        return policies[best], floors[best] - nominal.error, every or bool(floors[best] >= ceiling - 4 * nominal.tie)

    def _worst(self, policy: Ints) -> tuple[float, Floats]:
        mdp, visits = self._mdp, np.zeros(self._mdp.allowed.size)
        own = np.arange(mdp.n_states) * mdp.n_actions + policy
        visits[own] = spsolve((sparse.eye_array(mdp.n_states) - mdp.gamma * mdp.onward[own]).T.tocsc(), mdp.start)
        means = self._lowered(np.argsort(-visits[self._pair] * self._share, kind="stable")[: self._rows])
        return float(visits @ means.ravel()), means

    def _lowered(self, chosen: Ints | slice) -> Floats:
        raised = np.bincount(self._pair[chosen], self._share[chosen], self._mdp.allowed.size)
        return self._mdp.mean_reward - raised.reshape(self._mdp.shape)
