"""The two maps of a plan for a pipe network. Every colour has a width, a symbol or a number beside it."""

from collections.abc import Sequence

import numpy as np

from qwarden.report.page import BLUE, GREEN, GREY, ORANGE, PURPLE, RED, data_uri, drawing
from qwarden.report.water.map_frame import SHADES, badge_key, badges
from qwarden.report.water.maps import MOST_RANKED, NUMBERED, Sheet

_MOST_DOTS = 150  # more of a route's nodes would hide its line


class PipeAtlas(Sheet):
    def forecast(self) -> str:
        plan = self._plan
        rows = plan.forecast[::-1]  # the likeliest on top
        expected = np.array([row.expected for row in rows])
        with drawing(8.0, self.height) as figure:
            axes = self.axes(figure)
            widths = 0.5 + 3.5 * expected / expected.max()
            shaded = self.lines(axes, [row.zone for row in rows], array=expected, cmap=SHADES, linewidths=widths)
            shaded.set_clim(0)
            figure.colorbar(shaded, shrink=0.6, label=f"Breaks expected among the next {plan.settings.window}")
            badges(axes, self.centres[self.places([row.zone for row in plan.forecast[:NUMBERED]])], beside=True)
            figure.set_dpi(200)
            return data_uri(figure)

    def advice(self) -> str:
        plan, check = self._plan, self._plan.hydraulics
        harmed = {**(check.low_pressure or {}), **(check.unmet_m3 or {})} if check else {}
        symbols: tuple[tuple[str, Sequence[str], str, str, int], ...] = (
            ("Open or recent leak", self._leaking, "o", PURPLE, 9),
            ("Marked safe", plan.safe, "P", GREEN, 10),
            ("Marked dangerous", plan.dangerous, "X", RED, 13),
            ("Source", plan.sources, "s", BLUE, 10),
            ("Destination", [plan.destination], "D", BLUE, 10),
            ("Low pressure", sorted(harmed.keys() - set(plan.cut_off)), "v", ORANGE, 6),
            ("Cut off", plan.cut_off, "x", GREY, 6),
        )  # fmt: skip
        with drawing(8.0, self.height + 0.7) as figure:
            axes = self.axes(figure)
            self.all_links(axes)
            if route := plan.route if plan.route_links else None:
                self.lines(axes, plan.route_links or (), color=BLUE, linewidths=2.5, label="Route")
                self.symbols(axes, route if len(route) <= _MOST_DOTS else (), "o", BLUE, 4, mfc="w", label="Its nodes")
            for label, places, marker, colour, size in symbols:
                self.symbols(axes, places, marker, colour, size, label=label)
            legend = [*axes.get_legend_handles_labels()[0], *[badge_key("Isolate, by rank")] * bool(plan.isolate)]
            figure.legend(handles=legend, loc="outside lower center", ncols=4, markerscale=0.8)
            self.name(axes, [plan.destination, *(route or plan.sources)], BLUE)
            badges(axes, self.centres[self.places([step.zone for step in plan.isolate[:MOST_RANKED]])], beside=True)
            figure.set_dpi(200)
            return data_uri(figure)
