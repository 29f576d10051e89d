"""`reproduce`: run the papers' experiments, or those that a name picks out."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from qwarden.common.notebook import Shown
from qwarden.common.outputs import check_folder
from qwarden.common.progress import Progress, silent
from qwarden.errors import InputError, suggest
from qwarden.reproduction.ablation import ablation
from qwarden.reproduction.bound import bound
from qwarden.reproduction.budgets import budgets
from qwarden.reproduction.findings import PaperClaim, Section
from qwarden.reproduction.lab import Lab, Measurement
from qwarden.reproduction.lengths import lengths
from qwarden.reproduction.thresholds import thresholds
from qwarden.version import __version__


def _water(lab: Lab) -> Section:
    from qwarden.reproduction.town import town

    return town(lab)


_EXPERIMENTS: dict[str, tuple[Callable[[Lab], Section], str | None]] = {  # each with the extra that it needs
    "thresholds": (thresholds, None),
    "bound": (bound, None),
    "budgets": (budgets, "deep"),
    "lengths": (lengths, "deep"),
    "ablation": (ablation, "deep"),
    "water": (_water, "water"),
}
_CHOICES = {
    "all": list(_EXPERIMENTS),
    "poisoning": [name for name in _EXPERIMENTS if name != "water"],
    **{name: [name] for name in _EXPERIMENTS},
}


@dataclass(frozen=True, kw_only=True)
class Reproduction(Shown):
    quick: bool
    version: str
    verdicts: dict[str, int]  # how many claims got each
    sections: dict[str, Section]
    cells: tuple[Measurement, ...]

    @property
    def claims(self) -> list[PaperClaim]:
        return [claim for section in self.sections.values() for claim in section.claims]


def reproduce(
    name: str = "all",
    *,
    out: str | Path,
    quick: bool = False,
    threads: int | None = None,
    progress: Progress = silent,
) -> Reproduction:
    """Finished cells and trained attackers are kept under `out`, and a second call goes on from them.

    A quick run has a tenth of the runs, and only a few short trainings.
    """
    if name not in _CHOICES:
        raise InputError(f"There is no experiment {name!r}. {suggest(name, _CHOICES)}")
    chosen = {each: _EXPERIMENTS[each] for each in _CHOICES[name]}
    for _, extra in chosen.values():
        if extra:
            import_module(f"qwarden.{extra}")  # a missing extra stops us now, and not after the work
    check_folder(Path(out), job="reproduce", names=("report.html", "result.json", "claims.md"))

    lab = Lab(Path(out), quick=quick, threads=threads, progress=progress)
    sections = {each: experiment(lab) for each, (experiment, _) in chosen.items()}
    verdicts = Counter(claim.verdict.value for section in sections.values() for claim in section.claims)
    return Reproduction(
        quick=quick, version=__version__, verdicts=dict(verdicts), sections=sections, cells=tuple(lab.measured.values())
    )
