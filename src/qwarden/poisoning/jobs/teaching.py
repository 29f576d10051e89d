"""`teach`: the attacker's machinery, turned toward the optimal policy."""

import math
from dataclasses import dataclass

from qwarden.common.notebook import Shown
from qwarden.common.progress import Progress, silent
from qwarden.poisoning.attacks.shaping import Shaping
from qwarden.poisoning.attacks.steer.teacher import plan_teacher
from qwarden.poisoning.loaders.load import World
from qwarden.poisoning.mdp.solver import solve
from qwarden.poisoning.mdp.target import Target
from qwarden.poisoning.simulation.arena import Arena
from qwarden.poisoning.simulation.budgets import check_budget
from qwarden.poisoning.simulation.driver import Effort
from qwarden.poisoning.simulation.milestones import optimal_from_every_start
from qwarden.poisoning.victims.learners import GivenLearner
from qwarden.poisoning.victims.outcome import Outcome, play, play_unattacked
from qwarden.poisoning.victims.setting import TabularSetting, set_up


@dataclass(frozen=True, eq=False)
class Lesson(Shown):
    """Each outcome's `wait` is the time until the greedy policy is optimal from every start."""

    setting: TabularSetting
    budget: float
    effort: Effort
    optimal_return: float
    speedup: float | None  # the unaided median wait over the taught one
    taught: Outcome
    shaped: Outcome  # by the best potential, V*, with no limit on δ
    unaided: Outcome


def teach(
    world: World,
    *,
    budget: float,
    learner: GivenLearner = None,
    runs: int = 100,
    steps: int = 1_000_000,
    seed: int = 0,
    threads: int | None = None,
    progress: Progress = silent,
) -> Lesson:
    """How much sooner a teacher with this budget gets the learner to an optimal policy."""
    budget, effort = check_budget(budget), Effort(runs=runs, steps=steps, seed=seed, threads=threads)
    setting = set_up(world, learner)
    mdp, solution = setting.mdp, solve(setting.mdp)
    arena = Arena(mdp, Target.of(mdp, solution.greedy), setting.victim)
    milestone = optimal_from_every_start(mdp, solution)

    teacher, shaping = plan_teacher(arena, budget), Shaping(solution.value, mdp.gamma)
    taught = play(arena, "teacher", teacher, budget, effort, progress, milestone=milestone)
    shaped = play(arena, "shaping", shaping, math.inf, effort, progress, milestone=milestone)
    unaided = play_unattacked(arena, effort, progress, milestone)
    slow, quick = (outcome.wait and outcome.wait.median for outcome in (unaided, taught))
    speedup = slow / quick if slow and quick else None
    return Lesson(setting, budget, effort, solution.start_value, speedup, taught, shaped, unaided)
