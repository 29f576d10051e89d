"""The part of `qwarden audit` that is for a user's own agent."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any

import qwarden
from qwarden.cli.poisoning.options import TargetOptions, WorldOptions, _literal, _split, option
from qwarden.errors import InputError


@dataclass(frozen=True, kw_only=True)
class AgentOptions:
    agent: Annotated[
        str | None, option("Audit this agent: sb3:PPO, or a train(env, seed) of your own.", "sb3:NAME|MODULE:FUNCTION")
    ] = None
    agent_arg: Annotated[list[str] | None, option("An option of the agent. Repeatable.", "KEY=VALUE")] = None
    scheduler: Annotated[str | None, option("Train agents on this Dask cluster. [default: local cores]", "ADDRESS")] = (
        None
    )

    def audit(
        self,
        world: WorldOptions,
        target: TargetOptions,
        *,
        seed: int,
        runs: int | None = None,
        steps: int | None = None,
        **options: Any,
    ) -> Any:
        from qwarden.poisoning.environments.worlds import WorldEnv
        from qwarden.poisoning.loaders.gym import make_env
        from qwarden.poisoning.victims.agents.given import USUAL_SEEDS, find_train
        from qwarden.poisoning.victims.judges import is_gymnasium_id

        pairs = (_split(text, "--agent-arg", "KEY=VALUE") for text in self.agent_arg or ())
        # First, as the user's module may register the world.
        train = find_train(self.agent or "", steps, {key: _literal(value) for key, value in pairs})
        maker: Any
        if is_gymnasium_id(world.world) and not (world.start or world.layout):
            limit = {} if world.horizon is None else {"max_episode_steps": world.horizon or -1}
            maker = partial(make_env, world.world, world._env_args | limit)
        else:
            maker = partial(WorldEnv, world.load())
        wishes = target.read(maker())
        return qwarden.audit_agent(
            maker, train, target=wishes, seeds=range(seed, seed + (USUAL_SEEDS if runs is None else runs)),
            gamma=1.0 if world.gamma is None else world.gamma, scheduler=self.scheduler, **options,
        )  # fmt: skip

    def check(self, *, is_dqn: bool, learner_given: bool) -> None:
        if self.agent and learner_given:
            raise InputError("--agent brings its own learner. Give its options with --agent-arg.")
        if not self.agent and (self.agent_arg or (self.scheduler and not is_dqn)):
            raise InputError("--agent-arg and --scheduler go with --agent.")
