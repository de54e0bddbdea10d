"""Measures how the cost of a yielding shear frame grows with its storeys, set-up included."""

from __future__ import annotations

import time
import tracemalloc
from typing import Any

import shakeloop as sl
from shakeloop import blocks
from shakeloop.structures import Bilinear, Rayleigh

UNTIL, RATE = 10, 1000
CASES: dict[str, dict[str, Any]] = {
    "newmark, dashpots": {"rate": RATE, "dashpots": 1e5},
    "newmark, Rayleigh": {"rate": RATE, "damping": Rayleigh(0.03)},
    "kr-alpha, Rayleigh": {"rate": RATE, "damping": Rayleigh(0.03), "method": "kr-alpha"},
    "continuous, dashpots": {"dashpots": 1e5},
}


def run(storeys: int, options: dict[str, Any]) -> float:
    started, d = time.process_time(), sl.Diagram()
    frame = d.add(blocks.ShearFrame([2e4] * storeys, Bilinear(2e7, 1.4e5, 0.03), **options))
    d.connect(d.add(blocks.GroundMotion(sl.records.el_centro())), frame.ground)
    d.log(roof=frame.displacement[storeys - 1])
    d.run(UNTIL, 1 / RATE)
    return time.process_time() - started


if __name__ == "__main__":
    sizes = (10, 100, 1000, 10000)
    print(f"{'ns a storey and step':22}", *(f"{n:8}" for n in sizes), "  peak kB a storey")
    for name, options in CASES.items():
        costs = [min(run(n, options) for _ in range(1 + 2 * (n < 10000))) / n for n in sizes]
        tracemalloc.start()
        run(1000, options)
        peak = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        print(
            f"{name:22}", *(f"{1e9 * cost / UNTIL / RATE:8.0f}" for cost in costs), f"{peak:18.1f}"
        )
