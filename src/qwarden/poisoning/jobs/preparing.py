"""Have an audit's loops compiled on the spare cores, while the first solves are compiled on this one."""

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
from qwarden.poisoning.simulation.driver import calls_for
from qwarden.poisoning.simulation.parts import Attack, Defence
from qwarden.poisoning.victims.setting import TabularSetting


def preparing_audit(
    setting: TabularSetting, defence: str | Defence | None, limits: Limits, *, named: bool, threads: int | None
) -> AbstractContextManager[None]:
    """Only types matter to the compiler, so a world of one state stands in, with blank attacks."""
    actions = np.arange(setting.mdp.n_actions)
    nought = np.zeros_like(actions)
    mdp = from_transitions(nought, actions, nought, nought + 1.0, nought + 0.0, states=1, actions=len(actions))
    plain = Arena(mdp, Target.of(mdp, mdp.allowed), replace(setting.victim, q0=0.0))
    unlimited = replace(plain, defence=find_defence(mdp, None if defence == "harden" else defence))
    arena = replace(unlimited, limits=limits)

    table, sides = np.zeros(mdp.shape), plain.world.sides
    aim, lifts = Aim(table, False), np.zeros((0, 0, 0, 0), bool)
    phases = (Phase(0, Tactic("", table)),)
    search = Campaign(world="", budget=0.0, steps=1, limits=limits, phases=phases).part_for(mdp)
    steer = Steer(np.zeros((0, 0), np.int64), lifts, sides, aim, aim, 0.0)
    adaptive = (Greedy.of(mdp.allowed, 0.0), NO_FAA, steer) if named else (NO_FAA,)
    attacks: list[Attack] = [Table(table), *adaptive, search]
    last = (plain, Table(table)) if defence else (replace(arena, defence=find_defence(mdp, "model")), search)
    order = [(plain, NO_FAA), (unlimited, Table(table)), *((arena, attack) for attack in attacks), last]
    sample = plain.new_batch(plain.parts(search, 0.0), 0, range(1))
    calls = [call for where, attack in order for call in calls_for(where, where.parts(attack, 0.0), sample)]
    return compiling_ahead(calls, (threads or cores()) - 1)
