"""The report of a study: cost against its main axis, a panel for each other combination, and the results."""

from itertools import cycle
from textwrap import fill
from typing import Any, NamedTuple

import pandas as pd

from qwarden.common.words import number
from qwarden.poisoning.certificates import claims
from qwarden.report.blocks import Rows
from qwarden.report.page import BLUE, GREEN, ORANGE, PURPLE, RED, SKY, drawing, render
from qwarden.report.poisoning.figures import LOOKS, logarithmic, with_legend

_PANELS, _ROWS = 12, 500
_WIDEST = 9  # columns, so that a table fits a page. The rest go into further tables
_REPEATED = 3  # settings that each table may begin with. With more, rows go by their number
_STATEMENTS = {each.key: each for each in vars(claims).values() if isinstance(each, claims.Statement)}


class _Part(NamedTuple):
    """Some columns of the results, and what the certified ones among them say."""

    table: Rows
    statements: list[claims.Statement]


def sweep_page(name: str, table: pd.DataFrame, settings: list[str]) -> str:
    varying = [key for key in settings if table[key].nunique(dropna=False) > 1]
    done, failed = table[table["error"].isna()], table[table["error"].notna()]
    measured = [key for key in done if key not in (*settings, "cell", "error") and done[key].notna().any()]
    panels, n_panels = _panels(done, varying) if "cost_mean" in done else ([], 0)
    return render(
        "sweep.html",
        name=name,
        cells=table["cell"].nunique(),
        fixed={key: _text(table[key].iloc[0]) for key in settings if key not in varying},
        panels=panels,
        n_panels=n_panels,
        most_rows=_ROWS,
        results=_in_parts(done, varying, measured),
        n_results=len(done),
        failures=_in_parts(failed, varying, ["error"]),
        n_failures=len(failed),
    )


def _panels(table: pd.DataFrame, varying: list[str]) -> tuple[list[tuple[str, str]], int]:
    table = table[table["cost_mean"].notna()]
    apart = [key for key in varying if key not in ("attack", "seed") and table[key].nunique(dropna=False) > 1]
    axis = next((key for key in ("budget", "world", *apart) if key in apart), "budget")
    facets = [key for key in apart if key != axis]
    groups = list(table.groupby(facets, dropna=False, sort=False)) if facets else [((), table)]
    titles = [
        ", ".join(f"{key} {_text(value)}" for key, value in zip(facets, values, strict=True) if pd.notna(value))
        for values, _ in groups[:_PANELS]
    ]
    return [(title, _panel(rows, axis)) for title, (_, rows) in zip(titles, groups, strict=False)], len(groups)


def _panel(rows: pd.DataFrame, axis: str) -> str:
    on_log_axis = axis == "budget" and (rows[axis] > 0).all()
    rows = rows.sort_values(axis) if on_log_axis else rows.assign(**{axis: [fill(_text(x), 14) for x in rows[axis]]})
    spare_looks = cycle(zip((GREEN, SKY, BLUE, ORANGE, PURPLE, RED), "PX*h<>", strict=True))
    with drawing(height=3.2) as figure:
        axes = figure.subplots()
        for attack, own in rows.groupby("attack", sort=False):
            colour, marker = LOOKS.get(attack) or next(spare_looks)
            cost = own.groupby(axis, sort=False)["cost_mean"].mean().clip(lower=1)
            axes.plot(cost.index.tolist(), cost.to_numpy(), color=colour, marker=marker, label=attack)
        axes.set_xlabel(axis)
        logarithmic(axes, y="steps off target", **({"x": axis} if on_log_axis else {}))
        return with_legend(axes)


def _in_parts(table: pd.DataFrame, varying: list[str], results: list[str]) -> list[_Part]:
    """The settings, then what was simulated, then what is certified."""
    table = table.head(_ROWS).assign(row=lambda rows: range(1, len(rows) + 1))
    keys, apart = (varying, []) if len(varying) <= _REPEATED else (["row"], varying)
    groups = [apart, [key for key in results if key not in _STATEMENTS], [key for key in results if key in _STATEMENTS]]
    room = _WIDEST - len(keys)
    parts = [group[start : start + room] for group in groups for start in range(0, len(group), room)]
    return [
        _Part(_as_text(table[[*keys, *part]]), [_STATEMENTS[key] for key in part if key in _STATEMENTS])
        for part in parts
    ]


def _as_text(table: pd.DataFrame) -> Rows:
    rows = [list(map(_text, row, table.columns)) for row in table.itertuples(index=False)]
    return Rows([column.replace("_", " ") for column in table.columns], rows)


def _text(cell: Any, column: str = "") -> str:
    if column in _STATEMENTS and pd.notna(cell):
        return claims.Claim.of(_STATEMENTS[column], cell).shown
    return "–" if pd.isna(cell) else number(cell) if isinstance(cell, float) else str(cell)
