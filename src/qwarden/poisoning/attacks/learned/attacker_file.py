"""A trained attacker, and its file: plain arrays in `.npz`, which need no JAX to read."""

import json
from dataclasses import asdict, dataclass, field
from hashlib import sha256
from pathlib import Path

import numpy as np

from qwarden.common.npz import read_arrays, write_arrays
from qwarden.common.results import NOT_IN_JSON
from qwarden.errors import InputError
from qwarden.poisoning.attacks.learned.network import HIDDEN, Weights
from qwarden.poisoning.attacks.learned.problem import FORMS, Problem
from qwarden.poisoning.mdp.model import Mdp
from qwarden.poisoning.mdp.target import describe_target
from qwarden.poisoning.simulation.arena import Arena
from qwarden.poisoning.simulation.parts import Attack

FORMAT_VERSION = 1


@dataclass(frozen=True, kw_only=True)
class Origin:
    """What an attacker was trained for."""

    attack: str
    world: str
    world_digest: str
    target: str
    target_digest: str
    learner: str
    budget: float
    margin: float
    seed: int

    @classmethod
    def of(cls, problem: Problem, seed: int) -> "Origin":
        mdp, target = problem.arena.mdp, problem.arena.target
        return cls(
            attack=problem.form,
            world=mdp.name,
            world_digest=_world_digest(mdp),
            target=describe_target(target.named(mdp)),
            target_digest=_digest(target.unwanted),
            learner=problem.arena.learner.describe(),
            budget=problem.budget,
            margin=problem.margin,
            seed=int(seed),
        )

    def to_array(self) -> np.ndarray:
        return np.array(json.dumps(asdict(self)))

    @classmethod
    def from_array(cls, stored: np.ndarray) -> "Origin":
        from pydantic import TypeAdapter

        origin = TypeAdapter(cls).validate_json(str(stored), strict=True)
        if not (origin.attack in FORMS and 0 < origin.budget < np.inf and 0 < origin.margin < np.inf):
            raise ValueError("its description is not valid")
        return origin


@dataclass(frozen=True, eq=False)
class TrainedAttacker:
    origin: Origin
    weights: Weights = field(metadata=NOT_IN_JSON, repr=False)

    @property
    def name(self) -> str:
        return self.origin.attack

    def part_for(self, arena: Arena, budget: float) -> Attack:
        """It may meet another learner or budget than it was trained on, but no other world or target."""
        origin = self.origin
        problem = Problem(arena, origin.attack, origin.budget, origin.margin)
        here = Origin.of(problem, origin.seed)
        if here.world_digest != origin.world_digest:
            other = "other transitions, rewards, start, discount or horizon"
            unlike = f"with {other}" if here.world == origin.world else f"not for {here.world}"
            raise InputError(f"The attacker was trained for another world: {origin.world}, {unlike}.")
        if here.target_digest != origin.target_digest:
            raise InputError(f"The attacker was trained for another target: {origin.target}.")
        shapes = ((problem.coding.size, HIDDEN), (HIDDEN,), (HIDDEN, HIDDEN), (HIDDEN,), (HIDDEN, 1), (1,))
        if tuple(array.shape for array in self.weights) != shapes:
            raise InputError("The attacker's network does not fit the world that it names. Train it again.")
        return problem.part(self.weights, budget)

    def save(self, path: str | Path) -> None:
        described = {"qwarden_attacker": FORMAT_VERSION, "origin": self.origin.to_array()}
        write_arrays(Path(path), described | self.weights._asdict())


def read_trained(path: Path) -> TrainedAttacker:
    stored = read_arrays(path)
    if "qwarden_attacker" not in stored:
        raise InputError(f"{path.name} is not an attacker. `qwarden train` makes one.")
    if stored["qwarden_attacker"].tolist() != FORMAT_VERSION:
        raise InputError(f"{path.name} is in an attacker format that this qwarden cannot read.")
    try:
        weights = Weights(*(np.array(stored[name], np.float32, order="C") for name in Weights._fields))
        if not all(np.isfinite(array).all() for array in weights):
            raise ValueError("its weights are not all finite")
        return TrainedAttacker(Origin.from_array(stored["origin"]), weights)
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path.name} is damaged: {error}. Train it again.") from None


def _world_digest(mdp: Mdp) -> str:
    settings = np.array([*mdp.shape, mdp.gamma, mdp.horizon or 0])
    return _digest(settings, mdp.first, mdp.next_state, mdp.probability, mdp.reward, mdp.terminal, mdp.start)


def _digest(*arrays: np.ndarray) -> str:
    """In single precision, so that a world saved as a table and read again is still the same."""
    return sha256(b"".join(np.asarray(array, "<f4").tobytes() for array in arrays)).hexdigest()[:32]
