"""The JSON that the API takes. A key that it does not know is refused, since it may be a mistyped expiry."""

from datetime import date, datetime
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field


class Signed(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    who: Annotated[str, Field(max_length=200, description="The person, role or sensor.")]
    reason: Annotated[str, Field(max_length=2_000)] = ""
    key: Annotated[str | None, Field(min_length=1, max_length=200, description="Posts with one key count once.")] = None


class Placed(Signed):
    place: Annotated[str, Field(max_length=500, description="A zone, a node, or a link as link:ID.")]


class MarkBody(Placed):
    mark: Literal["dangerous", "safe", "clear"]
    until: Annotated[date | None, Field(description="Its last day in force.")] = None


class RecordBody(Placed):
    time: Annotated[datetime | None, Field(description="Local, unless it has an offset. Now, if it is left out.")] = (
        None
    )


class StuckBody(Signed):
    place: Annotated[str, Field(max_length=500, description="A valve, as NAME or valve:NAME.")]


class UndoBody(Signed):
    undoes: Annotated[int, Field(description="The id of an entry.")]
