"""How long a renewal plan takes from files to report.

    python benchmarks/mains.py [MAINS]

The targets: Kitchener in 10 s, and 500,000 generated mains in 2 minutes and 4 GB.
"""

import resource
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np
import pandas as pd

KITCHENER = Path(__file__).parents[2] / "shared" / "water" / "kitchener"


def generate(folder: Path, count: int) -> tuple[Path, Path]:
    random, ids = np.random.default_rng(0), np.arange(count) + 1
    length, laid = random.lognormal(3.5, 1, count), random.integers(1920, 2000, count)
    built = {"material": np.where(laid < 1970, "CI", "PVC"), "diameter_mm": random.choice([150, 300], count)}
    mains = pd.DataFrame({"main_id": ids, "length_m": length, "year_laid": laid, "road_segment_id": ids // 4, **built})
    broken = ids.repeat(random.poisson(length / 1000 * (2000 - laid) / 15 * random.gamma(1, size=count)))
    days = np.datetime64("2001-01-01") + random.integers(20 * 365, size=len(broken))
    mains.to_csv(folder / "mains.csv", index=False)
    pd.DataFrame({"date": days, "main_id": broken}).to_csv(folder / "breaks.csv", index=False)
    return folder / "breaks.csv", folder / "mains.csv"


def within(name: str, log: Path, mains: Path, out: Path, target: float) -> bool:
    start = perf_counter()
    command = [sys.executable, "-m", "qwarden", "water", "renew", log, "--mains", mains, "--out", out, "--json"]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    seconds, usage = perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    print(f"{name}: {seconds:.1f} s (target {target} s), {usage.ru_maxrss / 2**20:.2f} GB (target 4 GB)")
    return seconds <= target and usage.ru_maxrss <= 4 * 2**20


def main(count: int = 500_000) -> int:
    with TemporaryDirectory() as name:
        folder, met = Path(name), []
        if KITCHENER.is_dir():
            files = KITCHENER / "breaks_2023_lonlat.csv", KITCHENER / "mains_2022-01.csv.zip"
            met.append(within("Kitchener", *files, folder / "real", 10))
        met.append(within(f"{count:,} mains", *generate(folder, count), folder / "generated", 120))
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
