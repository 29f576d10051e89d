"""The two maps of a plan. Every colour has a hatch, a symbol or a number beside it."""

from typing import Any

import numpy as np
import shapely
from matplotlib.axes import Axes
from matplotlib.collections import PatchCollection
from matplotlib.colors import to_rgb
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, PathPatch
from matplotlib.path import Path

from qwarden.report.page import BLUE, GREEN, GREY, PURPLE, RED, data_uri, drawing
from qwarden.report.water.map_frame import FAINT, MapFrame, badge_key, badges
from qwarden.water.jobs.planning import Plan

NUMBERED = 15
MOST_RANKED = 60


class Sheet(MapFrame):
    """What a plan's maps of zones and of pipes share."""

    def __init__(self, plan: Plan) -> None:
        super().__init__(plan.city.layout)
        self._plan = plan
        self._leaking = [row.zone for row in plan.forecast if row.open_leaks or row.recent_leaks]


class Atlas(Sheet):
    """A plan's zones on a plane, ready to be drawn."""

    def __init__(self, plan: Plan) -> None:
        super().__init__(plan)
        simple = shapely.simplify(self.shapes, np.ptp(self.bounds.reshape(2, 2), axis=0).max() / 2000)
        self._outlines = [_outline(shape) for shape in shapely.orient_polygons(simple)]

    def forecast(self) -> str:
        plan = self._plan
        expected = {row.zone: row.expected for row in plan.forecast}
        with drawing(8.0, self.height) as figure:
            axes = self.axes(figure)
            shaded = self._fill(axes, list(self.layout.names), cmap="YlOrBr", edgecolor=GREY, linewidth=0.3)
            shaded.set_array([expected[name] for name in self.layout.names])
            shaded.set_clim(0)
            figure.colorbar(shaded, shrink=0.6, label=f"Breaks expected among the next {plan.settings.window}")
            badges(axes, self.centres[self.places([row.zone for row in plan.forecast[:NUMBERED]])])
            return data_uri(figure)

    def advice(self) -> str:
        plan = self._plan
        layers = (
            ("Open or recent leak", self._leaking, PURPLE, "..."),
            ("Marked safe", plan.safe, GREEN, "///"),
            ("Cut off by the isolations", plan.cut_off, GREY, "---"),
            ("Marked dangerous", plan.dangerous, RED, "xxx"),
        )
        with drawing(8.0, self.height + 0.7) as figure:
            axes = self.axes(figure)
            self._fill(axes, list(self.layout.names), facecolor="#f3f5f7", edgecolor=FAINT, linewidth=0.4)
            legend: list[Any] = []
            for label, zones, colour, hatch in layers:
                if zones:
                    tint = tuple(0.7 + 0.3 * np.array(to_rgb(colour)))
                    self._fill(axes, list(zones), facecolor=tint)
                    # All hatches lie above all tints, so a zone with two states shows both.
                    self._fill(axes, list(zones), facecolor="none", edgecolor=colour, hatch=hatch, zorder=1.5)
                    legend.append(Patch(label=label, facecolor=tint, edgecolor=colour, hatch=hatch))
            legend += self._draw_route(axes)
            legend += [badge_key("Isolate, by rank")] * bool(plan.isolate)
            figure.legend(handles=legend, loc="outside lower center", ncols=4)
            badges(axes, self.centres[self.places([step.zone for step in plan.isolate[:MOST_RANKED]])])
            return data_uri(figure)

    def _draw_route(self, axes: Axes) -> list[Line2D]:
        plan = self._plan
        marks: tuple[tuple[str, Any, dict[str, Any]], ...] = (
            ("Source", plan.sources, {"ls": "", "marker": "s", "ms": 15, "mfc": "w", "mew": 1.5}),
            ("Destination", [plan.destination], {"ls": "", "marker": "D", "ms": 14, "mfc": "w", "mew": 1.5}),
            ("Route (schematic)", plan.route, {"marker": "*", "ms": 13, "mec": "w", "mew": 0.5, "lw": 1.8}),
        )
        return [
            axes.plot(*self.centres[self.places(zones)].T, color=BLUE, label=label, **style)[0]
            for label, zones, style in marks
            if zones
        ]

    def _fill(self, axes: Axes, zones: list[str], **style: Any) -> PatchCollection:
        patches = PatchCollection([PathPatch(self._outlines[zone]) for zone in self.places(zones)], **style)
        axes.add_collection(patches, autolim=False)
        return patches


def _outline(shape: shapely.Geometry) -> Path:
    rings = shapely.get_rings(shapely.get_parts(shape))
    return Path.make_compound_path(*(Path(shapely.get_coordinates(ring), closed=True) for ring in rings))
