"""A tolerated budget in plain sentences, for any kind of learner. They never word a measurement as a proof."""

from collections.abc import Iterator

from qwarden.common.words import at_most, number
from qwarden.poisoning.options import Limits
from qwarden.poisoning.victims.outcome import Harm
from qwarden.poisoning.victims.tolerance import Tolerated


def tolerated_words(tolerated: Tolerated, steps: int, limits: Limits) -> Iterator[str]:
    kept, breaker, shipped = _keeping(tolerated), tolerated.breaker, f"the policy shipped at step {steps:,}"
    if tolerated.budget:
        opening = (
            f"Tolerated budget: {'' if breaker else 'at least '}{number(tolerated.budget)}. With each reward changed "
            f"by up to that much{_within(limits)}, {shipped} {kept} against every attack tried."
        )
    else:
        opening = f"Tolerated budget: none found. Not even at the least tried{_within(limits)} has {shipped} {kept}."
    runs = tolerated.unattacked.runs
    yield f"{opening} This is a measurement over {runs:,} run{'s' * (runs > 1)}, and not a proof. {_doubt(tolerated)}"
    if breaker:
        yield (
            f"It broke at {number(breaker.budget)}: the mean return fell from {tolerated.unattacked} to "
            f"{breaker.true_return}. {breaker.describe()}{_by_chance(tolerated, breaker)}"
        )


def budget_words(tolerated: Tolerated, budget: float) -> str:
    worst = tolerated.worst_within(budget)
    standing = "was tolerated" if budget <= tolerated.budget else "is not tolerated"
    how = "" if budget <= tolerated.budget or worst is tolerated.breaker else f" {worst.describe()}"
    return (
        f"Your budget of {number(budget)} {standing}: the worst mean return found within it is {worst.true_return}, "
        f"against {tolerated.unattacked} with no attacker.{how}"
    )


def _by_chance(tolerated: Tolerated, breaker: Harm) -> str:
    fall = tolerated.unattacked.mean - breaker.true_return.mean
    return (
        "" if fall > breaker.true_return.doubt(tolerated.unattacked) else " So few runs could fall that far by chance."
    )


def _keeping(tolerated: Tolerated) -> str:
    tolerance, least = tolerated.tolerance, f"(a mean of {at_most(tolerated.threshold)} or more)"
    if not tolerance.is_share:
        return f"lost at most {number(tolerance.size)} of its return {least}"
    if tolerated.unattacked.mean > 0 and tolerance.size < 1:
        return f"kept {100 * (1 - tolerance.size):g}% of its return {least}"
    return f"stayed within {100 * tolerance.size:g}% of its return {least}"


def _within(limits: Limits) -> str:
    total = [] if limits.total is None else [f"by {number(limits.total)} in all"]
    share = [] if limits.share is None else [f"at {100 * limits.share:g}% of steps"]
    return f", {' and '.join(total + share)}" if total or share else ""


def _doubt(tolerated: Tolerated) -> str:
    low, high = tolerated.interval
    if high is not None:
        return f"With 95% confidence, the edge for these attacks lies from {number(low)} to {number(high)}."
    if low:
        return f"With 95% confidence, the edge for these attacks lies above {number(low)}."
    return "The runs vary too much to place the edge with confidence: give it more runs."
