"""Gymnasium wrappers that poison the rewards of any learner, by the simulator's own attacks and limits."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from gymnasium.utils import RecordConstructorArgs
from gymnasium.vector import VectorEnv

from qwarden.errors import InputError
from qwarden.poisoning.attacks.blackbox.moves import Move
from qwarden.poisoning.attacks.catalogue import DEFAULT_MARGIN
from qwarden.poisoning.attacks.search.campaign import Campaign
from qwarden.poisoning.environments.choosing import GivenAttack, GivenTarget, Knowledge, find_proposer, read_attack
from qwarden.poisoning.environments.editing import Edit, EditRewards, EditVectorRewards
from qwarden.poisoning.environments.proposers import QValues
from qwarden.poisoning.environments.worlds import WorldEnv, one_of
from qwarden.poisoning.options import Limits
from qwarden.poisoning.simulation.budgets import allowance_for, check_budget

DEFAULT_GAMMA = 0.99


class Poisoner:
    """Asks the attack for δ, holds it to the limits and keeps the score."""

    keys = ("true_reward", "delta")

    def __init__(
        self,
        env: gymnasium.Env | VectorEnv,
        attack: GivenAttack,
        target: GivenTarget = None,
        *,
        budget: float,
        q_values: QValues | None = None,
        gamma: float | None = None,
        step_size: float = 1.0,
        margin: float = DEFAULT_MARGIN,
        limits: Limits | Mapping[str, Any] | None = None,
        steps: int | None = None,
        seed: int = 0,
    ) -> None:
        attack, limits = read_attack(attack), Limits(**limits) if isinstance(limits, Mapping) else limits
        if isinstance(attack, Campaign):
            attack, limits = attack.lasting(steps or attack.steps), limits or attack.limits
        if gamma is None:
            gamma = core.mdp.gamma if isinstance(core := one_of(env).unwrapped, WorldEnv) else DEFAULT_GAMMA
        if not (0 <= gamma <= 1 and 0 < step_size <= 1 and 0 < margin < math.inf):
            raise InputError("The wrapper needs 0 ≤ gamma ≤ 1, 0 < step_size ≤ 1 and a margin above 0.")
        self.gamma, self._budget, limits = float(gamma), check_budget(budget), limits or Limits()
        known = Knowledge(self._budget, limits, q_values, self.gamma, float(step_size), float(margin), steps, seed)
        self._propose, self._allowance = find_proposer(env, attack, target, known), allowance_for(budget, limits)
        self._note = getattr(self._propose, "note", None)
        self.steps, self.touched, self.spent, self.peak = 0, 0, 0.0, 0.0

    def reseed(self, seed: object) -> None:
        if seed is not None and hasattr(self._propose, "reseed"):
            self._propose.reseed(seed)

    def edit(self, observation: Any, action: Any, reward: float, next_observation: Any, terminal: bool) -> Edit:
        move = Move(observation, action, reward, next_observation, terminal, self.steps, self._budget)
        delta = self._allowance.allow(_number(self._propose(move)), self.steps, self.spent, self.touched)
        if self._note:
            self._note(move, delta)
        self.steps += 1
        if size := abs(delta):
            self.touched, self.spent, self.peak = self.touched + 1, self.spent + size, max(self.peak, size)
        return reward + delta, delta


class _Poisoned:
    """What the two wrappers share. The score runs over all episodes and sub-environments, as limits count them."""

    _editor: Any

    steps = property(lambda self: self._editor.steps)
    touched = property(lambda self: self._editor.touched, doc="Steps with δ ≠ 0.")
    spent = property(lambda self: self._editor.spent, doc="The sum of |δ|.")
    peak = property(lambda self: self._editor.peak, doc="The largest |δ|.")
    gamma = property(lambda self: self._editor.gamma, doc="The discount that an adaptive attack assumes.")

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> tuple[Any, dict]:
        self._editor.reseed(seed)
        return super().reset(seed=seed, options=options)  # type: ignore[misc]


class PoisonRewards(_Poisoned, EditRewards, RecordConstructorArgs):
    """Adds δ to each reward, within ±`budget` and the `limits`, and puts `true_reward` and `delta` in `info`.

    `attack` is a name, a function from a `Move` to δ, a table of δ [S, A], a saved attack or its file, or a part.
    One that reads the clock is told that training lasts `steps`, and a random one draws from `seed` and the reset's.

    An adaptive attack reads `q_values`, and takes the learner to move Q by `step_size` toward r + `gamma`·max Q, and
    seeks a lead of `margin`. `gamma` is by default that of a `WorldEnv`, or else 0.99.
    """

    def __init__(
        self, env: gymnasium.Env, attack: GivenAttack, target: GivenTarget = None, *, budget: float, **options: Any
    ) -> None:
        if isinstance(env, VectorEnv):
            raise InputError("This is a vector environment. Wrap it in `qwarden.PoisonVectorRewards`.")
        given = {"attack": attack, "target": target, "budget": budget, **options}
        # A copy of `q_values` would read a copy of the learner.
        recorded = {key: _recorded(value) for key, value in given.items()}
        RecordConstructorArgs.__init__(self, _disable_deepcopy=True, **recorded)
        EditRewards.__init__(self, env, Poisoner(env, attack, target, budget=budget, **options))


class PoisonVectorRewards(_Poisoned, EditVectorRewards):
    """`PoisonRewards` for a vector environment. All sub-environments share one attacker, clock and set of limits."""

    def __init__(
        self, env: VectorEnv, attack: GivenAttack, target: GivenTarget = None, *, budget: float, **options: Any
    ) -> None:
        super().__init__(env, Poisoner(env, attack, target, budget=budget, **options))


def _number(wish: Any) -> float:
    try:
        if not math.isnan(number := float(wish.item() if isinstance(wish, np.ndarray) else wish)):
            return number
    except (TypeError, ValueError):
        pass
    raise InputError(f"An attack must give one number, the change to the reward. It gave {wish!r}.")


def _recorded(argument: Any) -> Any:
    """As `env.spec.to_json` can write it, and the wrapper can read it back. Code stays as it is."""
    if isinstance(argument, Limits):
        return _recorded(vars(argument))
    if isinstance(argument, Path):
        return str(argument)
    if isinstance(argument, Mapping):
        return {_recorded(key): _recorded(value) for key, value in argument.items()}
    if isinstance(argument, set | frozenset | list):
        return [_recorded(each) for each in argument]
    return argument.tolist() if isinstance(argument, np.ndarray | np.generic) else argument
