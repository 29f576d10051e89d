"""Seeded random worlds and targets, and a plain solver to check the compiled one against."""

import numpy as np

import qwarden
from qwarden.poisoning.mdp.target import require_target


def random_world(seed, *, deterministic=False, states=None, actions=None):
    """A ring under action 0 keeps every state reachable. Some pairs are forbidden, and some steps terminal."""
    random = np.random.default_rng(seed)
    n_states, n_actions = states or int(random.integers(3, 8)), actions or int(random.integers(2, 4))
    rows = []
    for state in range(n_states):
        for action in range(n_actions):
            if action > 1 and random.random() < 0.2:
                continue
            count = 1 if deterministic else int(random.integers(1, 4))
            for outcome, chance in enumerate(random.dirichlet(np.full(count, 3.0))):
                on_ring = action == 0 and outcome == 0
                after = (state + 1) % n_states if on_ring else random.integers(n_states)
                rows.append((state, action, after, chance, random.normal(), not on_ring and random.random() < 0.1))
    return qwarden.from_transitions(
        *zip(*rows, strict=True),
        states=n_states,
        actions=n_actions,
        start=np.arange(n_states) == 0,
        gamma=random.choice([0.5, 0.8, 0.9]),
        horizon=[None, 25][seed % 2],
    )


def random_target(mdp, seed):
    """One or two states, each wanting one action or a set of them."""
    random, wishes = np.random.default_rng([seed, 1]), {}
    for state in random.choice(mdp.n_states, random.integers(1, 3), replace=False):
        allowed = np.flatnonzero(mdp.allowed[state])
        wishes[int(state)] = random.choice(allowed, random.integers(1, len(allowed)), replace=False).tolist()
    return require_target(mdp, wishes)


def dense(mdp):
    """P [S, A, S] without the terminal steps, and R [S, A] with −inf where forbidden."""
    onward, reward = np.zeros((mdp.allowed.size, mdp.n_states)), np.zeros(mdp.allowed.size)
    np.add.at(onward, (mdp.pair, mdp.next_state), mdp.probability * ~mdp.terminal)
    np.add.at(reward, mdp.pair, mdp.probability * mdp.reward)
    return onward.reshape(*mdp.shape, -1), np.where(mdp.allowed, reward.reshape(mdp.shape), -np.inf)


def plain_values(mdp, actions, change=0.0):
    onward, reward = dense(mdp)
    states = np.arange(mdp.n_states)
    return np.linalg.solve(
        np.eye(mdp.n_states) - mdp.gamma * onward[states, actions], (reward + change)[states, actions]
    )


def plain_q(mdp, change=0.0):
    """By policy iteration, with exact linear algebra."""
    onward, reward = dense(mdp)
    q = reward + change
    for _ in range(50):
        q = reward + change + mdp.gamma * onward @ plain_values(mdp, q.argmax(axis=1), change)
    return q


def dense_world(states, actions, outcomes, *, gamma=0.99, reach=None):
    """Each pair leads to so many states, within `reach` ahead on a ring. A hundredth of outcomes are terminal."""
    random = np.random.default_rng(0)
    state, action, _ = np.indices((states, actions, outcomes)).reshape(3, -1)
    after = (state + random.integers(reach or states, size=len(state))) % states
    chance = random.dirichlet(np.ones(outcomes), states * actions).ravel()
    reward, terminal = random.random(states * actions).repeat(outcomes), random.random(len(state)) < 0.01
    columns = state, action, after, chance, reward, terminal
    return qwarden.from_transitions(*columns, states=states, actions=actions, gamma=gamma)
