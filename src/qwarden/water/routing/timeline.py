"""Which marks stand in each window of a log, and on the day of the plan.

A plan's date is usually that of its last break, and so is older than today's marks. Unless a date was asked for, it
therefore avoids what is dangerous on its date, what is dangerous today, and what is announced for later.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import date

import numpy as np

from qwarden.errors import InputError
from qwarden.water.model.city import City, day_of
from qwarden.water.model.marks import Mark, Verdict, in_force
from qwarden.water.model.names import listed, some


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
    then, now = (in_force([*written, *named], names, day) for day in (city.as_of, city.today))
    announced = {
        names.find(mark.zone): mark
        for mark in written
        if mark.verdict is Verdict.DANGEROUS and (mark.since or date.min) > city.today
    }
    if city.as_of_given and not city.is_live:
        standing = then
    elif city.is_live and not city.as_of_given:
        standing = now | announced | _dangers(now)
    else:
        standing = then | now | announced | _dangers(then) | _dangers(now)

    obeyed, was, is_now = (set(_dangers(each)) for each in (standing, then, now))
    # What a file or the console holds dangerous today is told of even where `safe` has overruled it.
    present = is_now | set(announced) | set(_dangers(in_force(written, names, city.today)))
    overruled = {names.find(mark.zone) for mark in written if mark.verdict is not Verdict.DANGEROUS} - endangered
    undated = {place for place in obeyed if standing[place].since is None}
    alerts = {
        "Marked dangerous at present, and NOT avoided, since this plan is as of an earlier day": (
            present - obeyed - vouched
        ),
        "Marked dangerous, and NOT avoided, since `safe` overrules the mark": (
            (present | set(_dangers(in_force(written, names, city.as_of)))) & (vouched - obeyed)
        ),
        f"Dangerous on {city.as_of} but no longer, and so not avoided": was - obeyed,
        f"Dangerous on {city.as_of}, and so avoided, though no longer so on {city.today} (see `as_of`)": (
            set() if city.as_of_given else (was & obeyed) - present
        ),
        f"Marked dangerous after {city.as_of}, and avoided": obeyed - was,
        "Still dangerous, since a dangerous mark with no date outranks every other": undated & overruled,
        "Still dangerous in spite of `safe`, since the dangerous mark is not the older": vouched & obeyed,
    }
    said = [f"{words}: {', '.join(names.at(sorted(places)))}." for words, places in alerts.items() if places]
    return dict(sorted(standing.items())), [*said, *city.alerts]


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
    names = city.layout.names
    for window, underneath in zip(windows, simulated, strict=False):
        day = day_of(city.breaks.time[window.stop - 1])
        marked = standing if window is windows[-1] else in_force([*marks, *city.console_marks], names, day)
        yield laid_over(underneath, marked)


def laid_over(underneath: np.ndarray, marks: dict[int, Mark]) -> np.ndarray:
    verdicts = underneath.copy()
    verdicts[list(marks)] = [mark.verdict for mark in marks.values()]
    return verdicts


def as_verdicts(city: City, marks: dict[int, Mark]) -> np.ndarray:
    return laid_over(np.zeros(len(city.layout.names), dtype=np.int8), marks)
