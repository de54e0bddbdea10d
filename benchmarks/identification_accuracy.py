"""Measures the accuracy of modal identification over many seeds, and that of its error bars."""

from __future__ import annotations

import argparse
import warnings

import numpy as np
from identification_cases import PAPER, RATE, S0, paper_records, random_case, record

import shakeloop as sl
from shakeloop.identification import band_fit, ssi, taga


def paper(seeds: int, *, refine: bool = True) -> None:
    print("| frame | quantity | ξ, % | worst seed's ξ, % | worst damping, % | S0, % |")
    print("|---|---|---|---|---|---|")
    for name, (frame, highest) in PAPER.items():
        for port in ("displacement", "absolute_acceleration")[: 1 + refine]:
            rows = []
            for seed in range(seeds):
                records = paper_records(frame, seed, port)
                modes = taga(records, RATE, masses=frame.masses, refine=refine, seed=seed)
                off = modes.discrepancy(frame, highest=highest)
                rows.append([off.frf, off.damping.max(), 100 * abs(modes.S0 / S0 - 1)])
            (frf, damping, intensity), worst = np.median(rows, axis=0), np.max(rows, axis=0)[0]
            figures = " | ".join(f"{x:.2f}" for x in (frf, worst, damping, intensity))
            print(f"| {name} | {port} | {figures} |", flush=True)


def held(modes, frame) -> dict[str, np.ndarray]:
    """Tell which of the 95 % intervals hold the value of the nearest true mode."""
    model = frame.model
    nearest = np.abs(modes.frequencies[:, None] - model.frequencies).argmin(axis=1)
    true = {"frequencies": model.frequencies[nearest], "damping": model.damping_ratios[nearest]}
    true |= {} if modes.S0 is None else {"S0": np.array([S0])}
    limits = {name: modes.interval(name) for name in true}
    return {name: (low < true[name]) & (true[name] < high) for name, (low, high) in limits.items()}


def shares(runs: list[dict[str, np.ndarray]]) -> str:
    return ", ".join(f"{k} {np.hstack([run[k] for run in runs]).mean():.0%}" for k in runs[0])


def intervals(seeds: int) -> None:
    for name, (frame, _) in PAPER.items():
        records = (record(frame, 600, seed, noise=0.05) for seed in range(seeds))
        runs = [held(taga(values, RATE, masses=frame.masses), frame) for values in records]
        print(f"{name}: the intervals hold the true {shares(runs)}", flush=True)


def frames(seeds: int) -> None:
    for method in (taga, ssi, band_fit):
        runs, errors, counts = [], [], np.zeros(4, int)
        for seed in range(seeds):
            frame, values, rate = random_case(seed)
            modes = method(values, rate, masses=frame.masses)
            off = modes.discrepancy(frame)
            found = np.count_nonzero(off.frequencies < 3)
            counts += frame.dofs, found, len(modes) - found, bool(modes.warnings)
            errors.append(off.frf)
            runs += [] if method is taga and modes.warnings else [held(modes, frame)]
        print(
            "{}: of {} modes {} within 3 %, {} others, {} results with a warning;".format(
                method.__name__, *counts
            ),
            f"median ξ {np.median(errors):.1f} %; the intervals hold the true {shares(runs)}",
            flush=True,
        )


def main() -> None:
    studies = {
        "paper": (paper, 7),
        "ga-only": (lambda seeds: paper(seeds, refine=False), 5),
        "intervals": (intervals, 40),
        "frames": (frames, 20),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", choices=studies)
    parser.add_argument("--seeds", type=int)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", sl.ShakeloopWarning)
    study, seeds = studies[arguments.study]
    study(arguments.seeds or seeds)


if __name__ == "__main__":
    main()
