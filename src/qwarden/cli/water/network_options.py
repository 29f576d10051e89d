"""The options that say how to read a pipe network."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from qwarden.cli.water.option_types import option

if TYPE_CHECKING:
    from qwarden.water.model.network import Network
    from qwarden.water.readers.epanet_file import NetworkOptions

NetworkFile = Annotated[Path, option("An EPANET pipe network.", "FILE.inp")]


@dataclass(frozen=True, kw_only=True)
class NetworkInputs:
    network: Annotated[Path | None, option("An EPANET pipe network.", "FILE.inp")] = None
    valves: Annotated[Path | None, option("The network's isolation valves: a table of link and node.", "FILE")] = None
    tcv_valves: Annotated[
        bool | None,
        typer.Option(
            "--tcv-valves/--no-tcv-valves",
            show_default=False,
            help="Take the model's TCV links as isolation valves. [default: if it has many, and there is no --valves]",
        ),
    ] = None
    network_crs: Annotated[str | None, option("The network's coordinate system, such as EPSG:26917.", "CODE")] = None
    snap_metres: Annotated[
        float, typer.Option("--snap", metavar="METRES", help="How far from a pipe a point may lie.")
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
            tcv_valves=self.tcv_valves,
        )


@dataclass(frozen=True, kw_only=True)
class BareNetwork(NetworkInputs):
    """For a command that needs a network, and finds no route."""

    network: NetworkFile = field()
    trust_controls: Annotated[bool, typer.Option(hidden=True)] = False
    encoding: Annotated[str | None, option("Of the files' text, such as cp1251. [default: UTF-8 or cp1252]")] = None

    def read_network(self) -> "Network":
        from qwarden.water.readers.epanet_file import read_network

        return read_network(self.network, self.valves, self.network_options(), encoding=self.encoding)


HydraulicsFlag = Annotated[bool, typer.Option(help="Check each closure in a network.")]
