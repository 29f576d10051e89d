"""The part of `qwarden audit` that is for a user's own agent."""

from dataclasses import dataclass
from typing import Annotated, Any

import qwarden
from qwarden.cli.poisoning.options import TargetOptions, WorldOptions, keywords, option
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
        from qwarden.poisoning.victims.agents.given import USUAL_SEEDS, find_train

        # First, as the user's module may register the world.
        train = find_train(self.agent or "", steps, keywords(self.agent_arg, "--agent-arg"))
        seeds = range(seed, seed + (USUAL_SEEDS if runs is None else runs))
        return qwarden.audit_agent(
            world.maker(), train, target=target.read(None), seeds=seeds,
            gamma=1.0 if world.gamma is None else world.gamma, scheduler=self.scheduler, **options,
        )  # fmt: skip

    def check(self, *, is_dqn: bool, learner_given: bool) -> None:
        if self.agent and learner_given:
            raise InputError("--agent brings its own learner. Give its options with --agent-arg.")
        if not self.agent and (self.agent_arg or (self.scheduler and not is_dqn)):
            raise InputError("--agent-arg and --scheduler go with --agent.")
