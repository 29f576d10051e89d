"""Lengths in metres, diameters in millimetres, and years. A unit that the file leaves open is asked for."""

import re
from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from qwarden.common.tables import parse_dates, parse_numbers
from qwarden.errors import InputError, suggest
from qwarden.water.model.names import words
from qwarden.water.model.pipes import years_of

_METRES = {"mm": 0.001, "cm": 0.01, "m": 1.0, "km": 1000.0, "in": 0.0254, "ft": 0.3048, "mi": 1609.344}
_SPELLINGS = {
    "mm": r"mm|millimet(re|er)s?",
    "cm": r"cm|centimet(re|er)s?",
    "m": r"m|met(re|er)s?",
    "km": r"km|kilomet(re|er)s?",
    "in": r'in|inch|inches|"|”|″',
    "ft": r"ft|feet|foot|'|′",
    "mi": r"mi|miles?",
}
_AMOUNT = re.compile(r"(?:dn|ø)?\s*(.*?\d)\s*([^\d\s.,]*)\.?")
_LEVELS = {"very low": 1, "low": 2, "medium": 3, "moderate": 3, "high": 4, "very high": 5, "critical": 5}
_FIRST_YEAR = 1750
_LONGEST_MAIN = 200_000  # m
_WIDEST_MAIN = 10  # m


@dataclass(frozen=True)
class Measures:
    values: np.ndarray  # NaN where a cell is blank, unreadable or not above 0
    unit: str
    basis: str  # how the unit is known

    @property
    def stated(self) -> str:
        return f"{self.unit}, {self.basis}"


def read_diameters(column: pd.Series, unit: str | None) -> Measures:
    """In mm. Mains of 2 to 48 inches are of 50 to 1,200 mm, so the sizes nearly always tell their unit."""
    amounts, units = _amounts(column)
    known = _stated_unit(column, units, unit, "diameter_unit")
    sizes = amounts[amounts > 0]
    usual = float(np.median(sizes)) if len(sizes) else 100.0
    # A shapefile cuts "diameter_mm" to "diameter_m".
    if known is None or (not unit and known[0] == "m" and usual >= _WIDEST_MAIN):
        # 15 and 25 are common sizes in centimetres, and are not made in inches.
        if 30 < usual < 50 or (2 <= usual < 50 and np.isin(sizes, (15, 25)).mean() > 0.1):
            raise InputError(
                f"The usual diameter in {column.name!r} is {usual:g}, of no clear unit. Give `diameter_unit`."
            )
        known = "mm" if usual >= 50 else "in" if usual >= 2 else "m", "going by the sizes"
    return Measures((1000 * _in_metres(amounts, units, known[0])).round(3), *known)


def read_lengths(column: pd.Series, unit: str | None, diameters: Measures | None) -> Measures:
    """In m. A table whose diameters are metric is taken to be metric. Inches leave it open: some go with metres."""
    amounts, units = _amounts(column)
    known = _stated_unit(column, units, unit, "length_unit")
    if known is None:
        usual = float(np.median(amounts[amounts > 0])) if (amounts > 0).any() else 0.0
        if not (diameters and diameters.unit != "in" and usual >= 3):
            raise InputError(
                f"The unit of {column.name!r} is open: its usual value is {usual:.3g}. "
                "Give `length_unit=m`, or ft, km or mi."
            )
        known = "m", "assumed because the diameters are metric"
    metres = _in_metres(amounts, units, known[0])
    return Measures(np.where(metres < _LONGEST_MAIN, metres, np.nan), *known)


def unit_in_name(name: str) -> str | None:
    spaced = words(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))
    return _unit_of(re.sub(r"^.*(length|diameter|diam|size|len|dia)", "", spaced[-1])) if spaced else None


def read_years(column: pd.Series) -> np.ndarray:
    """From years or dates. The order of day and month does not bear on the year."""
    column = column.str.replace(r"^([12])[^\d/-](\d{3})\b", r"\1\2", regex=True)  # a spreadsheet's 1,950
    years = column.str.extract(r"^(\d{4})(?:[.,]0+|s)?$")[0].to_numpy(dtype=float)
    dates = column.where(np.isnan(years) & ~column.str.fullmatch(r"-?\d{1,3}|-9+"), "")
    for day_first in (True, False):
        times = parse_dates(dates.where(np.isnan(years), ""), day_first=day_first).to_numpy()
        years = np.where(np.isnat(times), years, years_of(times))
    for written in (r"^(1[89]\d\d)[-/.]\d", r"\d[-/. ](1[89]\d\d)\b"):  # older than a log's dates may be
        missing = np.isnan(years)
        years[missing] = dates[missing].str.extract(written)[0].to_numpy(dtype=float)
    this_year = date.today().year
    years[(years > this_year) & dates.str.contains(r"^\d\d?[-/. ]\w+[-/. ]\d\d$").to_numpy()] -= 100
    return np.where((years >= _FIRST_YEAR) & (years <= this_year + 20), years, np.nan)


def read_consequences(column: pd.Series) -> np.ndarray:
    """Numbers of at least 0, or levels from "very low" (1) to "very high" (5)."""
    levels = column.map({cell: _LEVELS.get(" ".join(words(cell))) for cell in column.unique()}).to_numpy(dtype=float)
    values = np.fmax(parse_numbers(column).to_numpy(), levels)
    if not (values > 0).any():
        raise InputError(
            f"Column {column.name!r} holds no consequence above 0. It needs numbers, or low, medium, high."
        )
    return np.where(values >= 0, values, np.nan)


def _amounts(column: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's number, and the unit that is written after it or a blank."""
    numbers, units = column.copy(), np.full(len(column), "", dtype=object)
    worded = column.str.contains(r"[^\d.,\s+eE-]").to_numpy(dtype=bool)
    parts = {cell: _AMOUNT.fullmatch(cell.casefold()) for cell in column[worded].unique()}
    readable = {cell: (part[1], _unit_of(part[2]) or "") for cell, part in parts.items() if part}
    numbers[worded] = [readable.get(cell, ("", ""))[0] for cell in column[worded]]
    units[worded] = [readable.get(cell, ("", ""))[1] for cell in column[worded]]
    return parse_numbers(numbers).to_numpy(), units


def _stated_unit(column: pd.Series, units: np.ndarray, given: str | None, option: str) -> tuple[str, str] | None:
    if given:
        if not (unit := _unit_of(given.casefold())):
            raise InputError(f"`{option}={given}` is not a unit. {suggest(given, _METRES)}")
        return unit, "as given"
    if unit := unit_in_name(str(column.name)):
        return unit, "from the column's name"
    if (units != "").mean() > 0.5:
        return pd.Series(units[units != ""]).mode()[0], "from the cells"
    return None


def _unit_of(word: str) -> str | None:
    return next((unit for unit, spelling in _SPELLINGS.items() if re.fullmatch(spelling, word)), None)


def _in_metres(amounts: np.ndarray, units: np.ndarray, usual: str) -> np.ndarray:
    scale = pd.Series(units).map(_METRES | {"": _METRES[usual]}).to_numpy(dtype=float)
    return np.where(amounts > 0, amounts * scale, np.nan)
