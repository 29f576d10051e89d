"""The options that say how to read a pipe network."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from qwarden.cli.water.option_types import option

if TYPE_CHECKING:
    from qwarden.water.readers.epanet_file import NetworkOptions


@dataclass(frozen=True, kw_only=True)
class NetworkInputs:
    network: Annotated[Path | None, option("An EPANET pipe network, in place of zones.", "FILE.inp")] = None
    valves: Annotated[Path | None, option("The network's isolation valves: a table of link and node.", "FILE")] = None
    network_crs: Annotated[str | None, option("The network's coordinate system. [default: the log's]", "CODE")] = None
    snap_metres: Annotated[
        float, typer.Option("--snap", metavar="METRES", help="How far from a pipe a record may lie.")
    ] = 50.0
    min_pressure: Annotated[float, typer.Option(metavar="METRES", help="The least head at a junction.")] = 14.0
    trust_controls: Annotated[
        bool, typer.Option("--trust-controls", help="Let a route use closed links that the model's controls open.")
    ] = False

    def network_options(self) -> "NetworkOptions":
        from qwarden.water.readers.epanet_file import NetworkOptions

        return NetworkOptions(
            crs=self.network_crs,
            snap_metres=self.snap_metres,
            min_pressure=self.min_pressure,
            trust_controls=self.trust_controls,
        )


HydraulicsFlag = Annotated[bool, typer.Option(help="Check each closure in a network.")]
