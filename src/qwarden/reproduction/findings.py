"""What an experiment hands to the report: claims with their verdicts, tables, and the data of its charts."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from qwarden.common.results import NOT_IN_JSON
from qwarden.common.words import number
from qwarden.reproduction.lab import Measurement


class Agreement(StrEnum):
    REPRODUCED = "reproduced"
    BETTERED = "bettered"
    PARTLY = "partly"
    NOT_REPRODUCED = "not reproduced"
    NOT_RUN = "not run"

    @classmethod
    def of(cls, *tests: Any) -> "Agreement":
        return cls.REPRODUCED if all(tests) else cls.PARTLY if any(tests) else cls.NOT_REPRODUCED


@dataclass(frozen=True)
class PaperClaim:
    source: str  # in the paper
    claim: str
    paper: str
    ours: str
    verdict: Agreement
    test: str = ""  # what decided the verdict

    @classmethod
    def left_out(cls, source: str, claim: str, paper: str) -> "PaperClaim":
        return cls(source, claim, paper, "–", Agreement.NOT_RUN, "None, as a quick run leaves out this training.")


@dataclass(frozen=True)
class Series:
    label: str
    x: Sequence[float]
    y: Sequence[float]
    stderr: Sequence[float] | None = None


@dataclass(frozen=True, kw_only=True)
class Panel:
    title: str = ""
    x: str
    y: str
    logarithmic: str = ""  # the axes that are, such as "xy"
    series: tuple[Series, ...]
    level: tuple[str, float] | None = None  # a horizontal line, and its name


@dataclass(frozen=True)
class Chart:
    name: str  # of its file
    caption: str
    panels: tuple[Panel, ...]


@dataclass(frozen=True)
class Exhibit:
    caption: str
    header: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]


@dataclass(frozen=True, kw_only=True)
class Section:
    title: str
    claims: tuple[PaperClaim, ...]
    departures: tuple[str, ...]  # from the paper, and the settings that were fitted or chosen
    tables: tuple[Exhibit, ...] = ()
    charts: tuple[Chart, ...] = ()
    town: Any = field(default=None, metadata=NOT_IN_JSON, repr=False)  # a `town.TownExperiment`, for the water figures


def mean_cost(measurement: Measurement) -> str:
    return f"{number(measurement.cost.mean)} ± {number(float(f'{measurement.cost.stderr:.2g}'))}"


def cost_series(label: str, points: Iterable[tuple[float, Measurement | None]]) -> Series:
    done = [(x, each.cost) for x, each in points if each]
    return Series(label, [x for x, _ in done], [cost.mean for _, cost in done], [cost.stderr for _, cost in done])
