"""Measures the time and peak memory of long runs, with their logs in memory and streamed."""

from __future__ import annotations

import resource
import subprocess
import sys
import tempfile
import time

import shakeloop as sl
from shakeloop import blocks


def measure(steps: int, place: str) -> None:
    d = sl.Diagram()
    frame = d.add(blocks.ShearFrame(masses=[1000] * 3, storeys=[2.6e6] * 3, damping=0.05))
    d.connect(d.add(blocks.Sine(frequency=2)), frame.ground)
    d.log(floors=frame.displacement)
    with tempfile.TemporaryDirectory() as folder:
        stream = f"{folder}/run.h5" if place == "streamed" else None
        d.run(1, 0.001, stream=stream)
        started = time.process_time()
        d.run(steps / 1000, 0.001, stream=stream)
        seconds = time.process_time() - started
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024  # on Linux
    print(f"{steps:12,}{place:>10}{seconds:9.2f}{peak:9.0f}")


if len(sys.argv) > 1:
    measure(int(sys.argv[1]), sys.argv[2])
else:
    print(f"{'steps':>12}{'logs':>10}{'seconds':>9}{'peak MB':>9}", flush=True)
    for count in (3 * 10**6, 3 * 10**7):
        for where in ("memory", "streamed"):
            subprocess.run([sys.executable, __file__, str(count), where], check=True)
