"""The two maps of a plan for a pipe network. Every colour has a width, a symbol or a number beside it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import shapely
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import ListedColormap
from matplotlib.lines import Line2D

from qwarden.report.page import BLUE, GREEN, GREY, ORANGE, PURPLE, RED, data_uri, drawing
from qwarden.report.water.maps import Sheet

_MOST_VECTOR_LINES = 4_000  # more are drawn as one picture, to keep the page light
_SHADES = ListedColormap(colormaps["YlOrBr"](np.linspace(0.3, 1, 64)))


class PipeAtlas(Sheet):
    def forecast(self) -> str:
        plan = self._plan
        rows = plan.forecast[::-1]  # the likeliest on top
        expected = np.array([row.expected for row in rows])
        with drawing(8.0, self._height) as figure:
            axes = self._base(figure)
            widths = 0.5 + 3.5 * expected / expected.max()
            shaded = self._lines(axes, [row.zone for row in rows], array=expected, cmap=_SHADES, linewidths=widths)
            shaded.set_clim(0)
            figure.colorbar(shaded, shrink=0.6, label=f"Breaks expected among the next {plan.settings.window}")
            self._number(axes, [row.zone for row in plan.forecast])
            figure.set_dpi(200)
            return data_uri(figure)

    def advice(self) -> str:
        plan = self._plan
        low = list(plan.hydraulics.low_pressure or ()) if plan.hydraulics else []
        symbols: tuple[tuple[str, Sequence[str], str, str, int], ...] = (
            ("Newly low pressure", low, "v", ORANGE, 6),
            ("Cut off", plan.cut_off, "x", GREY, 6),
            ("Open or recent leak", self._leaking, "o", PURPLE, 14),
            ("Marked safe", plan.safe, "P", GREEN, 10),
            ("Marked dangerous", plan.dangerous, "X", RED, 19),
            ("Source", plan.sources, "s", BLUE, 10),
            ("Destination", [plan.destination], "D", BLUE, 10),
        )  # fmt: skip
        with drawing(8.0, self._height + 0.7) as figure:
            axes = self._base(figure)
            self._lines(axes, plan.city.layout.links(range(len(self._names))), color="#9aa3ad", linewidths=0.6)
            if plan.route_links:
                self._lines(axes, plan.route_links, color=BLUE, linewidths=3, label="Route")
            for label, places, marker, colour, size in symbols:
                if places:
                    points = self._centres[self._positions(places)].T
                    axes.plot(*points, ls="", marker=marker, ms=size, color=colour, label=label)
            legend = axes.get_legend_handles_labels()[0]
            if plan.isolate:
                self._number(axes, [step.zone for step in plan.isolate], most=60)
                legend.append(Line2D([], [], ls="", marker="o", ms=11, mfc="w", mec="k", label="Isolate, by rank"))
            figure.legend(handles=legend, loc="outside lower center", ncols=4, markerscale=0.8)
            figure.set_dpi(200)
            return data_uri(figure)

    def _lines(self, axes: Axes, links: Sequence[str], **style: Any) -> LineCollection:
        points, owner = shapely.get_coordinates(self._shapes[self._positions(links)], return_index=True)
        paths = np.split(points, owner.searchsorted(np.arange(1, len(links))))
        lines = LineCollection(paths, capstyle="round", rasterized=len(links) > _MOST_VECTOR_LINES, **style)
        axes.add_collection(lines, autolim=False)
        return lines
