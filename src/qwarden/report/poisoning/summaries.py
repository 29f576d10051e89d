"""The results of the reward-poisoning jobs in a few paragraphs and tables, for the terminal and the page alike."""

from collections.abc import Iterable
from functools import singledispatch

from qwarden.common.words import at_least, at_most, number, percent
from qwarden.poisoning.certificates.claims import Claim
from qwarden.poisoning.jobs.agent_auditing import AgentAudit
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

_LEADING = ("optimal_below", "return_floor", "static_budget", "tight_safe_below")
_WAIT = "median steps to optimal"
_COSTS = ("mean steps off target", "median", "ends on target")


@singledispatch
def summary(result: object) -> list[Block]:
    raise TypeError(f"A {type(result).__name__} has no summary.")


@summary.register
def _audit(audit: Audit) -> list[Block]:
    return [*audit.verdict, _heading(audit.setting, audit.effort)[0]]


@summary.register
def _agent_audit(audit: AgentAudit) -> list[Block]:
    reused = f" {audit.reused:,} of {audit.reused + audit.computed:,} runs were reused." if audit.reused else ""
    return [*audit.verdict, audit.setting.describe() + reused]


@summary.register
def _certificate(certificate: Certificate) -> list[Block]:
    target = f" Target: {describe_target(certificate.target)}." if certificate.target else ""
    by_key = {claim.key: claim for claim in certificate.claims}
    leading = [by_key[key] for key in _LEADING if key in by_key][:3]
    others = ", ".join(f"{claim.name} {claim.shown}" for claim in certificate.claims if claim not in leading)
    return [
        *_heading(certificate.setting),
        f"The optimal return is {number(certificate.start_value)}.{target}",
        certificate.weakest.describe() if certificate.weakest else None,
        claim_rows(leading) if leading else None,
        f"No certificate. {certificate.reason}" if certificate.reason else None,
        "These say nothing of a finite run: `qwarden audit` measures the policy that is shipped. "
        f"The JSON also has, each with its claim: {others}."
        if leading
        else None,
    ]


def claim_rows(claims: Iterable[Claim]) -> Rows:
    return Rows(
        ("figure", "value", "in the long run"), [(each.name, _with_interval(each), each.text) for each in claims]
    )


def _with_interval(claim: Claim) -> str:
    if claim.interval is None:
        return claim.shown
    return f"{claim.shown} ({at_most(claim.interval[0])} to {at_least(claim.interval[1])} over resamplings)"


@summary.register
def _attack(result: AttackResult) -> list[Block]:
    outcomes = {result.attack: result, "no attacker": result.no_attacker}
    if result.no_attacker_undefended:
        outcomes["no attacker, no defence"] = result.no_attacker_undefended
    table = Rows(("", "mean true return"), [(name, str(each.true_return)) for name, each in outcomes.items()])
    if result.target:
        rows = [
            (*row, *_costs(each), percent(each.target_share.mean))
            for row, each in zip(table.rows, outcomes.values(), strict=True)
        ]
        table = Rows((*table.header, *_COSTS, "followed"), rows)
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
        f"Target: {target or 'none, but the lowest return'}. Budget {number(result.budget)}, "
        f"margin {number(result.margin)}, defence {result.defence}.",
        result.describe() if result.campaign else None,
        table,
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
    ranking = [
        (
            t.defence,
            number(t.tolerated.budget),
            number(t.tolerated.broken_at),
            str(t.no_attacker.true_return),
            _wait(t.no_attacker),
        )
        for t in result.trials
    ]
    hardening = [
        f"`harden` needs the true rewards and transitions. To stand {number(t.hardened_for)} it changes "
        f"rewards by up to {number(t.largest_change)}, which helps only if the budget does not grow too."
        for t in result.trials
        if t.hardened_for
    ]
    return [
        *_heading(result.setting, result.effort),
        f"The largest budget at which each kept a mean return of {at_most(result.trials[0].tolerated.threshold)} "
        "or more, against a search that knows of it. These are measurements, and not proofs. The optimal return is "
        f"{number(result.optimal_return)}.",
        Rows(("defence", "tolerated", "broken at", "no attacker: mean return", _WAIT), ranking),
        *_at_budget(result),
        *hardening,
        "No filter can stop a fixed table that touches every step and stays in the usual range: to the learner "
        "that is just another honest world.",
    ]


def _at_budget(result: Defences) -> list[Block]:
    if not result.budget:
        return []
    rows = [
        (
            t.defence,
            str(t.tolerated.worst_within(result.budget).true_return),
            *((t.attacked.attack, *_costs(t.attacked)) if result.target and t.attacked else ()),
        )
        for t in result.trials
    ]
    target = f", and for the target ({describe_target(result.target)})" if result.target else ""
    header = ("defence", "worst mean return", *(("cheapest", *_COSTS) if result.target else ()))
    return [f"At your budget of {number(result.budget)}{target}:", Rows(header, rows)]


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
    return str(outcome.cost), number(outcome.cost.median), outcome.on_target_words


def _wait(outcome: Outcome) -> str:
    return "not reached" if outcome.wait is None or outcome.wait.median is None else number(outcome.wait.median)
