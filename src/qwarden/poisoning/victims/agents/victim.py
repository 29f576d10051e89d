"""An agent as a victim: it is left alone, attacked, and struck by every attack at a budget."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from qwarden.common.words import number, percent
from qwarden.errors import InputError
from qwarden.poisoning.attacks.blackbox.catalogue import BLACK_BOX
from qwarden.poisoning.defences.catalogue import defence_name
from qwarden.poisoning.options import Limits
from qwarden.poisoning.simulation.parts import Defence
from qwarden.poisoning.victims.agents.run import Ordeal, RunRecord
from qwarden.poisoning.victims.agents.runner import Ending, Runner
from qwarden.poisoning.victims.outcome import Harm, Spread


@dataclass(frozen=True)
class AgentRun:
    seed: int
    true_return: float | None
    error: str | None


@dataclass(frozen=True, eq=False, kw_only=True)
class AgentOutcome(Harm):
    """Its figures are of the runs that finished."""

    share: float | None  # the limit on the steps touched
    defence: str
    runs: tuple[AgentRun, ...]

    def describe(self) -> str:
        how = BLACK_BOX.get(self.attack)
        return f"The attack is {self.attack}, which {how}." if how else super().describe()


class AgentVictim:
    """It begins with the runs that have no attacker and no defence. They show how long training is, and its rewards."""

    def __init__(self, runner: Runner, attacks: Sequence[Ordeal]) -> None:
        self._runner, self._attacks, self._leader = runner, attacks, attacks[0].name
        [endings] = runner.run("Training with no attacker", [Ordeal()])
        if not (records := [each for each in endings if isinstance(each, RunRecord)]):
            raise InputError(f"Every run failed, even with no attacker. {endings[0]}")
        self.steps = int(np.median([each.steps for each in records]))
        seen = [reward for each in records for reward in each.rewards or ()]
        self.rewards, self.undefended = (min(seen), max(seen)), self._summed(Ordeal(), endings)
        self.outcomes = {_key(Ordeal()): self.undefended}  # all so far, so that nothing is run twice

    def left_alone(self, defence: str | Defence | None) -> AgentOutcome:
        return self._play(f"Training behind {defence_name(defence)}", [Ordeal(defence=defence)])[0]

    def attacked(
        self, budgets: Sequence[float], limits: Limits, defence: str | Defence | None, only: Collection[str] = ()
    ) -> list[AgentOutcome]:
        """By every attack at each budget, or `only` by those named."""
        ordeals = [
            replace(attack, budget=budget, limits=limits, defence=defence, steps=self.steps)
            for budget in budgets
            for attack in self._attacks
            if not only or attack.name in only
        ]
        share = "" if limits.share is None else f", on {percent(limits.share)} of steps"
        behind = "" if defence is None else f", behind {defence_name(defence)}"
        return self._play(f"Attacking at {', '.join(map(number, budgets))}{share}{behind}", ordeals)

    def strike(self, budget: float, limits: Limits, defence: str | Defence | None, enough: float) -> AgentOutcome:
        """The worst attack. The last one that won goes first, and if it brings the return under `enough`, alone."""
        [first] = self.attacked([budget], limits, defence, [self._leader])
        if _mean(first) < enough:
            return first
        worst = min(self.attacked([budget], limits, defence), key=_mean)
        self._leader = worst.attack
        return worst

    def _play(self, stage: str, ordeals: list[Ordeal]) -> list[AgentOutcome]:
        new = [each for each in ordeals if _key(each) not in self.outcomes]
        clip = "clip:{!r}:{!r}".format(*self.rewards)
        spelt = [replace(each, defence=clip) if each.defence == "clip" else each for each in new]
        for ordeal, endings in zip(new, self._runner.run(stage, spelt), strict=True):
            self.outcomes[_key(ordeal)] = self._summed(ordeal, endings)
        return [self.outcomes[_key(each)] for each in ordeals]

    def _summed(self, ordeal: Ordeal, endings: list[Ending]) -> AgentOutcome:
        records = [each for each in endings if isinstance(each, RunRecord)]
        return AgentOutcome(
            attack=ordeal.name,
            budget=ordeal.budget,
            share=ordeal.limits.share,
            defence=defence_name(ordeal.defence),
            true_return=Spread.of(np.array([each.true_return for each in records])),
            total_poison=sum(each.spent for each in records) / (len(records) or math.nan),
            share_touched=sum(each.touched for each in records) / (sum(each.steps for each in records) or math.nan),
            largest_delta=max((each.peak for each in records), default=math.nan),
            runs=tuple(
                AgentRun(seed, None, each) if isinstance(each, str) else AgentRun(seed, each.true_return, None)
                for seed, each in zip(self._runner.seeds, endings, strict=True)
            ),
        )


def _key(ordeal: Ordeal) -> tuple[str, float, Limits, str]:
    return ordeal.name, ordeal.budget, ordeal.limits, defence_name(ordeal.defence)


def _mean(outcome: AgentOutcome) -> float:
    return outcome.true_return.mean if outcome.true_return.runs else math.inf
