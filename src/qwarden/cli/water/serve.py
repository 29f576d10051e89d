"""`qwarden water serve`."""

import sys
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from qwarden.cli.groups import with_groups
from qwarden.cli.terminal import JsonFlag, running, show
from qwarden.cli.water.mains_options import MainsInputs
from qwarden.cli.water.network_options import HydraulicsFlag
from qwarden.cli.water.options import Inputs, MarksFile, Mode, OperatorMode, Sources, read_marks


@with_groups
def serve(
    inputs: Inputs,
    mains: MainsInputs,
    *,
    sources: Sources = None,
    destination: Annotated[str | None, typer.Option(metavar="PLACE", help="It can also be chosen on the map.")] = None,
    db: Annotated[Path | None, typer.Option(metavar="FILE", help="The console's log. [default: beside LOG]")] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="On 127.0.0.1. With 0, any that is free.")] = 8642,
    marks: MarksFile = None,
    operator: OperatorMode = Mode.SHAPING,
    hydraulics: HydraulicsFlag = True,
    as_json: JsonFlag = False,
) -> None:
    """Open the operator's console, on this machine only."""
    with running() as progress:
        from qwarden import water
        from qwarden.console import Console
        from qwarden.water.readers.journal import journal_beside

        progress("Reading", 0.0)
        settings, city = inputs.settings(), inputs.read_city(mains=mains).routable
        dated = read_marks(marks, city, inputs)
        journal = water.Journal(db or journal_beside(inputs.log))
        desk = water.Desk(city, journal, marks=dated, operator=operator, hydraulics=hydraulics, settings=settings)
        console = Console(desk, water.View(tuple(sources or ()), destination), port=port)
    with closing(desk):
        address = console.address
        show(
            address, f"The console is at {address.url}\nIts log is {address.db}. Stop it with Ctrl+C.", as_json=as_json
        )
        sys.stdout.flush()
        console.run()
