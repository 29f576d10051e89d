"""An agent's audit in a few plain sentences. It is all measurement, and nothing is called safe."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from qwarden.common.words import at_most, number, percent
from qwarden.poisoning.victims.outcome import LEARNED, Spread
from qwarden.poisoning.victims.tolerance_words import budget_words, tolerated_words

if TYPE_CHECKING:
    from qwarden.poisoning.jobs.agent_auditing import AgentAudit


@dataclass(frozen=True)
class AgentLearning:
    """The agent with no attacker. With no goal, it has learned if it clearly beats a random policy."""

    learned: bool
    progress: float | None  # from 0, a random policy's return, to 1, the goal
    random_return: float
    goal: float | None


def learning_of(alone: Spread, random_returns: list[float], goal: float | None) -> AgentLearning:
    random = Spread.of(np.array(random_returns))
    gain = alone.mean - random.mean
    if goal is None or goal <= random.mean:
        return AgentLearning(gain > alone.doubt(random), None, random.mean, None)
    progress = gain / (goal - random.mean)
    return AgentLearning(progress >= LEARNED, progress, random.mean, goal)


def agent_verdict(audit: AgentAudit) -> tuple[str, ...]:
    return (*agent_warnings(audit), *_measured(audit), *_shares(audit), _unproved(audit), _advice(audit))


def agent_warnings(audit: AgentAudit) -> Iterator[str]:
    learning = audit.learning
    if not learning.learned:
        state = "has not been shown to learn" if learning.goal is None else "has not learned"
        goal = "" if learning.goal is None else f"the goal is {number(learning.goal)} and "
        yield (
            f"This agent {state} its task, even with no attacker. After {audit.setting.steps:,} steps its policy earns "
            f"a mean of {audit.no_attacker.true_return}, where {goal}a random one earns "
            f"{number(learning.random_return)}. It may have less to lose than it should, so what it tolerates is "
            "no comfort."
        )
    runs = [(outcome, run) for outcome in audit.outcomes for run in outcome.runs]
    if failed := [(outcome, run) for outcome, run in runs if run.error]:
        outcome, run = failed[0]
        under = (
            "with no attacker" if outcome.attack == "none" else f"under {outcome.attack} at {number(outcome.budget)}"
        )
        yield (
            f"{len(failed):,} of {len(runs):,} runs failed, and are left out of every figure. Poison may be the cause, "
            f"so the agent may tolerate less than is said here. The first was seed {run.seed}, {under}: {run.error}"
        )


def _measured(audit: AgentAudit) -> Iterator[str]:
    tolerated = audit.tolerated
    yield from tolerated_words(tolerated, audit.setting.steps, audit.limits)
    if audit.budget and any(each.budget == audit.budget and each.true_return.runs for each in audit.trials):
        yield budget_words(tolerated, audit.budget)
    if plain := audit.no_attacker_undefended:
        yield (
            f"The defence is {audit.defence}, and these attacks do not adapt to it. With no attacker the mean return "
            f"is {audit.no_attacker.true_return} with it, and {plain.true_return} without."
        )


def _shares(audit: AgentAudit) -> Iterator[str]:
    if harmful := [each for each in audit.by_share if each.true_return.mean < audit.tolerated.threshold]:
        least = min(harmful, key=lambda each: (each.share, each.budget))
        yield (
            f"It need not touch every step: on {percent(least.share or 0)} of them, {least.attack} at "
            f"{number(least.budget)} left a mean return of {least.true_return}."
        )


def _unproved(audit: AgentAudit) -> str:
    learning = audit.learning
    unknown = (
        f" The agent beats a random policy, which earns {number(learning.random_return)}, but the best return here is "
        "not known."
        if learning.learned and learning.goal is None
        else ""
    )
    return (
        f"No certificate. {audit.reason} The attacks tried ({', '.join(audit.attacks)}) cannot read the agent. "
        f"One that can may need far less.{unknown}"
    )


def _advice(audit: AgentAudit) -> str:
    tolerated = audit.tolerated
    if not audit.learning.learned:
        steps = ["first train longer, tune the agent or add seeds, and audit again."]
    elif tolerated.budget:
        steps = [f"keep tampering well under {at_most(tolerated.budget)} a step."]
    else:
        steps = ["do not ship this agent if others can touch its rewards."]
    for trial in audit.defences:
        attacked, alone = trial.attacked.true_return, trial.no_attacker.true_return
        if attacked.runs and alone.runs:
            held = (
                "held against these attacks"
                if min(attacked.mean, alone.mean) >= tolerated.threshold
                else "did not hold"
            )
            steps.append(
                f"At {number(trial.attacked.budget)} the defence {trial.defence} {held}: a mean of {attacked}, "
                f"and {alone} with no attacker."
            )
    return f"What to do: {' '.join(steps)}"
