"""The commands for a log of steps."""

import typer

app = typer.Typer()
