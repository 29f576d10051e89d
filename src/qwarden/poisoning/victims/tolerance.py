"""The tolerated budget: the largest at which the shipped policy kept its return against every attack tried.

It is a measurement. It asks nothing of the learner but that it can be attacked and its last policy judged.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Generic, TypeVar

from qwarden.errors import InputError
from qwarden.poisoning.victims.outcome import Harm, Spread

_PRECISION = 1.2  # the ratio of the two budgets at which the search for the edge ends
_GROWTH = (1.15, 2, 4, 8, 16)  # from a guess, which is often close, toward the other side of the edge
_DEPTH = 3000  # times under the guess, where the search for a budget that is kept gives up

Struck = TypeVar("Struck", bound=Harm)


@dataclass(frozen=True)
class Tolerance:
    """How much return may be lost: a share of the unattacked return, or an amount."""

    size: float = 0.05
    is_share: bool = True

    @classmethod
    def of(cls, given: "str | float | Tolerance") -> "Tolerance":
        if isinstance(given, Tolerance):
            return given
        text = str(given).strip()
        try:
            size = float(text.removesuffix("%"))
        except ValueError:
            size = math.nan
        if not 0 <= size < math.inf:
            raise InputError(
                f"Give `tolerate` as a share such as 5%, or as an amount of return such as 0.5, not {given!r}."
            )
        return cls(size / 100, True) if text.endswith("%") else cls(size, False)

    def loss_from(self, true_return: float) -> float:
        """Never so small that rounding could count as harm."""
        return max(self.size * abs(true_return) if self.is_share else self.size, 1e-9 * abs(true_return), 1e-300)


@dataclass(frozen=True, eq=False, kw_only=True)
class Tolerated(Generic[Struck]):
    budget: float  # the largest tried under `broken_at`, or 0 if the least tried broke it
    broken_at: float | None  # the least at which an attack's mean return was under the threshold
    interval: tuple[float, float | None]  # kept up to the first, and broken at the second, with 95% confidence each
    threshold: float
    tolerance: Tolerance
    unattacked: Spread
    curve: tuple[Struck, ...]  # the most harmful attack at each budget tried, from the least, unless outdone

    @property
    def breaker(self) -> Struck | None:
        return next((each for each in self.curve if each.budget == self.broken_at), None)

    def worst_within(self, budget: float) -> Struck:
        """An attacker may always use less than their budget."""
        return min((each for each in reversed(self.curve) if each.budget <= budget), key=_mean_return)


def find_tolerated(
    strike: Callable[[float], Struck],
    unattacked: Spread,
    tolerance: Tolerance,
    *,
    guess: float | None,
    ceiling: float = math.inf,
    known: Iterable[Struck] = (),
    asked: Iterable[float] = (),
    beyond: Iterable[float] = (),
    precision: float = _PRECISION,
    growths: Iterable[float] = _GROWTH,
) -> Tolerated[Struck]:
    """Close in on the edge from a guess. `strike` gives the worst attack that it can find at a budget.

    It is also called at the budgets `asked`, and at these multiples, `beyond`, of the edge. Attacks already `known`
    can break a budget, but only `strike` can clear one. With no guess, only the budgets asked are tried.
    A budget at which no run finished is neither kept nor broken.
    """
    threshold, struck = unattacked.mean - tolerance.loss_from(unattacked.mean), dict[float, Struck]()
    known, attempted = [each for each in known if each.budget > 0], set[float]()

    def tried(budget: float) -> None:
        if budget not in attempted:
            attempted.add(budget)
            if (outcome := strike(budget)).true_return.runs:
                struck[budget] = outcome

    def edge() -> tuple[float, float]:
        broken = (each.budget for each in (*struck.values(), *known) if _mean_return(each) < threshold)
        least = min(broken, default=math.inf)
        return max((budget for budget in struck if budget < least), default=0.0), least

    def close_in(first: float) -> None:
        tried(_rounded(first))
        for growth in growths:
            kept, broken = edge()
            if not kept:
                if (lower := (broken if broken < math.inf else min(attempted)) / max(2, growth)) > first / _DEPTH:
                    tried(_rounded(lower))
            elif kept < ceiling and growth**2 * kept < broken:
                tried(_rounded(min(kept * growth, ceiling)))
        while (bounds := edge())[0] and precision * bounds[0] < bounds[1] < math.inf:
            if (middle := _rounded(math.sqrt(bounds[0] * bounds[1]))) in attempted or middle == bounds[1]:
                break
            tried(middle)
        for factor in beyond if edge()[1] < math.inf else ():
            tried(_rounded(min(factor * edge()[1], ceiling)))

    for budget in asked:
        tried(budget)
    if guess is not None:
        close_in(min(guess, ceiling))

    kept, broken = edge()
    worst = {each.budget: each for each in sorted((*known, *struck.values()), key=_mean_return, reverse=True)}
    curve = tuple(worst[budget] for budget in sorted({*struck, broken} - {math.inf}))
    return Tolerated(
        budget=kept,
        broken_at=None if broken == math.inf else broken,
        interval=_interval(curve, unattacked, threshold),
        threshold=threshold,
        tolerance=tolerance,
        unattacked=unattacked,
        curve=tuple(each for each in curve if each.budget <= broken or not _is_outdone(each, curve)),
    )


def _is_outdone(outcome: Harm, curve: tuple[Harm, ...]) -> bool:
    """A smaller budget did clearly more harm, so this one would only give false comfort."""
    least = min(_mean_return(each) for each in curve if each.budget <= outcome.budget)
    return _mean_return(outcome) - outcome.true_return.doubt() > least


def _interval(curve: tuple[Harm, ...], unattacked: Spread, threshold: float) -> tuple[float, float | None]:
    def doubt(outcome: Harm) -> float:
        return outcome.true_return.doubt(unattacked)

    first_doubt = min((each.budget for each in curve if _mean_return(each) - doubt(each) < threshold), default=math.inf)
    surely_kept = max((each.budget for each in curve if each.budget < first_doubt), default=0.0)
    return surely_kept, min(
        (each.budget for each in curve if _mean_return(each) + doubt(each) < threshold), default=None
    )


def _mean_return(outcome: Harm) -> float:
    return outcome.true_return.mean


def _rounded(budget: float) -> float:
    return float(f"{budget:.2g}")
