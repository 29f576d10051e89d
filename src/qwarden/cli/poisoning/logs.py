"""The commands for a log of steps."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

import qwarden
from qwarden.cli.groups import with_groups
from qwarden.cli.poisoning.options import Encoding, OptionalBudget, TargetOptions, option
from qwarden.cli.terminal import JsonFlag, running, show
from qwarden.common.outputs import check_folder, spare_inputs, write_folder, write_text
from qwarden.common.spreadsheet import frame_text
from qwarden.common.words import number

app = typer.Typer()


@dataclass(frozen=True, kw_only=True)
class LogOptions:
    log: Annotated[str, typer.Argument(help="A table of steps, a Minari dataset's folder, or minari:ID.")]
    gamma: Annotated[float | None, option("The discount. [default: the file's, or 0.9]", "G")] = None
    state_column: Annotated[str | None, option("Its heading, if that is not a usual one.", "NAME")] = None
    action_column: Annotated[str | None, option("Likewise.", "NAME")] = None
    reward_column: Annotated[str | None, option("Likewise.", "NAME")] = None
    encoding: Encoding = None

    @property
    def keywords(self) -> dict[str, Any]:
        named = {"state": self.state_column, "action": self.action_column, "reward": self.reward_column}
        columns = {role: heading for role, heading in named.items() if heading}
        return {"gamma": self.gamma, "columns": columns, "encoding": self.encoding}


@app.command()
@with_groups
def inspect(
    *,
    trusted: Annotated[str | None, option("A clean log, or a known world.", "LOG")] = None,
    budget: OptionalBudget = None,
    rows: Annotated[int | None, option("The most rows that you fear were changed unseen.", "K")] = None,
    reward_range: Annotated[tuple[float, float] | None, option("What an honest reward can be.", "LOW HIGH")] = None,
    out: Annotated[Path | None, option("Write the report, policy.csv and flagged.csv here.", "DIR")] = None,
    source: LogOptions,
    as_json: JsonFlag = False,
) -> None:
    """Find tampering in a log, and a policy to ship anyway."""
    with running() as progress:
        from qwarden.report.blocks import as_text
        from qwarden.report.poisoning.inspection_words import sections

        check_folder(out, job="inspect")
        result = qwarden.inspect(
            source.log, trusted=trusted, budget=budget, rows=rows, reward_range=reward_range,
            **source.keywords, progress=progress,
        )  # fmt: skip
        closing = f"Report: {qwarden.write_report(result, out)}" if out else "Add --out DIR for the whole policy."
    blocks = [block for title, section in sections(result).items() for block in (title.upper(), *section)]
    show(result, as_text([*blocks, closing]), as_json=as_json)


@app.command()
@with_groups
def poison(
    *,
    out: Annotated[Path, option("Write the poisoned log here, as CSV.", "FILE")],
    target: TargetOptions,
    source: LogOptions,
    as_json: JsonFlag = False,
) -> None:
    """Poison a log with the least change, to try your own pipeline."""
    with running():
        spare_inputs([out], [Path(source.log), *filter(None, [target.target_file])])
        result = qwarden.poison_log(source.log, target.read(None), **source.keywords)
        spare_inputs([out], result.files)
        write_text(out, frame_text(result.table))
    words = (
        f"Changed {result.rows_changed:,} rows by up to {number(result.largest_change)}, and with them the decision in "
        f"{len(result.decisions_changed):,} states.\nPoisoned log: {out}"
    )
    show(result, words, as_json=as_json)


@app.command()
def example(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to write it.")], as_json: JsonFlag = False
) -> None:
    """Write a generated log with nine forged rewards, and two clean ones."""
    with running():
        from qwarden.poisoning.logs.example import example_logs

        files = {name: frame_text(log) for name, log in example_logs().items()}
        write_folder(folder, files, job="example")
    words = f"Wrote {', '.join(files)}. Try:\n\n  qwarden inspect {folder / 'log.csv'} --out inspection"
    show({"files": [folder / name for name in files]}, words, as_json=as_json)
