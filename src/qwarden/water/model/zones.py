"""The zones of a city, and the graph that joins them: by shared borders, or by a table of links."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from qwarden.water.model.layout import Layout


@dataclass(frozen=True, kw_only=True)
class Zones(Layout):
    """Their shapes are polygons in longitude and latitude."""

    site: ClassVar[str] = "zone"
    astray: ClassVar[str] = "outside the zones"
    is_schematic: ClassVar[bool] = True

    name_field: str | None = None
    from_borders: bool = False
    ignored_columns: tuple[str, ...] = ()  # of the table of links

    def why_apart(self, sources: Sequence[int], destination: int) -> str:
        return (
            f"No chain of borders or links joins a source to {self.names[destination]}. "
            "Give the real connections in a table of links."
        )
