"""`qwarden water example`."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from qwarden.cli.terminal import JsonFlag, running, show
from qwarden.cli.water.option_types import Seed

if TYPE_CHECKING:
    from qwarden.water.jobs.example import Example
    from qwarden.water.jobs.network_example import NetworkExample


def example(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to write it.")],
    network: Annotated[Path | None, typer.Option(metavar="FILE.inp", help="Generate a log for this network.")] = None,
    seed: Seed = 0,
    as_json: JsonFlag = False,
) -> None:
    """Write a generated town, or a generated log for a network, to try the other commands on."""
    with running():
        from qwarden import water

        result: water.Example | water.NetworkExample = (
            water.write_network_example(folder, network, seed=seed)
            if network
            else water.write_example(folder, seed=seed)
        )
    show(result, _words(result), as_json=as_json)


def _words(example: "Example | NetworkExample") -> str:
    from qwarden.water.jobs.example import LEAKS, ZONES, Example

    if isinstance(example, Example):
        wrote = f"a generated town of {ZONES} zones, with its mains and {LEAKS:,} leaks"
        files = ("--zones", example.zones, "--marks", example.marks)
    else:
        wrote = f"{LEAKS:,} generated leaks and a generated list of valves"
        files = ("--network", example.network, "--valves", example.valves)
    ends = ("--source", example.source, "--destination", example.destination)
    plan, serve = (
        shlex.join(map(str, ("qwarden", "water", command, example.log, *files, *ends, *more)))
        for command, more in (("plan", ("--out", example.log.parent / "plan")), ("serve", ()))
    )
    mains = ("--mains", example.mains) if isinstance(example, Example) else files
    renew = shlex.join(
        map(str, ("qwarden", "water", "renew", example.log, *mains, "--out", example.log.parent / "renewal"))
    )
    return f"Wrote {wrote}. Try:\n\n  {plan}\n  {serve}\n  {renew}"
