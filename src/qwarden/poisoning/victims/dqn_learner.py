"""A victim that learns with a network: double DQN (van Hasselt, Guez and Silver, 2016) on any Discrete actions.

Q(s, a) regresses on r + γ·Q'(s', argmax Q(s', ·)), where Q' trails Q. The
learner acts in NumPy for a round of steps, and then makes that round's updates in one compiled scan.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import gymnasium
import jax
import jax.numpy as jnp
import numpy as np
import optax
from gymnasium.spaces import Discrete, flatdim

from qwarden.common.interrupts import interruptible_at_first
from qwarden.deep.networks import Array, Network, forward, new_network, on_host
from qwarden.deep.replay import Replay, Transitions, unpack
from qwarden.poisoning.mdp.model import Flags, Floats
from qwarden.poisoning.victims.learners import Dqn

_ROUND = 64  # steps
_BARRED = -1e30


class DqnAgent(NamedTuple):
    network: Network
    slow_network: Network
    moments: optax.OptState


class DqnLearner:
    """`allowed` [S, A] keeps it from the forbidden actions of a tabular world, whose states it sees one-hot."""

    def __init__(
        self, env: gymnasium.Env, settings: Dqn, *, gamma: float, steps: int, seed: int, allowed: Flags | None = None
    ) -> None:
        self._settings, self._gamma, self._steps = settings, gamma, steps
        self._random = np.random.default_rng(seed)
        size, n_actions = flatdim(env.observation_space), flatdim(env.action_space)
        self._codes = np.eye(size, dtype=np.float32) if isinstance(env.observation_space, Discrete) else None
        self._barred = np.where(np.ones((size, n_actions), bool) if allowed is None else allowed, 0, _BARRED).astype(
            "f4"
        )
        self._network = new_network(self._random, (size, *settings.hidden, n_actions))
        self._agent = jax.tree.map(
            jnp.array, DqnAgent(self._network, self._network, optax.adam(0.0).init(self._network))
        )
        self._replay, self._round = Replay(steps + _ROUND, size, 1), list[tuple]()
        self._table: Floats | None = None
        self._time, self._update_many = 0, interruptible_at_first(_update_many)

    def q_values(self, observations: Any) -> Array:
        """[n, A], with −inf for a forbidden action."""
        if self._codes is None:
            return forward(self._network, self._encode(observations))
        if self._table is None:
            self._table = np.where(self._barred < 0, -np.inf, forward(self._network, self._codes))
        return self._table[observations]

    def learn(self, env: gymnasium.Env, seed: int) -> Iterator[tuple[Any, Array]]:
        """Take all the run's steps. Before each, it yields the observation and its Q-values."""
        observation, _ = env.reset(seed=seed)
        for _ in range(self._steps):
            seen = np.array([observation])
            yield observation, (q := self.q_values(seen)[0])
            observation, reward, terminated, truncated, _ = env.step(action := self._choose(q))
            self._observe(seen[0], action, float(reward), observation, terminated)
            if terminated or truncated:
                observation, _ = env.reset()

    def _choose(self, q: Array) -> int:
        """ε-greedy on a row of Q-values, with an ε that falls from 1 over the first part of the run."""
        falling = 1 - self._time / (self._settings.exploring * self._steps + 1)
        if self._random.random() >= max(self._settings.epsilon, falling):
            return int(q.argmax())
        allowed = np.flatnonzero(q != -np.inf)
        return int(allowed[self._random.integers(len(allowed))])

    def _observe(self, observation: Any, action: int, reward: float, next_observation: Any, terminal: bool) -> None:
        self._round.append((np.array(observation), action, reward, np.array(next_observation), not terminal))
        self._time += 1
        if len(self._round) < _ROUND:
            return
        seen, actions, rewards, next_seen, goes_on = (np.array(column) for column in zip(*self._round, strict=True))
        self._replay.add(Transitions(self._encode(seen), actions, rewards, self._encode(next_seen), goes_on))
        self._round.clear()
        settings = self._settings
        rows = self._replay.sample(self._random, max(1, _ROUND // settings.steps_per_update), settings.batch)
        rate = settings.rate * max(0.05, 1 - self._time / self._steps)
        self._agent = self._update_many(self._agent, rows, self._barred, self._gamma, rate, settings.tau)
        self._network, self._table = on_host(self._agent.network), None

    def _encode(self, observations: Any) -> Array:
        if self._codes is not None:
            return self._codes[observations]
        return np.asarray(observations, np.float32).reshape(len(observations), -1)


@partial(jax.jit, donate_argnames="agent")
def _update_many(agent: DqnAgent, rows: Array, barred: Array, gamma: float, rate: float, tau: float) -> DqnAgent:
    def update(agent: DqnAgent, some_rows: Array) -> tuple[DqnAgent, None]:
        batch = unpack(some_rows, len(barred))
        best = (forward(agent.network, batch.next_seen) + batch.next_seen @ barred).argmax(axis=1)
        goal = batch.reward + gamma * batch.goes_on * _value(agent.slow_network, batch.next_seen, best)

        def loss(network: Network) -> Array:
            return optax.l2_loss(_value(network, batch.seen, batch.action[:, 0].astype(int)), goal).mean()

        change, moments = optax.adam(rate).update(jax.grad(loss)(agent.network), agent.moments)
        network = optax.apply_updates(agent.network, change)
        return DqnAgent(network, optax.incremental_update(network, agent.slow_network, tau), moments), None

    return jax.lax.scan(update, agent, rows)[0]


def _value(network: Network, seen: Array, action: Array) -> Array:
    q = forward(network, seen)
    return (q * jax.nn.one_hot(action, q.shape[1])).sum(axis=1)
