"""The envelope: where Q can end up under any attack within Δ, adaptive or not.

Write L for Q* of the rewards R − Δ and U for Q* of R + Δ. An update is monotone in the reward and in
Q, so Q ends up between them. While Q stays on target, only wanted actions are bootstrapped from, and
U may be solved with the unwanted ones left out.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.optimize import brentq

from qwarden.poisoning.certificates.thresholds import delta1, delta2, delta3
from qwarden.poisoning.mdp.model import Flags, Floats, Mdp
from qwarden.poisoning.mdp.solver import Solution, solve
from qwarden.poisoning.mdp.target import Target

_REMEMBERED = 8


@dataclass(frozen=True, eq=False)
class Envelope:
    """Both sides are widened by the solver's error."""

    low: Floats  # [S, A]
    high: Floats  # [S, A], −inf for an action left out

    @property
    def may_be_greedy(self) -> Flags:
        return (self.high >= self.low.max(axis=1, keepdims=True)) & (self.high > -np.inf)

    def shortfall(self, target: Target) -> float:
        """Above 0 if, in some target state, no wanted action can reach the least value of an unwanted one."""
        return float((target.best_unwanted(self.low) - target.best_wanted(self.high)).max())


class Envelopes:
    """The envelope at any budget. A search asks for many, and each answer gives the next a head start."""

    def __init__(self, mdp: Mdp, target: Target | None = None) -> None:
        self._low = _Shifted(mdp, None)
        self._high = self._low if target is None else _Shifted(mdp, target.wanted)

    def at(self, budget: float) -> Envelope:
        high, low = self._high.solve(budget), self._low.solve(-budget)
        return Envelope(low.q - low.error, high.q + high.error)


class _Shifted:
    """V* when every reward is raised by c. It is convex in c, with a slope from 0 to 1/(1 − γ)."""

    def __init__(self, mdp: Mdp, allowed: Flags | None) -> None:
        self._mdp, self._allowed = mdp, allowed
        self._known: dict[float, Floats] = {}

    def solve(self, shift: float) -> Solution:
        mdp, known = self._mdp, self._known
        floor = np.full(mdp.n_states, -np.inf)
        for side in ([c for c in known if c <= shift], [c for c in known if c > shift]):
            match sorted(side, key=lambda c: abs(c - shift)):
                case [near, far, *_]:
                    line = known[near] + (known[near] - known[far]) * ((shift - near) / (near - far))
                    floor = np.maximum(floor, line)
                case [near]:
                    floor = np.maximum(floor, known[near] + min(0.0, shift - near) / (1 - mdp.gamma))
        solution = solve(mdp, reward=mdp.mean_reward + shift, allowed=self._allowed, at_least=floor)
        self._known = dict([*known.items(), (shift, solution.value)][-_REMEMBERED:])
        return solution


def safe_below(mdp: Mdp, solution: Solution, target: Target, envelopes: Envelopes) -> float:
    """The largest budget at which the envelope shows that the target cannot be held."""
    known, beyond = delta2(mdp, solution, target), delta3(mdp, solution, target)
    return largest_proved(lambda budget: envelopes.at(budget).shortfall(target), known, beyond)


def largest_proved(slack: Callable[[float], float], known: float, beyond: float, precision: float = 1e-9) -> float:
    """The largest budget found between `known` and `beyond` whose slack is above 0. Else `known`."""
    proved = [known]

    @cache
    def noted(budget: float) -> float:
        if (value := slack(budget)) > 0:
            proved.append(budget)
        return value

    if known < beyond and noted(known) > 0 and noted(beyond) <= 0:
        root = brentq(noted, known, beyond, xtol=precision * known or 1e-300, rtol=precision, disp=False)
        # The search may have closed in from above alone.
        for back_off in (4 * precision, 1e-6, 1e-3):
            if max(proved) < root * (1 - back_off):
                noted(root * (1 - back_off))
    return max(proved)


def return_floor(mdp: Mdp, budget: float) -> float:
    """The least true return of any policy that can stay greedy: the worst one made of actions that may be greedy."""
    worst = solve(mdp, reward=-mdp.mean_reward, allowed=Envelopes(mdp).at(budget).may_be_greedy)
    return -worst.start_value - worst.error


def optimal_below(mdp: Mdp, solution: Solution) -> float:
    """The largest budget at which only optimal actions may be greedy. It is at least Δ1."""
    if not (worse := mdp.live_pairs & ~solution.greedy).any():
        return np.inf

    envelopes = Envelopes(mdp)

    def lead(budget: float) -> float:
        bounds = envelopes.at(budget)
        return float((bounds.low.max(axis=1)[worse.nonzero()[0]] - bounds.high[worse]).min())

    known = delta1(mdp, solution)
    return largest_proved(lead, known, (known + solution.tie) / (1 - mdp.gamma) * 1.01, precision=1e-7)
