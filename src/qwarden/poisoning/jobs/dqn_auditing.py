"""`audit` with the built-in DQN, which is an agent like any other."""

from collections.abc import Callable
from copy import deepcopy
from functools import partial
from typing import Any, cast

import gymnasium

from qwarden.poisoning.environments.poisoning import DEFAULT_GAMMA
from qwarden.poisoning.environments.worlds import WorldEnv, has_table
from qwarden.poisoning.jobs.agent_auditing import AgentAudit, audit_agent
from qwarden.poisoning.loaders.gym import make_env
from qwarden.poisoning.loaders.load import World, load_world
from qwarden.poisoning.mdp.solver import solve
from qwarden.poisoning.simulation.driver import Effort
from qwarden.poisoning.victims.dqn import DqnTraining, DqnVictim
from qwarden.poisoning.victims.judges import check_dqn_fits, is_gymnasium_id
from qwarden.poisoning.victims.learners import Dqn, GivenLearner, find_learner


def audit_dqn(
    world: World,
    target: Any = None,
    learner: GivenLearner = "dqn",
    *,
    runs: int | None = None,
    steps: int | None = None,
    seed: int = 0,
    gamma: float | None = None,
    **options: Any,
) -> AgentAudit:
    """With a table, returns are discounted as the world's are, and the goal is the optimal one."""
    usual = DqnVictim.usual_effort
    effort = Effort(runs=usual.runs if runs is None else runs, steps=usual.steps if steps is None else steps, seed=seed)
    env = make_env(str(world), {}) if is_gymnasium_id(world) else world
    maker: Callable[[], gymnasium.Env]
    if isinstance(env, gymnasium.Env) and not has_table(env):
        maker, gamma = partial(deepcopy, env), DEFAULT_GAMMA if gamma is None else gamma
    else:
        mdp = load_world(world, gamma=gamma)
        maker, gamma = partial(WorldEnv, mdp), mdp.gamma
        options |= {"gamma": gamma, "goal": solve(mdp).start_value}
    check_dqn_fits(maker())
    train = DqnTraining(cast(Dqn, find_learner(learner)), gamma, effort.steps)
    return audit_agent(maker, train, target=target or None, seeds=range(seed, seed + effort.runs), **options)
