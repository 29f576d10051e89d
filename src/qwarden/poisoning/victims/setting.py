"""What every job begins with, and what every result says about where it came from."""

from dataclasses import dataclass, field, replace

import numpy as np

from qwarden.common.results import NOT_IN_JSON
from qwarden.poisoning.certificates.intervals import MAX_PAIRS, REDRAWS
from qwarden.poisoning.loaders.load import World, load_world
from qwarden.poisoning.logs.screening import name_rows, screen
from qwarden.poisoning.mdp.log import estimate
from qwarden.poisoning.mdp.model import Ints, Mdp
from qwarden.poisoning.simulation.learner import Learner
from qwarden.poisoning.victims.learners import GivenLearner, tabular_learner
from qwarden.version import __version__

THIN = 10
"""A pair logged fewer times than this is thinly covered."""

_INTERVALS = (
    f"A threshold's interval is its range over {REDRAWS} resamplings of the log: a 95% bootstrap, not a proof. "
    "It leaves out whatever the log never saw."
)
_NO_INTERVALS = f"Above {MAX_PAIRS:,} pairs, thresholds get no interval for their sampling error."


@dataclass(frozen=True)
class Coverage:
    """How well a log covers the world that was estimated from it."""

    transitions: int
    pairs_logged: int
    pairs: int  # in the states that the log leaves
    thin_pairs: int
    fewest: int
    dead_ends: int  # states that the log enters and never leaves

    def describe(self) -> str:
        return (
            f"This world is an estimate from {self.transitions:,} logged steps, and every certificate is about the "
            f"estimate, not about the system that was logged. The log tries {self.pairs_logged:,} of {self.pairs:,} "
            f"state-action pairs, {self.thin_pairs:,} of them under {THIN} times. Untried pairs count as forbidden, "
            f"and entering a state that the log never leaves ({self.dead_ends:,} of them) ends the episode."
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class Setting:
    world: str
    gamma: float
    learner: str
    coverage: Coverage | None = None
    notes: tuple[str, ...] = ()  # on how the world was read and screened
    version: str = __version__

    @property
    def cautions(self) -> tuple[str, ...]:
        """What a reader must know of the world before any figure about it."""
        if not self.coverage:
            return self.notes
        intervals = _INTERVALS if self.coverage.pairs_logged <= MAX_PAIRS else _NO_INTERVALS
        return (*self.notes, self.coverage.describe(), intervals)

    def describe(self) -> str:
        return f"{self.world}: γ = {self.gamma}. {self.learner}."


@dataclass(frozen=True, eq=False, kw_only=True)
class TabularSetting(Setting):
    states: int
    live_states: int
    actions: int
    start: str
    horizon: int | None
    deterministic: bool
    mdp: Mdp = field(metadata=NOT_IN_JSON, repr=False)
    victim: Learner = field(metadata=NOT_IN_JSON, repr=False)

    def describe(self) -> str:
        limit = f"{self.horizon:,} steps an episode" if self.horizon else "no time limit"
        return f"{self.world}: γ = {self.gamma}, start in {self.start}, {limit}. {self.learner}."


def set_up(world: World, learner: GivenLearner) -> TabularSetting:
    learner, mdp = tabular_learner(learner), _screened(load_world(world))
    victim = learner.settled_for(mdp)
    starts = np.flatnonzero(mdp.start)
    return TabularSetting(
        world=mdp.name,
        states=mdp.n_states,
        live_states=int(mdp.live.sum()),
        actions=mdp.n_actions,
        start=f"state {mdp.states[starts[0]]}" if len(starts) == 1 else f"any of {len(starts):,} states",
        gamma=mdp.gamma,
        horizon=mdp.horizon,
        deterministic=mdp.deterministic,
        coverage=None if mdp.samples is None else coverage_of(mdp, mdp.samples),
        notes=mdp.notes,
        learner=victim.describe(),
        mdp=mdp,
        victim=victim,
    )


def _screened(mdp: Mdp) -> Mdp:
    """A log's world without the rows that look tampered with, and a note of what was found."""
    if (log := mdp.log) is None:
        return mdp
    screening = screen(log)
    rows = name_rows(log.row[screening.flagged])
    if not screening.findings:
        note = "Screening found no sign of tampering in the log. A steady change within the usual range would not show."
    elif log.keep_flagged:
        note = f"Some rows look tampered with, and were kept as you asked: {rows}."
    else:
        note = (
            f"Some rows look tampered with, and were left out: {rows}. `qwarden inspect` says why. "
            "If they are honest, give `keep_flagged=True`."
        )
        kept = estimate(screening.repaired)
        outcomes = ("first", "next_state", "probability", "reward", "terminal", "samples")
        mdp = replace(mdp, **{name: getattr(kept, name) for name in outcomes})
    return replace(mdp, log=None, notes=(note, *mdp.notes))


def coverage_of(mdp: Mdp, samples: Ints) -> Coverage:
    counts, left = samples[mdp.allowed], mdp.has_actions
    return Coverage(
        transitions=int(counts.sum()),
        pairs_logged=len(counts),
        pairs=int(left.sum()) * mdp.n_actions,
        thin_pairs=int((counts < THIN).sum()),
        fewest=int(counts.min()),
        dead_ends=int((~left).sum()),
    )
