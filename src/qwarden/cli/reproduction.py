"""The `reproduce` command."""

import textwrap
from pathlib import Path
from typing import Annotated

import typer

import qwarden
from qwarden.cli.long_jobs import running_long
from qwarden.cli.poisoning.options import Threads, option
from qwarden.cli.terminal import JsonFlag, show

app = typer.Typer()


@app.command()
def reproduce(
    name: Annotated[
        str, typer.Argument(help="all, poisoning, thresholds, bound, budgets, lengths, ablation or water.")
    ] = "all",
    out: Annotated[
        Path, option("For the report, and the finished cells that a stopped run resumes from.", "DIR")
    ] = Path("reproduction"),
    quick: Annotated[bool, typer.Option("--quick", help="Fewer runs, and only a few short trainings.")] = False,
    threads: Threads = None,
    as_json: JsonFlag = False,
) -> None:
    """Set both papers' results beside ours."""
    with running_long() as progress:
        result = qwarden.reproduce(name.lower(), out=out, quick=quick, threads=threads, progress=progress)
        page = qwarden.write_report(result, out)
    show(result, _words(result, page), as_json=as_json)


def _words(result: "qwarden.Reproduction", page: Path) -> str:
    lines = []
    for section in result.sections.values():
        lines.append(section.title)
        for claim in section.claims:
            text = f"  {claim.verdict:16}{claim.claim}. Paper: {claim.paper}. Ours: {claim.ours}."
            lines.append(textwrap.fill(text, 100, subsequent_indent=" " * 18, break_on_hyphens=False))
        lines.append("")
    tally = ", ".join(f"{count} {verdict}" for verdict, count in result.verdicts.items())
    return "\n".join([*lines, f"{'A quick run. ' * result.quick}Claims: {tally}.", f"Report: {page}"])
