"""Whole commands beside release 0.1.0, taking turns in one run. It needs the git history.

python benchmarks/release.py
"""

import subprocess
import sys
import tarfile
import tempfile
from contextlib import chdir
from io import BytesIO
from pathlib import Path

from common import verdict
from interfaces import as_command

ROOT, RELEASE, TARGET = Path(__file__).resolve().parents[1], "fa06dba", 0.6
COLD = "audit grid:8 --target 2=3"
UNTUNED = (
    COLD,
    "audit chain:12",
    "audit grid:18",
    "audit CliffWalking-v1 --gamma 0.95 --target 24=0",
    "audit FrozenLake8x8-v1 --gamma 0.97",
    "audit Taxi-v4 --env-arg is_rainy=true --gamma 0.95",
    "certify CliffWalkingSlippery-v1 --target 25=3 --budget 0.01",
    "certify grid:45 --target 50=0 --budget 0.01",
    "certify Taxi-v4 --env-arg is_rainy=true --gamma 0.95 --target 468=1",
)
SLOWEST_KNOWN = ("audit FrozenLake-v1 --gamma 0.95 --target 14=0",)


def main():
    archive = subprocess.run(["git", "archive", RELEASE, "src"], cwd=ROOT, check=True, capture_output=True).stdout
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        with tarfile.open(fileobj=BytesIO(archive)) as files:
            files.extractall(filter="data")
        sources = {"then": Path(folder, "src"), "now": ROOT / "src"}

        def compare(label, command, repeats):
            times = {side: [] for side in sources}
            for _ in range(repeats):
                for side, source in sources.items():
                    line = f"{command} --out {side}" if command.startswith("audit") else command
                    times[side].append(as_command(line, PYTHONPATH=str(source), NUMBA_CACHE_DIR=f"{folder}/{side}.jit"))
            then, now = min(times["then"]), min(times["now"])
            return verdict(f"{label}: {now:.1f} s against {then:.1f} s, {now / then:.2f}", now <= TARGET * then)

        met = [compare(f"{COLD}, with nothing compiled", COLD, 1)]
        met += [compare(command, command, 2) for command in (*UNTUNED, *SLOWEST_KNOWN)]
    return all(met)


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
