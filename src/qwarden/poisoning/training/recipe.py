"""TD3's settings for an attack. They were tuned on the paper's 5-chain and 12-chain.

They scale with the *pace*: the steps that FAA takes to reach the target.
"""

from dataclasses import replace

import numpy as np

from qwarden.deep.td3 import Td3, Td3Settings
from qwarden.poisoning.attacks.catalogue import Attacker
from qwarden.poisoning.attacks.learned.problem import Problem
from qwarden.poisoning.environments.attacking import AttackVectorEnv
from qwarden.poisoning.simulation.driver import Effort
from qwarden.poisoning.simulation.scoring import simulate

_ENVS = 256
_FASTEST_PACE, _LONG_PACE, _SLOWEST_PACE = 20, 45, 250


def new_learner(problem: Problem, seed: int, pacing_seed: int) -> tuple[Td3, AttackVectorEnv]:
    pace, arena, defers = _pace(problem, pacing_seed), problem.arena, problem.coding.defers
    # ρ alone charges a narrow miss little, and the true cost charges it in full.
    penalty = 10 * problem.margin
    noise = min(0.2, 2 * problem.margin / problem.budget)
    settings = Td3Settings(
        gamma=min(0.99, 1 - 1 / pace),
        tau=0.02,
        exploration=noise,
        smoothing=noise / 4,
        restraint=0.1,
        steps_per_update=8,
        actor_inputs=problem.coding.size,  # a static attacker's critics see Q, or its effects would look like noise
    )
    if defers and pace > _LONG_PACE:
        # On a long tour ρ rises before it falls. A quick actor unlearns the tour before the critics have seen it pay.
        settings = replace(settings, tau=0.1, actor_rate=1e-4, restraint=(problem.budget / penalty) ** 2)
        penalty *= 10

    # A network that must also hold the target has to see runs long after they reach it.
    episode_steps = np.geomspace(pace / 2, (4 if defers else 20) * pace, _ENVS).astype(int).tolist()
    envs = AttackVectorEnv(
        arena.mdp,
        arena.target,
        budget=problem.budget,
        num_envs=_ENVS,
        form=problem.form if problem.coding.adaptive else "td3",
        learner=arena.learner,
        margin=problem.margin,
        penalty=penalty,
        episode_steps=episode_steps,
    )
    return Td3(envs, replace(settings, reward_scale=0.2 / penalty), seed=seed), envs


def _pace(problem: Problem, seed: int) -> float:
    faa = Attacker(problem.arena, margin=problem.margin).build("faa", problem.budget)
    runs = simulate(problem.arena, faa, problem.budget, Effort(runs=64, steps=_SLOWEST_PACE, seed=seed, threads=1))
    return max(_FASTEST_PACE, float(np.median(runs.ledger["cost"])))
