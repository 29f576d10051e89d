"""`qwarden water`: from a break log to a forecast, a route and isolation advice."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from qwarden.cli.terminal import JsonFlag, new_app, running, show
from qwarden.cli.water_options import Inputs, with_inputs

app = new_app("From a break log to a forecast, a safe route and isolation advice.")

Seed = Annotated[int, typer.Option(min=0, help="The seed of whatever is drawn at random.")]


class Mode(StrEnum):
    SHAPING = "shaping"
    PRUNING = "pruning"


@app.command()
@with_inputs
def plan(
    inputs: Inputs,
    *,
    source: Annotated[list[str], typer.Option(metavar="ZONE", help="Where water enters. Repeat it for several.")],
    destination: Annotated[str, typer.Option(metavar="ZONE", help="The zone that must stay supplied.")],
    dangerous: Annotated[
        list[str] | None, typer.Option(metavar="ZONE", help="Avoid and isolate it. Repeatable.")
    ] = None,
    safe: Annotated[list[str] | None, typer.Option(metavar="ZONE", help="Prefer it. Repeatable.")] = None,
    marks: Annotated[Path | None, typer.Option(metavar="FILE", help="A table of zone, mark and date.")] = None,
    operator: Annotated[Mode, typer.Option(help="How marks reach the learner.")] = Mode.SHAPING,
    random_operator: Annotated[bool, typer.Option("--random-operator", help="Add the paper's random marks.")] = False,
    seed: Seed = 0,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Write the report, CSV and GeoJSON here.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Forecast breaks, find a route, and rank the zones to isolate."""
    with running() as progress:
        from qwarden import water
        from qwarden.cli.water_words import plan_words

        progress("Reading", 0.0)
        settings, city = inputs.settings(), inputs.read_city()
        result = water.plan(
            city,
            sources=source,
            destination=destination,
            dangerous=dangerous or (),
            safe=safe or (),
            marks=water.read_marks(marks, city.zones.names, day_first=inputs.day_first) if marks else (),
            operator=operator,
            simulate_operator=random_operator,
            seed=seed,
            settings=settings,
            progress=progress,
        )
        page = None
        if out:
            from qwarden.report.water import write_plan

            progress("Drawing the report", 0.0)
            page = write_plan(result, out, spare=[marks] if marks else [])
    show(result, plan_words(result, page), as_json=as_json)


@app.command()
@with_inputs
def backtest(
    inputs: Inputs,
    *,
    forecasts: Annotated[Path | None, typer.Option(metavar="FILE.csv", help="Write each window's forecast.")] = None,
    source: Annotated[list[str] | None, typer.Option(metavar="ZONE", help="Score the route from here.")] = None,
    destination: Annotated[str | None, typer.Option(metavar="ZONE", help="[default: 20 pairs at random]")] = None,
    seed: Seed = 0,
    as_json: JsonFlag = False,
) -> None:
    """Score the forecast and the route on the log's own past."""
    with running() as progress:
        from qwarden import water
        from qwarden.cli.water_words import backtest_words
        from qwarden.report.water_files import backtest_csv, write_all

        progress("Reading", 0.0)
        settings, city = inputs.settings(), inputs.read_city()
        result = water.backtest(
            city, sources=source or (), destination=destination, seed=seed, settings=settings, progress=progress
        )
        if forecasts:
            write_all({forecasts: backtest_csv(result)}, city.files)
    show(result, backtest_words(result), as_json=as_json)


@app.command()
def example(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to write it.")],
    seed: Seed = 0,
    as_json: JsonFlag = False,
) -> None:
    """Write a generated town to try the other commands on."""
    with running():
        from qwarden import water
        from qwarden.cli.water_words import example_words

        result = water.write_example(folder, seed=seed)
    show(result, example_words(result), as_json=as_json)
