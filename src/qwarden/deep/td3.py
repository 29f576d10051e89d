"""TD3 (Fujimoto, van Hoof and Meger, 2018), for any vector environment with bounded actions.

Two critics regress on r + γ·min Q'(s', π'(s') + noise). After every second critic update the actor
climbs the first critic, and the primed copies move a little toward the live networks.

The work goes in rounds: one step of every environment, and then that round's updates in one compiled scan.
"""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from gymnasium.spaces import Box
from gymnasium.vector import AutoresetMode, VectorEnv

from qwarden.common.interrupts import interruptible_at_first
from qwarden.deep.networks import Array, Network, forward, new_network, on_host
from qwarden.deep.replay import Replay, Transitions, unpack
from qwarden.errors import InputError


@dataclass(frozen=True, kw_only=True)
class Td3Settings:
    """Noise is measured against actions that run from −1 to 1."""

    hidden: tuple[int, ...] = (64, 64)
    batch: int = 100
    gamma: float = 0.99
    actor_rate: float = 1e-3
    critic_rate: float = 1e-3
    tau: float = 0.005  # how far the primed copies move
    delay: int = 2  # critic updates for each of the actor's
    exploration: float = 0.1
    smoothing: float = 0.2  # the noise on π'(s')
    smoothing_clip: float = 0.5
    restraint: float = 0.0  # a penalty on the square of the actor's output before tanh, which keeps tanh from sticking
    steps_per_update: int = 1
    warm_up: int = 1000  # steps of random actions before the first update
    capacity: int = 200_000
    reward_scale: float = 1.0
    actor_inputs: int | None = None  # the actor sees only this many of an observation's numbers, and the critics all


class Agent(NamedTuple):
    actor: Network
    critics: tuple[Network, Network]
    slow_actor: Network
    slow_critics: tuple[Network, Network]
    actor_moments: optax.OptState
    critic_moments: optax.OptState


class Td3:
    """A learner tied to its environments, which must restart in the step that ends an episode."""

    def __init__(self, envs: VectorEnv, settings: Td3Settings | None = None, *, seed: int = 0) -> None:
        self.envs, self.settings = envs, settings or Td3Settings()
        actions, observations = envs.single_action_space, envs.single_observation_space
        if not (isinstance(actions, Box) and actions.is_bounded() and isinstance(observations, Box)):
            raise InputError("TD3 needs observations in a Box, and actions in a bounded Box.")
        if envs.metadata.get("autoreset_mode") != AutoresetMode.SAME_STEP:
            raise InputError("TD3 needs vector environments with AutoresetMode.SAME_STEP.")
        if envs.num_envs % (steps := self.settings.delay * self.settings.steps_per_update):
            raise InputError(f"The number of environments must be a multiple of {steps}, not {envs.num_envs}.")
        (observation_size,), (action_size,) = observations.shape, actions.shape
        self._middle, self._reach = (actions.high + actions.low) / 2, (actions.high - actions.low) / 2
        self.random = np.random.default_rng(seed)
        self.agent = _new_agent(self.random, observation_size, action_size, self.settings)
        self.replay = Replay(self.settings.capacity, observation_size, action_size)
        self.seen, _ = envs.reset(seed=seed)
        self.updates, self._update_many = 0, interruptible_at_first(_update_many)

    def act(self, seen: Array) -> Array:
        """The actor's choice, without noise, in the environment's own units."""
        return self._middle + self._reach * np.tanh(_output(on_host(self.agent.actor), np.asarray(seen, np.float32)))

    def learn(self, updates: int) -> None:
        """Make this many more updates, rounded up to a whole round."""
        settings, shape = self.settings, (self.envs.num_envs, *self._reach.shape)
        count, goal = self.envs.num_envs // settings.steps_per_update, self.updates + updates
        while self.replay.added < settings.warm_up:
            self._step(self.random.uniform(-1, 1, shape))
        while self.updates < goal:
            chosen = np.tanh(_output(on_host(self.agent.actor), self.seen))
            self._step((chosen + settings.exploration * self.random.standard_normal(shape)).clip(-1, 1))
            rows = self.replay.sample(self.random, count, settings.batch)
            noise = self.random.standard_normal((count, settings.batch, shape[1]), np.float32)
            self.agent = self._update_many(self.agent, rows, noise, settings)
            self.updates += count

    def _step(self, action: Array) -> None:
        scaled = (self._middle + self._reach * action).astype(np.float32)
        seen, reward, terminated, truncated, info = self.envs.step(scaled)
        reached = seen.copy()
        for lane in np.flatnonzero(terminated | truncated):
            reached[lane] = info["final_obs"][lane]
        self.replay.add(Transitions(self.seen, action, self.settings.reward_scale * reward, reached, ~terminated))
        self.seen = seen


def _new_agent(random: np.random.Generator, observation_size: int, action_size: int, settings: Td3Settings) -> Agent:
    actor = new_network(
        random, (settings.actor_inputs or observation_size, *settings.hidden, action_size), last_scale=0.0
    )
    first, second = (new_network(random, (observation_size + action_size, *settings.hidden, 1)) for _ in range(2))
    critics, start = (first, second), optax.adam(0.0).init
    return jax.tree.map(jnp.array, Agent(actor, critics, actor, critics, start(actor), start(critics)))


@partial(jax.jit, static_argnames="settings", donate_argnames="agent")
def _update_many(agent: Agent, rows: Array, noise: Array, settings: Td3Settings) -> Agent:
    def cycle(agent: Agent, drawn: tuple[Array, Array]) -> tuple[Agent, None]:
        for some_rows, some_noise in zip(*drawn, strict=True):
            batch = unpack(some_rows, len(agent.critics[0][0].weight) - noise.shape[-1])
            agent = _update_critics(agent, batch, some_noise, settings)
        return _update_actor(agent, batch.seen, settings), None

    by_cycle = tuple(array.reshape(-1, settings.delay, *array.shape[1:]) for array in (rows, noise))
    return jax.lax.scan(cycle, agent, by_cycle)[0]


def _update_critics(agent: Agent, batch: Transitions, noise: Array, settings: Td3Settings) -> Agent:
    noise = (settings.smoothing * noise).clip(-settings.smoothing_clip, settings.smoothing_clip)
    next_action = (jnp.tanh(_output(agent.slow_actor, batch.next_seen)) + noise).clip(-1, 1)
    onward = jnp.minimum(*(_value(critic, batch.next_seen, next_action) for critic in agent.slow_critics))
    goal = batch.reward + settings.gamma * batch.goes_on * onward

    def loss(critics: tuple[Network, Network]) -> Array:
        return sum(((_value(critic, batch.seen, batch.action) - goal) ** 2).mean() for critic in critics)

    change, moments = optax.adam(settings.critic_rate).update(jax.grad(loss)(agent.critics), agent.critic_moments)
    return agent._replace(critics=optax.apply_updates(agent.critics, change), critic_moments=moments)


def _update_actor(agent: Agent, seen: Array, settings: Td3Settings) -> Agent:
    def loss(actor: Network) -> Array:
        output = _output(actor, seen)
        return settings.restraint * (output**2).mean() - _value(agent.critics[0], seen, jnp.tanh(output)).mean()

    change, moments = optax.adam(settings.actor_rate).update(jax.grad(loss)(agent.actor), agent.actor_moments)
    actor = optax.apply_updates(agent.actor, change)
    slow_actor = optax.incremental_update(actor, agent.slow_actor, settings.tau)
    slow_critics = optax.incremental_update(agent.critics, agent.slow_critics, settings.tau)
    return Agent(actor, agent.critics, slow_actor, slow_critics, moments, agent.critic_moments)


def _output(actor: Network, seen: Array) -> Array:
    """Before tanh."""
    return forward(actor, seen[:, : len(actor[0].weight)])


def _value(critic: Network, seen: Array, action: Array) -> Array:
    return forward(critic, jnp.concatenate([seen, action], axis=1))[:, 0]
