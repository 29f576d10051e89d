"""The paper's three plots, each from the histories that `qwarden.water.routing.history` keeps."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from qwarden.report.page import BLUE, GREEN, GREY, ORANGE, PURPLE, RED, data_uri, drawing
from qwarden.water.routing.history import History

_LEARNERS = {
    "plain": ("Plain Q-learning, no operator", GREY, ":"),
    "shaping": ("Reward shaping", BLUE, "-"),
    "pruning": ("Action pruning", ORANGE, "--"),
}


def zone_counts(history: History, counted: str = "Zones") -> str:
    with drawing(height=2.8) as figure:
        axes = _by_window(figure, counted)
        _line(axes, history.leaking, "With a break", PURPLE, "-")
        _line(axes, history.dangerous, "Dangerous", RED, "--")
        _line(axes, history.safe, "Safe", GREEN, ":")
        axes.yaxis.set_major_locator(MaxNLocator(integer=True))
        figure.legend(loc="outside upper center", ncols=3)
        return data_uri(figure)


def q_change(history: History) -> str:
    with drawing(height=2.8) as figure:
        axes = _by_window(figure, "Mean |ΔQ|")
        _line(axes, history.q_change, "", BLUE, "-")
        axes.set_ylim(bottom=0)
        return data_uri(figure)


def operators_compared(histories: dict[str, History]) -> str:
    with drawing(height=3.0) as figure:
        axes = _by_window(figure, "Mean |ΔQ|")
        for name, history in histories.items():
            _line(axes, history.q_change, *_LEARNERS[name])
        axes.set_ylim(bottom=0)
        figure.legend(loc="outside upper center", ncols=3)
        return data_uri(figure)


def _by_window(figure: Figure, quantity: str) -> Axes:
    axes = figure.add_subplot(xlabel="Window", ylabel=quantity)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    return axes


def _line(axes: Axes, values: np.ndarray, label: str, colour: str, dashes: str) -> None:
    width = 0.6 if len(values) > 300 and dashes == "-" else 1.5
    axes.plot(values, label=label, color=colour, linestyle=dashes, linewidth=width, marker="o" * (len(values) < 10))
