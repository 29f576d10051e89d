"""The commands that need only a network."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

import typer

from qwarden.cli.groups import with_groups
from qwarden.cli.terminal import JsonFlag, running, show
from qwarden.cli.water.network_options import BareNetwork, NetworkFile
from qwarden.cli.water.option_types import option
from qwarden.cli.water.options import Inputs
from qwarden.common.outputs import check_folder
from qwarden.errors import InputError
from qwarden.report.blocks import Block, as_text

app = typer.Typer()

_TABLE_ROWS = 30
_WORST = 10
_Unused = typer.Option(hidden=True)


@app.command()
@with_groups
def isolate(
    inputs: BareNetwork,
    *,
    pipes: Annotated[
        list[str] | None, typer.Option("--pipe", metavar="ID...", show_default=False, help="The pipes that have burst.")
    ] = None,
    more_pipes: Annotated[list[str] | None, typer.Argument(hidden=True, metavar="")] = None,
    at: Annotated[str | None, option("Or the point where one has, in the network's coordinates.", "X,Y")] = None,
    stuck: Annotated[list[str] | None, option("A valve that will not close. Repeatable.", "VALVE")] = None,
    out: Annotated[Path | None, option("Write a one-page sheet with a map, and CSV, here.", "DIR")] = None,
    as_json: JsonFlag = False,
) -> None:
    """A main has burst: say which valves to close, and whom to warn."""
    with running() as progress:
        from qwarden import water
        from qwarden.report.water import shutdown_words as words

        if more_pipes and not pipes:
            raise InputError(f"{more_pipes[0]!r} follows no option. Name a pipe with `pipes`.")
        check_folder(out, job="water isolate")
        progress("Reading", 0.0)
        burst, point = [*(pipes or ()), *(more_pipes or ())], None if at is None else _point(at)
        result = water.isolate(inputs.read_network(), burst, at=point, stuck=stuck or (), progress=progress)
        ending = _report(result, out, "a sheet to print, with a map")
    blocks = [words.title(result), *_warnings([*words.alarms(result), *result.warnings]), *words.closing(result)]
    blocks += [*words.effect(result), *words.whom_to_warn(result, _TABLE_ROWS), ending]
    show(result, as_text(blocks), as_json=as_json)


@dataclass(frozen=True, kw_only=True)
class NetworkAndLog(BareNetwork, Inputs):
    """The log is optional here, and there are no zones."""

    log: Annotated[Path | None, typer.Argument(help="The breaks, for each --customer's yearly chance.")] = None  # type: ignore[assignment]
    network: NetworkFile = field()
    zones: Annotated[Path | None, _Unused] = None
    links: Annotated[Path | None, _Unused] = None
    zone_column: Annotated[str | None, _Unused] = None
    name_field: Annotated[str | None, _Unused] = None
    zones_crs: Annotated[str | None, _Unused] = None
    zones_layer: Annotated[str | None, _Unused] = None


@app.command()
@with_groups
def critical(
    inputs: NetworkAndLog,
    *,
    customers: Annotated[
        list[str] | None,
        typer.Option(
            "--customer", metavar="NODE", show_default=False, help="List the breaks that cut it off. Repeatable."
        ),
    ] = None,
    threads: Annotated[int | None, option("[default: one for each core]", "N")] = None,
    out: Annotated[Path | None, option("Write the report, with a map, and CSV here.", "DIR")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Rank every segment by its outage, and every valve by its failure."""
    with running() as progress:
        from qwarden import water
        from qwarden.report.water import criticality_words as words

        if inputs.log and not customers:
            raise InputError("The log serves only for a customer's yearly chance. Name one with `customers`.")
        check_folder(out, job="water critical")
        progress("Reading", 0.0)
        ground = inputs.read_city() if inputs.log else inputs.read_network()
        result = water.critical(ground, customers=customers or (), threads=threads, progress=progress)
        ending = _report(result, out, "the report, with a map and every segment")
    blocks = [*words.summary(result), *_warnings(result.warnings), words.segment_table(result, _WORST)]
    blocks += words.valve_blocks(result, _WORST)
    blocks += [block for risk in result.customers for block in words.customer_blocks(risk, result.caveat, _TABLE_ROWS)]
    show(result, as_text([*blocks, ending]), as_json=as_json)


def _point(text: str) -> tuple[float, float]:
    try:
        x, y = map(float, text.strip("()").split(","))
    except ValueError:
        raise InputError(
            f"`at` takes two numbers with a comma between them, as in 1250.5,830, and not {text!r}."
        ) from None
    return x, y


def _warnings(warnings: Iterable[str]) -> list[Block]:
    return [f"Warning: {warning}" for warning in warnings]


def _report(result: object, out: Path | None, holds: str) -> str:
    from qwarden.report.writing import write_report

    return f"Report: {write_report(result, out)}" if out else f"Add --out DIR for {holds}."
