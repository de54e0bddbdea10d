"""Prints the table of every controller on the benchmark, with noise, in all four cases."""

from __future__ import annotations

import argparse

import numpy as np

import shakeloop as sl
from shakeloop import benchmark

NAMES = ("sample", "polynomial", "inverse", "time-series", "lqg", "self-tuning")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("records", nargs="*", help="files in m/s², beside El Centro")
    parser.add_argument("--plants", type=int, default=100, help="perturbed ones, in case 4")
    arguments = parser.parse_args()
    records = [None, *(sl.records.read(file, units="m/s2") for file in arguments.records)]
    print("| controller | J1, ms | J2 / noise floor | J4, % | J6, % | J7, % | J6, perturbed, % |")
    print("|---|---|---|---|---|---|---|")
    for name in NAMES:
        diagrams = (benchmark.diagram(case, name, r) for r in records for case in (1, 2, 3, 4))
        runs = [benchmark.evaluate(d.run()) for d in diagrams]
        worst = np.max([(c.J1, c.J2 / c.noise_floor, c.J4, c.J6, c.J7) for c in runs], axis=0)
        perturbed = max(
            benchmark.evaluate(
                benchmark.diagram(4, name, plant=benchmark.perturbed_plant(seed)).run(seed=seed)
            ).J6
            for seed in range(arguments.plants)
        )
        print(f"| `{name}` |", *(f"{value:.3g} |" for value in (*worst, perturbed)), flush=True)


if __name__ == "__main__":
    main()
