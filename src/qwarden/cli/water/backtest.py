"""`qwarden water backtest`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from qwarden.cli.groups import with_groups
from qwarden.cli.terminal import JsonFlag, running, show
from qwarden.cli.water.option_types import Seed
from qwarden.cli.water.options import Inputs

if TYPE_CHECKING:
    from qwarden.water.jobs.backtesting import Backtest


@with_groups
def backtest(
    inputs: Inputs,
    *,
    forecasts: Annotated[Path | None, typer.Option(metavar="FILE.csv", help="Write each window's forecast.")] = None,
    source: Annotated[list[str] | None, typer.Option(metavar="PLACE", help="Score the route from here.")] = None,
    destination: Annotated[str | None, typer.Option(metavar="PLACE", help="[default: 20 pairs at random]")] = None,
    seed: Seed = 0,
    as_json: JsonFlag = False,
) -> None:
    """Score the forecast and the route on the log's own past."""
    with running() as progress:
        from qwarden import water
        from qwarden.report.water.backtest import backtest_csv
        from qwarden.report.water.files import write_all

        progress("Reading", 0.0)
        settings, city = inputs.settings(), inputs.read_city()
        result = water.backtest(
            city, sources=source or (), destination=destination, seed=seed, settings=settings, progress=progress
        )
        if forecasts:
            write_all({forecasts: backtest_csv(result)}, city.files)
    show(result, _words(result), as_json=as_json)


def _words(result: "Backtest") -> str:
    from qwarden.cli.water.words import what_was_read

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
