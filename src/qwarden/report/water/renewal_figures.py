"""The map of a renewal plan, and its curve of risk avoided against spending."""

import numpy as np
import shapely
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import ListedColormap, Normalize, to_rgba
from matplotlib.lines import Line2D
from matplotlib.ticker import StrMethodFormatter

from qwarden.report.page import BLUE, GREY, ORANGE, data_uri, drawing
from qwarden.report.water.map_frame import badges
from qwarden.report.water.renewal_summary import RULES, span
from qwarden.water.jobs.pipe_forecasts import mains_of
from qwarden.water.jobs.renewing import Renewal
from qwarden.water.model.geometry import WGS84, local_plane, middles, reproject

NUMBERED = 20
_SHADES = ListedColormap(colormaps["YlOrBr"](np.linspace(0.25, 1, 64)))
_STYLES = {"qwarden": (BLUE, "-"), "oldest_first": (GREY, ":"), "most_breaks_first": (ORANGE, "--")}


def curve(plan: Renewal) -> str:
    avoided = "Breaks" if plan.consequence == "equal" else "Risk"
    with drawing(height=3.4) as figure:
        axes = figure.add_subplot(xlabel="Spent" if plan.budget else "km renewed")
        axes.set_ylabel(f"{avoided} avoided in {span(plan)}")
        for name, (colour, dashes) in _STYLES.items():
            if name in plan.curve:
                label = "Best value first" if name == "qwarden" else RULES[name]
                axes.plot(plan.curve["spent"], plan.curve[name], color=colour, ls=dashes, lw=2, label=label)
        axes.plot(plan.chosen.spent, plan.chosen.risk_avoided, "o", color=BLUE, ms=9, label=RULES["qwarden"])
        axes.set(xlim=(0, None), ylim=(0, None))
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.12g}"))
        figure.legend(loc="outside upper center", ncols=4)
        return data_uri(figure)


def risk_map(plan: Renewal) -> str | None:
    """Mains that share a shape, as those of one street segment do in a sketch, are shaded as one."""
    mains = mains_of(plan.city)
    if (drawn := mains.plane) is None:
        if mains.sketch is None or shapely.is_missing(mains.sketch.shapes).all():
            return None
        drawn = mains.sketch.shapes
        drawn = reproject(drawn, WGS84, local_plane(drawn)) if mains.sketch.in_degrees else drawn
    shapes, length = drawn[plan.sites], mains.size[plan.sites]
    risk, job = np.array([(pipe.risk, pipe.job or 0) for pipe in plan.pipes]).T
    on_map = np.flatnonzero(~shapely.is_missing(shapes))
    if not len(on_map):
        return None
    _, first, same = np.unique(shapely.bounds(shapes[on_map]), axis=0, return_index=True, return_inverse=True)
    per_km = 1000 * np.bincount(same, risk[on_map]) / np.bincount(same, length[on_map])
    order, chosen = np.argsort(per_km), on_map[job[on_map] > 0]
    scale = Normalize(0, np.quantile(per_km, 0.98))
    with drawing(8.0, 7.0) as figure:
        axes = figure.add_subplot(aspect="equal")
        axes.set_axis_off()
        _draw(axes, shapes[chosen], np.tile(to_rgba(BLUE), (len(chosen), 1)), np.full(len(chosen), 6.0))
        _draw(
            axes,
            shapes[on_map[first[order]]],
            _SHADES(scale(per_km[order])),
            0.6 + 1.6 * scale(per_km[order]).clip(0, 1),
        )
        quantity = "Expected breaks" if plan.consequence == "equal" else "Risk"
        shading = ScalarMappable(scale, _SHADES)
        figure.colorbar(shading, ax=axes, shrink=0.5, extend="max", label=f"{quantity} per km in {span(plan)}")
        figure.legend([Line2D([], [], color=BLUE, lw=6)], ["To renew, numbered by rank"], loc="outside lower center")
        figure.set_dpi(200)
        numbered = (chosen[job[chosen] == rank] for rank in range(1, min(len(plan.jobs), NUMBERED) + 1))
        longest = [shapes[members[length[members].argmax()]] if len(members) else None for members in numbered]
        if longest:
            badges(axes, middles(np.array(longest, dtype=object)), beside=True)
        return data_uri(figure)


def _draw(axes: Axes, shapes: np.ndarray, colours: np.ndarray, widths: np.ndarray) -> None:
    parts, owner = shapely.get_parts(shapes, return_index=True)
    points, part = shapely.get_coordinates(parts, return_index=True)
    if len(points) == len(parts):
        x, y = points.T
        axes.scatter(x, y, c=colours[owner], s=(2 + 1.6 * widths[owner]) ** 2, linewidths=0, rasterized=True)
        return
    paths = np.split(points, part.searchsorted(np.arange(1, len(parts))))
    axes.add_collection(
        LineCollection(paths, colors=colours[owner], linewidths=widths[owner], capstyle="round", rasterized=True)
    )
    axes.autoscale_view()
