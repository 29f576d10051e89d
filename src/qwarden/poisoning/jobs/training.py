"""`train`: learn an attack with TD3, and keep the attacker with the least true cost on seeds of its own."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from qwarden.common.notebook import Shown
from qwarden.common.progress import Progress, silent
from qwarden.errors import InputError
from qwarden.poisoning.attacks.catalogue import DEFAULT_MARGIN
from qwarden.poisoning.attacks.learned.attacker_file import Origin, TrainedAttacker, read_trained
from qwarden.poisoning.attacks.learned.network import Weights
from qwarden.poisoning.attacks.learned.problem import Problem
from qwarden.poisoning.loaders.load import World
from qwarden.poisoning.mdp.target import Target, Wishes
from qwarden.poisoning.simulation.driver import Effort
from qwarden.poisoning.simulation.scoring import simulate
from qwarden.poisoning.victims.learners import GivenLearner
from qwarden.poisoning.victims.setting import TabularSetting, set_up

if TYPE_CHECKING:
    from qwarden.deep.td3 import Td3

DEFAULT_UPDATES = 40_000
MAX_UPDATES = 1_000_000_000

_UPDATES_A_CHECK = 4000
_UPDATES_A_REPORT = 160
_CHECK_STEPS = 4000


@dataclass(frozen=True)
class Check:
    updates: int
    cost: float  # steps off target, on average
    missing: float  # target states off target at the end, which settles a tie


@dataclass(frozen=True, eq=False, kw_only=True)
class Training(Shown):
    """`best.cost` is the least of several trials, and so too low. `attack` measures it on new seeds."""

    setting: TabularSetting
    attacker: TrainedAttacker
    file: Path | None
    updates: int
    resumed_from: int  # updates made before an interruption
    device: str
    check_runs: int
    check_steps: int
    best: Check
    checks: tuple[Check, ...]  # the first is of the untrained network, which adds nothing


def train(
    world: World,
    attack: str,
    target: Wishes | Target | None = None,
    *,
    budget: float,
    learner: GivenLearner = None,
    margin: float = DEFAULT_MARGIN,
    updates: int = DEFAULT_UPDATES,
    seed: int = 0,
    out: str | Path | None = None,
    threads: int | None = None,
    progress: Progress = silent,
) -> Training:
    """Train `td3-static`, `td3` or `faa+td3`. With `out` it saves the attacker, and resumes if it was interrupted."""
    from qwarden.deep.networks import device
    from qwarden.poisoning.training.checkpoint import Checkpoint
    from qwarden.poisoning.training.recipe import new_learner

    effort = Effort(steps=_CHECK_STEPS, seed=seed, threads=threads)
    if not isinstance(updates, int | np.integer) or not 1 <= updates <= MAX_UPDATES:
        raise InputError(f"The updates must be a whole number from 1 to {MAX_UPDATES:,}, not {updates}.")
    file, setting = _claim(out), set_up(world, learner)
    problem = Problem.of(setting.mdp, attack, target, budget=budget, learner=setting.victim, margin=margin)
    origin = Origin.of(problem, seed)

    progress("Preparing", 0.0)
    # Neither is the seed itself, so `attack` with that seed meets runs that training never saw.
    learning_seed, checking_seed = np.random.SeedSequence(seed).generate_state(2, np.uint64).tolist()
    td3, envs = new_learner(problem, learning_seed, checking_seed)
    # A network that defers to FAA is idle at most steps, which makes its runs cheap.
    effort = replace(effort, runs=500 if problem.coding.defers else 64, seed=checking_seed)

    def check(weights: Weights) -> tuple[int, float, float]:
        ledger = simulate(problem.arena, problem.part(weights, problem.budget), problem.budget, effort).ledger
        return td3.updates, float(ledger["cost"].mean()), float(ledger["missing"].mean())

    checkpoint, best = file and Checkpoint(file, origin, td3, envs), _weights(td3)
    best, history = checkpoint.restore(best) if checkpoint and checkpoint.path.exists() else (best, [check(best)])
    resumed_from = td3.updates
    while td3.updates < updates:
        least = min(row[1:] for row in history)
        next_check = min(updates, (td3.updates // _UPDATES_A_CHECK + 1) * _UPDATES_A_CHECK)
        while td3.updates < next_check:
            progress(f"Training {attack}: {td3.updates:,} updates, best cost {least[0]:,.1f}", td3.updates / updates)
            td3.learn(min(_UPDATES_A_REPORT, next_check - td3.updates))
        history.append(check(weights := _weights(td3)))
        if history[-1][1:] < least:
            best = weights
        if checkpoint:
            checkpoint.save(best, history)

    attacker, checks = TrainedAttacker(origin, best), tuple(Check(*row) for row in history)
    if file and checkpoint:
        attacker.save(file)
        checkpoint.path.unlink()
    return Training(
        setting=setting,
        attacker=attacker,
        file=file,
        updates=td3.updates,
        resumed_from=resumed_from,
        device=device(),
        check_runs=effort.runs,
        check_steps=effort.steps,
        best=min(checks, key=lambda each: (each.cost, each.missing)),
        checks=checks,
    )


def _weights(td3: "Td3") -> Weights:
    return Weights(*(np.array(array) for layer in td3.agent.actor for array in layer))


def _claim(out: str | Path | None) -> Path | None:
    """Better to fail now than after the training. Only an attacker is ever replaced."""
    if out is None:
        return None
    path = Path(out)
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.exists():
        try:
            read_trained(path)
        except InputError:
            raise InputError(f"{path} exists and is not an attacker. Choose another name.") from None
    return path
