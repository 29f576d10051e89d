"""How long a log says that repairs took."""

import re

import numpy as np
import pandas as pd

from qwarden.common.tables import parse_numbers
from qwarden.water.model.names import words

_HOURS_IN = {"min": 1 / 60, "day": 24.0, "week": 168.0, "h": 1.0}
_DURATION = re.compile(r"[<>~]?\s*([\d.,]+)(?:\s*(?:-|–|to)\s*([\d.,]+))?\+?\s*([a-z]*)\.?")
_CLOCK = re.compile(r"(\d+):(\d\d)(?::\d\d)?")


def parse_hours(column: pd.Series) -> np.ndarray:
    """Durations such as 5, "90 min", "2:30" or "4-8 hours" (a band counts as its middle)."""
    usual_unit = _unit(words(str(column.name))) or 1.0

    def split(cell: str) -> tuple[str, str, float]:
        if clock := _CLOCK.fullmatch(cell):
            minutes = str(60 * int(clock[1]) + int(clock[2]))
            return minutes, minutes, 1 / 60
        if match := _DURATION.fullmatch(cell.lower()):
            return match[1], match[2] or match[1], _unit([match[3]]) or (np.nan if match[3] else usual_unit)
        return "", "", np.nan

    parts = {cell: split(cell) for cell in column.unique()}
    low, high, unit = (column.map({cell: part[i] for cell, part in parts.items()}) for i in range(3))
    return ((parse_numbers(low) + parse_numbers(high)) / 2 * unit).to_numpy(dtype=float)


def _unit(spelled: list[str]) -> float | None:
    return next((hours for unit, hours in _HOURS_IN.items() for word in spelled if word.startswith(unit)), None)
