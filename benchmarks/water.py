"""How long a water plan takes from file to report, and how that grows with the log.

    python benchmarks/water.py

The targets: Toronto's 1,182 windows in 10 s with a warm cache, and ten times the records in at most
twelve times as long. Without ../shared/water, a generated log of the same length stands in for Toronto.
No other tool does the whole job. The nearest peer is for the route alone: SciPy's Dijkstra on each
window's costs, which learns nothing and so has far less to do.
"""

import os
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import repeat
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from qwarden import water
from qwarden.report.water.plan import write_plan
from qwarden.water.model.breaks import windows
from qwarden.water.routing.costs import forecast_costs
from qwarden.water.routing.history import replay
from qwarden.water.routing.router import Router

TORONTO = Path(__file__).parents[2] / "shared" / "water" / "toronto"
RECORDS = 35_465
REPEATS = 3


@dataclass(frozen=True)
class Case:
    log: Path
    zones: Path
    source: str
    destination: str
    dangerous: str
    out: Path

    def city(self) -> water.City:
        return water.read_city(self.log, self.zones)

    def in_python(self) -> None:
        ends = {"sources": [self.source], "destination": self.destination}
        write_plan(water.plan(self.city(), **ends, dangerous=[self.dangerous]), self.out)

    def by_command(self) -> None:
        options = [f"--{name}={value}" for name, value in vars(self).items() if name != "log"]
        command = [sys.executable, "-m", "qwarden", "water", "plan", self.log, *options]
        # Caches of its own make the first run cold and the rest warm, however Python is set up here.
        cache = str(self.out.parent / "cache")
        caches = {"NUMBA_CACHE_DIR": cache, "PYTHONPYCACHEPREFIX": cache, "PYTHONDONTWRITEBYTECODE": ""}
        subprocess.run(command, check=True, capture_output=True, env=os.environ | caches)

    def resampled(self, records: int) -> "Case":
        """The same city with a CSV log of this length: its own breaks, each moved by up to a month."""
        random, breaks = np.random.default_rng(0), self.city().breaks
        drawn = breaks[random.integers(len(breaks), size=records)]
        time = drawn.time + random.integers(30 * 86_400, size=records)
        log = self.out.parent / f"{records}.csv"
        pd.DataFrame({"date": time, "lon": drawn.point[:, 0], "lat": drawn.point[:, 1]}).to_csv(log, index=False)
        return replace(self, log=log)


def seconds(job: Callable[[], object], repeats: int = REPEATS) -> float:
    def once() -> float:
        start = perf_counter()
        job()
        return perf_counter() - start

    return median(once() for _ in range(repeats))


def choose_case(scratch: Path) -> Case:
    if TORONTO.is_dir():
        files = (TORONTO / "WatermainBreaks_wgs84.zip", TORONTO / "neighbourhoods.geojson")
        return Case(*files, "Rouge", "Long Branch", "Annex", scratch / "plan")
    print("Toronto's log is absent, so a generated one stands in.")
    town = water.write_example(scratch)
    return Case(town.log, town.zones, town.source, town.destination, "Oak Hill", scratch / "plan").resampled(RECORDS)


def compare_routes(case: Case) -> None:
    city, settings = case.city(), water.Settings()
    graph, spans = city.zones.graph, windows(len(city.breaks), settings.window)
    source, destination = (city.zones.names.find(name) for name in (case.source, case.destination))

    def ours() -> float:
        router = Router(graph, [source], destination)
        costs = forecast_costs(city.breaks, spans, city.layout, settings)
        history = replay(router, city.breaks, spans, repeat(np.zeros(graph.nodes, dtype=np.int8)), costs)
        return router.route(history.cost[graph.head], history.verdicts).cost

    def peer() -> float:
        for cost in forecast_costs(city.breaks, spans, city.layout, settings):
            distance = dijkstra(csr_array((cost[graph.head], graph.head, graph.first)), indices=source)
        return distance[destination]

    assert np.isclose(ours(), peer())
    print(f"{len(spans):,} windows: learned in {seconds(ours):.2f} s, Dijkstra alone {seconds(peer):.2f} s")


def main() -> int:
    with TemporaryDirectory() as folder:
        case = choose_case(Path(folder))
        print(f"command, first run, compiling: {seconds(case.by_command, 1):.2f} s")
        case.in_python()
        warm = seconds(case.by_command)
        print(f"command, warm cache: {warm:.2f} s (target 10 s)")
        print(f"Python, after imports: {seconds(case.in_python):.2f} s")

        small, large = case.resampled(RECORDS), case.resampled(10 * RECORDS)
        ratios = []
        for name, job in (("command", Case.by_command), ("Python", Case.in_python)):
            once, tenfold = seconds(partial(job, small)), seconds(partial(job, large))
            ratios.append(tenfold / once)
            print(f"{name}, ten times the records: {once:.2f} s to {tenfold:.2f} s, {ratios[-1]:.1f}× (target 12×)")
        compare_routes(case)
    return int(warm > 10 or max(ratios) > 12)


if __name__ == "__main__":
    sys.exit(main())
