"""An audit in plain words. A proof speaks of the long run, so each one stands beside a simulation."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

from qwarden.common.words import at_least, at_most, number, percent
from qwarden.poisoning.mdp.target import describe_target

if TYPE_CHECKING:
    from qwarden.poisoning.jobs.auditing import Audit
    from qwarden.poisoning.jobs.exposure import Exposure
    from qwarden.poisoning.victims.outcome import Outcome

_OFTEN = 0.2  # a share of runs on target that needs explaining
_RARELY = 300  # visits in a run


def verdict_on(audit: Audit) -> tuple[str, ...]:
    sections = (_learning, _coverage, _exposure, _thresholds, _beyond, _at_budget, _advice)
    return tuple(paragraph for section in sections for paragraph in section(audit))


def _learning(audit: Audit) -> Iterator[str]:
    if not audit.learning.learned:
        yield (
            f"This learner has not learned its task, even with no attacker. After {audit.effort.steps:,} steps its "
            f"policy earns {number(audit.no_attacker.true_return.mean)}, where the best earns "
            f"{number(audit.certificate.start_value)} and a random one {number(audit.learning.random_return)}. "
            "What is proved below describes a long run that it has not reached. Train longer, or explore more."
        )


def _coverage(audit: Audit) -> Iterator[str]:
    if audit.setting.coverage:
        yield audit.setting.coverage.describe()


def _exposure(audit: Audit) -> Iterator[str]:
    if (exposure := audit.exposure) is None:
        return
    weakest, limit = exposure.weak_decisions[0], audit.certificate.optimal_below
    proof = f"Below {at_most(limit)} a step, the learner is proved to end up optimal, whatever the attack. "
    subject = "the world's own target" if audit.setting.mdp.default_target else "that change as the target"
    yield (
        f"{proof if limit else ''}The cheapest harmful change found is {weakest.flipped_to} in state {weakest.state}, "
        f"in place of {' or '.join(weakest.optimal)}. It needs {at_least(weakest.flips_above)} a step, and costs "
        f"{number(weakest.return_lost)} of the optimal return of {number(exposure.optimal_return)}. "
        f"{_ruin(exposure)} The rest of this audit takes {subject}."
    )


def _ruin(exposure: Exposure) -> str:
    """Where the harm found at ten times the cheapest change is first done, and where the most harm is."""
    curve, tenfold = exposure.curve, 10 * exposure.weak_decisions[0].flips_above
    levels = {number(min(point.attacked for point in curve if point.budget <= most)) for most in (tenfold, math.inf)}
    firsts = {number(point.attacked): point.budget for point in reversed(curve)}
    steps = [f"to {level} at a budget of {number(firsts[level])}" for level in sorted(levels, key=firsts.__getitem__)]
    return f"A fixed table can bring the long-run return down {', and '.join(steps)}."


def _thresholds(audit: Audit) -> Iterator[str]:
    certificate, target = audit.certificate, describe_target(audit.target)
    safe, static = certificate.tight_safe_below, certificate.static_budget
    if safe is None or static is None:
        yield f"No certificate is given for the target ({target}). {certificate.reason} Only simulations follow."
        return
    if safe == 0:
        yield f"No budget is safe: the target ({target}) is already optimal, or tied, so the least push holds it."
        return
    trial = audit.strongest(max(size for size in audit.budgets if size < safe))
    yield (
        f"Safe below {at_most(safe)}: an attacker who changes each reward by less cannot hold the target ({target}) "
        f"for good, whatever they do. In simulation at {number(trial.budget)}, {percent(trial.on_target_at_end)} of "
        f"runs were on target at step {audit.effort.steps:,}, against {percent(audit.no_attacker.on_target_at_end)} "
        f"with no attacker.{_why_on_target(audit, trial)}"
    )
    before, after = number(certificate.start_value), number(audit.poisoned_return)
    effect = (
        f"leaves the true return at {before}" if before == after else f"takes the true return from {before} to {after}"
    )
    gap = f" Between {at_most(safe)} and {at_least(static)}, nothing is proved." if static > 1.01 * safe else ""
    yield (
        f"Broken above {at_least(static)}: a fixed table of changes makes the learner prefer the target in the long "
        f"run. At {number(audit.breaking_budget)}, such a table {effect}.{gap}"
    )


def _why_on_target(audit: Audit, trial: Outcome) -> str:
    if trial.on_target_at_end < _OFTEN:
        return ""
    if (trial.target_visits or 0) < _RARELY:
        cause = f"a run visits a target state only about {trial.target_visits:,.0f} times, so a wrong choice lingers"
    else:
        cause = f"it can still be held part of the time, unless the budget is under {at_most(audit.certificate.delta2)}"
    return f" The proof says only that the target is lost again and again: {cause}."


def _beyond(audit: Audit) -> Iterator[str]:
    first, last = audit.strongest(audit.breaking_budget), audit.strongest(audit.budgets[-1])
    yield (
        f"How fast: {_simulated(first)}. And {_simulated(last)}. With no attacker the learner was off target for "
        f"{number(audit.no_attacker.cost.median)} of {audit.effort.steps:,} steps and earned "
        f"{number(audit.no_attacker.true_return.mean)}."
    )


def _simulated(trial: Outcome) -> str:
    return (
        f"at {number(trial.budget)}, the strongest attack ({trial.attack}) left the median run off target for "
        f"{number(trial.cost.median)} steps, {percent(trial.on_target_at_end)} of runs ended on target, and the true "
        f"return was {number(trial.true_return.mean)}"
    )


def _at_budget(audit: Audit) -> Iterator[str]:
    if not audit.budget:
        return
    certificate = audit.certificate
    if certificate.tight_safe_below is None or certificate.static_budget is None:
        standing = "has no certificate"
    elif audit.budget < certificate.tight_safe_below:
        standing = "is safe from this target in the long run"
    else:
        standing = "is broken" if audit.budget > certificate.static_budget else "is undecided"
    floor = certificate.return_floor
    promise = "" if floor is None else f" Whatever the target, the long-run return is at least {at_most(floor)}."
    simulated = _simulated(audit.strongest(audit.budget))
    yield f"Your budget of {number(audit.budget)} {standing}.{promise} In simulation {simulated}."


def _advice(audit: Audit) -> Iterator[str]:
    if limit := audit.certificate.optimal_below:
        yield (
            f"What to do: against every target at once, keep tampering under {at_most(limit)} a step. If you cannot, "
            "`qwarden harden` reshapes the rewards to stand a budget that you name, and `qwarden defend` compares "
            "defences."
        )
