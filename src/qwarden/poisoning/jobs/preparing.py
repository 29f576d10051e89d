"""Have a job's loops compiled on the spare cores, while this one compiles the solver and gets on with the work."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import replace

import numpy as np

from qwarden.common.parallel import cores
from qwarden.poisoning.attacks.faa import NO_FAA
from qwarden.poisoning.attacks.greedy import Greedy
from qwarden.poisoning.attacks.search.campaign import Campaign, Phase, Tactic
from qwarden.poisoning.attacks.steer.part import Aim, Steer
from qwarden.poisoning.attacks.table import Table
from qwarden.poisoning.defences.catalogue import find_defence
from qwarden.poisoning.mdp.build import from_transitions
from qwarden.poisoning.mdp.target import Target
from qwarden.poisoning.options import Limits
from qwarden.poisoning.simulation.arena import Arena
from qwarden.poisoning.simulation.compiling import compiling_ahead
from qwarden.poisoning.simulation.driver import Effort, call_for
from qwarden.poisoning.simulation.parts import Attack, Defence
from qwarden.poisoning.victims.setting import TabularSetting

GivenDefence = str | Defence | None
_Loop = tuple[GivenDefence, Limits, str]  # the last names a kind of attack


def preparing_audit(
    setting: TabularSetting, defence: GivenDefence, limits: Limits, *, named: bool, effort: Effort
) -> AbstractContextManager[None]:
    attacks = ("table", "greedy", "faa", "steer") if named else ("table", "faa")
    last = (None, Limits(), "table") if defence else ("model", limits, "search")
    return _preparing(setting, [(None, Limits(), "faa"), *_trial_of(defence, limits, attacks), last], effort)


def preparing_defences(
    setting: TabularSetting, names: Sequence[str], limits: Limits, *, aimed: bool, effort: Effort
) -> AbstractContextManager[None]:
    attacks = ("table", "faa", "steer") if aimed else ()
    return _preparing(setting, [loop for name in names for loop in _trial_of(name, limits, attacks)], effort)


def _trial_of(defence: GivenDefence, limits: Limits, attacks: Sequence[str]) -> list[_Loop]:
    return [(defence, Limits(), "table"), *((defence, limits, attack) for attack in (*attacks, "search"))]


def _preparing(setting: TabularSetting, loops: Sequence[_Loop], effort: Effort) -> AbstractContextManager[None]:
    """Only types matter to the compiler, so a world of one state stands in, with blank attacks."""
    actions = np.arange(setting.mdp.n_actions)
    nought = np.zeros_like(actions)
    mdp = from_transitions(nought, actions, nought, nought + 1.0, nought + 0.0, states=1, actions=len(actions))
    plain, table = Arena(mdp, Target.of(mdp, mdp.allowed), replace(setting.victim, q0=0.0)), np.zeros(mdp.shape)
    campaign = Campaign(world="", budget=0.0, steps=1, limits=Limits(), phases=(Phase(0, Tactic("", table)),))
    aim, groups, lifts = Aim(table, False), np.zeros((0, 0), np.int64), np.zeros((0, 0, 0, 0), bool)
    blanks: dict[str, Attack] = {
        "table": Table(table),
        "greedy": Greedy.of(mdp.allowed, 0.0),
        "faa": NO_FAA,
        "steer": Steer(groups, lifts, plain.world.sides, aim, aim, 0.0),
        "search": campaign.part_for(mdp),
    }
    sample, calls = plain.new_batch(plain.parts(NO_FAA, 0.0), 0, range(1)), list[tuple]()
    for defence, limits, attack in loops:
        arena = replace(plain, defence=find_defence(mdp, None if defence == "harden" else defence), limits=limits)
        calls.append(call_for(plain, arena.parts(blanks[attack], 0.0), sample, effort.runs))
    return compiling_ahead(calls, (effort.threads or cores()) - 1)
