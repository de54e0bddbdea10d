"""Times the paper's 5-DoF study, and shows how time and memory grow with the record's length."""

from __future__ import annotations

import time
import tracemalloc
import warnings

from identification_cases import PAPER, RATE, paper_records, record

import shakeloop as sl
from shakeloop.identification import band_fit, fdd, ssi, taga, tdasm


def timed(work, *arguments, **options):
    started = time.process_time()
    return work(*arguments, **options), time.process_time() - started


def main() -> None:
    warnings.simplefilter("ignore", sl.ShakeloopWarning)
    frame, _ = PAPER["5-DoF"]
    record(frame, 1, 0)  # compiles, on the very first run
    records, simulating = timed(paper_records, frame, 0)
    _, identifying = timed(taga, records, RATE, masses=frame.masses)
    print(f"100 records of 60 s: simulated in {simulating:.1f} s, TAGA in {identifying:.1f} s\n")

    lengths = 400, 1600, 6400
    print("| one record of | " + " | ".join(f"{seconds:,} s" for seconds in lengths) + " |")
    print("|---|---|---|---|")
    records = [record(frame, seconds, 0, noise=0.05) for seconds in lengths]
    print("| its size | " + " | ".join(f"{x.nbytes / 1e6:.0f} MB" for x in records) + " |")
    for method in (taga, tdasm, ssi, band_fit, fdd):
        cells = []
        for values in records:
            _, seconds = timed(method, values, RATE, masses=frame.masses)
            tracemalloc.start()
            method(values, RATE, masses=frame.masses)
            cells.append(f"{seconds:.1f} s, {tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB")
            tracemalloc.stop()
        print(f"| `{method.__name__}` | " + " | ".join(cells) + " |", flush=True)


if __name__ == "__main__":
    main()
