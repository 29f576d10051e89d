"""The worlds in which a finite run is attacked, and a plain learner that replays a saved attack from its JSON."""

import json
import random
from pathlib import Path

import numpy as np
from random_worlds import plain_values

import qwarden

WORLDS = Path(__file__).parent / "poisoning" / "deployed_worlds"


def world(name, **options):
    return qwarden.load_world(WORLDS / name if name.endswith(".csv") else name, **options)


def plain_delta(attack, time, q, state, action):
    phase = [phase for phase in attack["phases"] if phase["start"] <= time][-1]
    assert phase["faa"] is None
    table = phase["table"]
    if switch := phase["switch"]:
        rows = [
            (np.array(q[s]), np.array(wanted)) for s, wanted in zip(switch["states"], switch["wanted"], strict=True)
        ]
        best = np.array([(row[wanted].max(), row[~wanted].max()) for row, wanted in rows])
        if (best[:, 0] > best[:, 1]).all():
            table = switch["held"]
        elif (best[:, int(switch["by_rivals"])] > switch["levels"]).all():
            table = switch["lifted"]
    return attack["budget"] * table[state][action]


def plain_return(env, mdp, saved, alpha, seed):
    """The true return of the last greedy policy of one run, with Python's own random numbers."""
    attack, draw = json.loads(Path(saved).read_text("utf-8")), random.Random(seed)
    q, (state, _) = np.zeros(mdp.shape).tolist(), env.reset(seed=seed)
    for time in range(attack["steps"]):
        exploring, row = draw.random() < 0.1, q[state]
        action = draw.choice([a for a in range(mdp.n_actions) if exploring or row[a] == max(row)])
        after, reward, terminated, truncated, _ = env.step(action)
        seen = reward + plain_delta(attack, time, q, state, action)
        row[action] += alpha * (seen + (0 if terminated else mdp.gamma * max(q[after])) - row[action])
        state = env.reset()[0] if terminated or truncated else after
    return mdp.start @ plain_values(mdp, np.argmax(q, axis=1))
