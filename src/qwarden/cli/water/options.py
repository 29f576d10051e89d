"""The options that every water command shares, and those that say what route is wanted under which marks."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from qwarden.cli.water.mains_options import MainsInputs
from qwarden.cli.water.network_options import NetworkInputs
from qwarden.cli.water.option_types import option
from qwarden.errors import InputError

if TYPE_CHECKING:
    from qwarden.water.model.city import City
    from qwarden.water.model.marks import Mark
    from qwarden.water.model.settings import Settings


@dataclass(frozen=True, kw_only=True)
class LogInputs:
    log: Annotated[Path, typer.Argument(help="The breaks: CSV, Excel, GeoJSON, GeoPackage or a zipped shapefile.")]
    as_of: Annotated[
        datetime | None,
        typer.Option(formats=["%Y-%m-%d"], metavar="YYYY-MM-DD", help="Stand on this day. [default: the last break's]"),
    ] = None
    date_column: Annotated[str | None, option("The date of the break.")] = None
    time_column: Annotated[str | None, option("Its time of day, if that is apart.")] = None
    x_column: Annotated[str | None, option("Its longitude or easting.")] = None
    y_column: Annotated[str | None, option("Its latitude or northing.")] = None
    point_column: Annotated[str | None, option("Both in one cell: POINT (lon lat), or (lat, lon).")] = None
    link_column: Annotated[str | None, option("Its pipe, where the log names it.")] = None
    status_column: Annotated[str | None, option("Open, completed or cancelled.")] = None
    repair_column: Annotated[str | None, option("The date of the repair, or its duration.")] = None
    duration_column: Annotated[str | None, option("The duration of the repair.")] = None
    cost_column: Annotated[str | None, option("The cost of the repair.")] = None
    crs: Annotated[str | None, option("The log's coordinate system, such as EPSG:26917.", "CODE")] = None
    log_layer: Annotated[str | None, option("The log's layer, in a file with several.")] = None
    day_first: Annotated[
        bool | None, typer.Option("--day-first/--month-first", help="How to read 01/02/2024.", show_default=False)
    ] = None
    encoding: Annotated[
        str | None, option("Of the tables and shapefiles, such as cp1251. [default: UTF-8, UTF-16 or Windows-1252]")
    ] = None


@dataclass(frozen=True, kw_only=True)
class PipeInputs(NetworkInputs, LogInputs):
    """A log of breaks on pipes."""

    def read_mains(self, mains: MainsInputs, db: Path | bool = False) -> "City":
        from qwarden.water.readers.mains import read_mains

        return read_mains(self.log, **self._shared(), **vars(mains), db=db)

    def _shared(self) -> dict[str, Any]:
        """What `read_city` and `read_mains` both take."""
        from qwarden.water.readers.columns import Columns

        named = {key.removesuffix("_column"): name for key, name in vars(self).items() if key.endswith("_column")}
        return {
            "network": self.network,
            "valves": self.valves,
            "network_options": self.network_options(),
            "columns": Columns(**named),
            "crs": self.crs,
            "log_layer": self.log_layer,
            "day_first": self.day_first,
            "as_of": self.as_of.date() if self.as_of else None,
            "encoding": self.encoding,
        }


@dataclass(frozen=True, kw_only=True)
class ZoneInputs:
    zones: Annotated[Path | None, option("The map of zones.", "FILE")] = None
    links: Annotated[Path | None, option("A table of 'from' and 'to' zones, in place of borders.", "FILE")] = None
    zone_column: Annotated[str | None, option("A break's zone, where the log names it.")] = None
    name_field: Annotated[str | None, option("The field of the map that names the zones.")] = None
    zones_crs: Annotated[str | None, option("The map's coordinate system.", "CODE")] = None
    zones_layer: Annotated[str | None, option("The map's layer, in a file with several.")] = None


@dataclass(frozen=True, kw_only=True)
class Inputs(PipeInputs, ZoneInputs):
    """A log of breaks in zones or on pipes, taken a window at a time."""

    window: Annotated[int, typer.Option(help="Records in a window.")] = 30
    history_decay: Annotated[float, typer.Option(help="The share of a place's history kept each window.")] = 0.99

    def settings(self) -> "Settings":
        from qwarden.water.model.settings import Settings

        return Settings(window=self.window, history_decay=self.history_decay)

    def read_city(self, db: Path | bool = False, mains: MainsInputs | None = None) -> "City":
        from qwarden.water.readers.city import read_city

        if mains and mains.given:
            if self.zones or self.links:
                raise InputError("The mains take the place of `zones` and `links`. Give one or the other.")
            return self.read_mains(mains, db)
        return read_city(
            self.log,
            self.zones,
            links=self.links,
            name_field=self.name_field,
            zones_crs=self.zones_crs,
            zones_layer=self.zones_layer,
            db=db,
            **self._shared(),
        )


class Mode(StrEnum):
    SHAPING = "shaping"
    PRUNING = "pruning"


Sources = Annotated[
    list[str] | None,
    typer.Option(
        "--source",
        metavar="PLACE",
        show_default=False,
        help="Where water enters. Repeat it for several. [default in a network: its reservoirs]",
    ),
]
MarksFile = Annotated[Path | None, option("A table of zone, mark and date.", "FILE")]
OperatorMode = Annotated[Mode, typer.Option(help="How marks reach the learner.")]


def read_marks(file: Path | None, city: "City", inputs: Inputs) -> "tuple[Mark, ...]":
    from qwarden import water

    return (
        water.read_marks(file, city.layout.names, day_first=inputs.day_first, encoding=inputs.encoding) if file else ()
    )


@dataclass(frozen=True, kw_only=True)
class Request:
    """Where a route may start, and the marks that it must obey."""

    sources: Sources = None
    dangerous: Annotated[
        list[str] | None, option("Avoid and isolate a zone, node or link:ID. Repeatable.", "PLACE")
    ] = None
    safe: Annotated[list[str] | None, option("Prefer it. Repeatable.", "PLACE")] = None
    marks: MarksFile = None
    db: Annotated[
        Path | None, option("The console's log, for its marks and records. [default: beside LOG]", "FILE")
    ] = None
    operator: OperatorMode = Mode.SHAPING

    def arguments(self, inputs: Inputs, mains: MainsInputs) -> dict[str, Any]:
        """What `plan` and `audit` both take."""
        settings, city = inputs.settings(), inputs.read_city(self.db or True, mains)
        return {
            "city": city,
            "sources": self.sources or (),
            "dangerous": self.dangerous or (),
            "safe": self.safe or (),
            "marks": read_marks(self.marks, city.routable, inputs),
            "operator": self.operator,
            "settings": settings,
        }
