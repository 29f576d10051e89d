"""The fields that every result from a break log shares."""

from dataclasses import dataclass
from datetime import date
from typing import Any

from qwarden.water.model.city import City, Records


@dataclass(frozen=True, kw_only=True)
class ResultHeader:
    format: int = 1
    as_of: date
    records: Records
    columns: dict[str, str]
    warnings: tuple[str, ...]


def header(city: City, *warnings: str) -> dict[str, Any]:
    """The fields for a result about this city. The job's warnings follow the city's own."""
    return vars(
        ResultHeader(as_of=city.as_of, records=city.records, columns=city.columns, warnings=(*city.warnings, *warnings))
    )
