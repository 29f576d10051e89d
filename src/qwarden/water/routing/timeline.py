"""Which marks stand in each window of a log, and on the day of the plan."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from qwarden.errors import InputError
from qwarden.water.model.city import City, day_of
from qwarden.water.model.marks import Mark, Verdict, in_force
from qwarden.water.model.names import listed, some


def standing_marks(
    city: City, marks: Sequence[Mark], dangerous: Sequence[str], safe: Sequence[str]
) -> tuple[dict[int, Mark], list[str]]:
    """The marks that the advice obeys, by zone, and warnings. Those named directly overrule all others."""
    names, warnings = city.layout.names, []
    standing = in_force(marks, names, city.as_of)
    later = sorted((mark for mark in marks if mark.since and mark.since > city.as_of), key=lambda m: (m.since, m.zone))
    if later and not city.as_of_given:
        # The log's last break is usually older than today's marks, and a danger must not be missed for that.
        standing |= {names.find(mark.zone): mark for mark in later if mark.verdict is Verdict.DANGEROUS}
        warnings.append(
            f"Some marks are dated after the last break ({some(dict.fromkeys(mark.zone for mark in later))}). Those "
            "that say dangerous are obeyed, and the others are not. To plan for a later day, give it as the as-of date."
        )
    standing |= {names.find(mark.zone): mark for mark in city.live_marks}
    endangered, vouched = ({names.find(zone) for zone in listed(zones)} for zones in (dangerous, safe))
    if both := endangered & vouched:
        raise InputError(f"A place cannot be both dangerous and safe: {some(names.at(both))}.")
    for zones, verdict in ((endangered, Verdict.DANGEROUS), (vouched, Verdict.SAFE)):
        standing |= {zone: Mark(names[zone], verdict, city.as_of) for zone in zones}
    return {zone: replace(mark, zone=names[zone]) for zone, mark in sorted(standing.items())}, warnings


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
        marked = standing if window is windows[-1] else in_force(marks, names, day)
        yield laid_over(underneath, marked)


def laid_over(underneath: np.ndarray, marks: dict[int, Mark]) -> np.ndarray:
    verdicts = underneath.copy()
    verdicts[list(marks)] = [mark.verdict for mark in marks.values()]
    return verdicts


def as_verdicts(city: City, marks: dict[int, Mark]) -> np.ndarray:
    return laid_over(np.zeros(len(city.layout.names), dtype=np.int8), marks)
