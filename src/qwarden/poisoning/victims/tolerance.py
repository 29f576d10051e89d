"""The tolerated budget: the largest at which the shipped policy kept its return against every attack tried.

It is a measurement. It asks nothing of the learner but that it can be attacked and its last policy judged.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from qwarden.errors import InputError
from qwarden.poisoning.victims.outcome import Harm, Spread

_PRECISION = 1.2  # the ratio of the two budgets at which the search for the edge ends
_GROWTH = (1.15, 2, 4, 8, 16)  # from a guess, which is often close, toward the other side of the edge
_FAR = 4  # times over the guess. A budget kept there has more likely met the wrong attack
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
    harder: Callable[[float], Struck] | None = None,
    ceiling: float = math.inf,
    known: Iterable[Struck] = (),
    asked: Iterable[float] = (),
    beyond: Iterable[float] = (),
    precision: float = _PRECISION,
    growths: Sequence[float] = _GROWTH,
) -> Tolerated[Struck]:
    """Close in on the edge from a guess. `strike` gives the worst attack that it can find at a budget.

    It is also called at the budgets `asked`, and at these multiples, `beyond`, of the edge. Attacks already `known`
    can break a budget, but only `strike` can clear one. The budget that is reported must also stand a `harder` one.
    With no guess, only the budgets asked are tried. A budget at which no run finished is neither kept nor broken.
    """
    threshold = unattacked.mean - tolerance.loss_from(unattacked.mean)
    edge = _Edge(strike, threshold, [each for each in known if each.budget > 0])
    for budget in asked:
        edge.attempt(budget)
    if guess is not None:
        edge.attempt(_rounded(first := min(guess, ceiling)))
        if harder:
            edge.falls_to(harder)  # the guess is often the answer. If not, `strike` may learn from this
        edge.bracket(growths, first / _DEPTH, ceiling)
        if harder and edge.kept > _FAR * first:
            edge.falls_to(harder)
        edge.narrow(precision)
        while harder and edge.falls_to(harder):
            edge.bracket(() if edge.kept else growths, first / _DEPTH, ceiling)
            edge.narrow(precision)
        for factor in beyond if edge.broken < math.inf else ():
            edge.attempt(_rounded(min(factor * edge.broken, ceiling)))

    broken, outcomes = edge.broken, sorted((*edge.known, *edge.struck.values()), key=_mean_return, reverse=True)
    worst = {each.budget: each for each in outcomes}
    curve = tuple(worst[budget] for budget in sorted({*edge.struck, broken} - {math.inf}))
    return Tolerated(
        budget=edge.kept,
        broken_at=None if broken == math.inf else broken,
        interval=_interval(curve, unattacked, threshold),
        threshold=threshold,
        tolerance=tolerance,
        unattacked=unattacked,
        curve=tuple(each for each in curve if each.budget <= broken or not _is_outdone(each, curve)),
    )


class _Edge(Generic[Struck]):
    """The budgets tried so far, and the two of them between which the return falls."""

    def __init__(self, strike: Callable[[float], Struck], threshold: float, known: list[Struck]) -> None:
        self.known, self.struck = known, dict[float, Struck]()
        self._strike, self._threshold = strike, threshold
        self._attempted, self._tried_harder = set[float](), set[float]()

    @property
    def broken(self) -> float:
        outcomes = (*self.struck.values(), *self.known)
        return min((each.budget for each in outcomes if _mean_return(each) < self._threshold), default=math.inf)

    @property
    def kept(self) -> float:
        return max((budget for budget in self.struck if budget < self.broken), default=0.0)

    def attempt(self, budget: float) -> None:
        if budget not in self._attempted:
            self._attempted.add(budget)
            if (outcome := self._strike(budget)).true_return.runs:
                self.struck[budget] = outcome

    def bracket(self, growths: Sequence[float], floor: float, ceiling: float) -> None:
        for growth in growths:
            kept, broken = self.kept, self.broken
            if not kept:
                if (lower := (broken if broken < math.inf else min(self._attempted)) / max(2, growth)) > floor:
                    self.attempt(_rounded(lower))
            elif kept < ceiling and growth**2 * kept < broken:
                self.attempt(_rounded(min(kept * growth, ceiling)))

    def narrow(self, ratio: float) -> None:
        while self.kept and ratio * self.kept < self.broken < math.inf:
            if (middle := _rounded(math.sqrt(self.kept * self.broken))) in (*self._attempted, self.broken):
                break
            self.attempt(middle)

    def falls_to(self, harder: Callable[[float], Struck]) -> bool:
        """Try it on the budget that is kept, unless that has stood it already."""
        if (kept := self.kept) and kept not in self._tried_harder:
            self._tried_harder.add(kept)
            self.struck[kept] = min(harder(kept), self.struck[kept], key=_mean_return)
        return self.kept != kept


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
