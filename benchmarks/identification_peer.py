"""Compares with pyOMA2's SSI-cov on single 10-minute records with 5 % noise.

pyOMA2 is given every advantage: the poles nearest the true frequencies are picked, and it is
shown at the block rows and the order whose median discrepancy is least. shakeloop gets the masses.
"""

from __future__ import annotations

import contextlib
import io
import logging
import time
from collections import defaultdict

import numpy as np
from identification_cases import PAPER, RATE, record
from pyoma2.algorithms import SSI
from pyoma2.setup import SingleSetup

from shakeloop.identification import Modes, ssi, taga

SEEDS = 7
LIMITS = {"xi_max": 0.3, "mpc_lim": 0.0, "mpd_lim": 2.0, "CoV_max": 1e9}


def by_pyoma(values: np.ndarray, rows: int, true: np.ndarray) -> dict[int, Modes]:
    setup = SingleSetup(values, fs=RATE)
    setup.decimate_data(q=10)
    algorithm = SSI(
        name="ssi", method="cov", br=rows, ordmax=min(60, (rows - 1) * len(true)), hc=LIMITS
    )
    setup.add_algorithms(algorithm)
    with contextlib.redirect_stderr(io.StringIO()):
        setup.run_by_name("ssi")
    result, found = algorithm.result, {}
    for order in range(2 * len(true), result.Fn_poles.shape[1], 2):
        if np.isfinite(frequencies := result.Fn_poles[:, order]).any():
            picked = np.unique(np.nanargmin(np.abs(frequencies[:, None] - true), axis=0))
            found[order] = Modes(
                frequencies=frequencies[picked],
                damping=result.Xi_poles[picked, order],
                complex_shapes=result.Phi_poles[picked, order].T,
            )
    return found


def main() -> None:
    logging.disable(logging.CRITICAL)
    print("| frame | method | median ξ, % | share of pyOMA2's | CPU seconds |")
    print("|---|---|---|---|---|")
    for name, (frame, highest) in PAPER.items():
        errors, seconds = defaultdict(list), defaultdict(list)
        for seed in range(SEEDS):
            values = record(frame, 600, seed, noise=0.05)
            for method in (taga, ssi):
                started = time.process_time()
                modes = method(values, RATE, masses=frame.masses)
                seconds[method.__name__].append(time.process_time() - started)
                errors[method.__name__].append(modes.discrepancy(frame, highest=highest).frf)
            for rows in (10, 20, 30, 50):
                started = time.process_time()
                found = by_pyoma(values, rows, frame.model.frequencies)
                taken = time.process_time() - started
                for order, modes in found.items():
                    label = f"pyOMA2, {rows} block rows, order {order}"
                    errors[label].append(modes.discrepancy(frame, highest=highest).frf)
                    seconds[label].append(taken)
        medians = {label: np.median(each) for label, each in errors.items() if len(each) == SEEDS}
        peer = min((label for label in medians if "pyOMA2" in label), key=medians.get)
        for label in ("taga", "ssi", peer):
            figures = medians[label], medians[label] / medians[peer], np.median(seconds[label])
            print(f"| {name} | {label} | " + " | ".join(f"{x:.2f}" for x in figures) + " |")


if __name__ == "__main__":
    main()
