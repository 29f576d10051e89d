"""`qwarden water renew`."""

import typer

app = typer.Typer()
