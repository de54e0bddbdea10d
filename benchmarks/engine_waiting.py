"""Measures the wait for a result: the very first, in a later process, and after rewiring."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import shakeloop as sl
from shakeloop import blocks


def pi(error: float, state: np.ndarray, dt: float) -> float:
    state[0] += error * dt
    return 2 * error + 95 * state[0]


def command() -> float:
    started = time.perf_counter()
    arguments = [sys.executable, "-m", "shakeloop", "benchmark", "--json"]
    subprocess.run(arguments, check=True, capture_output=True)
    return time.perf_counter() - started


def main() -> None:
    with tempfile.TemporaryDirectory() as cache:
        os.environ["SHAKELOOP_CACHE"] = cache
        print(f"very first run   {command():6.2f} s", flush=True)
        print(f"a later process  {min(command() for _ in range(3)):6.2f} s")

        sl.benchmark.diagram().run()
        kernels = len(list(Path(cache).rglob("*")))
        started = time.perf_counter()
        sl.benchmark.diagram(case=2, controller=blocks.PI(1, 50, rate=4096)).run()
        added = len(list(Path(cache).rglob("*"))) - kernels
        print(f"after rewiring   {time.perf_counter() - started:6.2f} s, {added} kernels compiled")

        plain = blocks.Function(pi, state=[0], rate=4096, compiled=False)
        results = [sl.benchmark.diagram(controller=plain).run() for _ in range(3)]
        ratio = max(result.end_time / result.run_seconds for result in results)
        print(f"with a plain-Python PI, {ratio:.0f} times faster than real time")


if __name__ == "__main__":
    main()
