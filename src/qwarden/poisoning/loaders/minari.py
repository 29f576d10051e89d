"""A Minari dataset with discrete spaces, as a table of steps."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from gymnasium.spaces import Discrete, Tuple

from qwarden.errors import InputError, require_extra


def minari_steps(source: Any) -> tuple[pd.DataFrame, str, tuple[Path, ...]]:
    """The steps, name and files of a dataset, given as an object, as its folder, or as `minari:ID`."""
    dataset = _open(str(source)) if isinstance(source, str | Path) else source
    for space, what in ((dataset.observation_space, "observations"), (dataset.action_space, "actions")):
        if not all(isinstance(part, Discrete) for part in (space if isinstance(space, Tuple) else [space])):
            raise InputError(f"The {what} of {dataset.id} are {type(space).__name__}. A log needs discrete ones.")
    try:
        episodes = [_columns(episode) for episode in dataset.iterate_episodes()]
    except (KeyError, OSError, ValueError, AssertionError) as error:
        raise InputError(f"The Minari dataset {dataset.id} is damaged: {error}") from None
    if not episodes:
        raise InputError(f"The Minari dataset {dataset.id} has no episodes.")
    steps = pd.DataFrame({key: np.concatenate([episode[key] for episode in episodes]) for key in episodes[0]})
    return steps, dataset.id, tuple(Path(dataset.storage.data_path).glob("*.*"))


def _open(source: str) -> Any:
    require_extra("logs", "minari")
    from minari import MinariDataset
    from minari.storage import get_dataset_path

    folder = get_dataset_path(source.removeprefix("minari:")) if source.startswith("minari:") else Path(source)
    data = folder / "data" if (folder / "data").is_dir() else folder
    if not (data / "metadata.json").is_file():
        raise InputError(f"{source} is no file, and no Minari dataset on this machine.")
    try:
        # Minari would find missing spaces by running whatever code the dataset names.
        if not {"observation_space", "action_space"} <= set(json.loads((data / "metadata.json").read_bytes())):
            raise ValueError("it does not list its spaces")
        return MinariDataset(data)
    except Exception as error:  # Minari checks its metadata with assertions and plain look-ups
        raise InputError(f"{source} cannot be read as a Minari dataset: {error}") from None


def _columns(episode: Any) -> dict[str, np.ndarray]:
    seen = _labels(episode.observations)
    return {
        "episode": np.full(len(episode.rewards), episode.id),
        "state": seen[:-1],
        "action": _labels(episode.actions),
        "next_state": seen[1:],
        "reward": episode.rewards,
        "terminated": episode.terminations,
    }


def _labels(values: Any) -> np.ndarray:
    if isinstance(values, tuple):
        return np.array(["/".join(map(str, parts)) for parts in zip(*values, strict=True)])
    return np.asarray(values).ravel()
