"""What the water commands' options are made of."""

from typing import Annotated

import typer
from typer.models import OptionInfo


def option(summary: str, metavar: str = "NAME") -> OptionInfo:
    return typer.Option(help=summary, metavar=metavar, show_default=False)


Seed = Annotated[int, typer.Option(min=0, help="The seed of whatever is drawn at random.")]
