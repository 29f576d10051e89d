"""The day on which a city stands: the one that is asked for, or else that of its last break."""

from dataclasses import replace
from datetime import date, timedelta

import numpy as np

from qwarden.errors import InputError
from qwarden.water.model.breaks import DAY, Status, end_of_day
from qwarden.water.model.city import City, day_of
from qwarden.water.model.names import some

STRAY = "a stray date"


def on_date(city: City, as_of: date | None) -> City:
    """From a city with the whole of its log."""
    if as_of and as_of > city.today:
        raise InputError(f"`as_of={as_of}` is after today. Nothing is known of that day yet.")
    return _on(city, as_of) if as_of else _on_last_day(_without_strays(city))


def _on(city: City, as_of: date) -> City:
    breaks, moment = city.breaks, end_of_day(as_of)
    if breaks.time[0] > moment:
        raise InputError(f"The log starts on {day_of(breaks.time[0])}, after `as_of={as_of}`.")
    records = city.records.without("after the as-of date", breaks.row[breaks.time > moment])
    return replace(city, breaks=breaks.known_at(moment), records=records, as_of=as_of, as_of_given=True)


def _without_strays(city: City) -> City:
    """A mistyped year at the end of a log would move the whole plan to that year."""
    end = city.breaks.steady().stop
    kept, strays = city.breaks[:end], city.breaks[end:]
    # A leak that was reported open in the last month is real, however long the silence before it.
    is_news = (strays.status == Status.OPEN) & (strays.time > end_of_day(city.today) - 31 * DAY)
    if not len(strays) or is_news.any():
        return city
    last, years = day_of(kept.time[-1]), (strays.time[0] - kept.time[-1]) / DAY / 365
    leaking = city.layout.names.at(sorted(set(strays.place[strays.status == Status.OPEN].tolist())))
    warning = (
        f"The log runs to {last}, and then after {years:.1f} years has only row {some(strays.row)}, which is left "
        f"out as mistyped{f' though it has a leak open in {some(leaking)}' if leaking else ''}. "
        f"If the date is right, give `as_of={day_of(strays.time[-1])}`."
    )
    records = city.records.without(STRAY, strays.row)
    return replace(city, breaks=kept, records=records, as_of=last, warnings=(*city.warnings, warning))


def _on_last_day(city: City) -> City:
    """A log is exported after its last day. A repair of the next is over by then, and calls for no closure."""
    breaks, next_day = city.breaks, min(city.as_of + timedelta(days=1), city.today)
    is_over = (breaks.status == Status.UNKNOWN) & (breaks.repaired <= end_of_day(next_day))
    return replace(city, breaks=replace(breaks, status=np.where(is_over, Status.COMPLETED, breaks.status)))
