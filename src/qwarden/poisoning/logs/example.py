"""A generated log to try the commands on: a recommender whose clickbait wins clicks and loses readers."""

import numpy as np
import pandas as pd

from qwarden.poisoning.logs.recording import record
from qwarden.poisoning.mdp.build import from_transitions
from qwarden.poisoning.mdp.model import Mdp

_MOODS = ("bored", "ok", "keen")
# The chance of a click, and then of a worse, the same and a better mood.
_ITEMS = {"quality": (0.3, (0.05, 0.45, 0.5)), "news": (0.3, (0.2, 0.65, 0.15)), "clickbait": (0.4, (0.6, 0.35, 0.05))}


def recommender() -> Mdp:
    rows = [
        (mood, item, min(2, max(0, mood + change)), chance * share, reward)
        for mood in range(len(_MOODS))
        for item, (appeal, chances) in enumerate(_ITEMS.values())
        for change, chance in zip((-1, 0, 1), chances, strict=True)
        for reward, share in ((1, appeal * (mood + 1) / 2), (0, 1 - appeal * (mood + 1) / 2))
    ]
    return from_transitions(*zip(*rows, strict=True), states=_MOODS, actions=tuple(_ITEMS), horizon=50)


def example_logs(seed: int = 0) -> dict[str, pd.DataFrame]:
    """By file name: a clean log, the same with nine rewards of 1,000, and a smaller clean one."""
    clean = record(recommender(), 20_000, seed)
    log, baited = clean.copy(), clean.index[(clean["state"] == "keen") & (clean["action"] == "clickbait")]
    log.loc[np.random.default_rng(seed).choice(baited, 9, replace=False), "reward"] = 1000.0
    return {"clean.csv": clean, "log.csv": log, "trusted.csv": record(recommender(), 3000, seed + 1)}
