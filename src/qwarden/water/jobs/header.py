"""The fields that every result from a break log shares."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

from qwarden.common.notebook import Shown
from qwarden.water.model.city import City, Records
from qwarden.water.model.marks import Mark, MarkTable


@dataclass(frozen=True, kw_only=True)
class ResultHeader(Shown):
    format: int = 1
    as_of: date
    records: Records
    columns: dict[str, str]
    ignored_columns: dict[str, tuple[str, ...]]  # of the log, the links and the marks
    warnings: tuple[str, ...]


def header(city: City, *warnings: str, alerts: Sequence[str] = (), marks: Sequence[Mark] = ()) -> dict[str, Any]:
    """The fields for a result about this city. `alerts` come first, then the city's warnings, then the job's."""
    table = marks if isinstance(marks, MarkTable) else MarkTable()
    ignored = city.ignored_columns | {"marks": table.ignored_columns}
    return vars(
        ResultHeader(
            as_of=city.as_of,
            records=city.records,
            columns=city.columns,
            ignored_columns={source: columns for source, columns in ignored.items() if columns},
            warnings=(*alerts, *city.warnings, *table.notes, *warnings),
        )
    )
