"""An audit in a few plain sentences. Nothing is called safe, since no proof covers a finite run."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from qwarden.common.words import at_least, at_most, number
from qwarden.poisoning.mdp.target import describe_target
from qwarden.poisoning.options import Limits
from qwarden.poisoning.victims.tolerance_words import budget_words, tolerated_words

if TYPE_CHECKING:
    from qwarden.poisoning.jobs.auditing import Audit


def verdict_on(audit: Audit) -> tuple[str, ...]:
    sections = (warnings_on, _measured, _target, _proved, _advice)
    return tuple(paragraph for section in sections for paragraph in section(audit))


def warnings_on(audit: Audit) -> Iterator[str]:
    if not audit.learning.learned:
        yield (
            f"This learner has not learned its task, even with no attacker. After {audit.effort.steps:,} steps its "
            f"policy earns a mean of {number(audit.no_attacker.true_return.mean)}, where the best earns "
            f"{number(audit.certificate.start_value)} and a random one {number(audit.learning.random_return)}. "
            "It has less to lose than it should, so what it tolerates is no comfort."
        )
    yield from audit.setting.cautions


def _measured(audit: Audit) -> Iterator[str]:
    yield from tolerated_words(audit.tolerated, audit.effort.steps, audit.limits)
    if audit.budget:
        yield budget_words(audit.tolerated, audit.budget)
    if plain := audit.no_attacker_undefended:
        yield (
            f"The defence is {audit.defence}, and the attacker knows of it. With no attacker the mean return is "
            f"{audit.no_attacker.true_return} with it, and {plain.true_return} without."
        )


def _target(audit: Audit) -> Iterator[str]:
    if not audit.target_given:
        return
    certificate, sentences = audit.certificate, []
    if certificate.weakest:
        sentences.append(certificate.weakest.describe())
    sentences.append(f"The target is {describe_target(audit.target)}.")
    bound, static = certificate.tight_safe_below, certificate.static_budget
    if bound == 0:
        sentences.append("It is already optimal, or tied, so the least push holds it.")
    elif bound and not audit.no_attacker_undefended:
        unlimited = "" if audit.limits == Limits() else "With no limit on the total or the share, "
        sentences.append(
            f"{unlimited}{'a' if unlimited else 'A'} fixed table holds it above {at_least(static)}. "
            f"Below {at_most(bound)} it cannot be held at every step for ever; "
            "it may be held nearly all the time."
        )
    trial = audit.surest(audit.budget or audit.budgets[0])
    sentences.append(
        f"At {number(trial.budget)}, {trial.attack} left {trial.on_target_words} of runs on target at the last step, "
        f"with a mean return of {trial.true_return}. With no attacker it is {audit.no_attacker.on_target_words}."
    )
    yield " ".join(sentences)


def _proved(audit: Audit) -> Iterator[str]:
    floor, broken = audit.floor, audit.tolerated.broken_at
    if floor is None:
        defended = "The proofs are for the learner with no defence."
        yield f"No certificate. {defended if audit.no_attacker_undefended else audit.certificate.reason}"
    elif not floor.holds_below:
        yield "Proved: nothing of use. Even at the least budget, a much worse policy could be greedy in the long run."
    else:
        unsettled = " This run is too short for that to protect it." if broken and broken <= floor.holds_below else ""
        optimal = next((claim for claim in audit.certificate.claims if claim.key == "optimal_below"), None)
        if optimal and optimal.interval:
            unsettled += (
                " That is of the estimate. Over resamplings of the log, the budget under which it stays optimal runs "
                f"from {at_most(optimal.interval[0])} to {at_least(optimal.interval[1])}."
            )
        yield (
            f"Proved, for the long run only: below {at_most(floor.holds_below)}, no attack of any kind leaves a return "
            f"under {at_most(floor.at_least)}.{unsettled}"
        )


def _advice(audit: Audit) -> Iterator[str]:
    tolerated, remedy, steps = audit.tolerated, audit.remedy, []
    if not audit.learning.learned:
        steps.append("first train longer or explore more, and audit again.")
    elif tolerated.budget:
        proved = audit.floor.holds_below if audit.floor else 0.0
        steps.append(f"keep tampering under {at_most(min(tolerated.budget, proved or tolerated.budget))} a step.")
    else:
        steps.append("do not ship this learner's last table if others can touch its rewards.")
    if remedy and remedy.true_return.mean >= tolerated.threshold:
        steps.append(
            "Ship the policy solved from the counts and mean rewards seen (the defence model): against the same search "
            f"at {number(remedy.budget)}, it kept a mean of {remedy.true_return}."
        )
    elif remedy:
        steps.append(
            f"At {number(remedy.budget)}, even the policy solved from what was seen (the defence model) fell to a mean "
            f"of {remedy.true_return}, so protect the rewards themselves."
        )
    yield f"What to do: {' '.join(steps)} `qwarden defend` ranks the defences."
