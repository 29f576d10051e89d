"""The words that several water commands share."""

from collections.abc import Iterator, Sequence

from qwarden.water.jobs.header import ResultHeader
from qwarden.water.model.names import some

LISTED = 10


def route_words(stops: Sequence[str]) -> str:
    if len(stops) > 3 * LISTED:
        stops = [*stops[:LISTED], f"({len(stops) - 2 * LISTED:,} more)", *stops[-LISTED:]]
    return " → ".join(stops)


def what_was_read(result: ResultHeader) -> Iterator[str]:
    yield from (f"  Warning: {warning}" for warning in result.warnings)
    yield f"  Used {result.records.used:,} of {result.records.read:,} rows."
    for reason, rows in result.records.dropped_rows.items():
        yield f"  Left out {len(rows):,}, {reason}: row{'s' * (len(rows) > 1)} {some(rows, 3)}."
    yield f"  Columns taken: {', '.join(f'{role} = {name}' for role, name in result.columns.items())}."
    for source, columns in result.ignored_columns.items():
        yield f"  Columns of the {source} that were ignored: {some(columns, 8)}."
