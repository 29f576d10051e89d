"""What the console's entries mean: which are admitted, and how those that stand change the city."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date, datetime, timedelta

import numpy as np

from qwarden.errors import InputError
from qwarden.water.model.breaks import Breaks, Status, end_of_day, in_order
from qwarden.water.model.city import City, day_of
from qwarden.water.model.layout import Layout
from qwarden.water.model.marks import Mark, Verdict
from qwarden.water.model.names import some
from qwarden.water.operator.journal import ConflictError, Entry, Kind, Post

MARKS = {Kind.DANGEROUS: Verdict.DANGEROUS, Kind.SAFE: Verdict.SAFE, Kind.CLEAR: Verdict.CLEAR}
RECORDS = (Kind.LEAK, Kind.REPAIR)
_CLOCK_ERROR = timedelta(days=1)  # by which a sender's clock may be ahead


def checked(post: Post, layout: Layout, now: datetime) -> Post:
    """The post as it is to be stored, with its place spelled as the city spells it."""
    post, time = replace(post, kind=Kind(post.kind)), post.time
    if time and time.tzinfo and 1970 < time.year < 9999:
        time = time.astimezone()
    time = time and time.replace(tzinfo=None, microsecond=0)
    rules = {
        "Say who you are.": post.who.strip(),
        "Give a reason for the mark.": post.reason.strip() or post.kind not in (Kind.DANGEROUS, Kind.SAFE),
        "Only a dangerous or safe mark can expire.": not post.until or post.kind in (Kind.DANGEROUS, Kind.SAFE),
        "Only a leak or a repair has a time.": not time or post.kind in RECORDS,
        f"The time {time} is in the future, or before 1900.": (
            not time or datetime(1900, 1, 1) <= time <= now.replace(tzinfo=None) + _CLOCK_ERROR
        ),
        "An undo, and nothing else, names the entry that it undoes.": (post.kind is Kind.UNDO)
        == (post.undoes is not None),
    }
    for rule, holds in rules.items():
        if not holds:
            raise InputError(rule)
    if post.kind is Kind.UNDO:
        return replace(post, place="")
    place = layout.find_site(post.place) if post.kind in RECORDS else layout.names.find(post.place)
    return replace(post, place=layout.names[place], time=time)


def admit(post: Post, entries: Sequence[Entry], city: City, now: datetime) -> Entry | None:
    """The entry that this post repeats, if any. A post that cannot stand beside the others is refused."""
    if repeated := _repeated(post, entries, now):
        return repeated
    if post.until and post.until < now.date():
        raise InputError(f"The mark would have expired already, on {post.until}.")
    if post.kind is Kind.UNDO and not any(entry.id == post.undoes for entry in standing(entries)):
        raise ConflictError(f"There is no entry {post.undoes} that can be undone.")
    if post.kind is Kind.REPAIR:
        repair = Entry(entries[-1].id + 1 if entries else 1, now, post)
        if _leaks(with_records(city, [*entries, repair])) == _leaks(with_records(city, entries)):
            raise ConflictError(f"{post.place} has no leak to repair at that time.")
    return None


def standing(entries: Sequence[Entry]) -> list[Entry]:
    undone = {entry.post.undoes for entry in entries}
    return [entry for entry in entries if entry.id not in undone and entry.post.kind is not Kind.UNDO]


def made_by(entries: Sequence[Entry], day: date) -> list[Entry]:
    """The standing entries, without those that belong to a later day."""
    return [entry for entry in standing(entries) if entry.time.date() <= day]


def with_entries(city: City, entries: Sequence[Entry]) -> City:
    """The city with the console's records and marks: those of today, or of its as-of date if one was given."""
    if city.as_of_given:
        entries = made_by(entries, city.as_of)
    return with_marks(with_records(city, entries), entries, city.as_of if city.as_of_given else date.today())


def with_records(city: City, entries: Sequence[Entry]) -> City:
    names = city.layout.names
    records = [entry for entry in _placed(entries, city.layout) if entry.post.kind in RECORDS]
    if not records:
        return city
    leaks, repairs = ([entry for entry in records if entry.post.kind is kind] for kind in RECORDS)
    time = np.array([leak.time for leak in leaks], dtype="datetime64[s]")
    added = Breaks.reported(time, np.array([names.find(leak.post.place) for leak in leaks]))
    logged = replace(city.breaks, status=city.breaks.status.copy())
    for repair in repairs:
        there = logged.place == names.find(repair.post.place)
        logged.status[there & (logged.time <= np.datetime64(repair.time))] = Status.COMPLETED
        added.status[[n for n, leak in enumerate(leaks) if _mends(repair, leak)]] = Status.COMPLETED
    breaks = in_order(logged + added, names)
    return replace(
        city,
        breaks=breaks,
        as_of=max(city.as_of, day_of(breaks.time[-1])),
        records=replace(city.records, read=city.records.read + len(leaks), used=city.records.used + len(leaks)),
    )


def with_marks(city: City, entries: Sequence[Entry], day: date) -> City:
    """A place's latest mark that has not expired stands."""
    placed = _placed(entries, city.layout)
    marks = {
        post.place: Mark(post.place, MARKS[post.kind], entry.at.date(), post.until, post.reason)
        for entry in placed
        if (post := entry.post).kind in MARKS and day <= (post.until or date.max)
    }
    lost = sorted({entry.post.place for entry in standing(entries)} - {entry.post.place for entry in placed})
    notes = (
        [f"The console's log names places that are not here, and is not obeyed there: {some(lost)}."] if lost else []
    )
    return replace(city, live_marks=tuple(marks.values()), warnings=(*city.warnings, *notes))


def _placed(entries: Sequence[Entry], layout: Layout) -> list[Entry]:
    return [entry for entry in standing(entries) if entry.post.place in layout.names]


def _mends(repair: Entry, leak: Entry) -> bool:
    """Clocks differ, so a repair that gives no time also mends whatever was posted before it."""
    if leak.post.place != repair.post.place:
        return False
    return (leak.time, leak.id) < (repair.time, repair.id) or (repair.post.time is None and leak.id < repair.id)


def _leaks(city: City) -> int:
    return int(np.count_nonzero(city.breaks.leaks_at(end_of_day(city.as_of))))


def _repeated(post: Post, entries: Sequence[Entry], now: datetime) -> Entry | None:
    if keyed := next((entry for entry in entries if post.key and entry.post.key == post.key), None):
        if keyed.post != post:
            raise ConflictError(f"The key {post.key!r} belongs to entry {keyed.id}, which says something else.")
        return keyed
    if post.kind is Kind.UNDO:
        return next((entry for entry in entries if entry.post.undoes == post.undoes), None)
    if post.key:
        return None
    if post.time:
        event = (post.kind, post.place, post.time)
        return next((old for old in entries if (old.post.kind, old.post.place, old.post.time) == event), None)
    # With nothing else to go by, a repeat is the same words again on the same day, with none between.
    last = next((entry for entry in reversed(standing(entries)) if entry.post.place == post.place), None)
    return last if last and last.post == post and last.at.date() == now.date() else None
