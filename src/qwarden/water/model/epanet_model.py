"""What the hydraulics need of an EPANET file."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np


class Action(NamedTuple):
    """What a control, a rule or a speed pattern does to a link."""

    opens: bool
    cancel: tuple[Any, ...]  # the toolkit's function that stops it, and its arguments


@dataclass(frozen=True, eq=False)
class EpanetModel:
    """Links are in the layout's order. So are nodes: the junctions, then the reservoirs, then the tanks."""

    source: bytes  # the file, as EPANET is given it
    link_index: np.ndarray  # (links,) EPANET's, from 0
    node_index: np.ndarray  # (nodes,)
    junction_ids: tuple[str, ...]
    tank_ids: tuple[str, ...]
    actions: dict[int, tuple[Action, ...]]  # by EPANET's index of the link
    min_pressure: float  # m of head
