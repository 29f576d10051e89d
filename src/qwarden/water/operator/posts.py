"""Which posts the console admits to its log."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta

import numpy as np

from qwarden.errors import InputError
from qwarden.water.model.breaks import end_of_day
from qwarden.water.model.city import City
from qwarden.water.model.layout import Layout
from qwarden.water.readers.entries import RECORDS, standing, with_records
from qwarden.water.readers.journal import ConflictError, Entry, Kind, Post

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


def _leaks(city: City) -> int:
    moment = end_of_day(city.as_of)
    return int(np.count_nonzero([*city.breaks.leaks_at(moment), city.breaks.stale_at(moment)]))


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
