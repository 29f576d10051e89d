"""How the console's entries that stand change the city."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date

from qwarden.errors import InputError
from qwarden.water.model.city import City
from qwarden.water.model.layout import Layout
from qwarden.water.model.marks import Mark, Verdict
from qwarden.water.model.names import some
from qwarden.water.readers.journal import Entry, Kind
from qwarden.water.readers.reports import as_reports, is_valve, with_reports, with_stuck

MARKS = {Kind.DANGEROUS: Verdict.DANGEROUS, Kind.SAFE: Verdict.SAFE, Kind.CLEAR: Verdict.CLEAR}
RECORDS = (Kind.LEAK, Kind.REPAIR)


def standing(entries: Sequence[Entry]) -> list[Entry]:
    undone = {entry.post.undoes for entry in entries}
    return [entry for entry in entries if entry.id not in undone and entry.post.kind is not Kind.UNDO]


def made_by(entries: Sequence[Entry], day: date) -> list[Entry]:
    """The standing entries, without those that belong to a later day."""
    return [entry for entry in standing(entries) if entry.time.date() <= day]


def with_entries(city: City, entries: Sequence[Entry]) -> City:
    """The city with these entries, in place of any that it had. Records after a given as-of date are left out."""
    bare = city.without_console or city
    known = _placed(made_by(entries, bare.as_of if bare.as_of_given else date.max), bare.layout)
    stuck = [entry.post.place for entry in known if entry.post.kind is Kind.STUCK]
    recorded = with_stuck(with_reports(bare, as_reports(known, bare.layout)), stuck)
    return replace(with_marks(recorded, entries), without_console=bare)


def with_marks(city: City, entries: Sequence[Entry]) -> City:
    placed = _placed(entries, city.layout)
    marks = tuple(
        # No entry is for a later day, whatever the clock that stamped it.
        Mark(post.place, MARKS[post.kind], min(entry.at.date(), city.today), post.until, post.reason, entry.id)
        for entry in placed
        if (post := entry.post).kind in MARKS
    )
    known = {entry.id for entry in placed}
    lost = sorted({f"{entry.post.place} ({entry.post.kind})" for entry in standing(entries) if entry.id not in known})
    alert = f"The console's log names places that are not here, and is NOT obeyed there: {some(lost, 20)}."
    return replace(city, console_marks=marks, alerts=(*city.alerts, alert) if lost else city.alerts)


def _placed(entries: Sequence[Entry], layout: Layout) -> list[Entry]:
    """The standing entries, with their places as the layout now spells them."""
    placed = []
    for entry in standing(entries):
        if entry.post.kind is Kind.STUCK:
            placed += [entry] * is_valve(layout, entry.post.place)
            continue
        with suppress(InputError):
            find = layout.find_site if entry.post.kind in RECORDS else layout.names.find
            name = entry.post.place if entry.post.place in layout.names else layout.names[find(entry.post.place)]
            placed.append(entry if name == entry.post.place else replace(entry, post=replace(entry.post, place=name)))
    return placed
