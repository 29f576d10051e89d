"""The options that say how to read a city's mains."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from qwarden.cli.water.option_types import option


@dataclass(frozen=True, kw_only=True)
class MainsInputs:
    mains: Annotated[Path | None, option("The mains: a layer of lines, a table or an EPANET file.", "FILE")] = None
    id_column: Annotated[str | None, option("A main's ID.")] = None
    length_column: Annotated[str | None, option("Its length.")] = None
    material_column: Annotated[str | None, option("Its material.")] = None
    diameter_column: Annotated[str | None, option("Its diameter.")] = None
    laid_column: Annotated[str | None, option("The year or date when it was laid.")] = None
    segment_column: Annotated[str | None, option("The ID of its street segment.")] = None
    street_column: Annotated[str | None, option("The name of its street.")] = None
    consequence_column: Annotated[str | None, option("How much a break on it matters.")] = None
    length_unit: Annotated[str | None, option("m, km, ft or mi.", "UNIT")] = None
    diameter_unit: Annotated[str | None, option("mm, cm, m or in.", "UNIT")] = None
    mains_crs: Annotated[str | None, option("The mains' coordinate system.", "CODE")] = None
    mains_layer: Annotated[str | None, option("The mains' layer, in a file with several.")] = None
    roads: Annotated[Path | None, option("Street segments, for names and a map: a layer or a table.", "FILE")] = None
    roads_crs: Annotated[str | None, option("The roads' coordinate system.", "CODE")] = None

    @property
    def given(self) -> bool:
        return any(vars(self).values())
