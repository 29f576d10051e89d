"""What an operator asks to see, and what is then shown."""

from dataclasses import dataclass
from datetime import date, datetime

from qwarden.water.model.marks import Mark
from qwarden.water.readers.journal import Entry
from qwarden.water.routing.advice import Advice
from qwarden.water.routing.isolation import Closures


@dataclass(frozen=True)
class View:
    """What one pair of eyes is looking at."""

    sources: tuple[str, ...] = ()
    destination: str | None = None
    window: int | None = None  # counted from 0, to replay it; None for now


@dataclass(frozen=True)
class StandingMark:
    """The last three fields are None for a mark that was not made at the console."""

    place: str
    mark: str  # dangerous, safe, or of a valve, stuck
    reason: str
    until: date | None
    entry: int | None = None
    who: str | None = None
    at: datetime | None = None

    @classmethod
    def given(cls, mark: Mark) -> "StandingMark":
        return cls(mark.zone, mark.verdict.name.lower(), mark.reason, mark.until)

    @classmethod
    def posted(cls, entry: Entry, place: str) -> "StandingMark":
        post = entry.post
        return cls(place, post.kind.value, post.reason, post.until, entry.id, post.who, entry.at)


@dataclass(frozen=True, kw_only=True)
class Situation:
    format: int = 1
    last_entry: int
    as_of: date  # of the break log, or of the replayed window. No entry moves it
    today: date
    window: int | None
    windows: int
    records: int
    last_report: int  # the last entry that changed the leaks, and so perhaps the forecast
    warnings: tuple[str, ...]
    marks: tuple[StandingMark, ...]
    stuck: tuple[StandingMark, ...]
    leaks: dict[str, int]  # open or recent
    sources: tuple[str, ...]
    destination: str | None
    advice: Advice | None  # None until there is a source and a destination
    closures: Closures | None  # what to isolate until then; None too for mains that have no network
    checking: bool  # hydraulics are still to come
