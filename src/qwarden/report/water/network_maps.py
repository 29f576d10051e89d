"""The maps of a shutdown and of a network's critical segments. Both read in black and white."""

from collections.abc import Sequence

import numpy as np
import shapely
from matplotlib.axes import Axes

from qwarden.report.page import BLUE, GREEN, ORANGE, PURPLE, RED, data_uri, drawing
from qwarden.report.water.map_frame import INK, SHADES, MapFrame, badge_key, badges
from qwarden.water.jobs.criticality import Criticality, Outage
from qwarden.water.jobs.isolating import Hardship, Shutdown
from qwarden.water.model.network import Network

_LEAST_SPAN = 150.0  # m
_ALONG = 0.2  # of its link, the farthest that a valve is drawn from its node
_MOST_NAMES = 30


def shutdown_map(result: Shutdown) -> str:
    """The segment and its valves close up, beside the whole network and all who are harmed."""
    network, frame = result.network, MapFrame(result.network)
    near = frame.shapes[frame.places([*result.segment_links, *result.segment_nodes])]
    corners = np.reshape(frame.bounds if shapely.is_missing(near).all() else shapely.total_bounds(near), (2, 2))
    span = max(1.6 * np.ptp(corners, axis=0).max(), _LEAST_SPAN)
    window = (corners.mean(axis=0) + np.array([[-span], [span]]) / 2).ravel()
    with drawing(8.0, 4.0) as figure:
        close, whole = frame.axes(figure, 121, window), frame.axes(figure, 122)
        for axes, scale in ((close, 1.0), (whole, 0.6)):
            _draw_shutdown(frame, axes, result, scale)
        whole.plot(*shapely.get_coordinates(shapely.box(*window)).T, color=INK, linewidth=0.6)
        close.set_axis_on()
        close.set(xticks=[], yticks=[])
        close.spines[:].set(visible=True, color=INK, linewidth=0.6)
        valves, stuck = (
            _valve_points(network, names, span / 12)
            for names in ([each.valve for each in result.valve_places], result.stuck)
        )
        for points, label, fill in ((valves, "Valve to close", INK), (stuck, "Stuck valve", "w")):
            if len(points):
                close.plot(*points.T, ls="", marker="s", ms=7, color=INK, label=label, zorder=4, mfc=fill)
        keys = {
            label: key for axes in (whole, close) for key, label in zip(*axes.get_legend_handles_labels(), strict=True)
        }
        figure.legend(keys.values(), keys, loc="outside lower center", ncols=5, fontsize=9)
        frame.name(close, _nodes_within(frame, window))
        badges(close, valves, beside=True)
        figure.set_dpi(200)
        return data_uri(figure)


def _draw_shutdown(frame: MapFrame, axes: Axes, result: Shutdown, scale: float) -> None:
    network = result.network
    frame.all_links(axes, 1.2 * scale**2)
    frame.lines(axes, result.segment_links, color=RED, linewidths=4 * scale, label="Shut")
    if result.remedies:
        frame.lines(axes, result.remedies[0].open, color=GREEN, linewidths=3 * scale)
        frame.symbols(axes, result.remedies[0].open, "P", GREEN, 11 * scale, label="Open to restore")
    low = [each.node for each in result.customers if each.state is Hardship.LOW_PRESSURE]
    dry = [each.node for each in result.customers if each.state is not Hardship.LOW_PRESSURE]
    stores = network.nodes_in(np.isin(network.kinds, ("tank", "reservoir")))
    frame.symbols(axes, stores, "D", BLUE, 8 * scale, label="Tank or source")
    frame.symbols(axes, low, "v", ORANGE, 8 * scale, label="Low pressure")
    frame.symbols(axes, dry, "x", INK, 8 * scale, label="No water")
    frame.symbols(axes, result.pipes, "*", RED, 17 * scale, mec=INK, mew=0.6, label="Burst pipe")


def _valve_points(network: Network, names: Sequence[str], metres: float) -> np.ndarray:
    """(valves, 2) A little way along each one's link, so that those at one node stand apart."""
    points = np.full((len(names), 2), np.nan)
    for row, name in enumerate(names):
        assert network.valves and network.plane is not None
        _, link, node, _ = network.valves.each[network.valves.find(name)]
        if (line := network.plane[link]) is not None:
            along = line.length / 2 if node is None else min(metres, _ALONG * line.length)
            points[row] = line.interpolate(-along if node == network.ends[link, 1] else along).coords[0]
    return points


def _nodes_within(frame: MapFrame, window: np.ndarray) -> tuple[str, ...]:
    """From the middle outwards."""
    away = np.abs(frame.centres - (window[:2] + window[2:]) / 2).max(axis=1)
    seen = np.flatnonzero(frame.layout.is_stop & (away < 0.45 * (window[2] - window[0])))
    return frame.layout.names.at(seen[np.argsort(away[seen])][:_MOST_NAMES])


def criticality_map(result: Criticality, numbered: Sequence[Outage]) -> str:
    frame = MapFrame(result.network)
    links = [(link, each.day_lost_m3) for each in result.segments[::-1] for link in each.links]  # the worst on top
    harmful = {link: m3 for link, m3 in links if m3 and m3 >= 1}
    with drawing(8.0, min(frame.height, 6.0) + 0.4) as figure:
        axes = frame.axes(figure)
        frame.all_links(axes)
        if harmful:
            loss = np.array(list(harmful.values()))
            widths = 1 + 3.5 * np.sqrt(loss / loss.max())
            shaded = frame.lines(axes, list(harmful), array=loss, cmap=SHADES, norm="log", linewidths=widths)
            figure.colorbar(shaded, shrink=0.6, format="{x:,.0f}", label="m³ lost in a day with the segment shut")
        if unknown := [link for link, m3 in links if m3 is None]:
            frame.lines(axes, unknown, color=PURPLE, linewidths=2, linestyles=":", label="Effect unknown")
        frame.symbols(axes, [each.node for each in result.customers], "P", BLUE, 11, label="Named customer")
        legend = [*axes.get_legend_handles_labels()[0], badge_key("Segment, by rank")]
        figure.legend(handles=legend, loc="outside lower center", ncols=3)
        badges(axes, frame.centres[frame.places([each.name for each in numbered])], beside=True)
        figure.set_dpi(200)
        return data_uri(figure)
