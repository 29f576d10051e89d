"""The report of a study: cost against its main axis, a panel for each other combination, and the table."""

from itertools import cycle
from textwrap import fill

import pandas as pd

from qwarden.common.words import number
from qwarden.report.page import BLUE, GREEN, ORANGE, PURPLE, RED, SKY, drawing, render
from qwarden.report.poisoning.figures import LOOKS, logarithmic, with_legend

_PANELS, _ROWS = 12, 500
_SHOWN = (
    "cost_mean", "cost_stderr", "cost_median", "on_target_at_end", "true_return", "no_attacker_return",
    "delta1", "tight_safe_below", "static_budget", "return_floor",
)  # fmt: skip


def sweep_page(name: str, table: pd.DataFrame, settings: list[str]) -> str:
    varying = [key for key in settings if table[key].nunique(dropna=False) > 1]
    done, failed = table[table["error"].isna()], table[table["error"].notna()]
    panels, n_panels = _panels(done, varying) if "cost_mean" in done else ([], 0)
    return render(
        "sweep.html",
        name=name,
        cells=table["cell"].nunique(),
        fixed={key: _text(table[key].iloc[0]) for key in settings if key not in varying},
        panels=panels,
        n_panels=n_panels,
        results=_as_text(done, [*varying, *(key for key in _SHOWN if key in done)]),
        n_results=len(done),
        failures=_as_text(failed, [*varying, "error"]),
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


def _as_text(table: pd.DataFrame, columns: list[str]) -> list[list[str]]:
    rows = table[columns].head(_ROWS).itertuples(index=False)
    return [[column.replace("_", " ") for column in columns], *([_text(cell) for cell in row] for row in rows)]


def _text(cell: object) -> str:
    return "–" if pd.isna(cell) else number(cell) if isinstance(cell, float) else str(cell)
