"""Measures how a run's time and memory grow with its blocks, its steps and its logs."""

from __future__ import annotations

import time
import tracemalloc
from collections.abc import Callable

import shakeloop as sl
from shakeloop import blocks


def sampled(k: int) -> sl.Block:
    return blocks.Saturation(-2, 2) if k % 2 else blocks.UnitDelay(rate=1000)


def linear(k: int) -> sl.Block:
    return blocks.Gain(1.0) if k % 2 else blocks.TransferFunction([100], [1, 100])


def nonlinear(k: int) -> sl.Block:
    return blocks.Saturation(-2, 2) if k % 2 else blocks.TransferFunction([100], [1, 100])


def chain(make: Callable[[int], sl.Block], count: int) -> sl.Diagram:
    d = sl.Diagram()
    source: sl.Block = d.add(blocks.Sine(frequency=1))
    for k in range(count):
        block = d.add(make(k))
        d.connect(source, block)
        source = block
    d.log(y=source)
    return d


def by_blocks() -> None:
    print(f"{'chain':10}{'blocks':>8}{'µs a block to prepare':>24}{'ns a block and step':>22}")
    for make in (sampled, linear, nonlinear):
        chain(make, 300).run(0.01, 0.001)
        for count in (100, 1000, 10000):
            d = chain(make, count)
            started = time.perf_counter()
            result = d.run(2, 0.001)
            preparing = (time.perf_counter() - started - result.run_seconds) / count
            running = result.run_seconds / count / result.steps
            print(f"{make.__name__:10}{count:8}{preparing * 1e6:24.0f}{running * 1e9:22.1f}")


def by_steps() -> None:
    print(f"\n{'steps':>12}{'ns a step':>12}{'peak MB':>10}{'MB in logs':>12}")
    d = sl.Diagram()
    lag, logger = d.add(linear(0)), d.add(blocks.ZeroOrderHold(rate=10))
    d.connect(d.add(blocks.Noise(rate=1000)), lag)
    d.connect(lag, logger)
    d.log(slow=logger)
    d.run(1)
    for until in (100, 1000, 10000, 100000):
        tracemalloc.start()
        result = d.run(until)
        peak = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        logged = (result["slow"].values.nbytes + result["slow"].time.nbytes) / 1e6
        each = result.run_seconds / result.steps * 1e9
        print(f"{result.steps:12,}{each:12.0f}{peak:10.2f}{logged:12.2f}")


if __name__ == "__main__":
    by_blocks()
    by_steps()
