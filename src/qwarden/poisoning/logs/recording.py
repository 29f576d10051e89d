"""A log of random actions in a known world, for examples and for trials."""

from bisect import bisect

import numpy as np
import pandas as pd

from qwarden.poisoning.mdp.model import Mdp


def record(mdp: Mdp, steps: int, seed: int = 0) -> pd.DataFrame:
    # Each state's outcomes, over all of its actions, share the stretch from its number to the next.
    state, action = np.divmod(mdp.pair, mdp.n_actions)
    edges = (mdp.probability / mdp.allowed.sum(axis=1)[state]).cumsum().tolist()
    base, starts = (mdp.has_actions.cumsum() - 1).tolist(), mdp.start.cumsum()[:-1].tolist()
    taken, episodes, here, episode, age = [], [], -1, 0, 0
    for chance, opening in np.random.default_rng(seed).uniform(1e-9, 1 - 1e-9, (steps, 2)).tolist():
        if here < 0:
            here, episode, age = bisect(starts, opening), episode + 1, 0
        taken.append(outcome := bisect(edges, base[here] + chance))
        episodes.append(episode)
        age += 1
        here = -1 if mdp.terminal[outcome] or age == mdp.horizon else int(mdp.next_state[outcome])
    states, actions = (np.array(names.given or range(names.count)) for names in (mdp.states, mdp.actions))
    return pd.DataFrame(
        {
            "episode": episodes,
            "state": states[state[taken]],
            "action": actions[action[taken]],
            "next_state": states[mdp.next_state[taken]],
            "reward": mdp.reward[taken],
            "terminal": mdp.terminal[taken],
        }
    )
