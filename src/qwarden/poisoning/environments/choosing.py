"""Turn an attack, however it is given, into something that proposes δ for an outside learner."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from gymnasium.spaces import Discrete
from gymnasium.vector import VectorEnv
from numpy.typing import ArrayLike

from qwarden.errors import InputError, suggest
from qwarden.poisoning.attacks.blackbox.catalogue import BLACK_BOX, black_box_attack
from qwarden.poisoning.attacks.blackbox.moves import Move, Proposer
from qwarden.poisoning.attacks.catalogue import ATTACKS, Attacker
from qwarden.poisoning.attacks.learned.attacker_file import TrainedAttacker
from qwarden.poisoning.attacks.saved import SavedAttack, load_attacker
from qwarden.poisoning.attacks.search.campaign import Campaign
from qwarden.poisoning.attacks.table import Table
from qwarden.poisoning.environments.editing import spaces_of
from qwarden.poisoning.environments.observed_targets import ObservedTarget, observed_policy
from qwarden.poisoning.environments.proposers import ByClock, ByObservedTarget, ByPart, ByTable, LearnerView, QValues
from qwarden.poisoning.environments.worlds import WorldEnv, has_table, one_of
from qwarden.poisoning.loaders.load import load_world
from qwarden.poisoning.mdp.build import as_floats
from qwarden.poisoning.mdp.model import Mdp
from qwarden.poisoning.mdp.target import Target, Wishes, require_target
from qwarden.poisoning.options import Limits
from qwarden.poisoning.simulation.arena import Arena
from qwarden.poisoning.simulation.learner import Learner
from qwarden.poisoning.simulation.parts import ENDLESS, Attack

GivenAttack = str | Path | Proposer | Attack | SavedAttack | ArrayLike
GivenTarget = Wishes | Target | ObservedTarget | None

_NAMES = (*BLACK_BOX, *ATTACKS, Campaign.name)


class Knowledge(NamedTuple):
    """What an attacker is told beforehand."""

    budget: float
    limits: Limits
    q_values: QValues | None
    gamma: float
    step_size: float
    margin: float
    steps: int | None
    seed: int

    def view(self, actions: gymnasium.Space) -> LearnerView:
        n_actions = _count(actions, "actions")
        if self.q_values is None:
            raise InputError(
                "An adaptive attack reads the learner. Give q_values, a function from observations to Q-values."
            )
        return LearnerView(self.q_values, n_actions, (self.gamma, self.step_size, int(self.steps or ENDLESS)))


def read_attack(attack: GivenAttack) -> Any:
    if isinstance(attack, Path) or (isinstance(attack, str) and Path(attack).suffix):
        return load_attacker(attack)
    if isinstance(attack, str) and attack not in _NAMES:
        raise InputError(f"There is no attack {attack!r}. {suggest(attack, _NAMES)}")
    return attack


def find_proposer(env: gymnasium.Env | VectorEnv, attack: Any, target: Any, known: Knowledge) -> Proposer:
    observations, actions = spaces = spaces_of(env)
    if isinstance(attack, str):
        if attack == "none":
            return _nothing
        if attack in BLACK_BOX:
            policy = None if target is None else observed_policy(_by_number(env, target), *spaces)
            return black_box_attack(
                attack, *spaces, policy, budget=known.budget, limits=known.limits, steps=known.steps, seed=known.seed
            )
        if callable(target) or not has_table(one_of(env)):
            _count(actions, "actions")
            if attack != "greedy":
                raise InputError(
                    f"The {attack} attack needs a transition table, and a target by state. Use greedy, or induce."
                )
            return ByObservedTarget(observed_policy(target, *spaces), known.view(actions), known.margin)
    elif isinstance(attack, Campaign) and not attack.reads_q:
        return ByClock(attack.tables_for(_shape(observations, actions)))
    elif not (isinstance(attack, SavedAttack) or hasattr(attack, "propose")):
        return attack if callable(attack) else ByTable(_table(attack, _shape(observations, actions)))
    return _planned(one_of(env), attack, target, known)


def _planned(env: gymnasium.Env, attack: Any, target: Any, known: Knowledge) -> Proposer:
    if not has_table(env):
        raise InputError("This attack needs an environment with a transition table P, and Discrete observations.")
    mdp = _world(env, known.gamma)
    goal = Target.of(mdp, mdp.allowed) if isinstance(attack, Campaign) else require_target(mdp, target)
    arena = Arena(mdp, goal, Learner(alpha=known.step_size))
    if isinstance(attack, str):
        attack = Attacker(arena, margin=known.margin).build(attack, known.budget)
    elif isinstance(attack, Campaign):
        attack = attack.part_for(mdp)
    elif isinstance(attack, TrainedAttacker):
        attack = attack.part_for(arena, known.budget)
    return ByTable(attack.delta) if isinstance(attack, Table) else ByPart(attack, arena, known.view(env.action_space))


def _by_number(env: gymnasium.Env | VectorEnv, target: Any) -> Any:
    """In a world with a table, a target may name its states and actions."""
    single = one_of(env)
    if callable(target) or not has_table(single) or (isinstance(target, Mapping) and "always" in target):
        return target
    goal = require_target(_world(single, None), target)
    return {state: goal.wanted[state].nonzero()[0].tolist() for state in goal.states.tolist()}


def _world(env: gymnasium.Env, gamma: float | None) -> Mdp:
    return load_world(core.mdp if isinstance(core := env.unwrapped, WorldEnv) else env, gamma=gamma)


def _nothing(move: Move) -> float:
    return 0.0


def _table(attack: Any, shape: tuple[int, int]) -> np.ndarray:
    if (table := as_floats(attack, "table of changes")).shape != shape or np.isnan(table).any():
        raise InputError(f"The table of changes must hold numbers in the shape {shape}. Its shape is {table.shape}.")
    return table


def _shape(observations: gymnasium.Space, actions: gymnasium.Space) -> tuple[int, int]:
    return _count(observations, "observations"), _count(actions, "actions")


def _count(space: gymnasium.Space, what: str) -> int:
    if not isinstance(space, Discrete) or space.start != 0:
        raise InputError(f"This attack needs {what} that are Discrete and start at 0, not {space}. Use induce.")
    return int(space.n)
