"""Times the reader against numpy's loadtxt, which is told the layout and checks nothing."""

from __future__ import annotations

import functools
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from pathlib import Path

import numpy as np

import shakeloop as sl


def write(path: Path, rows: int, style: str) -> None:
    values = np.random.default_rng(0).normal(size=100_000)
    with path.open("w") as file:
        file.write("time (s),acc (g)\n" if style == "commas" else "time (s);acc (g)\n")
        for start in range(0, rows, len(values)):
            text = "".join(
                f"{k / 1000:.3f},{v:.6e}\n" for k, v in enumerate(values.tolist(), start)
            )
            file.write(text if style == "commas" else text.replace(",", ";").replace(".", ","))


def seconds(work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started


def peak_bytes(work: Callable[[], object]) -> int:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


if __name__ == "__main__":
    print(f"{'rows':>12}{'style':>12}{'file MB':>9}{'seconds':>9}{'peak MB':>9}{'× loadtxt':>11}")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "motion.csv"
        read = functools.partial(sl.records.read, path)
        for rows, style in ((10**6, "commas"), (10**6, "semicolons"), (10**7, "commas")):
            write(path, rows, style)
            ours, ratio = seconds(read), ""
            if style == "commas":
                ratio = f"{ours / seconds(lambda: np.loadtxt(path, delimiter=',', skiprows=1)):.1f}"
            size, peak = path.stat().st_size / 1e6, peak_bytes(read) / 1e6
            print(f"{rows:12,}{style:>12}{size:9.0f}{ours:9.2f}{peak:9.0f}{ratio:>11}")
