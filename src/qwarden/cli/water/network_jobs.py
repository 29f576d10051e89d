"""The commands that need only a network."""

import typer

app = typer.Typer()
