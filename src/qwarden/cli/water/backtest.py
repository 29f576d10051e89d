"""`qwarden water backtest`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from qwarden.cli.groups import with_groups
from qwarden.cli.terminal import JsonFlag, running, show
from qwarden.cli.water.mains_options import MainsInputs
from qwarden.cli.water.option_types import Seed, option
from qwarden.cli.water.options import Inputs
from qwarden.errors import InputError

if TYPE_CHECKING:
    from qwarden.water.jobs.backtesting import Backtest


@with_groups
def backtest(
    inputs: Inputs,
    mains: MainsInputs,
    *,
    forecasts: Annotated[Path | None, typer.Option(metavar="FILE.csv", help="Write each window's forecast.")] = None,
    source: Annotated[list[str] | None, typer.Option(metavar="PLACE", help="Score the route from here.")] = None,
    destination: Annotated[str | None, typer.Option(metavar="PLACE", help="[default: 20 pairs at random]")] = None,
    first_year: Annotated[
        int | None, option("With mains: score from this year. [default: the last 15]", "YEAR")
    ] = None,
    km: Annotated[float | None, option("With mains: the length of each past plan. [default: 1% of them]", "KM")] = None,
    years: Annotated[int, typer.Option(help="With mains: the years for which each past plan is watched.")] = 5,
    seed: Seed = 0,
    as_json: JsonFlag = False,
) -> None:
    """Score the forecast and the route on the log's own past."""
    with running() as progress:
        from qwarden import water
        from qwarden.common.outputs import spare_inputs, write_text
        from qwarden.report.water.backtest import backtest_csv

        if mains.given and forecasts:
            raise InputError(
                "`forecasts` is by window, and mains are scored by year. For a past forecast, renew with `as_of`."
            )
        progress("Reading", 0.0)
        settings, city = inputs.settings(), inputs.read_city(mains=mains)
        spare_inputs([forecasts] if forecasts else [], city.files)
        result = water.backtest(
            city,
            sources=source or (),
            destination=destination,
            first_year=first_year,
            km=km,
            years=years,
            seed=seed,
            settings=settings,
            progress=progress,
        )
        if forecasts:
            write_text(forecasts, backtest_csv(result))
    show(result, _words(result), as_json=as_json)


def _words(result: "Backtest") -> str:
    from qwarden.cli.water.words import what_was_read

    if result.pipes:
        from qwarden.report.blocks import as_text
        from qwarden.report.water.backtest import pipe_blocks
        from qwarden.report.water.renewal_summary import mains_read

        first, last = result.pipes.years[0].year, result.pipes.years[-1].year
        lines = [f"Backtest of the mains, {first} to {last}", *what_was_read(result)]
        lines += [f"  {line}" for line in mains_read(result.pipes.mains)]
        return "\n".join([*lines, "", as_text(pipe_blocks(result.pipes))])
    lines = [f"Backtest on the last {result.scored_windows:,} of {result.windows:,} windows", *what_was_read(result)]
    lines += ["", f"{'Forecast (higher is better)':<30}{'bits':>8}{'capture':>9}"]
    lines += [f"  {name:<28}{score.bits:8.3f}{score.capture:9.3f}" for name, score in result.models.items()]
    lines += ["", f"{'90% intervals':<30}{'covered':>8}{'width':>9}{'trials':>9}"]
    lines += [
        f"  {name:<28}{seen.covered:8.1%}{seen.mean_width:9.1f}{seen.trials:9,}"
        for name, seen in result.coverage.items()
    ]
    if result.routes:
        tried, sites = f"Routes ({result.route_pairs} tried)", f"{result.city.layout.site}s"
        lines += ["", f"{tried:<30}{sites:>8}{'leaks met':>11}  above default"]
        for name, route in result.routes.items():
            above = f"  {route.above_default:+.3f} ± {route.stderr:.3f}" if route.stderr else ""
            lines.append(f"  {name:<28}{route.zones:8.1f}{route.leaks_met:11.3f}{above}")
        lines += ["", f"{'Learners without the sweep':<30}{'shortest':>8}{'looped':>9}"]
        lines += [f"  {name:<28}{own.shortest:8.1%}{own.looped:9.1%}" for name, own in result.unswept.items()]
    return "\n".join(lines)
