"""`qwarden water plan`."""

from pathlib import Path
from typing import Annotated

import typer

from qwarden.cli.groups import with_groups
from qwarden.cli.terminal import JsonFlag, running, show
from qwarden.cli.water.mains_options import MainsInputs
from qwarden.cli.water.network_options import HydraulicsFlag
from qwarden.cli.water.option_types import Seed, option
from qwarden.cli.water.options import Inputs, Request
from qwarden.common.outputs import check_folder


@with_groups
def plan(
    inputs: Inputs,
    request: Request,
    mains: MainsInputs,
    *,
    destination: Annotated[
        str | None, option("The zone or node that must stay supplied. [default: the forecast alone]", "PLACE")
    ] = None,
    hydraulics: HydraulicsFlag = True,
    random_operator: Annotated[bool, typer.Option("--random-operator", help="Add the paper's random marks.")] = False,
    seed: Seed = 0,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Write the report, CSV and GeoJSON here.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Forecast breaks, find a route, and rank what to isolate."""
    with running() as progress:
        from qwarden import water
        from qwarden.cli.water.plan_words import plan_words

        check_folder(out, job="water plan", names=("report.html", "plan.json", "forecast.csv", "route.csv"))
        progress("Reading", 0.0)
        result = water.plan(
            **request.arguments(inputs, mains),
            destination=destination,
            hydraulics=hydraulics,
            simulate_operator=random_operator,
            seed=seed,
            progress=progress,
        )
        page = None
        if out:
            from qwarden.report.water.plan import write_plan

            progress("Drawing the report", 0.0)
            page = write_plan(result, out, spare=filter(None, [request.marks]))
    show(result, plan_words(result, page), as_json=as_json)
