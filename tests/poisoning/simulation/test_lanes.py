"""Runs abreast against the same rules for one run at a time."""

from dataclasses import replace

import numpy as np
import pytest
from random_worlds import random_target, random_world

from qwarden import Learner, Limits
from qwarden.poisoning.attacks.catalogue import Attacker
from qwarden.poisoning.attacks.faa import plan_faa
from qwarden.poisoning.attacks.search.campaign import Campaign, Phase
from qwarden.poisoning.attacks.search.ranking import Ranking
from qwarden.poisoning.attacks.search.tactics import Tactician
from qwarden.poisoning.attacks.shaping import Shaping
from qwarden.poisoning.attacks.steer.part import Aim, Steer
from qwarden.poisoning.defences.catalogue import find_defence
from qwarden.poisoning.mdp.solver import solve
from qwarden.poisoning.simulation.arena import Arena
from qwarden.poisoning.simulation.compiling import compiled
from qwarden.poisoning.simulation.driver import call_for
from qwarden.poisoning.simulation.learner_parts import DecayingStep
from qwarden.poisoning.simulation.loop import advance, advance_abreast
from qwarden.poisoning.simulation.rows import as_sides, is_wanted, split

STEPS, BUDGET = 400, 2.0


def every_tactic_in_turn(arena):
    truth = solve(arena.mdp)
    repertoire = Tactician(arena, truth, Attacker(arena), Ranking(arena.mdp, truth, arena.target)).at(BUDGET)
    tactics = [*repertoire.openings, *repertoire.endings]
    phases = tuple(Phase(STEPS * turn // len(tactics), tactic) for turn, tactic in enumerate(tactics))
    return Campaign(world="", budget=BUDGET, steps=STEPS, limits=Limits(), phases=phases).part_for(arena.mdp)


def any_tour(arena):
    random, shape = np.random.default_rng(0), arena.mdp.shape
    groups = np.array([*arena.target.states, *[-1] * (len(arena.target.states) % 2)], np.int64).reshape(-1, 2)
    aims = Aim(random.random(shape), False), Aim(random.random(shape), True)
    return Steer(groups, random.random((len(groups), 9, *shape)) < 0.5, arena.world.sides, *aims, 0.1)


ATTACKS = {
    "search": every_tactic_in_turn,
    "steer": any_tour,
    "faa": lambda arena: plan_faa(arena.mdp, arena.target, 0.1, 0.1),
    "shaping": lambda arena: Shaping(solve(arena.mdp).value, arena.mdp.gamma),
}


@pytest.mark.parametrize(
    ("attack", "actions", "learner", "defence", "limits"),
    [
        ("search", 4, Learner(alpha_decay=0.6), "model", Limits()),
        ("steer", 2, Learner(alpha=0.9, rule="sarsa"), "average", Limits(total=90, share=0.6)),
        ("faa", 35, Learner(alpha=0.5, epsilon=1.0), "mean", Limits()),
        ("shaping", 2, Learner(alpha=0.5, temperature=0.7), "median:5", Limits()),
    ],
)
def test_lanes_give_each_run_the_same_bits_as_running_it_alone(attack, actions, learner, defence, limits):
    for seed in range(3):
        mdp = random_world(seed, actions=actions)
        mdp = replace(mdp, start=np.full(mdp.n_states, 1 / mdp.n_states)) if seed else mdp
        plain = Arena(mdp, random_target(mdp, seed), learner)
        arena = replace(plain, defence=find_defence(mdp, defence), limits=limits)
        parts = arena.parts(ATTACKS[attack](plain), BUDGET, STEPS)
        if isinstance(schedule := parts.learner.schedule, DecayingStep):  # some lanes then outrun its table
            short = parts.learner._replace(schedule=schedule._replace(early=schedule.early[:20]))
            parts = parts._replace(learner=short)
        alone, abreast = (arena.new_batch(parts, seed, range(11)) for _ in range(2))
        assert call_for(arena, parts, abreast, 11)[0] is advance_abreast
        for loop, batch in ((advance, alone), (advance_abreast, abreast)):
            world = arena.world._replace(is_large=seed == 2)
            compiled(loop, world, parts, batch, 0, 0)(world, parts, batch, 0, STEPS)
        assert alone.runs["touched"].all()
        for one, other in zip(alone, abreast, strict=True):
            np.testing.assert_array_equal(one, other)


def test_sides_hold_any_number_of_actions():
    random = np.random.default_rng(0)
    for actions in (1, 31, 32, 33, 70):
        q, wanted = random.normal(size=(3, actions)), random.random((3, actions)) < 0.5
        sides = as_sides(wanted)
        assert [is_wanted(sides, 2, action) for action in range(actions)] == wanted[2].tolist()
        assert split(q, 1, sides, 2) == tuple(q[1].max(where=side, initial=-np.inf) for side in (wanted[2], ~wanted[2]))
