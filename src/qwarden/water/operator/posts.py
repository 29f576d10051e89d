"""Which posts the console admits to its log."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta

import numpy as np

from qwarden.errors import InputError
from qwarden.water.model.city import City
from qwarden.water.model.layout import Layout
from qwarden.water.operator.ledger import Ledger
from qwarden.water.readers.entries import RECORDS
from qwarden.water.readers.journal import ConflictError, Entry, Kind, Post
from qwarden.water.readers.reports import VALVE, as_reports, count_unrepaired, valves_of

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
    return replace(post, place=_spelled(post, layout), time=time)


def _spelled(post: Post, layout: Layout) -> str:
    if post.kind is Kind.UNDO:
        return ""
    if post.kind is not Kind.STUCK:
        return layout.names[layout.find_site(post.place) if post.kind in RECORDS else layout.names.find(post.place)]
    if (valves := valves_of(layout)) is None:
        raise InputError("No valves are known, so none can be stuck. List them with `valves`.")
    return VALVE + valves.names[valves.find(post.place.removeprefix(VALVE))]


def admit(post: Post, entries: Sequence[Entry], ledger: Ledger, city: City, now: datetime) -> Entry | None:
    """The entry that this post repeats, if any. A post that cannot stand beside the others is refused."""
    tally = ledger.catch_up(entries)
    if repeated := _repeated(post, ledger, now):
        return repeated
    if post.until and post.until < now.date():
        raise InputError(f"The mark would have expired already, on {post.until}.")
    if post.undoes is not None and not (post.undoes in ledger.by_id and ledger.stands(ledger.by_id[post.undoes])):
        raise ConflictError(f"There is no entry {post.undoes} that can be undone.")
    if post.kind is Kind.REPAIR:
        repair, rows = as_reports([Entry(tally.last_entry + 1, now, post)], city.layout), tally.reports.rows
        there = rows[rows["place"] == repair["place"]]
        if count_unrepaired(city, np.concatenate([there, repair])) == count_unrepaired(city, there):
            raise ConflictError(f"{post.place} has no leak to repair at that time.")
    return None


def _repeated(post: Post, ledger: Ledger, now: datetime) -> Entry | None:
    if post.key and (keyed := ledger.by_key.get(post.key)):
        if keyed.post != post:
            raise ConflictError(f"The key {post.key!r} belongs to entry {keyed.id}, which says something else.")
        return keyed
    if post.undoes is not None:
        return ledger.undo_of.get(post.undoes)
    if post.kind is Kind.STUCK:
        return ledger.last_at(post.place)
    if post.key:
        return None
    if post.time:
        return ledger.event(post.kind, post.place, post.time)
    # With nothing else to go by, a repeat is the same words again on the same day, with none between.
    last = ledger.last_at(post.place)
    return last if last and last.post == post and last.at.date() == now.date() else None
