"""`qwarden sweep`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from qwarden.cli.poisoning.options import Threads, option
from qwarden.cli.terminal import JsonFlag, running, show

if TYPE_CHECKING:
    from qwarden.studies.sweeping import Sweep

app = typer.Typer()

_FAILURES_SHOWN = 10


@app.command()
def sweep(
    study: Annotated[Path, typer.Argument(help="A TOML file in which each list is an axis of the grid.")],
    out: Annotated[Path, option("Keep the cells, the table and the report here.", "DIR")],
    scheduler: Annotated[str | None, option("Run on this Dask cluster. [default: local cores]", "ADDRESS")] = None,
    threads: Threads = None,
    as_json: JsonFlag = False,
) -> None:
    """Run a grid of audits, attacks or training runs."""
    with running() as progress:
        from qwarden.studies import sweeping

        result = sweeping.sweep(study, out, scheduler=scheduler, threads=threads, progress=progress)
    show(result, _words(result), as_json=as_json)
    if result.failed:
        raise typer.Exit(1)


def _words(result: "Sweep") -> str:
    counts = f"{result.computed:,} computed, {result.reused:,} reused, {len(result.failed):,} failed"
    failures = [
        f"  {', '.join(f'{key} {value}' for key, value in failure.settings.items())}\n    {failure.error}"
        for failure in result.failed[:_FAILURES_SHOWN]
    ]
    parquet = result.parquet or 'not Parquet, which needs: pip install ".[cluster]"'
    return "\n".join(
        [
            f"{result.cells:,} cells: {counts}.",
            *failures,
            f"Table: {result.csv} and {parquet}",
            f"Report: {result.report}",
        ]
    )
