"""The options that every water command shares, written once and spliced into each."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from qwarden.water import City, Settings


def _text(summary: str, metavar: str = "NAME") -> Any:
    return typer.Option(help=summary, metavar=metavar, show_default=False)


@dataclass(frozen=True, kw_only=True)
class Inputs:
    log: Annotated[Path, typer.Argument(help="The breaks: CSV, Excel, GeoJSON, GeoPackage or a zipped shapefile.")]
    zones: Annotated[Path | None, _text("The map of zones.", "FILE")] = None
    links: Annotated[Path | None, _text("A table of 'from' and 'to' zones, in place of borders.", "FILE")] = None
    as_of: Annotated[
        datetime | None,
        typer.Option(formats=["%Y-%m-%d"], metavar="YYYY-MM-DD", help="Stand on this day. [default: the last break's]"),
    ] = None
    date_column: Annotated[str | None, _text("The date of the break.")] = None
    time_column: Annotated[str | None, _text("Its time of day, if that is apart.")] = None
    x_column: Annotated[str | None, _text("Its longitude or easting.")] = None
    y_column: Annotated[str | None, _text("Its latitude or northing.")] = None
    point_column: Annotated[str | None, _text("Both in one cell: POINT (lon lat), or (lat, lon).")] = None
    zone_column: Annotated[str | None, _text("Its zone, where the log names it.")] = None
    status_column: Annotated[str | None, _text("Open, completed or cancelled.")] = None
    repair_column: Annotated[str | None, _text("The date of the repair, or its duration.")] = None
    duration_column: Annotated[str | None, _text("The duration of the repair.")] = None
    cost_column: Annotated[str | None, _text("The cost of the repair.")] = None
    name_field: Annotated[str | None, _text("The field of the map that names the zones.")] = None
    crs: Annotated[str | None, _text("The log's coordinate system, such as EPSG:26917.", "CODE")] = None
    zones_crs: Annotated[str | None, _text("The map's coordinate system.", "CODE")] = None
    log_layer: Annotated[str | None, _text("The log's layer, in a file with several.")] = None
    zones_layer: Annotated[str | None, _text("The map's layer, in a file with several.")] = None
    day_first: Annotated[
        bool | None, typer.Option("--day-first/--month-first", help="How to read 01/02/2024.", show_default=False)
    ] = None
    window: Annotated[int, typer.Option(help="Records in a window.")] = 30
    history_decay: Annotated[float, typer.Option(help="The share of a zone's history kept each window.")] = 0.99

    def settings(self) -> "Settings":
        from qwarden.water import Settings

        return Settings(window=self.window, history_decay=self.history_decay)

    def read_city(self) -> "City":
        from qwarden.water import Columns, read_city

        named = {key.removesuffix("_column"): name for key, name in vars(self).items() if key.endswith("_column")}
        return read_city(
            self.log,
            self.zones,
            links=self.links,
            columns=Columns(**named),
            name_field=self.name_field,
            crs=self.crs,
            zones_crs=self.zones_crs,
            log_layer=self.log_layer,
            zones_layer=self.zones_layer,
            day_first=self.day_first,
            as_of=self.as_of.date() if self.as_of else None,
        )


def with_inputs(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the fields of `Inputs` as options, and hand them to it as its first argument."""
    shared = list(inspect.signature(Inputs).parameters.values())
    own = list(inspect.signature(command).parameters.values())[1:]

    @wraps(command)
    def spliced(**options: Any) -> None:
        command(Inputs(**{option.name: options.pop(option.name) for option in shared}), **options)

    options = [*shared[:2], *own, *shared[2:]]
    spliced.__signature__ = inspect.Signature(options)  # type: ignore[attr-defined]
    spliced.__annotations__ = {option.name: option.annotation for option in options}
    return spliced
