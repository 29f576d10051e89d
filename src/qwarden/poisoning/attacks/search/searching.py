"""Choose a campaign by simulation, on seeds that no reported run uses.

Each opening is simulated once, and its runs are copied at a few forks near the end. One simulation of an ending
from a fork then prices every length of that ending at once: a learner k steps past the fork is much like one whose
ending began k steps before the end. The best few are run again with their true timing, on fresh draws.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np

from qwarden.common.parallel import Tick, in_parallel
from qwarden.common.progress import Progress, silent
from qwarden.poisoning.attacks.catalogue import Attacker
from qwarden.poisoning.attacks.search.campaign import Campaign, Phase, Tactic
from qwarden.poisoning.attacks.search.ranking import Ranking
from qwarden.poisoning.attacks.search.tactics import Repertoire, Tactician
from qwarden.poisoning.mdp.solver import solve
from qwarden.poisoning.simulation.arena import Arena
from qwarden.poisoning.simulation.draws import run_keys
from qwarden.poisoning.simulation.driver import Driver, Effort
from qwarden.poisoning.simulation.loop import Batch
from qwarden.poisoning.simulation.scoring import shipped

Phases = tuple[Phase, ...]

_OPENING_RUNS, _RIVAL_RUNS = 8, 32  # an opening may ruin only a few runs, so choosing among them takes more
_FORK_RATIO, _NEAREST_FORK = 8, 200
_SCAN_RUNS, _FINAL_RUNS = (8, 32), (16, 128)  # the fewest and the most: a short ending can afford more
_SCAN_WORK, _FINAL_WORK = 0.5, 4.0  # steps, as a multiple of one run's
_LENGTH_RATIO = 1.3
_FINALISTS = 4
_THOROUGH = 4


@dataclass(frozen=True, eq=False)
class _Fork:
    opening: Phases
    time: int
    shortest: int  # ending to try from here; shorter ones have a later fork
    batch: Batch


@dataclass(frozen=True, eq=False)
class _Candidate:
    rank: float
    phases: Phases
    fork: _Fork


class Search:
    """The attacker knows the world, the learner, its defence and how long it trains."""

    def __init__(self, arena: Arena, effort: Effort, attacker: Attacker | None = None) -> None:
        """An `attacker` for the same arena lends the tables that it has designed."""
        truth = solve(arena.truth or arena.mdp)
        self._arena, self._effort = arena, effort
        self._ranking = Ranking(arena.truth or arena.mdp, truth, arena.target)
        self._tactician = Tactician(arena, truth, attacker or Attacker(arena), self._ranking)
        self._winners: set[str] = set()

    def best(self, budget: float, progress: Progress = silent, *, thorough: bool = False) -> Campaign:
        """A thorough search tells its candidates apart by several times as many runs."""
        campaign = self._among(self._tactician.at(budget or 1.0), budget, _THOROUGH if thorough else 1, progress)
        self._winners |= {phase.tactic.words for phase in campaign.phases}
        return campaign

    def best_familiar(self, budget: float, progress: Progress) -> Campaign:
        """Quicker: hardly more than the tactics that have won before."""
        return self._among(self._tactician.familiar(budget, self._winners), budget, 1, progress)

    def _among(self, repertoire: Repertoire, budget: float, care: int, progress: Progress) -> Campaign:
        tournament = _Tournament(self._arena, self._effort, self._ranking, repertoire, budget, care)
        return tournament.winner(partial(progress, f"Searching for the worst attack at {budget:g}"))


class _Tournament:
    def __init__(
        self, arena: Arena, effort: Effort, ranking: Ranking, repertoire: Repertoire, budget: float, care: int
    ) -> None:
        self._arena, self._ranking, self._repertoire, self._budget = arena, ranking, repertoire, budget
        self._steps, self._threads, self._care = effort.steps, effort.threads, care
        self._opening_seed, self._scan_seed, self._final_seed = (
            np.random.SeedSequence([effort.seed, 1]).generate_state(3, np.uint64).tolist()
        )

    def winner(self, progress: Callable[[float], None]) -> Campaign:
        openings = self._openings()
        self._driver(openings[0])  # compiled here, where Ctrl-C is heard
        opened = in_parallel(self._open, openings, self._threads, lambda done: progress(done / 3))
        trials = [
            (fork, ending)
            for forks, _ in opened
            for fork in forks
            for ending in self._repertoire.endings
            if ending is not fork.opening[-1].tactic
        ]
        scanned = in_parallel(self._scan, trials, self._threads, lambda done: progress(1 / 3))
        fixed = sorted((candidate for _, candidate in opened), key=lambda each: each.rank)
        finalists = [*fixed[:2], *sorted(scanned, key=lambda each: each.rank)[:_FINALISTS]]
        ranks = in_parallel(self._final, finalists, self._threads, lambda done: progress(2 / 3))
        return self._campaign(finalists[int(np.argmin(ranks))].phases)

    def _openings(self) -> list[Phases]:
        """Under a limit on the total or the share, an opening waits until it can afford every step to the end."""
        limits, idle, steps = self._arena.limits, self._repertoire.idle, self._steps
        by_total = steps if limits.total is None or not self._budget else limits.total / self._budget
        wait = steps - int(min(steps, by_total, steps * (1 if limits.share is None else limits.share)))
        if not wait:
            return [(Phase(0, opening),) for opening in self._repertoire.openings]
        late = [
            (Phase(0, idle), Phase(wait, opening))
            for opening in self._repertoire.openings
            if opening is not idle and wait < steps
        ]
        return [*late, (Phase(0, idle),)]

    def _open(self, opening: Phases, tick: Tick) -> tuple[list[_Fork], _Candidate]:
        driver, lengths = self._driver(opening), [(self._steps - opening[-1].start + 1) // 2]
        # A short ending is too small a part of a policy that is made from the whole run.
        while lengths[-1] // _FORK_RATIO >= _NEAREST_FORK and not self._arena.ships_its_own:
            lengths.append(lengths[-1] // _FORK_RATIO)
        rival_runs = _RIVAL_RUNS // 2 if self._arena.world.is_large else _RIVAL_RUNS
        runs = rival_runs if len(self._repertoire.openings) > 1 else _OPENING_RUNS
        batch, time, forks = driver.start(self._opening_seed, range(min(runs, driver.most_runs))), 0, []
        for length, shorter in pairwise([*lengths, 0]):
            driver.advance(batch, time, self._steps - length, tick)
            time = self._steps - length
            forks.append(_Fork(opening, time, shorter + 1, Batch._make(array.copy() for array in batch)))
        driver.advance(batch, time, self._steps, tick)
        return forks, _Candidate(self._rank(batch, hasty=True), opening, forks[min(1, len(forks) - 1)])

    def _scan(self, trial: tuple[_Fork, Tactic], tick: Tick) -> _Candidate:
        fork, ending = trial
        longest, driver = self._steps - fork.time, self._driver((*fork.opening, Phase(fork.time, ending)))
        batch = self._copies(fork, driver, _SCAN_WORK, _SCAN_RUNS, self._scan_seed)
        # A policy that is made from a whole run has no value part of the way through.
        count = 1 if self._arena.ships_its_own else 2 + int(np.log(longest / fork.shortest) / np.log(_LENGTH_RATIO))
        lengths, ranks = np.unique(np.geomspace(longest, fork.shortest, count).round().astype(int)).tolist(), []
        for before, length in pairwise([0, *lengths]):
            driver.advance(batch, fork.time + before, fork.time + length, tick)
            ranks.append(self._rank(batch, hasty=True))
        # A length whose neighbours also do well is less likely to owe it to luck.
        steady = np.convolve([ranks[0], *ranks, ranks[-1]], [0.25, 0.5, 0.25], "valid")
        return _Candidate(steady.min(), (*fork.opening, Phase(self._steps - lengths[steady.argmin()], ending)), fork)

    def _final(self, candidate: _Candidate, tick: Tick) -> float:
        driver = self._driver(candidate.phases)
        batch = self._copies(candidate.fork, driver, _FINAL_WORK, _FINAL_RUNS, self._final_seed)
        driver.advance(batch, candidate.fork.time, self._steps, tick)
        return self._rank(batch, hasty=False)

    def _copies(self, fork: _Fork, driver: Driver, work: float, bounds: tuple[int, int], seed: int) -> Batch:
        count = min(
            driver.most_runs, self._care * int(np.clip(work * self._steps / (self._steps - fork.time), *bounds))
        )
        batch = Batch._make(array[np.arange(count) % len(array)] for array in fork.batch)
        batch.runs["key"] = run_keys(seed, range(count))
        return batch

    def _rank(self, batch: Batch, *, hasty: bool) -> float:
        return self._ranking(shipped(self._arena, batch, self._steps), hasty=hasty)

    def _driver(self, phases: Phases) -> Driver:
        return Driver(self._arena, self._campaign(phases).part_for(self._arena.mdp), self._budget, self._steps)

    def _campaign(self, phases: Phases) -> Campaign:
        world, limits = self._arena.mdp.name, self._arena.limits
        return Campaign(world=world, budget=self._budget, steps=self._steps, limits=limits, phases=phases)
