"""A generated break log and valve list, for any network or a generated one, to try the tool on."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.sparse.csgraph import shortest_path

from qwarden.errors import InputError
from qwarden.water.jobs.example import generated_log, write_new
from qwarden.water.jobs.generated_network import generated_network
from qwarden.water.model.geometry import middles
from qwarden.water.model.network import Network
from qwarden.water.model.pipes import LINK
from qwarden.water.readers.epanet_file import read_network

_VALVED_ENDS = 0.7


@dataclass(frozen=True)
class NetworkExample:
    log: Path
    network: Path
    valves: Path
    source: str
    destination: str


def write_network_example(
    folder: str | PathLike[str], network: str | PathLike[str] | None = None, *, seed: int = 0
) -> NetworkExample:
    """Write a log and a valve list, neither of them real. A file that holds anything else is never replaced.

    With no `network`, or the word "generated", a generated network is written too.
    """
    if network is None or str(network) == "generated":
        network = Path(folder) / "network.inp"
        write_new({network: generated_network()})
    random, pipes = np.random.default_rng(seed), read_network(network)

    def where(sites: np.ndarray) -> dict[str, np.ndarray]:
        return {"pipe": np.array(pipes.pipe_ids.at(sites))}

    log, valves = Path(folder) / "breaks.csv", Path(folder) / "valves.csv"
    example = NetworkExample(log, Path(network), valves, *_far_apart(pipes))
    write_new({log: generated_log(random, pipes.size, _centres(pipes), where), valves: _valve_list(random, pipes)})
    return example


def _centres(network: Network) -> np.ndarray:
    """The middle of each pipe, in the unit square."""
    if network.plane is None:
        return np.zeros((network.sites, 2))
    centres = middles(network.plane[: network.sites])
    centres -= np.nanmin(centres, axis=0)
    return np.nan_to_num(centres / np.maximum(np.nanmax(centres, axis=0), 1.0))


def _valve_list(random: np.random.Generator, network: Network) -> str:
    links, sides = np.nonzero(random.random(network.ends.shape) < _VALVED_ENDS)
    table = {
        "valve": [f"GENERATED-V{number + 1}" for number in range(len(links))],
        "link": [name.removeprefix(LINK) for name in network.names.at(links)],
        "node": network.names.at(network.ends[links, sides]),
    }
    return pd.DataFrame(table).to_csv(index=False, lineterminator="\n")


def _far_apart(network: Network) -> tuple[str, str]:
    """The feed that reaches the most places, and a customer well away from it."""
    graph = network.graph
    if not network.feeds:
        raise InputError("The network has no reservoir or tank.")
    moves = csr_array((np.ones(len(graph.head)), graph.head, graph.first), shape=(graph.nodes, graph.nodes))
    feeds = sorted(network.feeds, key=lambda feed: network.kinds[feed] != "reservoir")[:50]
    hops = shortest_path(moves, indices=feeds, unweighted=True)
    best = int(np.isfinite(hops).sum(axis=1).argmax())
    within_reach = np.isfinite(hops[best]) & network.is_stop
    served = within_reach & network.has_customers
    ends = np.flatnonzero(served if served.any() else within_reach)
    return network.names[feeds[best]], network.names[ends[np.argsort(hops[best, ends])[len(ends) * 9 // 10]]]
