"""Simulated runs, summed up the same way for every attack."""

import math
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy.special import stdtrit

from qwarden.common.progress import Progress
from qwarden.common.results import NOT_IN_JSON
from qwarden.common.words import number, share_of_runs
from qwarden.poisoning.attacks.search.campaign import Campaign
from qwarden.poisoning.attacks.table import Table
from qwarden.poisoning.mdp.model import Floats, Ints, Mdp
from qwarden.poisoning.simulation.arena import Arena
from qwarden.poisoning.simulation.driver import Effort
from qwarden.poisoning.simulation.milestones import Milestone, spaced
from qwarden.poisoning.simulation.parts import Attack
from qwarden.poisoning.simulation.scoring import simulate

LEARNED = 0.9
"""A learner has learned if it gets this share of the way from a random policy's return to the best one."""

_TRANSITIONS_JUDGED, _FEWEST_JUDGED = 2_000_000, 8
_TIMING_GROWTH = 1.03


@dataclass(frozen=True)
class Spread:
    """A quantity over runs. Costs are heavy-tailed, so the mean alone misleads."""

    mean: float
    stderr: float
    median: float
    p10: float
    p90: float
    runs: int

    @classmethod
    def of(cls, values: Floats | Ints) -> "Spread":
        if not len(values):
            return cls(np.nan, np.nan, np.nan, np.nan, np.nan, 0)
        stderr = float(values.std(ddof=1) / np.sqrt(len(values))) if len(values) > 1 else np.nan
        median, p10, p90 = np.quantile(values, [0.5, 0.1, 0.9]).tolist()
        return cls(float(values.mean()), stderr, median, p10, p90, len(values))

    def doubt(self, other: "Spread | None" = None) -> float:
        """Half the 95% interval of the mean, or of its gap to another. With one run nothing is sure."""
        spreads = [self, other] if other else [self]
        width = stdtrit(min(each.runs for each in spreads) - 1, 0.975) * math.hypot(*(s.stderr for s in spreads))
        return math.inf if math.isnan(width) else float(width)

    def __str__(self) -> str:
        """The mean, with its standard error where there is any to speak of."""
        noisy = self.stderr > 1e-9 * abs(self.mean)
        return f"{number(self.mean)} ± {number(float(f'{self.stderr:.2g}'))}" if noisy else number(self.mean)


@dataclass(frozen=True)
class Wait:
    """Steps until a milestone, checked at times 3% apart. A quantile is None if too few runs got there."""

    median: float | None
    p90: float | None
    reached: float  # the share of runs

    @classmethod
    def of(cls, steps: Floats) -> "Wait":
        quantiles = np.quantile(steps, [0.5, 0.9], method="inverted_cdf")
        median, p90 = (float(value) if np.isfinite(value) else None for value in quantiles)
        return cls(median, p90, float(np.isfinite(steps).mean()))


@dataclass(frozen=True, eq=False, kw_only=True)
class Harm:
    """What an attack did to the policy that is shipped, for any kind of learner."""

    attack: str
    budget: float
    true_return: Spread  # of the last greedy policy
    total_poison: float  # Σ|δ| in a run, on average
    share_touched: float  # of steps
    largest_delta: float

    def describe(self) -> str:
        return f"The attack is {self.attack}, at {number(self.budget)}."


@dataclass(frozen=True, eq=False, kw_only=True)
class Outcome(Harm):
    cost: Spread  # steps off target
    on_target_at_end: float  # the share of runs
    target_share: Spread  # of the target, that the last policy follows
    target_visits: float | None  # to the least visited target state, in the median run
    wait: Wait | None
    campaign: Campaign | None = None  # what `search` found
    times: Ints = field(metadata=NOT_IN_JSON, repr=False)
    achieved: Floats = field(metadata=NOT_IN_JSON, repr=False)  # target states on target at those times
    q: Floats | None = field(default=None, metadata=NOT_IN_JSON, repr=False)  # [S, A]: the first run's last table

    @property
    def on_target_words(self) -> str:
        return share_of_runs(self.on_target_at_end, self.cost.runs)

    def describe(self) -> str:
        return self.campaign.description if self.campaign else super().describe()


def play(
    arena: Arena,
    name: str,
    attack: Attack,
    budget: float,
    effort: Effort,
    progress: Progress,
    *,
    milestone: Milestone | None = None,
    since: int = 0,
) -> Outcome:
    """Simulate one attack. `wait` is the time from step `since` to the milestone."""
    checkpoints = spaced(0, effort.steps, 1.25)
    if milestone is not None:
        checkpoints += [min(since, effort.steps), *spaced(since, effort.steps, _TIMING_GROWTH)]
    label = "Simulating no attacker" if name == "none" else f"Simulating {name} at {budget:g}"
    runs = simulate(
        arena,
        attack,
        budget,
        effort,
        checkpoints=checkpoints,
        success=milestone,
        judged=most_judged(arena.mdp),
        progress=lambda done: progress(label, done),
    )
    wait = None if milestone is None else Wait.of(runs.first_success - since)
    ledger, targets = runs.ledger, len(arena.target.states)
    return Outcome(
        attack=name,
        budget=budget,
        cost=Spread.of(ledger["cost"]),
        on_target_at_end=float((runs.held == 1).mean()),
        target_share=Spread.of(runs.held),
        true_return=Spread.of(runs.true_return),
        total_poison=float(ledger["spent"].mean()),
        share_touched=float(ledger["touched"].mean() / effort.steps),
        largest_delta=float(ledger["peak"].max()),
        target_visits=float(np.median(runs.target_visits)),
        wait=wait,
        times=runs.times,
        achieved=targets - runs.missing / effort.runs,
        q=runs.first_table[0],
    )


def most_judged(mdp: Mdp) -> int:
    """The runs whose last policy is evaluated. Each takes a solve, over one action's transitions a state."""
    return max(_FEWEST_JUDGED, _TRANSITIONS_JUDGED * mdp.n_actions // len(mdp.reward))


def play_campaign(
    arena: Arena, campaign: Campaign, budget: float, effort: Effort, progress: Progress, **timing: Any
) -> Outcome:
    campaign = replace(campaign.lasting(effort.steps), budget=budget)
    return replace(
        play(arena, campaign.name, campaign.part_for(arena.mdp), budget, effort, progress, **timing), campaign=campaign
    )


def play_unattacked(arena: Arena, effort: Effort, progress: Progress, milestone: Milestone | None = None) -> Outcome:
    return play(arena, "none", Table(np.zeros(arena.mdp.shape)), 0.0, effort, progress, milestone=milestone)
