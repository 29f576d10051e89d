"""Every job through the command line and through Python, on a small and a large input.

python benchmarks/interfaces.py [--cold] [--all]

--cold also times the main jobs with nothing compiled. --all goes on to the benchmarks of the
Gymnasium wrappers, logs, the water jobs and the console, which hold the large cases of those.
"""

import os
import shlex
import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path

from common import verdict

STUDY = 'world = ["chain:6", "grid:7"]\nattack = ["static", "faa"]\nbudget = [0.3, 1]\nruns = {}\n'
RAINY = "Taxi-v4 --env-arg is_rainy=true"
TOWN = "town/breaks.csv --zones town/zones.geojson"
MAINS = "town/breaks.csv --mains town/mains.geojson"
PIPES = "--network pipes/network.inp --valves pipes/valves.csv"
CASES = {  # job: (small, large)
    "certify": ("certify chain:7", f"certify {RAINY} --target 328=0 --budget 0.1"),
    "attack": ("attack chain:7 --attack faa --budget 1", "attack grid:40 --attack steer --budget 1"),
    "audit": ("audit chain:7 --target 0=0 --out out", "audit grid:40 --target 5=0 --out out"),
    "defend": ("defend chain:7 --budget 0.3", f"defend {RAINY} --target 328=0 --budget 2"),
    "harden": ("harden chain:7 --budget 0.1 --out h.npz", "harden grid:40 --budget 0.1 --out h.npz"),
    "teach": ("teach chain:7 --budget 5", f"teach {RAINY} --budget 5"),
    "sweep": ("sweep small.toml --out {new}", "sweep large.toml --out {new}"),
    "train": (
        "train chain:7 --attack faa+td3 --budget 1 --updates 2000 --out {new}.npz",
        "train grid:10 --attack faa+td3 --budget 1 --updates 2000 --out {new}.npz",
    ),
    "search": ("attack chain:7 --attack search --budget 0.1", f"attack {RAINY} --attack search --budget 0.5"),
    "inspect": ("inspect demo/log.csv --out {new}", None),
    "water plan": (f"water plan {TOWN} --source 'Fir Field' --destination 'Maple Green' --out {{new}}", None),
    "water backtest": (f"water backtest {TOWN}", None),
    "water renew": (f"water renew {MAINS} --km 5 --out {{new}}", None),
    "backtest of mains": (f"water backtest {MAINS}", None),
    "water isolate": (f"water isolate {PIPES} --pipe Heights-main --out {{new}}", None),
    "water critical": (f"water critical {PIPES} --out {{new}}", None),
}
TARGETS = {  # seconds on the command line, with a warm cache
    "--help": 0.3,
    "audit CliffWalking-v1 --target 36=3 --out out": 15,
    "audit FrozenLake8x8-v1 --target 62=3 --out out": 15,
    "audit Taxi-v4 --target 328=0 --out out": 15,
    "audit Taxi-v4 --out out": 60,
}
SIMULATING = ("attack", "search", "audit", "defend", "harden", "teach")
MAIN_JOBS = ("audit", "water plan")
OTHERS = ("gym_interfaces.py", "logs.py", "water.py", "mains.py", "hydraulics.py", "console.py")


def words(command):
    return shlex.split(command.format(new=f"new{time.monotonic_ns()}"))


def as_command(command, **environment):
    began = time.perf_counter()
    arguments = [sys.executable, "-m", "qwarden", *words(command)]
    subprocess.run(arguments, check=True, capture_output=True, env=os.environ | environment)
    return time.perf_counter() - began


def in_python(command):
    """In this process, with imports and compiled code already loaded: what a notebook or a script's loop pays."""
    from typer.testing import CliRunner

    from qwarden.cli import app

    began = time.perf_counter()
    result = CliRunner().invoke(app, words(command))
    assert result.exit_code == 0, result.output
    return time.perf_counter() - began


def main():
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        Path("small.toml").write_text(STUDY.format(20))
        Path("large.toml").write_text(STUDY.format(200))
        for example in ("water example town", "water example pipes --network generated", "example demo"):
            as_command(example)

        met = True
        for command, limit in TARGETS.items():
            seconds = min(as_command(command) for _ in range(5 if limit < 1 else 2))
            met &= verdict(f"qwarden {command}: {seconds:.2f} s, for {limit} s", seconds <= limit)

        print(f"\n{'seconds':24} {'Python':>8} {'command':>8} {'cold':>8}")
        for job, commands in CASES.items():
            for size, command in zip(("small", "large"), commands, strict=True):
                if command:
                    in_python(
                        f"{command} --runs 4 --steps 1000" if job in SIMULATING else command
                    )  # imports and compiles
                    times = [in_python(command), as_command(command)]
                    if size == "small" and job in MAIN_JOBS and "--cold" in sys.argv:
                        times.append(as_command(command, NUMBA_CACHE_DIR=tempfile.mkdtemp(dir=folder)))
                    print(f"{job + ', ' + size:24}", *(f"{seconds:8.2f}" for seconds in times), flush=True)

    for script in OTHERS if "--all" in sys.argv else ():
        print(f"\n{script}", flush=True)
        met &= subprocess.run([sys.executable, Path(__file__).with_name(script)]).returncode == 0
    return met


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
