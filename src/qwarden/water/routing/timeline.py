"""Which marks stand in each window of a log, and on the day of the plan.

A plan's date is usually that of its last break, and so is older than today's marks. Unless a date was asked for, it
therefore avoids what is dangerous on its date, what is dangerous today, and what is announced for later.
At the console a danger that is lifted is lifted at once.
"""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import date, timedelta

import numpy as np

from qwarden.errors import InputError
from qwarden.water.model.city import City, day_of
from qwarden.water.model.marks import Mark, Verdict, in_force
from qwarden.water.model.names import PlaceNames, listed, some


def standing_marks(
    city: City, marks: Sequence[Mark], dangerous: Sequence[str], safe: Sequence[str]
) -> tuple[dict[int, Mark], list[str]]:
    """The marks that the advice obeys, by place, and what must be said at its top."""
    names = city.layout.names
    endangered, vouched = ({names.find(zone) for zone in listed(zones)} for zones in (dangerous, safe))
    if both := endangered & vouched:
        raise InputError(f"A place cannot be both dangerous and safe: {some(names.at(both))}.")
    written = [replace(mark, zone=names[names.find(mark.zone)]) for mark in (*marks, *city.console_marks)]
    # A danger that is named outright has no date. A place that is named safe is so on the day of the plan.
    named = [Mark(zone, Verdict.DANGEROUS) for zone in names.at(endangered)]
    named += [Mark(zone, Verdict.SAFE, city.as_of) for zone in names.at(vouched)]

    then, now = (marks_on([*written, *named], names, day) for day in (city.as_of, city.today))
    if city.as_of_given and not city.is_live:
        standing = then
    elif city.is_live and not city.as_of_given:
        standing = now | _announced(city, written) | _dangers(now)
    else:
        if city.is_live:  # the date that was given holds for a file's marks, until the console says otherwise
            then = marks_on([mark for mark in (*written, *named) if not mark.entry], names, city.as_of)
            then = {place: mark for place, mark in then.items() if not (place in now and now[place].entry)}
        standing = then | now | _announced(city, written) | _dangers(then) | _dangers(now)
    return dict(sorted(standing.items())), [*_alerts(city, written, standing, endangered, vouched), *city.alerts]


def marks_on(marks: Sequence[Mark], names: PlaceNames, day: date) -> dict[int, Mark]:
    """Those in force. When a danger expires, the place is unmarked: an older word that it was safe does not revive."""
    standing = in_force(marks, names, day)
    for lapsed in (mark for mark in marks if mark.verdict is Verdict.DANGEROUS and (mark.until or day) < day):
        older = standing.get(place := names.find(lapsed.zone))
        if older and older.verdict is Verdict.SAFE and _came_before(older, lapsed):
            del standing[place]
    return standing


def _came_before(safe: Mark, danger: Mark) -> bool:
    if safe.entry and danger.entry:
        return safe.entry < danger.entry
    return safe.made <= (danger.since or danger.until or date.max)


def _alerts(
    city: City, written: Sequence[Mark], standing: dict[int, Mark], endangered: set[int], vouched: set[int]
) -> list[str]:
    """Wherever the advice departs from what a reader of the written marks could expect."""
    names, day, avoided = city.layout.names, city.as_of, set(_dangers(standing))
    then, now = (set(_dangers(in_force(written, names, each))) for each in (day, city.today))
    now |= set(_announced(city, written))
    lifted = {names.find(mark.zone) for mark in written if mark.verdict is not Verdict.DANGEROUS}
    undated = {place for place in avoided if standing[place].since is None}
    alerts = {
        "Marked dangerous at present, and NOT avoided, since this plan is of an earlier day": now - avoided - vouched,
        "Marked dangerous, and NOT avoided, since `safe` overrules the mark": (then | now) & (vouched - avoided),
        f"Dangerous on {day} but no longer, and so not avoided": then - now - avoided - vouched,
        f"Dangerous on {day}, and so avoided, though no longer so on {city.today} (see `as_of`)": (
            set() if city.as_of_given else (then & avoided) - now - endangered
        ),
        f"Marked dangerous after {day}, and avoided": set() if city.is_live else avoided - then - endangered,
        "Still dangerous, since a dangerous mark with no date outranks every other": (undated & lifted) - endangered,
        "Still dangerous in spite of `safe`, since the dangerous mark is not the older": vouched & avoided,
    }
    return [f"{words}: {', '.join(names.at(sorted(places)))}." for words, places in alerts.items() if places]


def _announced(city: City, marks: Sequence[Mark]) -> dict[int, Mark]:
    """The dangers that begin after today."""
    ahead = (mark for mark in marks if mark.verdict is Verdict.DANGEROUS and (mark.since or date.min) > city.today)
    return {city.layout.names.find(mark.zone): mark for mark in ahead}


def _dangers(marks: dict[int, Mark]) -> dict[int, Mark]:
    return {place: mark for place, mark in marks.items() if mark.verdict is Verdict.DANGEROUS}


def verdicts_by_window(
    city: City,
    windows: Sequence[slice],
    marks: Sequence[Mark],
    standing: dict[int, Mark],
    simulated: Iterable[np.ndarray],
) -> Iterator[np.ndarray]:
    """Each window's verdicts: a person's marks laid over `simulated` ones. The last window gets `standing`."""
    written, marked, passed = [*marks, *city.console_marks], {}, None
    expiries = {mark.until + timedelta(days=1) for mark in written if mark.until and mark.until < date.max}
    changes = sorted({mark.since for mark in written if mark.since} | expiries)
    for window, underneath in zip(windows, simulated, strict=False):
        day = day_of(city.breaks.time[window.stop - 1])
        if passed != (passed := bisect_right(changes, day)):
            marked = marks_on(written, city.layout.names, day)
        yield laid_over(underneath, standing if window is windows[-1] else marked)


def laid_over(underneath: np.ndarray, marks: dict[int, Mark]) -> np.ndarray:
    verdicts = underneath.copy()
    verdicts[list(marks)] = [mark.verdict for mark in marks.values()]
    return verdicts


def as_verdicts(city: City, marks: dict[int, Mark]) -> np.ndarray:
    return laid_over(np.zeros(len(city.layout.names), dtype=np.int8), marks)
