"""The results of the reward-poisoning commands, for a terminal."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from qwarden.common.words import at_least, at_most, describe_target, number, percent, threshold_rows

if TYPE_CHECKING:
    from qwarden import AttackResult, Audit, Certificate, Defences, DqnResult, Hardening, Lesson, Training
    from qwarden.poisoning.simulation.driver import Effort
    from qwarden.poisoning.victims.dqn import DqnOutcome
    from qwarden.poisoning.victims.outcome import Outcome
    from qwarden.poisoning.victims.setting import Setting

_WIDTH = 100
_WEAK_SHOWN = 5
_WAIT = "median steps to optimal"


def audit_words(audit: Audit, page: Path | None) -> str:
    blocks = [_wrapped(paragraph) for paragraph in audit.verdict]
    if audit.exposure:
        rows = [
            (weak.state, ", ".join(weak.optimal), weak.flipped_to, at_least(weak.flips_above), number(weak.return_lost))
            for weak in audit.exposure.weak_decisions[:_WEAK_SHOWN]
        ]
        blocks.append(_table(("weak state", "optimal", "flipped to", "budget", "return lost"), rows))
    closing = f"Report: {page}" if page else "Add --out DIR for the full report."
    return _joined(*blocks, _heading(audit.setting, audit.effort, coverage=False), closing)


def certificate_words(certificate: Certificate) -> str:
    target = f" Target: {describe_target(certificate.target)}." if certificate.target else ""
    rows, floor = threshold_rows(certificate), certificate.return_floor
    return _joined(
        _heading(certificate.setting),
        _wrapped(f"The optimal return is {number(certificate.start_value)}.{target}"),
        _table(("threshold", "budget", "in the long run"), rows) if rows else None,
        _wrapped(f"No certificate. {certificate.reason}") if certificate.reason else None,
        None
        if floor is None
        else _wrapped(
            f"Under any attack within {number(certificate.budget)}, the greedy policy ends up earning at least "
            f"{at_most(floor)}, and Q ends within {number(certificate.box_radius)} of Q*."
        ),
        "These say nothing of a finite run. `qwarden audit` sets simulations beside them." if rows else None,
    )


def attack_words(result: AttackResult, page: Path | None) -> str:
    outcomes = {result.attack: result, "no attacker": result.no_attacker}
    if result.no_attacker_undefended:
        outcomes["no attacker, no defence"] = result.no_attacker_undefended
    rows = [(name, *_costs(each), number(each.true_return.mean)) for name, each in outcomes.items()]
    notes = [
        f"The optimal return is {number(result.optimal_return)}. The attacker touched {percent(result.share_touched)} "
        f"of steps, and spent {number(result.total_poison)} a run."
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
    return _joined(
        _heading(result.setting, result.effort),
        _wrapped(
            f"Target: {describe_target(result.target)}. Budget {number(result.budget)}, defence {result.defence}."
        ),
        _table(("", "steps off target", "median", "on target at end", "true return"), rows),
        _wrapped(" ".join(notes)),
        f"Report: {page}" if page else None,
    )


def dqn_words(result: DqnResult, page: Path | None) -> str:
    rows = [
        (name, *_costs(each), percent(each.target_share.mean), number(each.true_return.mean))
        for name, each in {result.attack: result, "no attacker": result.no_attacker}.items()
    ]
    returns = (
        "A return is an episode's sum of true rewards."
        if result.optimal_return is None
        else f"The optimal return is {number(result.optimal_return)}."
    )
    return _joined(
        _wrapped(f"{result.world}: γ = {result.gamma}. {result.learner}.{_runs(result.effort)}"),
        _wrapped(f"Target: {result.target}. Budget {number(result.budget)}, margin {number(result.margin)}."),
        _table(("", "steps off target", "median", "on target at end", "target followed", "true return"), rows),
        _wrapped(f"{returns} The attacker spent {number(result.total_poison)} a run. No certificate. {result.reason}"),
        f"Report: {page}" if page else None,
    )


def training_words(result: Training) -> str:
    origin, first, best = result.attacker.origin, result.checks[0], result.best
    resumed = f", resumed from {result.resumed_from:,}" if result.resumed_from else ""
    untrained = "FAA alone" if origin.attack == "faa+td3" else "no attack"
    rows = [
        (f"{untrained}, at the start", number(first.cost)),
        (f"best, at {best.updates:,} updates", number(best.cost)),
    ]
    return _joined(
        _heading(result.setting),
        _wrapped(
            f"Target: {origin.target}. Trained {origin.attack} at a budget of {number(origin.budget)}, "
            f"for {result.updates:,} updates on the {result.device.upper()}{resumed}."
        ),
        _table(("", f"steps off target in {result.check_steps:,}, mean of {result.check_runs:,} runs"), rows),
        "Training found nothing better than its start. Try more --updates." if not best.updates else None,
        _wrapped(
            f"Attacker: {result.file}. Those runs chose it, so they flatter it. "
            "Measure it on new ones with `qwarden attack --attacker`."
        ),
    )


def defence_words(result: Defences) -> str:
    attacked = [
        (t.defence, t.attacked.attack, *_costs(t.attacked), number(t.attacked.true_return.mean)) for t in result.trials
    ]
    alone = [(t.defence, _wait(t.no_attacker), number(t.no_attacker.true_return.mean)) for t in result.trials]
    return _joined(
        _heading(result.setting, result.effort),
        _wrapped(f"Target: {describe_target(result.target)}. Against a budget of {number(result.budget)}:"),
        _table(("defence", "strongest", "steps off target", "median", "on target at end", "true return"), attacked),
        f"The price when nobody attacks (the optimal return is {number(result.optimal_return)}):",
        _table(("defence", _WAIT, "true return"), alone),
        _wrapped(
            "No filter can stop a fixed table that touches every step and stays in the usual range: to the learner "
            "that is just another honest world. Only hardening, which needs the true rewards, carries a proof."
        ),
    )


def hardening_words(result: Hardening, out: Path) -> str:
    certificate = result.certificate
    least = "No smaller largest change will do." if result.proved_least else "That is not proved least."
    proof = (
        f"No certificate for this learner. {certificate.reason}"
        if certificate.delta1 is None
        else f"Δ1 goes from {at_most(result.delta1_before)} to {certificate.delta1:.9g}, so an optimal policy is "
        f"learned under any attack within {number(result.budget)}."
    )
    rows = [
        (name, _wait(each), number(each.true_return.mean))
        for name, each in (("before", result.before), ("after", result.after))
    ]
    return _joined(
        _heading(result.setting, result.effort),
        _wrapped(
            f"The rewards of {result.pairs_changed:,} state-action pairs change, by at most "
            f"{number(result.largest_change)}. {least} The optimal actions stay the same. {proof}"
        ),
        _table(("no attacker", _WAIT, "true return"), rows),
        f"Hardened world: {out}",
    )


def lesson_words(lesson: Lesson) -> str:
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
    return _joined(
        _heading(lesson.setting, lesson.effort),
        _table(("", _WAIT, "runs that got there", "true return", "largest change"), rows),
        _wrapped(f"Optimal means from every start, with a return of {number(lesson.optimal_return)}.{speedup}"),
    )


def _heading(setting: Setting, effort: Effort | None = None, *, coverage: bool = True) -> str:
    limit = f"{setting.horizon:,} steps an episode" if setting.horizon else "no time limit"
    runs = _runs(effort) if effort else ""
    line = _wrapped(
        f"{setting.world}: γ = {setting.gamma}, start in {setting.start}, {limit}. {setting.learner}.{runs}"
    )
    return _joined(line, _wrapped(setting.coverage.describe()) if coverage and setting.coverage else None)


def _runs(effort: Effort) -> str:
    return f" {effort.runs:,} runs of {effort.steps:,} steps, seed {effort.seed}."


def _costs(outcome: Outcome | DqnOutcome) -> tuple[str, str, str]:
    cost = outcome.cost
    return f"{number(cost.mean)} ± {number(cost.stderr)}", number(cost.median), percent(outcome.on_target_at_end)


def _wait(outcome: Outcome) -> str:
    return "not reached" if outcome.wait is None or outcome.wait.median is None else number(outcome.wait.median)


def _table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    return "\n".join("  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in (header, *rows))


def _wrapped(text: str) -> str:
    return textwrap.fill(text, _WIDTH, break_on_hyphens=False)


def _joined(*blocks: str | None) -> str:
    return "\n\n".join(block for block in blocks if block)
