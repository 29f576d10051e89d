"""What every map shares: north up, a scale bar, lines for links, and numbered badges that keep off one another."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import shapely
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke
from matplotlib.ticker import MaxNLocator

from qwarden.report.page import GREY
from qwarden.water.model.geometry import middles
from qwarden.water.model.layout import Layout

INK, FAINT = "#1c2430", "#9aa3ad"
SHADES = ListedColormap(colormaps["YlOrBr"](np.linspace(0.3, 1, 64)))
_MOST_VECTOR_LINES = 4_000  # more are drawn as one picture, to keep the page light
_BADGE_POINTS = 17.0  # across
_SPOTS = np.array(
    [
        ring * _BADGE_POINTS * np.exp(1j * (1 + 2 * np.pi * step / (8 * ring)))
        for ring in range(1, 9)
        for step in range(8 * ring)
    ]
)


class MapFrame:
    def __init__(self, layout: Layout) -> None:
        assert layout.plane is not None
        self.layout, self.shapes = layout, layout.plane
        west, south, east, north = self.bounds = shapely.total_bounds(self.shapes)
        self.height = float(np.clip(7.2 * (north - south) / max(east - west, 1.0), 3.0, 9.0))
        self.centres = middles(self.shapes)

    def places(self, names: Sequence[str]) -> list[int]:
        return [self.layout.names.find(name) for name in names]

    def axes(self, figure: Figure, position: int = 111, bounds: np.ndarray | None = None) -> Axes:
        west, south, east, north = self.bounds if bounds is None else bounds
        margin = 0.03 * max(east - west, north - south)
        axes = figure.add_subplot(
            position, aspect=1, xlim=(west - margin, east + margin), ylim=(south - 2 * margin, north + margin)
        )
        axes.set_axis_off()
        metres = MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(0, max(east - west, 1.0))[1]
        axes.plot([west, west + metres], [south - margin] * 2, color=GREY, marker="|", linewidth=1)
        label = f"{metres / 1000:g} km" if metres >= 1000 else f"{metres:g} m"
        axes.annotate(label, (west + metres + margin / 2, south - margin), va="center", color=GREY, size=9)
        return axes

    def lines(self, axes: Axes, links: Sequence[str], **style: Any) -> LineCollection:
        points, owner = shapely.get_coordinates(self.shapes[self.places(links)], return_index=True)
        paths = np.split(points, owner.searchsorted(np.arange(1, len(links))))
        lines = LineCollection(paths, capstyle="round", rasterized=len(links) > _MOST_VECTOR_LINES, **style)
        axes.add_collection(lines, autolim=False)
        return lines

    def all_links(self, axes: Axes, width: float = 0.8) -> None:
        self.lines(axes, self.layout.links(range(len(self.shapes))), color=FAINT, linewidths=width)

    def symbols(self, axes: Axes, names: Sequence[str], marker: str, colour: str, size: float, **style: Any) -> None:
        if names:
            axes.plot(*self.centres[self.places(names)].T, ls="", marker=marker, ms=size, color=colour, **style)

    def name(self, axes: Axes, names: Sequence[str], colour: str = INK) -> None:
        """As many as have room, the first ones first. Call it once the legend is in place."""
        points, halo = self.centres[self.places(names)], [withStroke(linewidth=2, foreground="w")]
        taken = np.zeros(0, dtype=complex)
        for name, point, spot in zip(names, points, _on_page(axes, points), strict=True):
            apart = (np.abs((taken - spot).real) > 4.5 * len(name) + 5) | (np.abs((taken - spot).imag) > 11)
            if np.isfinite(spot) and apart.all():
                taken = np.append(taken, spot)
                style: dict[str, Any] = {"size": 7, "color": colour, "path_effects": halo, "in_layout": False}
                axes.annotate(name, point, (-6, -6), textcoords="offset points", ha="right", va="top", **style)


def _on_page(axes: Axes, points: np.ndarray) -> np.ndarray:
    """Where they fall in the figure as it is laid out, as x + iy in printer's points."""
    figure = axes.figure
    assert isinstance(figure, Figure)
    if engine := figure.get_layout_engine():
        engine.execute(figure)
    axes.apply_aspect()
    return axes.transData.transform(points.reshape(-1, 2)) @ np.array([1, 1j]) * 72 / figure.dpi


def badges(axes: Axes, points: np.ndarray, *, beside: bool = False) -> None:
    """Number some points from 1. A badge that would cover another, or any point if `beside`, moves off on a thread.

    Call it last: it measures the figure as laid out.
    """
    on_page = _on_page(axes, points)
    drawn = np.flatnonzero(np.isfinite(on_page))
    taken = on_page[drawn].tolist() if beside else []
    left, bottom, right, top = np.array(axes.get_window_extent().extents) * 72 / axes.figure.dpi
    for at in drawn:
        spots = on_page[at] + np.append(0, _SPOTS)
        room = np.abs(spots[:, None] - np.array(taken)).min(axis=1, initial=np.inf)
        inside = (left < spots.real) & (spots.real < right) & (bottom < spots.imag) & (spots.imag < top)
        taken.append(spot := spots[(inside * np.minimum(room, 0.99 * _BADGE_POINTS)).argmax()])
        offset = spot - on_page[at]
        axes.annotate(
            str(at + 1),
            points[at],
            (offset.real, offset.imag),
            textcoords="offset points",
            ha="center",
            va="center",
            size=8,
            bbox={"boxstyle": "circle,pad=0.2", "facecolor": "white", "edgecolor": INK, "linewidth": 0.6},
            arrowprops={"arrowstyle": "-", "color": INK, "lw": 0.6, "shrinkA": 0, "shrinkB": 0} if offset else None,
            zorder=5 + 1 / (1 + abs(offset)),  # a long thread passes under the nearer badges
            in_layout=False,
        )


def badge_key(label: str) -> Line2D:
    return Line2D([], [], ls="", marker="o", ms=11, mfc="w", mec="k", label=label)
