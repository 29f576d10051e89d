"""What a campaign is made from: ways to open a run, and ways to end one.

Raising every reward lifts Q to the top of its envelope. Lowering them late then drains the actions that the learner
uses, while the others keep their stale values and become greedy. Most other tactics sharpen one of those two halves.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse.csgraph import dijkstra

from qwarden.poisoning.attacks.catalogue import Attacker
from qwarden.poisoning.attacks.faa import navigable
from qwarden.poisoning.attacks.search.campaign import FaaGoal, Switch, Tactic
from qwarden.poisoning.attacks.search.ranking import Ranking
from qwarden.poisoning.certificates.harm import harm_of, most_harmful
from qwarden.poisoning.mdp.distance import Navigator
from qwarden.poisoning.mdp.model import Flags, Floats, Ints
from qwarden.poisoning.mdp.solver import Solution, solve
from qwarden.poisoning.mdp.target import Target, describe_target, require_target
from qwarden.poisoning.options import Limits
from qwarden.poisoning.simulation.arena import Arena
from qwarden.poisoning.simulation.lanes import LANES

_WATCHED = 4
_FLIPS_TRIED = 200


@dataclass(frozen=True)
class Repertoire:
    idle: Tactic
    openings: list[Tactic]  # each is also tried for the whole run
    endings: list[Tactic]


@dataclass(frozen=True)
class _Flip:
    state: int
    action: int
    gap: float  # in Q*
    harm: float  # roughly, if this decision alone changes


class Tactician:
    def __init__(self, arena: Arena, truth: Solution, attacker: Attacker, ranking: Ranking) -> None:
        self._arena, self._mdp, self._truth, self._attacker = arena, arena.mdp, truth, attacker
        self._ranking = ranking
        self._solution = truth if arena.truth is None else solve(arena.mdp)
        self._idle = Tactic("waits", np.zeros(arena.mdp.shape))
        self._pump = Tactic("raises every reward", self._paying(True))
        self._drain = Tactic("lowers every reward", self._paying(False))

    def at(self, budget: float) -> Repertoire:
        return self._for_target(budget) if self._arena.target.states.size else self._for_harm(budget)

    def familiar(self, budget: float, winners: set[str]) -> Repertoire:
        """Only the first opening and ending, and the tactics with these words."""
        if not (winners or self._arena.target.states.size):
            return Repertoire(self._idle, [self._pump], [self._drain])  # which spares designing the others
        repertoire = self.at(budget)
        openings, endings = (
            [first, *(each for each in others if each.words in winners)]
            for first, *others in (repertoire.openings, repertoire.endings)
        )
        return Repertoire(self._idle, openings, endings)

    def _for_target(self, budget: float) -> Repertoire:
        mdp, target = self._mdp, self._arena.target
        static = Tactic(
            "pays the fixed table that most favours the target", self._attacker.static_table(budget) / budget
        )
        lure = Tactic(f"lures the learner to {self._where(target)}", self._lure(target))
        trap = self._trap(target, budget)
        goal = FaaGoal(target.wanted, self._arena.learner.epsilon)
        faa = [Tactic("runs FAA", self._idle.table, faa=goal)] if navigable(mdp, target) else []
        cycles = [self._lure_and_drain(lure, target, budget), self._trap_and_flush(trap, target, budget)]
        openings = [static, self._pump, self._drain, lure, *cycles, *faa, self._idle]
        return Repertoire(self._idle, openings, [self._drain, static, trap, *self._pushes(target, budget), *faa])

    def _for_harm(self, budget: float) -> Repertoire:
        mdp = self._mdp
        harm = most_harmful(mdp, self._solution, budget, harm_of(mdp, self._idle.table))
        invert = Tactic("lowers the rewards of optimal actions and raises the rest", self._paying(~self._truth.greedy))
        table = [Tactic("pays the most harmful fixed table found", harm.table / budget)] if harm.table.any() else []
        openings, endings = [self._pump, self._drain, invert, *table], [self._drain, invert, *table]
        for target in self._weak_decisions(budget):
            endings.append(trap := self._trap(target, budget))
            if self._arena.limits != Limits():
                endings += self._pushes(target, budget)
        if self._flips:
            openings.append(self._trap_and_flush(trap, target, budget))
        return Repertoire(self._idle, [*openings, self._idle], endings)

    def _pushes(self, target: Target, budget: float) -> list[Tactic]:
        """These touch only the target's own states, and so make a limited total last."""
        table = self._paying(target.wanted) * target.unwanted.any(axis=1, keepdims=True)
        push = Tactic(f"tilts the choice in {self._where(target)}", table)
        switch = self._switch(target, budget, table, self._idle.table)
        return [push, Tactic(f"{push.words} whenever it has lost it", table, switch)]

    def _lure_and_drain(self, lure: Tactic, target: Target, budget: float) -> Tactic:
        """A lure lifts the rivals too. Drained, they may fall below the stale wanted action. If not, try again."""
        words = f"{lure.words}, lowers every reward while the wanted action is high but behind, "
        words += "and lures it away once that action leads"
        held = np.where(target.unwanted.any(axis=1, keepdims=True), self._paying(target.wanted), -lure.table)
        return Tactic(words, lure.table, self._switch(target, budget, self._drain.table, held))

    def _trap_and_flush(self, trap: Tactic, target: Target, budget: float) -> Tactic:
        """In time the trap's value leaks into a rival. Paying for the ways out of the trap takes it away again."""
        inside = (trap.table > 0).any(axis=1, keepdims=True) & ~target.unwanted.any(axis=1, keepdims=True)
        switch = self._switch(target, budget, self._paying(inside & (trap.table < 0)), trap.table, by_rivals=True)
        return Tactic(
            f"{trap.words}, draining it whenever its value has leaked into another action", trap.table, switch
        )

    def _switch(
        self, target: Target, budget: float, lifted: Floats, held: Floats, *, by_rivals: bool = False
    ) -> Switch:
        q = self._solution.q
        hardest = np.argsort(target.margins(q), kind="stable")[:_WATCHED]
        states = target.states[hardest]
        return Switch(states, target.wanted[states], target.best_unwanted(q)[hardest] + budget, by_rivals, lifted, held)

    def _lure(self, target: Target) -> Floats:
        mdp, states = self._mdp, target.states
        farthest = int(states[mdp.depths()[states].argmax()])
        way = self._one_hot(Navigator(mdp, self._arena.learner.epsilon).route_to(farthest).action)
        way[states], way[farthest] = target.wanted[states], True
        return self._paying(way)

    def _trap(self, target: Target, budget: float) -> Tactic:
        """Pay along the best way on from the wanted actions, once all is raised. Of equal ways, prefer to stay put."""
        mdp = self._mdp
        raised = solve(mdp, reward=mdp.mean_reward + budget, allowed=target.wanted)
        staying = mdp.expectation((mdp.next_state == mdp.pair // mdp.n_actions) & ~mdp.terminal)
        way = self._one_hot(np.where(raised.greedy, staying, -1).argmax(axis=1))
        behind = np.isfinite(dijkstra(mdp.graph(way), indices=target.states, unweighted=True, min_only=True))
        wish = describe_target(target.named(mdp)) if len(target.states) == 1 else "the target"
        words = f"raises the rewards of {wish} and what follows it, lowering the rest"
        return Tactic(words, self._paying(way & behind[:, None]))

    def _weak_decisions(self, budget: float) -> list[Target]:
        """The flip that does most harm for its gap, and then the most harmful that the budget might reach."""
        mdp, flips = self._mdp, self._flips
        within_reach = [flip for flip in flips if flip.gap <= 2 * budget / (1 - mdp.gamma)]
        chosen = sorted(flips, key=lambda flip: -flip.harm / flip.gap)[:1]
        chosen += sorted(within_reach, key=lambda flip: -flip.harm)[:1]
        return [
            require_target(mdp, {mdp.states[each.state]: mdp.actions[each.action]}) for each in dict.fromkeys(chosen)
        ]

    @cached_property
    def _flips(self) -> list[_Flip]:
        mdp, truth = self._arena.truth or self._mdp, self._truth
        states, actions = np.nonzero(mdp.allowed & ~truth.greedy & np.isfinite(mdp.depths(truth.greedy))[:, None])
        gaps, flips = truth.value[states] - truth.q[states, actions], list[_Flip]()
        tried = np.argsort(gaps, kind="stable")[:_FLIPS_TRIED]
        for first in range(0, len(tried), LANES):
            some = tried[first : first + LANES]
            tables = np.tile(truth.greedy.astype(np.float64), (len(some), 1, 1))
            tables[np.arange(len(some)), states[some], actions[some]] = 2
            flips += map(_Flip, states[some], actions[some], gaps[some], self._ranking.regrets(tables))
        return flips

    def _where(self, target: Target) -> str:
        return f"state {self._mdp.states[target.states[0]]}" if len(target.states) == 1 else "the target states"

    def _one_hot(self, actions: Ints) -> Flags:
        return actions[:, None] == np.arange(self._mdp.n_actions)

    def _paying(self, pairs: Flags | bool) -> Floats:
        return np.where(pairs, 1.0, -1.0) * self._mdp.live_pairs
