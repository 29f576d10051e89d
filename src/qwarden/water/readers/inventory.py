"""Read a layer or a table of mains. Every row is used, or counted under a reason with its row number."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import shapely

from qwarden.errors import InputError
from qwarden.water.model.city import Records
from qwarden.water.model.graph import directed
from qwarden.water.model.mains import Inventory, Mains
from qwarden.water.model.names import PlaceNames, some
from qwarden.water.model.pipes import LINK, Build
from qwarden.water.model.projection import Projection
from qwarden.water.readers import main_values as values
from qwarden.water.readers.main_columns import MainsOptions, find_main_columns, id_columns
from qwarden.water.readers.main_rows import LineRows, drawn_lengths, read_line_rows

_OUT_OF_USE = r"(?i)aband|remov|retire|inactive|propos|plan|decomm|replaced|disus|out of|not in|delet|demol"
_TOTAL = r"(?i)(grand |sub)?(totals?|sum):?"
_NOT_KNOWN = r"|UNK\w*|X+|N/?A|NONE|NULL|\?+|-+|0|-1|NOT KNOWN"
_ROW_COUNTERS = r"(?i)(object_?|f|o|g|ogc_f)id[_\d]*"


@dataclass(frozen=True)
class Listed:
    mains: Mains
    keys: dict[str, pd.Series]  # each main's value in each column that a log might name it by


def read_inventory(
    path: Path, options: MainsOptions, snap_metres: float, encoding: str | None, known: pd.DataFrame | None = None
) -> Listed:
    """`known` has the lengths and diameters of a network's pipes by ID, which fill what the file lacks."""
    rows = read_line_rows(path, options, encoding)
    table, columns = rows.table, find_main_columns(rows.table, options)
    if "id" not in columns and rows.lines is None:
        raise InputError(f"{path.name} has no lines and no column of IDs. Give `id_column`: {some(table.columns, 30)}.")
    pipes, units, projection = _parse(path, rows, columns, options, known)
    warnings = [*table.attrs.get("notes", ()), *_unread(table, columns, pipes)]

    faults = {
        "a total": pipes["id"].str.fullmatch(_TOTAL) | table.iloc[:, 0].str.fullmatch(_TOTAL),
        "not in service": _mapped(table, columns.get("status"), lambda cells: cells.str.contains(_OUT_OF_USE)),
        "no length": ~(pipes["length"] > 0),
        "repeated": table.assign(_id=pipes["id"], _line=shapely.to_wkb(pipes["line"].to_numpy())).duplicated(),
    }
    records, keep = Records(len(table), len(table), {}, {}), np.ones(len(table), dtype=bool)
    for reason, faulty in faults.items():
        lost = keep & np.asarray(faulty, dtype=bool)
        records, keep = records.without(reason, table.index.to_numpy()[lost]), keep & ~lost
    if not records.used:
        counts = ", ".join(f"{count:,} {reason}" for reason, count in records.dropped.items())
        raise InputError(f"No row of {path.name} can be used: {counts}. Columns taken: {columns}.")
    pipes = pipes[keep]
    if (parts := pipes["id"].duplicated()).any():
        warnings.append(
            f"Rows that share an ID were taken as parts of one main, built like its longest part: "
            f"{some(pipes['id'][parts].unique())}."
        )
        pipes = _joined(pipes)

    mains = Mains(
        names=PlaceNames((LINK + pipes["id"]).tolist(), "pipe"),
        graph=directed(len(pipes), []),
        size=pipes["length"].to_numpy(),
        shapes=projection.exported(pipes["line"].to_numpy()) if projection else None,
        plane=pipes["plane"].to_numpy() if projection else None,
        warnings=tuple(warnings),
        projection=projection,
        snap_metres=snap_metres,
        as_built=Build(
            material=pipes["material"].to_numpy(dtype=object),
            diameter=pipes["diameter"].to_numpy(),
            laid=pipes["laid"].to_numpy(),
        ),
        segment=pipes["segment"].to_numpy(dtype=object),
        street=pipes["street"].to_numpy(dtype=object),
        consequence=pipes["consequence"].to_numpy() if "consequence" in columns else None,
        inventory=Inventory(records=records, columns=columns, units=units),
    )
    others = [] if options.get("id_column") else id_columns(table)
    others = pd.Index(others, dtype=object).difference([columns.get("id", "")], sort=False)
    # A row counter matches any small number by chance.
    keys = {name: table[name][pipes.index] for name in others[~others.str.fullmatch(_ROW_COUNTERS)]}
    return Listed(mains, ({columns["id"]: pipes["id"]} if "id" in columns else {}) | keys)


def _parse(
    path: Path, rows: LineRows, columns: dict[str, str], options: MainsOptions, known: pd.DataFrame | None
) -> tuple[pd.DataFrame, dict[str, str], Projection | None]:
    table, units = rows.table, {}
    ids = table[columns["id"]].astype(object) if "id" in columns else pd.Series("", table.index, dtype=object)
    ids[ids == ""] = [f"row {row}" for row in table.index[ids == ""]]
    pipes = pd.DataFrame({"id": ids, "line": rows.lines, "plane": None})
    pipes[["length", "diameter", "laid"]] = np.nan
    pipes["material"] = _mapped(table, columns.get("material"), lambda cells: _known(cells.str.upper()), "")
    for role in ("segment", "street"):
        pipes[role] = _mapped(table, columns.get(role), _known, "")
    if name := columns.get("laid"):
        pipes["laid"] = _mapped(table, name, values.read_years)
    if name := columns.get("consequence"):
        pipes["consequence"] = values.read_consequences(table[name])
    diameters = (
        values.read_diameters(table[name], options.get("diameter_unit")) if (name := columns.get("diameter")) else None
    )
    if diameters:
        pipes["diameter"], units["diameter"] = diameters.values, diameters.stated

    projection, name = None, columns.get("length")
    if rows.lines is not None and rows.crs:
        projection, pipes["plane"], pipes["length"] = drawn_lengths(rows.lines, rows.crs)
        units["length"] = "m, measured along the lines"
    stated = name and (options.get("length_column") or options.get("length_unit") or values.unit_in_name(name))
    if name and (stated or not (projection or known is not None)):
        lengths = values.read_lengths(table[name], options.get("length_unit"), diameters)
        pipes["length"] = np.where(np.isnan(lengths.values), pipes["length"], lengths.values)
        units["length"] = lengths.stated
    elif name:
        del columns["length"]
    if known is not None:
        pipes[known.columns] = pipes[known.columns].fillna(known.reindex(ids).set_axis(pipes.index))
        units = {"length": "m, from the network", "diameter": "mm, from the network"} | units
    if "length" not in units:
        remedy = (
            "`length_column`" if rows.lines is None else "its coordinate system with `mains_crs`, or `length_column`"
        )
        raise InputError(f"{path.name} does not say how long its mains are. Give {remedy}: {some(table.columns, 30)}.")
    if rows.lines is not None and projection is None:
        projection = Projection.fit(rows.lines, pipes["length"].fillna(pipes["length"].median()).to_numpy(), None)
        pipes["plane"] = projection.shapes(rows.lines)
    return pipes, units, projection


def _mapped(table: pd.DataFrame, name: str | None, read: Callable[[pd.Series], Any], absent: object = False) -> Any:
    """A column as `read` gives it, which sees each distinct cell once."""
    if name is None:
        return absent
    codes, cells = pd.factorize(table[name].to_numpy(dtype=object))
    return np.asarray(read(pd.Series(cells, dtype=object, name=name)))[codes]


def _known(cells: pd.Series) -> pd.Series:
    return cells.where(~cells.str.upper().str.fullmatch(_NOT_KNOWN), "").str.split().str.join(" ")


def _joined(pipes: pd.DataFrame) -> pd.DataFrame:
    whole = pipes.sort_values("length", ascending=False, kind="stable").drop_duplicates("id").sort_index()
    main = pd.Index(whole["id"]).get_indexer(pipes["id"])
    whole["length"] = np.bincount(main, pipes["length"])
    order = np.argsort(main, kind="stable")
    for name in ("line", "plane"):
        parts, row = shapely.get_parts(pipes[name].to_numpy()[order], return_index=True)
        if len(parts):
            whole[name] = shapely.multilinestrings(parts, indices=main[order][row], out=np.full(len(whole), None))
    return whole


def _unread(table: pd.DataFrame, columns: dict[str, str], pipes: pd.DataFrame) -> Iterator[str]:
    for role, lacking in (("diameter", "diameter"), ("laid", "year laid"), ("material", "material")):
        if role not in columns:
            if pipes[role].isna().all() or role == "material":
                yield f"No column of the {lacking} was found, so the forecast does without. See `{role}_column`."
        elif count := int((pipes[role].isna() | (pipes[role] == "")).sum()):
            examples = some(map(repr, table[columns[role]][pipes[role].isna() | (pipes[role] == "")].unique()), 3)
            yield f"The {lacking} is unknown for {count:,} of the mains, where {columns[role]!r} holds {examples}."
