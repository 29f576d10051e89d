"""`qwarden water`: from a break log to a forecast, a route and isolation advice."""

import sys
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from qwarden.cli.groups import with_groups
from qwarden.cli.terminal import JsonFlag, new_app, running, show
from qwarden.cli.water.options import (
    HydraulicsFlag,
    Inputs,
    MarksFile,
    Mode,
    OperatorMode,
    Request,
    Seed,
    Sources,
    read_marks,
)

app = new_app("From a break log to a forecast, a safe route and isolation advice.")


@app.command()
@with_groups
def plan(
    inputs: Inputs,
    request: Request,
    *,
    hydraulics: HydraulicsFlag = True,
    random_operator: Annotated[bool, typer.Option("--random-operator", help="Add the paper's random marks.")] = False,
    seed: Seed = 0,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Write the report, CSV and GeoJSON here.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Forecast breaks, find a route, and rank what to isolate."""
    with running() as progress:
        from qwarden import water
        from qwarden.cli.water.words import plan_words

        progress("Reading", 0.0)
        result = water.plan(
            **request.arguments(inputs),
            hydraulics=hydraulics,
            simulate_operator=random_operator,
            seed=seed,
            progress=progress,
        )
        page = None
        if out:
            from qwarden.report.water.plan import write_plan

            progress("Drawing the report", 0.0)
            page = write_plan(result, out, spare=filter(None, (request.marks, request.db)))
    show(result, plan_words(result, page), as_json=as_json)


@app.command()
@with_groups
def backtest(
    inputs: Inputs,
    *,
    forecasts: Annotated[Path | None, typer.Option(metavar="FILE.csv", help="Write each window's forecast.")] = None,
    source: Annotated[list[str] | None, typer.Option(metavar="PLACE", help="Score the route from here.")] = None,
    destination: Annotated[str | None, typer.Option(metavar="PLACE", help="[default: 20 pairs at random]")] = None,
    seed: Seed = 0,
    as_json: JsonFlag = False,
) -> None:
    """Score the forecast and the route on the log's own past."""
    with running() as progress:
        from qwarden import water
        from qwarden.cli.water.words import backtest_words
        from qwarden.report.water.files import backtest_csv, write_all

        progress("Reading", 0.0)
        settings, city = inputs.settings(), inputs.read_city()
        result = water.backtest(
            city, sources=source or (), destination=destination, seed=seed, settings=settings, progress=progress
        )
        if forecasts:
            write_all({forecasts: backtest_csv(result)}, city.files)
    show(result, backtest_words(result), as_json=as_json)


@app.command()
@with_groups
def audit(
    inputs: Inputs,
    request: Request,
    *,
    through: Annotated[str | None, typer.Option(metavar="PLACE", help="Where an attacker wants the route.")] = None,
    seconds: Annotated[float, typer.Option(help="The time for each search. More can narrow the bounds.")] = 5.0,
    as_json: JsonFlag = False,
) -> None:
    """Find how few forged or suppressed leak reports would move the route."""
    with running() as progress:
        from qwarden import water
        from qwarden.cli.water.audit_words import audit_words

        progress("Reading", 0.0)
        result = water.audit(**request.arguments(inputs), through=through, seconds=seconds, progress=progress)
    show(result, audit_words(result), as_json=as_json)


@app.command()
@with_groups
def serve(
    inputs: Inputs,
    *,
    source: Sources = None,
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

        progress("Reading", 0.0)
        settings, city = inputs.settings(), inputs.read_city()
        dated = read_marks(marks, city, inputs)
        journal = water.Journal(db or inputs.log.with_suffix(".console.sqlite"))
        desk = water.Desk(city, journal, marks=dated, operator=operator, hydraulics=hydraulics, settings=settings)
        console = Console(desk, water.View(tuple(source or ()), destination), port=port)
    with closing(desk):
        address = console.address
        show(
            address, f"The console is at {address.url}\nIts log is {address.db}. Stop it with Ctrl+C.", as_json=as_json
        )
        sys.stdout.flush()
        console.run()


@app.command()
def example(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to write it.")],
    network: Annotated[Path | None, typer.Option(metavar="FILE.inp", help="Generate a log for this network.")] = None,
    seed: Seed = 0,
    as_json: JsonFlag = False,
) -> None:
    """Write a generated town, or a generated log for a network, to try the other commands on."""
    with running():
        from qwarden import water
        from qwarden.cli.water.words import example_words

        result: water.Example | water.NetworkExample = (
            water.write_network_example(folder, network, seed=seed)
            if network
            else water.write_example(folder, seed=seed)
        )
    show(result, example_words(result), as_json=as_json)
