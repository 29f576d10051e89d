"""The command line. Each command imports its job when it runs, so that `--help` stays quick."""

from typing import Annotated

import typer

from qwarden.cli import reproduction, sweep
from qwarden.cli.poisoning import commands as poisoning
from qwarden.cli.poisoning import logs
from qwarden.cli.terminal import new_app
from qwarden.cli.water import commands as water
from qwarden.version import __version__

app = new_app("How far can someone who stands between a learner and its world steer it?")
app.add_typer(poisoning.app)
app.add_typer(logs.app)
app.add_typer(reproduction.app)
app.add_typer(sweep.app)
app.add_typer(water.app, name="water")


def _print_version(asked: bool) -> None:
    if asked:
        print(f"qwarden {__version__}")
        raise typer.Exit


@app.callback()
def _main(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass
