"""`qwarden water renew`."""

from pathlib import Path
from typing import Annotated

import typer

from qwarden.cli.groups import with_groups
from qwarden.cli.terminal import JsonFlag, running, show
from qwarden.cli.water.mains_options import MainsInputs
from qwarden.cli.water.option_types import option
from qwarden.cli.water.options import PipeInputs
from qwarden.errors import InputError

app = typer.Typer()


@app.command()
@with_groups
def renew(
    mains: MainsInputs,
    inputs: PipeInputs,
    *,
    km: Annotated[float | None, option("The length to renew. [default: 1% of the mains]", "KM")] = None,
    budget: Annotated[float | None, option("The money to spend, in place of a length.", "MONEY")] = None,
    unit_cost: Annotated[
        list[str] | None, option("The cost of a metre: 900, or up to a diameter in mm, 150=900. Repeatable.", "COST")
    ] = None,
    years: Annotated[int, typer.Option(help="The years over which breaks are counted.")] = 5,
    shortest_job: Annotated[float, typer.Option(metavar="METRES", help="A shorter job counts as this long.")] = 50.0,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Write the report, CSV and GeoJSON here.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Choose the mains to renew, within a length or a budget."""
    with running() as progress:
        from qwarden import water
        from qwarden.cli.water.renewal_words import renewal_words
        from qwarden.common.outputs import check_folder
        from qwarden.report.water.renewal_json import renewal_json

        check_folder(out, job="water renew")
        costs = _unit_costs(unit_cost) if unit_cost else None
        progress("Reading", 0.0)
        city = inputs.read_mains(mains)
        result = water.renew(
            city, km=km, budget=budget, unit_cost=costs, years=years, shortest_job=shortest_job, progress=progress
        )
        page = None
        if out:
            from qwarden.report.water.renewal import write_renewal

            progress("Drawing the report", 0.0)
            page = write_renewal(result, out)
    if as_json:
        print(renewal_json(result))
    else:
        show(result, renewal_words(result, page), as_json=False)


def _unit_costs(given: list[str]) -> float | dict[float, float]:
    """A cost with no diameter is for every size above those named."""
    try:
        costs = {float(size or "inf"): float(cost) for size, _, cost in (each.rpartition("=") for each in given)}
    except ValueError:
        costs = {}
    if len(costs) < len(given):
        raise InputError(
            "Give `unit_cost` as a plain number, such as 900, or as 150=900, once for each diameter in mm."
        )
    return costs[float("inf")] if list(costs) == [float("inf")] else costs
