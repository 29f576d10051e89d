"""What the benchmarks share: timing, one core, and the verdict on each target."""

import os
import time


def pin_to_one_core():
    """Call it before JAX starts its threads."""
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})


def best_times(contenders, repeats):
    """Each contender's least time in seconds, after a warm-up. They take turns, so drift hits all alike."""
    times = {name: [] for name in contenders}
    for _ in range(repeats + 1):
        for name, function in contenders.items():
            began = time.perf_counter()
            function()
            times[name].append(time.perf_counter() - began)
    return {name: min(seconds[1:]) for name, seconds in times.items()}


def verdict(claim, met):
    print(f"{'met   ' if met else 'MISSED'}  {claim}")
    return met
