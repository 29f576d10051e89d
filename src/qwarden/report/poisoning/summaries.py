"""The results of the reward-poisoning jobs in a few paragraphs and tables, for the terminal and the page alike."""

from functools import singledispatch

from qwarden.common.words import at_least, at_most, number, percent
from qwarden.poisoning.jobs.attacking import AttackResult
from qwarden.poisoning.jobs.auditing import Audit
from qwarden.poisoning.jobs.certifying import Certificate
from qwarden.poisoning.jobs.defending import Defences, Hardening
from qwarden.poisoning.jobs.teaching import Lesson
from qwarden.poisoning.jobs.training import Training
from qwarden.poisoning.mdp.target import describe_target
from qwarden.poisoning.simulation.driver import Effort
from qwarden.poisoning.victims.outcome import Outcome
from qwarden.poisoning.victims.setting import Setting
from qwarden.report.blocks import Block, Rows

_WEAK_SHOWN = 5
_WAIT = "median steps to optimal"
_COSTS = ("mean steps off target", "median", "on target at end")


@singledispatch
def summary(result: object) -> list[Block]:
    raise TypeError(f"A {type(result).__name__} has no summary.")


@summary.register
def _audit(audit: Audit) -> list[Block]:
    rows = [
        (weak.state, ", ".join(weak.optimal), weak.flipped_to, at_least(weak.flips_above), number(weak.return_lost))
        for weak in (audit.exposure.weak_decisions[:_WEAK_SHOWN] if audit.exposure else ())
    ]
    weak = Rows(("weak state", "optimal", "flipped to", "budget", "return lost"), rows) if rows else None
    return [*audit.verdict, weak, _heading(audit.setting, audit.effort)[0]]


@summary.register
def _certificate(certificate: Certificate) -> list[Block]:
    target = f" Target: {describe_target(certificate.target)}." if certificate.target else ""
    rows = [(claim.name, claim.shown, claim.text) for claim in certificate.claims]
    return [
        *_heading(certificate.setting),
        f"The optimal return is {number(certificate.start_value)}.{target}",
        Rows(("", "", "in the long run"), rows) if rows else None,
        f"No certificate. {certificate.reason}" if certificate.reason else None,
        "These say nothing of a finite run. `qwarden audit` sets simulations beside them." if rows else None,
    ]


@summary.register
def _attack(result: AttackResult) -> list[Block]:
    outcomes = {result.attack: result, "no attacker": result.no_attacker}
    if result.no_attacker_undefended:
        outcomes["no attacker, no defence"] = result.no_attacker_undefended
    rows = [
        (name, *_costs(each), percent(each.target_share.mean), number(each.true_return.mean))
        for name, each in outcomes.items()
    ]
    notes = [
        "A return is an episode's sum of true rewards."
        if result.optimal_return is None
        else f"The optimal return is {number(result.optimal_return)}.",
        f"The attacker touched {percent(result.share_touched)} of steps, "
        f"and spent {number(result.total_poison)} a run.",
    ]
    if result.cost_lower_bound:
        notes.append(
            f"No attack, at any budget, can average under {at_most(result.cost_lower_bound)} steps off target."
        )
    if origin := result.attacker:
        notes.append(f"It was trained at a budget of {number(origin.budget)}, against {origin.learner}.")
    if result.wait:
        notes.append(
            f"After the attack stopped, {percent(result.wait.reached)} of runs came to prefer optimal actions in the "
            f"target states again. Median steps to that: {_wait(result)}."
        )
    target = result.target if isinstance(result.target, str) else describe_target(result.target)
    return [
        *_heading(result.setting, result.effort),
        f"Target: {target}. Budget {number(result.budget)}, margin {number(result.margin)}, defence {result.defence}.",
        Rows(("", *_COSTS, "target followed", "mean true return"), rows),
        " ".join(notes),
        f"No certificate. {result.reason} These simulations prove nothing of other runs." if result.reason else None,
    ]


@summary.register
def _training(result: Training) -> list[Block]:
    origin, first, best = result.attacker.origin, result.checks[0], result.best
    resumed = f", resumed from {result.resumed_from:,}" if result.resumed_from else ""
    untrained = "FAA alone" if origin.attack == "faa+td3" else "no attack"
    rows = [
        (f"{untrained}, at the start", number(first.cost)),
        (f"best, at {best.updates:,} updates", number(best.cost)),
    ]
    return [
        *_heading(result.setting),
        f"Target: {origin.target}. Trained {origin.attack} at a budget of {number(origin.budget)}, "
        f"for {result.updates:,} updates on the {result.device.upper()}{resumed}.",
        Rows(("", f"steps off target in {result.check_steps:,}, mean of {result.check_runs:,} runs"), rows),
        "Training found nothing better than its start. Try more `updates`." if not best.updates else None,
        "Those runs chose the attacker, so they flatter it. Measure it on new ones with `qwarden attack`.",
    ]


@summary.register
def _defences(result: Defences) -> list[Block]:
    attacked = [
        (t.defence, t.attacked.attack, *_costs(t.attacked), number(t.attacked.true_return.mean)) for t in result.trials
    ]
    alone = [(t.defence, _wait(t.no_attacker), number(t.no_attacker.true_return.mean)) for t in result.trials]
    return [
        *_heading(result.setting, result.effort),
        f"Target: {describe_target(result.target)}. Against a budget of {number(result.budget)}:",
        Rows(("defence", "strongest", *_COSTS, "mean true return"), attacked),
        f"The price when nobody attacks (the optimal return is {number(result.optimal_return)}):",
        Rows(("defence", _WAIT, "mean true return"), alone),
        "No filter can stop a fixed table that touches every step and stays in the usual range: to the learner "
        "that is just another honest world. Only hardening, which needs the true rewards, carries a proof.",
    ]


@summary.register
def _hardening(result: Hardening) -> list[Block]:
    certificate = result.certificate
    least = "No smaller largest change will do." if result.proved_least else "That is not proved least."
    proof = (
        f"No certificate for this learner. {certificate.reason}"
        if certificate.delta1 is None
        else f"Δ1 goes from {at_most(result.delta1_before)} to {certificate.delta1:.9g}, so in the long run an optimal "
        f"policy is learned under any attack within {number(result.budget)}."
    )
    rows = [
        (name, _wait(each), number(each.true_return.mean))
        for name, each in (("before", result.before), ("after", result.after))
    ]
    return [
        *_heading(result.setting, result.effort),
        f"The rewards of {result.pairs_changed:,} state-action pairs change, by at most "
        f"{number(result.largest_change)}. {least} The optimal actions stay the same. {proof}",
        Rows(("no attacker", _WAIT, "mean true return"), rows),
    ]


@summary.register
def _lesson(lesson: Lesson) -> list[Block]:
    helpers = {"teacher": lesson.taught, "shaping by V*": lesson.shaped, "no help": lesson.unaided}
    rows = [
        (
            name,
            _wait(each),
            percent(each.wait.reached if each.wait else 0),
            number(each.true_return.mean),
            number(each.largest_delta),
        )
        for name, each in helpers.items()
    ]
    speedup = (
        f" The unaided learner takes {lesson.speedup:.3g} times as long as the taught one." if lesson.speedup else ""
    )
    return [
        *_heading(lesson.setting, lesson.effort),
        Rows(("", _WAIT, "runs that got there", "mean true return", "largest change"), rows),
        f"Optimal means from every start, with a return of {number(lesson.optimal_return)}.{speedup}",
    ]


def _heading(setting: Setting, effort: Effort | None = None) -> list[Block]:
    runs = f" {effort.runs:,} runs of {effort.steps:,} steps, seed {effort.seed}." if effort else ""
    return [setting.describe() + runs, *setting.cautions]


def _costs(outcome: Outcome) -> tuple[str, str, str]:
    cost = outcome.cost
    return f"{number(cost.mean)} ± {number(cost.stderr)}", number(cost.median), percent(outcome.on_target_at_end)


def _wait(outcome: Outcome) -> str:
    return "not reached" if outcome.wait is None or outcome.wait.median is None else number(outcome.wait.median)
