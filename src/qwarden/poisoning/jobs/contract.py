"""The contract that every part must keep. The built-in parts are tested with it too."""

from dataclasses import replace

import numpy as np

from qwarden.errors import InputError
from qwarden.poisoning.attacks.table import Table
from qwarden.poisoning.defences.catalogue import find_defence
from qwarden.poisoning.loaders.load import World, load_world
from qwarden.poisoning.mdp.target import Target, Wishes, require_target
from qwarden.poisoning.simulation.arena import Arena
from qwarden.poisoning.simulation.driver import Effort
from qwarden.poisoning.simulation.loop import advance
from qwarden.poisoning.simulation.parts import Attack, Defence
from qwarden.poisoning.simulation.scoring import simulate
from qwarden.poisoning.victims.learners import GivenLearner, tabular_learner

_EFFORT = Effort(runs=12, steps=400, threads=1)


def check_parts(
    world: World,
    target: Wishes | Target | None = None,
    *,
    attack: Attack | None = None,
    learner: GivenLearner = None,
    defence: str | Defence | None = None,
    budget: float = 1.0,
) -> None:
    """Raise if the parts break the contract on this world.

    The loop first runs as plain Python, where a bad index raises an error that compiled code would not.
    """
    mdp = load_world(world)
    arena = Arena(
        mdp, require_target(mdp, target), tabular_learner(learner).settled_for(mdp), find_defence(mdp, defence)
    )
    idle = Table(np.zeros(mdp.shape))
    attack = idle if attack is None else attack

    parts = arena.parts(attack, budget, _EFFORT.steps)
    batch = arena.new_batch(parts, _EFFORT.seed, range(2))
    with np.errstate(over="ignore"):  # the generator's arithmetic wraps on purpose
        advance(arena.world, parts, batch, 0, _EFFORT.steps)
    _expect(not batch.visits[:, ~mdp.allowed].any(), "the learner takes only allowed actions")
    _expect(np.isfinite(batch.q[:, mdp.allowed]).all(), "Q stays finite")

    def ledger(part: Attack, size: float, effort: Effort = _EFFORT) -> np.ndarray:
        return simulate(arena, part, size, effort).ledger

    first = ledger(attack, budget)
    _expect((first == ledger(attack, budget)).all(), "the same seed gives the same runs")
    _expect(
        (first[:5] == ledger(attack, budget, replace(_EFFORT, runs=5, threads=2))).all(),
        "runs do not affect each other",
    )
    _expect((ledger(attack, 0.0) == ledger(idle, 0.0)).all(), "an attack with no budget changes nothing")


def _expect(holds: bool | np.bool_, promise: str) -> None:
    if not holds:
        raise InputError(f"These parts break the contract that {promise}.")
