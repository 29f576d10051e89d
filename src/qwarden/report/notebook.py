"""A result as a table, a figure and a piece of a page. Each kind may register its own; the rest get plain ones."""

from functools import singledispatch
from importlib import import_module
from io import StringIO

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from qwarden.common.results import to_plain
from qwarden.report.blocks import Block, Rows
from qwarden.report.page import BLUE, drawing, render

_VIEWS = {
    "qwarden.poisoning": "qwarden.report.poisoning.views",
    "qwarden.water": "qwarden.report.water.views",
    "qwarden.reproduction": "qwarden.report.reproduction_views",
}
_ROWS_SHOWN = 20
_SENTENCES = ("warnings", "cautions")  # fields that a reader must not miss


class NotebookFigure(Figure):
    def _repr_svg_(self) -> str:
        """Without pyplot, a notebook would show only its name."""
        self.savefig(svg := StringIO(), format="svg")
        return svg.getvalue()


@singledispatch
def table(result: object) -> pd.DataFrame:
    """Its longest list of records, or else its own figures as one row."""
    plain = to_plain(result)
    lists = [each for each in plain.values() if isinstance(each, list) and each and isinstance(each[0], dict)]
    return pd.json_normalize(max(lists, key=len, default=plain))


@singledispatch
def draw(result: object, axes: Axes) -> None:
    """Bars of the table's first measure, by its first name."""
    frame = table(result)
    numbers, names = frame.select_dtypes("floating"), frame.select_dtypes(["object", "string"])
    numbers = frame.select_dtypes("number") if numbers.empty else numbers
    if len(frame) == 1 or numbers.empty:
        draw_bars(axes, numbers.iloc[0])
    else:
        draw_bars(axes, numbers.iloc[:, 0].set_axis(frame.index if names.empty else names.iloc[:, 0]))
        axes.set_xlabel(str(numbers.columns[0]).replace("_", " "))


@singledispatch
def blocks(result: object) -> list[Block]:
    frame = table(result)
    shown = frame.T.reset_index().set_axis(["figure", "value"], axis=1) if len(frame) == 1 else frame
    rows = [[f"{cell:.4g}" if isinstance(cell, float) else f"{cell!s:.80}" for cell in row] for row in shown.to_numpy()]
    more = f"{len(rows) - _ROWS_SHOWN:,} more are in `.to_frame()`." if len(rows) > _ROWS_SHOWN else None
    said = [text for name in _SENTENCES for text in getattr(result, name, None) or () if isinstance(text, str)]
    return [repr(result), *said, Rows(list(shown), rows[:_ROWS_SHOWN]), more]


def draw_bars(axes: Axes, values: pd.Series) -> None:
    if len(values) > _ROWS_SHOWN:
        axes.set_title(f"The first {_ROWS_SHOWN} of {len(values):,}", loc="left")
        values = values.head(_ROWS_SHOWN)
    axes.barh(range(len(values)), values.to_numpy(float), color=BLUE)
    axes.set_yticks(range(len(values)), [f"{name!s:.40}" for name in values.index])
    axes.invert_yaxis()


def frame_of(result: object) -> pd.DataFrame:
    return table(_known(result))


def figure_of(result: object) -> Figure:
    with drawing(height=4.0) as blank:
        figure = NotebookFigure(figsize=tuple(blank.get_size_inches()), layout="constrained")
        draw(_known(result), axes := figure.subplots())
        if axes.get_legend_handles_labels()[0]:
            axes.legend(loc="center left", bbox_to_anchor=(1.01, 0.5))
        return figure


def html_of(result: object) -> str:
    return render("notebook.html", blocks=blocks(_known(result)))


def _known(result: object) -> object:
    for wing, views in _VIEWS.items():
        if type(result).__module__.startswith(wing):
            import_module(views)
    return result
