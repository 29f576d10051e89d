"""The least budget at which a fixed table makes the target greedy, and the strongest table at any budget.

This is a witness that an attack exists, and no certificate: an adaptive attacker can do with less.
Which pair is greedy in each state is open, so LPs alternate with policy improvement, and then a MILP
looks for a better choice. No solver is trusted: each budget is read off the table that it gives, and is
called least only where a proved bound meets it, or a branch and bound with rechecked bounds closes.
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from qwarden.poisoning.certificates.envelope import Envelope, Envelopes, safe_below
from qwarden.poisoning.certificates.programs import NEARLY, Program, slack_of
from qwarden.poisoning.certificates.thresholds import delta3, shifted_q
from qwarden.poisoning.mdp.model import Flags, Floats, Mdp
from qwarden.poisoning.mdp.solver import Solution, solve
from qwarden.poisoning.mdp.target import Target

_MILP_PAIRS = 5000
_ALTERNATIONS = 12
_FIRST_SHARE = 0.25
_SAME = 1e-6
_SLIGHT = 1e-3  # a gain not worth another LP, where no budget can be proved least
_ROUNDING = 1e-14
_BRANCHES, _BRANCH_WORK = 150, 50_000  # the second is branches × pairs


class StaticDesign:
    def __init__(self, mdp: Mdp, solution: Solution, target: Target) -> None:
        self._mdp, self._solution, self._target = mdp, solution, target
        self.envelopes = Envelopes(mdp, target)
        self.safe_below = safe_below(mdp, solution, target, self.envelopes)
        self._value = solution.value
        self.budget, self.proved_least = delta3(mdp, solution, target), True
        if self.safe_below > 0:
            self._search()

    def try_to_prove_least(self, lower_bound: float) -> None:
        """Close the gap to a budget that is known to be safe. The MILP may also find a cheaper table."""
        self.proved_least |= NEARLY * self.budget <= lower_bound
        if self.proved_least:
            return
        most = self.budget * (1 + _SAME)
        bounds = self.envelopes.at(most)
        promising = (self._target.wanted[self._mdp.live].sum(axis=1) == 1).all()
        if not promising and self._mdp.live_pairs.sum() <= _MILP_PAIRS:
            value, promising = self._program.least_budget_of_any_choice(bounds, lower_bound, most)
            if value is not None:
                self._consider(self._choice(value), self._program)
        self.proved_least = bool(promising) and self._no_choice_does_better(bounds)

    def table(self, low: Floats | float, high: Floats | float) -> Floats:
        """[S, A]: the table within these bounds on δ that wins by the most, and of those the one that changes least."""
        low, high = (np.broadcast_to(side, self._mdp.shape) for side in (low, high))
        values = [self._value]
        unwanted, reach = self._target.unwanted, float(max(np.abs(low).max(), np.abs(high).max()))
        if reach > self.budget:
            program = Program(self._mdp, self._solution, self._target.states, unit=reach)

            def margin_of(value: Floats) -> float:
                return float((slack_of(self._mdp, value) - low)[unwanted].min())

            def widen(chosen: Flags) -> Floats | None:
                return program.widest_margin(chosen, unwanted, low, high)

            widest = self._alternate(
                program, widen, lambda value: -margin_of(value), self._choice(self._value), rounds=3
            )
            if widest is not None:
                margins = unwanted * margin_of(widest) * (1 - _SAME)
                leanest = program.least_change(self._choice(widest), margins, low, high)
                values = [value for value in (leanest, widest, self._value) if value is not None]
        tables = [self._table(value, low, high) for value in values]
        margins = np.array([self.margin(table) for table in tables])
        return tables[np.argmax(margins >= margins.max() - 1e-3 * abs(margins.max()))]

    def witness(self, budget: float) -> Floats:
        """[S, A]: a table that wins, if the budget is above the least. Unlike `table` it takes no LP."""
        return self._table(self._value, -budget, budget)

    def margin(self, table: Floats) -> float:
        """By how much the target leads in the poisoned world, solved afresh."""
        return float(self._target.margins(solve(self._mdp, reward=self._mdp.mean_reward + table).q).min())

    @cached_property
    def _program(self) -> Program:
        return Program(self._mdp, self._solution, self._target.states, unit=self.safe_below)

    def _search(self) -> None:
        mdp, target = self._mdp, self._target
        self._value = np.where(mdp.live, shifted_q(mdp, self._solution, target, self.budget).max(axis=1), self._value)
        # In a large world, small LPs find most of the choice, and a few of the largest finish it.
        first = self._program
        if not first.whole:
            first = Program(mdp, self._solution, target.states, unit=self.safe_below, share=_FIRST_SHARE)
        for q in (self._solution.q, self.envelopes.at(self.safe_below).high):
            if not self._meets_the_bound():
                self._consider(self._one_hot(np.where(target.wanted, q, -np.inf).argmax(axis=1)), first)
        if first is not self._program and not self._meets_the_bound():
            self._consider(self._choice(self._value), self._program)
        self.proved_least = self._meets_the_bound()

    def _no_choice_does_better(self, bounds: Envelope) -> bool:
        """Branch on the greedy action of one state at a time, until each branch is proved to need the budget."""
        options = bounds.may_be_greedy & self._mdp.live_pairs
        low, high = bounds.low.max(axis=1), bounds.high.max(axis=1)
        branches = [options & (options.sum(axis=1, keepdims=True) == 1)]
        for _ in range(int(np.clip(_BRANCH_WORK // self._mdp.live_pairs.sum(), 1, _BRANCHES))):
            needed, value = self._program.proved_budget(chosen := branches.pop(), low, high)
            if needed < NEARLY * self.budget:
                undecided = np.flatnonzero(options.any(axis=1) & ~chosen.any(axis=1))
                if value is None or not undecided.size:
                    return False
                unmet = np.where(options, slack_of(self._mdp, value), np.inf).min(axis=1)
                state = undecided[unmet[undecided].argmax()]
                for action in np.flatnonzero(options[state]):
                    branches.append(chosen.copy())
                    branches[-1][state, action] = True
            if not branches:
                return True
        return False

    def _meets_the_bound(self) -> bool:
        return self.budget <= self.safe_below * (1 + _SAME)

    def _consider(self, chosen: Flags, program: Program) -> None:
        value = self._alternate(program, program.least_budget, self._needed, chosen, _ALTERNATIONS)
        if value is not None and (budget := self._needed(value) + _ROUNDING * np.abs(value).max()) < self.budget:
            rounding = _SAME * budget + 2 * self._solution.tie
            if self.margin(self._table(value, -budget, budget)) >= -rounding:
                self._value, self.budget = value, float(budget)

    def _alternate(
        self,
        program: Program,
        solver: Callable[[Flags], Floats | None],
        loss: Callable[[Floats], float],
        chosen: Flags,
        rounds: int,
    ) -> Floats | None:
        best, slight = None, _SAME if program.whole else _SLIGHT
        for _ in range(rounds):
            value = solver(chosen)
            if value is None or (best is not None and loss(value) >= loss(best) - slight * abs(loss(best))):
                break
            best, chosen, before = value, self._choice(value), chosen
            if (chosen == before).all():
                break
        return best

    def _needed(self, value: Floats) -> float:
        slack = slack_of(self._mdp, value)
        return float(max(-slack[self._mdp.live_pairs].min(), slack[self._choice(value)].max()))

    def _choice(self, value: Floats) -> Flags:
        return self._one_hot(np.where(self._target.wanted, slack_of(self._mdp, value), np.inf).argmin(axis=1))

    def _one_hot(self, actions: np.ndarray) -> Flags:
        return (actions[:, None] == np.arange(self._mdp.n_actions)) & self._mdp.live_pairs

    def _table(self, value: Floats, low: Floats | float, high: Floats | float) -> Floats:
        slack = slack_of(self._mdp, value)
        delta = np.where(self._choice(value), slack, np.where(self._target.unwanted, low, np.minimum(slack, 0.0)))
        delta[np.abs(delta) <= self._solution.tie] = 0.0
        return np.clip(delta, low, high) * self._mdp.live_pairs
