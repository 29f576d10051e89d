"""What the jobs on a bare network share: its hydraulics, the places of its valves, and the pipe at a point."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely

from qwarden.errors import InputError
from qwarden.water.hydraulics.closures import Hydraulics, hydraulics_of
from qwarden.water.model.city import City
from qwarden.water.model.geometry import WGS84, middles
from qwarden.water.model.names import some
from qwarden.water.model.network import Network

_AS_NEAR = 5.0  # m, within which a point cannot tell two pipes apart


@dataclass(frozen=True)
class ValvePlace:
    valve: str
    link: str  # that it sits on, or that it is
    node: str | None  # at the end where it sits; None where the link itself is the valve
    location: str  # as the list of valves words it
    x: float | None  # of that node, or of the link's middle; longitude and latitude where those are known
    y: float | None
    live: bool  # water stands on its far side, and feeds the burst until it is closed


def network_of(given: Network | City) -> tuple[Network, Hydraulics]:
    network = given.layout if isinstance(given, City) else given
    if not isinstance(network, Network) or (hydraulics := hydraulics_of(network)) is None:
        raise InputError("This needs an EPANET network, from read_network or from a city that was read with `network`.")
    return network, hydraulics


def valve_places(network: Network, chosen: Sequence[int], live: np.ndarray) -> tuple[ValvePlace, ...]:
    """Those with a side among the `live` places come first."""
    if (valves := network.valves) is None:
        return ()

    def place(at: int) -> ValvePlace:
        _, link, node, location = valves.each[at]
        shape = None if network.shapes is None else network.shapes[link if node is None else node]
        x, y = (None, None) if shape is None else middles(np.array([shape]))[0].tolist()
        beside = None if node is None else network.names[node]
        return ValvePlace(
            valves.names[at], network.names[link], beside, location, x, y, bool(live[valves.sides[at]].any())
        )

    return tuple(sorted(map(place, chosen), key=lambda valve: not valve.live))


def pipe_at(network: Network, point: tuple[float, float]) -> tuple[list[int], list[str]]:
    """The nearest pipe, and notes. The point is in the network's coordinates, or in degrees if its system is known."""
    if network.plane is None or network.projection is None:
        raise InputError("The network has no coordinates, so `at` cannot find a pipe. Name it with `pipes`.")
    xy = np.array([point], dtype=float)
    if xy.shape != (1, 2) or not np.isfinite(xy).all():
        raise InputError("`at` takes two numbers, x and y.")
    metres = network.projection.points(xy, WGS84 if np.abs(xy).max() <= 180 else None)
    with np.errstate(invalid="ignore"):
        away = np.nan_to_num(shapely.distance(network.plane[: network.sites], shapely.points(metres)), nan=np.inf)
    nearest = int(away.argmin())
    if away[nearest] > network.snap_metres:
        west, south, east, north = shapely.total_bounds(network.shapes)
        raise InputError(
            f"No pipe lies within {network.snap_metres:g} m of that point. The nearest, {network.names[nearest]}, is "
            f"{away[nearest]:,.0f} m away, and the network spans x from {west:.7g} to {east:.7g} and y from "
            f"{south:.7g} to {north:.7g}. Give x first, or raise `network_options.snap_metres`."
            + " For longitude and latitude, give `network_options.crs`."
            * (network.crs is None)
        )
    notes = [f"The nearest pipe is {network.names[nearest]}, {away[nearest]:.0f} m from the point."]
    rivals = (away <= away[nearest] + _AS_NEAR) & ~network.shut_with(network.mask([nearest]))[: network.sites]
    if rivals.any():
        others = some(network.names.at(np.flatnonzero(rivals)))
        notes.append(f"About as near, and not shut off by this closure: {others}. Check which pipe has burst.")
    return [nearest], notes
