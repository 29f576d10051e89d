"""The two maps of a plan. Every colour has a hatch, a symbol or a number beside it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import shapely
from matplotlib.axes import Axes
from matplotlib.collections import PatchCollection
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, PathPatch
from matplotlib.path import Path
from matplotlib.ticker import MaxNLocator

from qwarden.report.page import BLUE, GREEN, GREY, PURPLE, RED, data_uri, drawing
from qwarden.water.jobs.planning import Plan
from qwarden.water.model.geometry import middles

NUMBERED = 15
_BADGE: dict[str, Any] = {"boxstyle": "circle,pad=0.2", "facecolor": "white", "edgecolor": "#1c2430", "linewidth": 0.6}


class Sheet:
    """What the maps of zones and of pipes share: the frame, the scale bar and the numbered badges."""

    def __init__(self, plan: Plan) -> None:
        assert plan.city.layout.plane is not None
        self._plan, self._names, self._shapes = plan, plan.city.layout.names, plan.city.layout.plane
        west, south, east, north = self._bounds = shapely.total_bounds(self._shapes)
        self._height = float(np.clip(7.2 * (north - south) / max(east - west, 1.0), 3.0, 9.0))
        self._centres = middles(self._shapes)
        self._leaking = [row.zone for row in plan.forecast if row.open_leaks or row.recent_leaks]

    def _base(self, figure: Figure) -> Axes:
        """Empty axes with north up, and a scale bar."""
        west, south, east, north = self._bounds
        margin = 0.03 * max(east - west, north - south)
        axes = figure.add_subplot(
            aspect=1, xlim=(west - margin, east + margin), ylim=(south - 2 * margin, north + margin)
        )
        axes.set_axis_off()
        metres = MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(0, max(east - west, 1.0))[1]
        axes.plot([west, west + metres], [south - margin] * 2, color=GREY, marker="|", linewidth=1)
        axes.annotate(
            f"{metres / 1000:g} km", (west + metres + margin / 2, south - margin), va="center", color=GREY, size=9
        )
        return axes

    def _number(self, axes: Axes, zones: Sequence[str], most: int = NUMBERED) -> None:
        for rank, centre in enumerate(self._centres[self._positions(zones[:most])], start=1):
            axes.annotate(str(rank), centre, ha="center", va="center", size=8, bbox=_BADGE, zorder=5 + 1 / rank)

    def _positions(self, zones: Sequence[str]) -> list[int]:
        return [self._names.find(zone) for zone in zones]


class Atlas(Sheet):
    """A plan's zones on a plane, ready to be drawn."""

    def __init__(self, plan: Plan) -> None:
        super().__init__(plan)
        simple = shapely.simplify(self._shapes, np.ptp(self._bounds.reshape(2, 2), axis=0).max() / 2000)
        self._outlines = [_outline(shape) for shape in shapely.orient_polygons(simple)]

    def forecast(self) -> str:
        plan = self._plan
        expected = {row.zone: row.expected for row in plan.forecast}
        with drawing(8.0, self._height) as figure:
            axes = self._base(figure)
            shaded = self._fill(axes, list(self._names), cmap="YlOrBr", edgecolor=GREY, linewidth=0.3)
            shaded.set_array([expected[name] for name in self._names])
            shaded.set_clim(0)
            figure.colorbar(shaded, shrink=0.6, label=f"Breaks expected among the next {plan.settings.window}")
            self._number(axes, [row.zone for row in plan.forecast])
            return data_uri(figure)

    def advice(self) -> str:
        plan = self._plan
        layers = (
            ("Open or recent leak", self._leaking, PURPLE, "..."),
            ("Marked safe", plan.safe, GREEN, "///"),
            ("Cut off by the isolations", plan.cut_off, GREY, "---"),
            ("Marked dangerous", plan.dangerous, RED, "xxx"),
        )
        with drawing(8.0, self._height + 0.7) as figure:
            axes = self._base(figure)
            self._fill(axes, list(self._names), facecolor="#f3f5f7", edgecolor="#9aa3ad", linewidth=0.4)
            legend: list[Any] = []
            for label, zones, colour, hatch in layers:
                if zones:
                    tint = tuple(0.7 + 0.3 * np.array(to_rgb(colour)))
                    self._fill(axes, list(zones), facecolor=tint)
                    # All hatches lie above all tints, so a zone with two states shows both.
                    self._fill(axes, list(zones), facecolor="none", edgecolor=colour, hatch=hatch, zorder=1.5)
                    legend.append(Patch(label=label, facecolor=tint, edgecolor=colour, hatch=hatch))
            legend += self._draw_route(axes)
            if plan.isolate:
                self._number(axes, [step.zone for step in plan.isolate], most=60)
                legend.append(Line2D([], [], ls="", marker="o", ms=11, mfc="w", mec="k", label="Isolate, by rank"))
            figure.legend(handles=legend, loc="outside lower center", ncols=4)
            return data_uri(figure)

    def _draw_route(self, axes: Axes) -> list[Line2D]:
        plan = self._plan
        marks: tuple[tuple[str, Any, dict[str, Any]], ...] = (
            ("Source", plan.sources, {"ls": "", "marker": "s", "ms": 15, "mfc": "w", "mew": 1.5}),
            ("Destination", [plan.destination], {"ls": "", "marker": "D", "ms": 14, "mfc": "w", "mew": 1.5}),
            ("Route (schematic)", plan.route, {"marker": "*", "ms": 13, "mec": "w", "mew": 0.5, "lw": 1.8}),
        )
        return [
            axes.plot(*self._centres[self._positions(zones)].T, color=BLUE, label=label, **style)[0]
            for label, zones, style in marks
            if zones
        ]

    def _fill(self, axes: Axes, zones: list[str], **style: Any) -> PatchCollection:
        patches = PatchCollection([PathPatch(self._outlines[zone]) for zone in self._positions(zones)], **style)
        axes.add_collection(patches, autolim=False)
        return patches


def _outline(shape: shapely.Geometry) -> Path:
    rings = shapely.get_rings(shapely.get_parts(shape))
    return Path.make_compound_path(*(Path(shapely.get_coordinates(ring), closed=True) for ring in rings))
