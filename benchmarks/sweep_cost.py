"""Times a sweep of perturbed benchmark runs against its bare simulations, on one core and all."""

from __future__ import annotations

import argparse
import time

import loky
import psutil

import shakeloop as sl
from shakeloop import benchmark


def trial(seed: int) -> sl.Diagram:
    return benchmark.diagram(4, plant=benchmark.perturbed_plant(seed))


def measure(result: sl.Result) -> dict[str, object]:
    return {
        "criteria": benchmark.evaluate(result),
        "bare": result.run_seconds,
        "MB": psutil.Process().memory_info().rss / 1e6,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    runs = parser.parse_args().runs
    trial(0).run()
    seconds = []
    for cores, executor in ((1, "serial"), (loky.cpu_count(), None)):
        started = time.perf_counter()
        table = sl.sweep(trial, {"seed": range(runs)}, measure, executor=executor)
        seconds.append(time.perf_counter() - started)
        print(
            f"{cores}: {seconds[-1]:.1f} s, {seconds[0] / seconds[-1]:.2f} times as fast; "
            f"{cores * seconds[-1] / table['bare'].sum():.2f} times the bare simulations, which "
            f"took {table['bare'].sum():.1f} s; a worker holds "
            f"{table['MB'][runs // 10]:.0f} MB early on and {table['MB'][-1]:.0f} MB at the end",
            flush=True,
        )


if __name__ == "__main__":
    main()
