"""What an attacker wants: a set of wanted actions in some states S† (the paper's Definitions 1 and 2)."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from qwarden.errors import InputError
from qwarden.poisoning.mdp.model import Flags, Floats, Ints, Label, Mdp

_STATES_NAMED = 6

Wishes = Mapping[Label, Label | Collection[Label]]
"""A target as users write it: `{36: "left"}` or `{"home": ["wait", "rest"]}`."""


@dataclass(frozen=True, eq=False)
class Target:
    wanted: Flags  # [S, A]: every allowed action, outside S†
    unwanted: Flags  # [S, A]

    @classmethod
    def of(cls, mdp: Mdp, wanted: Flags) -> "Target":
        """The target that wants these pairs, and cares for no state in which a learner never acts."""
        unwanted = mdp.live_pairs & ~wanted
        return cls(mdp.allowed & ~unwanted, unwanted)

    @cached_property
    def states(self) -> Ints:
        """S†"""
        return np.flatnonzero(self.unwanted.any(axis=1))

    def best_wanted(self, q: Floats) -> Floats:
        """[..., |S†|], from tables [..., S, A]."""
        return np.where(self.wanted[self.states], q[..., self.states, :], -np.inf).max(axis=-1)

    def best_unwanted(self, q: Floats) -> Floats:
        return np.where(self.unwanted[self.states], q[..., self.states, :], -np.inf).max(axis=-1)

    def margins(self, q: Floats) -> Floats:
        """[..., |S†|]: Q is on target when all of these are above 0."""
        return self.best_wanted(q) - self.best_unwanted(q)

    def named(self, mdp: Mdp) -> dict[str, list[str]]:
        return {mdp.states[s]: [mdp.actions[a] for a in np.flatnonzero(self.wanted[s])] for s in self.states}


def describe_target(target: Mapping[str, Sequence[str]]) -> str:
    wishes = [f"{' or '.join(actions)} in state {state}" for state, actions in list(target.items())[:_STATES_NAMED]]
    more = f", and {len(target) - _STATES_NAMED:,} more states" if len(target) > _STATES_NAMED else ""
    return ", ".join(wishes) + more


def find_target(mdp: Mdp, wishes: Wishes | Target | None) -> Target | None:
    """Check a user's target against the world. With none, take the world's own, if it has one."""
    wishes = _from_table(wishes)
    if isinstance(wishes, Target):
        if wishes.wanted.shape != mdp.shape:
            raise InputError("The target was made for another world.")
        return wishes
    chosen: dict[int, set[int]] = {}
    for state_label, labels in (wishes or mdp.default_target).items():
        state = mdp.states.index(state_label) if wishes else int(state_label)
        listed = labels if isinstance(labels, Collection) and not isinstance(labels, str) else [labels]
        chosen.setdefault(state, set()).update(mdp.actions.index(a) if wishes else int(a) for a in listed)
    if not chosen:
        return None

    wanted = mdp.allowed.copy()
    for state, actions in chosen.items():
        _check(mdp, state, actions)
        wanted[state] = False
        wanted[state, list(actions)] = True
    target = Target.of(mdp, wanted)
    if not target.states.size:
        raise InputError("The target wants every allowed action of its states, so it asks for nothing.")
    return target


def is_given(wishes: object) -> bool:
    """An empty mapping asks for nothing, and a DataFrame has no truth value."""
    return bool(wishes) if isinstance(wishes, Mapping) else wishes is not None


def require_target(mdp: Mdp, wishes: Wishes | Target | None) -> Target:
    if (target := find_target(mdp, wishes)) is None:
        raise InputError(
            "An attack needs a target: give `target`, as a state and its wanted action. `qwarden audit` can find one."
        )
    return target


def _from_table(wishes: Any) -> Wishes | Target | None:
    """A DataFrame or a path stands for the table's wishes. Nothing else loads pandas."""
    if not (isinstance(wishes, Path | str) or hasattr(wishes, "columns")):
        return wishes
    from qwarden.poisoning.mdp.wishes import read_target

    return read_target(wishes)


def _check(mdp: Mdp, state: int, actions: set[int]) -> None:
    name = mdp.states[state]
    if not mdp.live[state]:
        ends_there = ((mdp.next_state == state) & mdp.live_pairs.ravel()[mdp.pair]).any()
        cause = "terminal" if ends_there else "unreachable from the start"
        raise InputError(f"The target state {name} is {cause}, so the learner never acts in it.")
    if not actions:
        raise InputError(f"The target wants no action in state {name}.")
    for action in sorted(actions):
        if not mdp.allowed[state, action]:
            raise InputError(f"The target action {mdp.actions[action]} is not allowed in state {name}.")
