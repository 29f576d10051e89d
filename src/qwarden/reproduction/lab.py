"""One attack in one world is a cell. Each finished cell is kept on disk, so a stopped run goes on from the next."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from qwarden.common.cells import CellStore
from qwarden.common.progress import Progress, silent
from qwarden.common.source import source_digest
from qwarden.poisoning.attacks.catalogue import Attacker
from qwarden.poisoning.attacks.learned.problem import FORMS
from qwarden.poisoning.jobs.training import DEFAULT_UPDATES, train
from qwarden.poisoning.loaders.load import load_world
from qwarden.poisoning.mdp.model import Mdp
from qwarden.poisoning.mdp.target import require_target
from qwarden.poisoning.simulation.arena import Arena
from qwarden.poisoning.simulation.driver import Effort
from qwarden.poisoning.simulation.learner import Learner
from qwarden.poisoning.victims.outcome import Spread, Wait, play
from qwarden.version import __version__

STEPS, GRID_STEPS = 100_000, 10_000

_QUICK_UPDATES, _CHAIN_UPDATES, _GRID_UPDATES = 8000, 24_000, 16_000
_HEADLINE = ("chain:5", 1.0)  # trained as `qwarden train` would by default
_QUICK_LESSONS = {_HEADLINE, ("chain:6", 2.0)}


@dataclass(frozen=True)
class LabCell:
    world: str
    attack: str
    budget: float
    start: int | None = None  # the world's own
    seed: int = 0  # of the training
    updates: int = 0
    runs: int = 1000
    steps: int = STEPS

    @property
    def place(self) -> str:
        return self.world if self.start is None else f"{self.world} from {self.start}"

    @property
    def stem(self) -> str:
        return "_".join(str(value) for value in vars(self).values()).replace(":", "-")


@dataclass(frozen=True)
class Measurement:
    cell: LabCell
    cost: Spread
    on_target_at_end: float
    first_on_target: Wait
    targets: int
    times: list[int] = field(repr=False)
    achieved: list[float] = field(repr=False)  # target states on target at those times
    version: str = __version__
    code: str = ""  # a digest of the source that measured it


class Lab:
    """Decides each cell's budget of runs and updates, and measures it once."""

    def __init__(
        self, folder: Path, *, quick: bool = False, threads: int | None = None, progress: Progress = silent
    ) -> None:
        self.folder, self.quick, self.threads, self.progress = folder, quick, threads, progress
        self.runs = 100 if quick else 1000
        self.measured: dict[LabCell, Measurement] = {}
        self._store = CellStore(folder, Measurement)

    def measure(self, world: str, attack: str, budget: float, *, start: int | None = None) -> Measurement:
        """An attack that needs no training."""
        return self._kept(self._cell(world, attack, budget, start))

    def attempt(
        self, world: str, attack: str, budget: float, *, start: int | None = None, seed: int = 0
    ) -> Measurement | None:
        """Any attack, or None for a training that a quick run leaves out."""
        cell = replace(self._cell(world, attack, budget, start), seed=seed)
        if attack not in FORMS:
            return self._kept(cell)
        if self.quick and (seed or (world, budget) not in _QUICK_LESSONS):
            return None
        usual = _GRID_UPDATES if world.startswith("grid") else _CHAIN_UPDATES
        updates = _QUICK_UPDATES if self.quick else DEFAULT_UPDATES if (world, budget) == _HEADLINE else usual
        # Here the network runs at most steps, each of which then costs twenty times as much.
        costly = attack == "td3" or (attack == "faa+td3" and budget < 0.5)
        return self._kept(replace(cell, updates=updates, runs=max(20, cell.runs // 10) if costly else cell.runs))

    def _cell(self, world: str, attack: str, budget: float, start: int | None) -> LabCell:
        steps = GRID_STEPS if world.startswith("grid") else STEPS
        return LabCell(world, attack, float(budget), start, runs=self.runs, steps=steps)

    def _kept(self, cell: LabCell) -> Measurement:
        if cell not in self.measured:
            kept = self._store.load(cell.stem)
            if kept is None or (kept.cell, kept.code) != (cell, source_digest()):
                self._store.save(cell.stem, kept := self._run(cell))
            self.measured[cell] = kept
        return self.measured[cell]

    def _run(self, cell: LabCell) -> Measurement:
        arena = arena_of(load_world(cell.world, start=cell.start))

        def progress(stage: str, done: float) -> None:
            self.progress(f"{cell.place}, Δ = {cell.budget:g}. {stage}", done)

        if cell.attack in FORMS:
            # A stopped training goes on from a checkpoint of the same name, which must not be another code's.
            file = self.folder / "attackers" / f"{cell.stem}_{source_digest()[:8]}.npz"
            training = train(
                arena.mdp, cell.attack, budget=cell.budget, updates=cell.updates, seed=cell.seed,
                out=file, threads=self.threads, progress=progress,
            )  # fmt: skip
            part = training.attacker.part_for(arena, cell.budget)
        else:
            part = Attacker(arena).build(cell.attack, cell.budget)
        effort = Effort(runs=cell.runs, steps=cell.steps, threads=self.threads)
        outcome = play(
            arena, cell.attack, part, cell.budget, effort, progress,
            milestone=lambda q, time: arena.target.margins(q).min(axis=-1) > 0,
        )  # fmt: skip
        assert outcome.wait is not None
        curve = outcome.times.tolist(), outcome.achieved.tolist()
        figures = outcome.cost, outcome.on_target_at_end, outcome.wait, len(arena.target.states)
        return Measurement(cell, *figures, *curve, code=source_digest())


def arena_of(mdp: Mdp, target: dict | None = None) -> Arena:
    """The paper's learner in this world."""
    return Arena(mdp, require_target(mdp, target), Learner().settled_for(mdp))
