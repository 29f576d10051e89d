"""`qwarden water audit`."""

from typing import Annotated

import typer

from qwarden.cli.groups import with_groups
from qwarden.cli.terminal import JsonFlag, running, show
from qwarden.cli.water.mains_options import MainsInputs
from qwarden.cli.water.option_types import option
from qwarden.cli.water.options import Inputs, Request


@with_groups
def audit(
    inputs: Inputs,
    request: Request,
    mains: MainsInputs,
    *,
    destination: Annotated[str, option("The zone or node that must stay supplied.", "PLACE")],
    through: Annotated[str | None, typer.Option(metavar="PLACE", help="Where an attacker wants the route.")] = None,
    seconds: Annotated[float, typer.Option(help="The time for each search. More can narrow the bounds.")] = 5.0,
    as_json: JsonFlag = False,
) -> None:
    """Find how few forged or suppressed leak reports would move the route."""
    with running() as progress:
        from qwarden import water
        from qwarden.cli.water.audit_words import audit_words

        progress("Reading", 0.0)
        result = water.audit(
            **request.arguments(inputs, mains),
            destination=destination,
            through=through,
            seconds=seconds,
            progress=progress,
        )
    show(result, audit_words(result), as_json=as_json)
