"""`sweep`: run the cells of a study that are not yet saved, and gather them all into one table."""

from contextlib import closing, suppress
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path

import pandas as pd
from matplotlib.axes import Axes

from qwarden.common.cells import CellStore
from qwarden.common.notebook import Shown
from qwarden.common.outputs import check_folder, replacing, write_folder
from qwarden.common.progress import Progress, silent
from qwarden.common.results import NOT_IN_JSON
from qwarden.common.spreadsheet import csv_text
from qwarden.errors import InputError
from qwarden.poisoning.simulation.driver import Effort
from qwarden.report import notebook
from qwarden.report.folders import save_report
from qwarden.report.sweep import sweep_page
from qwarden.studies.cell import Finished, Row, rows_of
from qwarden.studies.study import Cell, read_study
from qwarden.studies.workers import run_cells
from qwarden.studies.worlds import WorldFile


@dataclass(frozen=True)
class SavedCell:
    settings: Row
    result: Row


@dataclass(frozen=True)
class Failure:
    settings: Row
    error: str


@dataclass(frozen=True, eq=False)
class Sweep(Shown):
    cells: int
    computed: int
    reused: int
    failed: tuple[Failure, ...]
    csv: Path
    parquet: Path | None  # None without PyArrow
    report: Path
    table: pd.DataFrame = field(metadata=NOT_IN_JSON, repr=False)
    study: Path = field(metadata=NOT_IN_JSON, repr=False)
    inputs: list[Path] = field(metadata=NOT_IN_JSON, repr=False)
    setting_columns: list[str] = field(metadata=NOT_IN_JSON, repr=False)


def sweep(
    study: str | Path,
    out: str | Path,
    *,
    scheduler: str | None = None,
    threads: int | None = None,
    progress: Progress = silent,
) -> Sweep:
    """Each cell is saved as it ends. One that fails stops no other, and is tried again next time."""
    Effort(threads=threads)
    study, out = Path(study), Path(out)
    cells = read_study(study)
    inputs = [study, *{study.parent / cell.settings["world"] for cell in cells if isinstance(cell.world, WorldFile)}]
    check_folder(out, job="sweep", names=("results.csv", "results.parquet", "report.html"), inputs=inputs)
    store = CellStore(out, SavedCell)
    rows = {cell.key: saved for cell in cells if (saved := _load(store, cell)) is not None}
    missing, errors = [cell for cell in cells if cell.key not in rows], {}

    if missing:
        progress("Running cells", len(rows) / len(cells))
        with closing(run_cells(missing, scheduler, threads)) as endings:
            for cell, ending in endings:
                if isinstance(ending, Finished):
                    _save(store, cell, ending)
                    rows[cell.key] = rows_of(cell.settings["job"], ending.result)
                else:
                    errors[cell.key] = str(ending) if isinstance(ending, InputError) else repr(ending)
                progress("Running cells", (len(rows) + len(errors)) / len(cells))

    table, setting_columns = _table(cells, rows, errors)
    result = Sweep(
        cells=len(cells),
        computed=len(missing) - len(errors),
        reused=len(cells) - len(missing),
        failed=tuple(Failure(cell.settings, errors[cell.key]) for cell in cells if cell.key in errors),
        csv=out / "results.csv",
        parquet=out / "results.parquet" if find_spec("pyarrow") else None,
        report=out / "report.html",
        table=table,
        study=study,
        inputs=inputs,
        setting_columns=setting_columns,
    )
    save_report(result, out)
    return result


@notebook.table.register
def _sweep_table(result: Sweep) -> pd.DataFrame:
    return result.table.copy()


@notebook.draw.register
def _draw_sweep(result: Sweep, axes: Axes) -> None:
    rows = result.table
    varying = [key for key in result.setting_columns if rows[key].nunique(dropna=False) > 1] or ["cell"]
    measure = next((key for key in ("true_return", "delta1") if key in rows), None)
    if measure:
        names = [", ".join(map(str, settings)) for settings in rows[varying].itertuples(index=False)]
        notebook.draw_bars(axes, rows[measure].astype(float).set_axis(names))
    axes.set(xlabel=(measure or "no cell finished").replace("_", " "), ylabel=", ".join(varying))


@save_report.register
def _save_sweep(result: Sweep, folder: Path) -> Path:
    table = result.table
    rows = table.astype(object).where(table.notna(), None).itertuples(index=False)
    files: dict[str, str | bytes] = {
        result.report.name: sweep_page(result.study.name, table, result.setting_columns),
        result.csv.name: csv_text(table.columns, rows),
    }
    if result.parquet:
        files[result.parquet.name] = table.to_parquet(index=False)
    write_folder(folder, files, job="sweep", inputs=result.inputs)
    return folder / result.report.name


def _table(cells: list[Cell], rows: dict[str, list[Row]], errors: dict[str, str]) -> tuple[pd.DataFrame, list[str]]:
    """The table in the study's own order, and which of its columns are settings."""
    records = [
        {key: _flat(key, value) for key, value in (cell.settings | row).items()}
        | {"error": errors.get(cell.key), "cell": cell.key}
        for cell in cells
        for row in rows.get(cell.key, [{}])
    ]
    table = pd.DataFrame(records)
    named = dict.fromkeys(key for cell in cells for key in (*cell.settings, "target", "attack", "budget"))
    settings = [key for key in named if key in table]
    measures = [key for key in table if key not in (*settings, "error", "cell")]
    whole = {key: "Int64" for record in records for key in settings if isinstance(record.get(key), int)}
    return table[[*settings, *measures, "error", "cell"]].astype(whole), settings


def _flat(key: str, value: object) -> object:
    if isinstance(value, dict):
        listed = {name: item if isinstance(item, list) else [item] for name, item in value.items()}
        return " ".join(f"{name}={','.join(map(str, items))}" for name, items in listed.items())
    return str(value) if key == "start" else value


def _save(store: CellStore[SavedCell], cell: Cell, finished: Finished) -> None:
    """The JSON comes last, so a cell that has one is whole."""
    if finished.attacker is not None:
        with replacing(store.folder / f"{cell.key}.npz") as scratch:
            scratch.write_bytes(finished.attacker)
    store.save(cell.key, SavedCell(cell.settings, finished.result))


def _load(store: CellStore[SavedCell], cell: Cell) -> list[Row] | None:
    with suppress(KeyError, TypeError):  # a result that lacks its keys is as good as none
        if saved := store.load(cell.key):
            return rows_of(cell.settings["job"], saved.result)
    return None
