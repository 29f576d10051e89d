"""How fast closures are checked, and whether the answers are EPANET's.

    python benchmarks/hydraulics.py [--sample N] [--agreement]

The targets, on ky4: `critical` on one core is 5 times a loop over WNTR's simulator, and `isolate` answers in 3 s as a
command. The peer reads the model once, and for each link closes it, simulates the same day and sums the demand.
It is timed on a sample of the links. With --agreement, the results are compared with a direct run of another build.
"""

import argparse
import subprocess
import sys
from contextlib import chdir
from importlib.resources import files
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter, process_time

import numpy as np
import wntr

from qwarden import water
from qwarden.common.parallel import cores
from qwarden.errors import InputError

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from direct_epanet import direct_losses, direct_run

FOLDERS = Path(str(files("wntr")), "library", "networks"), Path(str(files("epyt")), "networks")
KY4 = FOLDERS[0] / "ky4.inp"
REPEATS = 5
PIPES_COMPARED = 3


def wntr_loop(sample: int) -> None:
    model = wntr.network.WaterNetworkModel(str(KY4))
    model.options.time.duration = 24 * 3600
    model.options.hydraulic.demand_model, model.options.hydraulic.required_pressure = "PDD", 14.0
    for name in np.random.default_rng(0).choice(model.pipe_name_list, sample, replace=False):
        pipe = model.get_link(name)
        usual, pipe.initial_status = pipe.initial_status, wntr.network.LinkStatus.Closed
        wntr.sim.EpanetSimulator(model).run_sim().node["demand"][model.junction_name_list].sum(axis=1)
        pipe.initial_status = usual


def timed(work, *arguments, **options) -> np.ndarray:
    """Seconds on the clock, and of the processor."""
    began = np.array([perf_counter(), process_time()])
    work(*arguments, **options)
    return np.array([perf_counter(), process_time()]) - began


def show(label: str, seconds: np.ndarray, peer: np.ndarray) -> None:
    clock, processor = (f"{ours:8.1f} s {theirs / ours:5.1f}×" for ours, theirs in zip(seconds, peer, strict=True))
    print(f"{label:<44}{clock}   CPU{processor}")


def speed(sample: int) -> None:
    links = len(water.read_network(KY4).ends)
    reading = timed(wntr_loop, 0)
    peer = reading + (timed(wntr_loop, sample) - reading) * links / sample
    show(f"WNTR, from {sample} of ky4's {links:,} links", peer, peer)
    for threads in sorted({1, cores()}):
        seconds = timed(lambda threads=threads: water.critical(water.read_network(KY4), threads=threads))
        show(f"critical on {threads} of {cores()} cores", seconds, peer)

    valves = water.write_network_example("ky4", KY4).valves
    command = [
        sys.executable,
        "-m",
        "qwarden",
        "water",
        "isolate",
        "--network",
        KY4,
        "--valves",
        valves,
        "--pipe",
        "P-512",
    ]
    for label, more in (("isolate, as a command", []), ("the same with its sheet", ["--out", "sheet"])):
        runs = [timed(subprocess.run, command + more, check=True, capture_output=True)[0] for _ in range(REPEATS)]
        print(f"{label:<44}{median(runs):8.2f} s (the median of {REPEATS}; the first took {runs[0]:.2f} s)")


def agreement() -> None:
    random = np.random.default_rng(0)
    print(f"{'Largest gap':<48}{'in the worst share':>20}{'in the day, m³':>16}")
    for file in sorted(file for folder in FOLDERS for file in folder.rglob("*.inp")):
        try:
            network = water.read_network(file, options=water.NetworkOptions(tcv_valves=False))
        except InputError as error:
            print(error)
            continue
        usual, gaps, unknown = direct_run(file), [(0.0, 0.0)], []
        for pipe in network.pipe_ids.at(random.choice(network.sites, PIPES_COMPARED)):
            ours, direct = water.isolate(network, [pipe]).hydraulics, usual and direct_run(file, [pipe])
            if direct and not ours.why_unknown:
                worst, volumes = direct_losses(usual, direct)
                gaps.append((abs(worst - ours.demand_lost), abs(volumes.sum() - ours.day_lost_m3)))
            else:
                unknown.append("both" if ours.why_unknown and not direct else "ours" if direct else "the direct run")
        share, volume = np.max(gaps, axis=0)
        print(f"{file.name[:46]:<48}{share:20.1e}{volume:16.2f}", *(f"unknown to {who};" for who in unknown))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sample", type=int, default=100)
    parser.add_argument("--agreement", action="store_true")
    asked = parser.parse_args()
    with TemporaryDirectory() as scratch, chdir(scratch):
        agreement() if asked.agreement else speed(asked.sample)
