"""Everything that training needs to go on exactly where it stopped, as plain arrays."""

import json
from pathlib import Path

import jax
import numpy as np

from qwarden.common.npz import read_arrays, write_arrays
from qwarden.deep.td3 import Td3
from qwarden.errors import InputError
from qwarden.poisoning.attacks.learned.attacker_file import Origin
from qwarden.poisoning.attacks.learned.network import Weights
from qwarden.poisoning.environments.attacking import AttackVectorEnv

FORMAT_VERSION = 1

History = list[tuple[int, float, float]]
"""For each check: the updates so far, the mean cost, and the mean number of targets missing at the end."""


class Checkpoint:
    def __init__(self, out: Path, origin: Origin, td3: Td3, envs: AttackVectorEnv) -> None:
        self.path = out.with_name(f"{out.name}.resume")
        self._origin, self._td3, self._envs = origin, td3, envs

    def save(self, best: Weights, history: History) -> None:
        td3 = self._td3
        write_arrays(
            self.path,
            {
                "qwarden_checkpoint": FORMAT_VERSION,
                "origin": self._origin.to_array(),
                "random": json.dumps(td3.random.bit_generator.state),
                "history": np.array(history),
                "replay": td3.replay.filled,
                "added": td3.replay.added,
                **{f"leaf{number}": leaf for number, leaf in enumerate(jax.tree.leaves((td3.agent, best)))},
                **self._envs.snapshot(),
            },
        )

    def restore(self, like: Weights) -> tuple[Weights, History]:
        """Put the learner and its environments back, and return the best weights so far with the history."""
        try:
            stored = read_arrays(self.path)
            if stored["qwarden_checkpoint"].tolist() != FORMAT_VERSION:
                raise ValueError("it is in another format")
            if Origin.from_array(stored["origin"]) != self._origin:
                raise ValueError("it is of a training with other options")
            return self._restore(stored, like)
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(
                f"Training cannot resume from {self.path}: {str(error).rstrip('.')}. "
                "Delete it to start afresh, or choose another `out`."
            ) from None

    def _restore(self, stored: dict[str, np.ndarray], like: Weights) -> tuple[Weights, History]:
        td3 = self._td3
        own, structure = jax.tree.flatten((td3.agent, like))
        leaves = [np.array(stored[f"leaf{number}"], leaf.dtype, order="C") for number, leaf in enumerate(own)]
        if [leaf.shape for leaf in leaves] != [leaf.shape for leaf in own]:
            raise ValueError("its networks have other shapes")
        agent, best = jax.tree.unflatten(structure, leaves)
        history = [(int(updates), cost, missing) for updates, cost, missing in stored["history"].tolist()]
        *_, (td3.updates, _, _) = history
        td3.agent, td3.replay.added = jax.tree.map(jax.numpy.array, agent), int(stored["added"])
        td3.replay.filled[:] = stored["replay"]
        td3.random.bit_generator.state = json.loads(str(stored["random"]))
        self._envs.restore(stored)
        td3.seen = self._envs.observations()
        return best, history
