"""Times response spectra against eqsig's, and compares their values."""

from __future__ import annotations

import functools
import time
import timeit

import numpy as np
from eqsig import sdof

import shakeloop as sl

PERIODS = np.geomspace(0.02, 10, 200)

print(f"{'record':18}{'samples':>8}{'eqsig ms':>10}{'ours':>8}{'at samples':>12}{'difference':>12}")
for record in (sl.records.el_centro(), sl.records.kanai_tajimi(100, 0.005)):
    ways = (
        functools.partial(sdof.pseudo_response_spectra, record.values, record.dt, PERIODS, 0.05),
        functools.partial(record.spectrum, PERIODS),
        # eqsig looks for peaks only at the samples.
        functools.partial(record.spectrum, PERIODS, samples_per_period=1),
    )
    theirs, ours, plain = (
        1e3 * min(timeit.repeat(way, timer=time.process_time, repeat=5, number=1)) for way in ways
    )
    difference = np.abs(ways[2]().displacement / ways[0]()[0] - 1).max()
    figures = f"{theirs:10.1f}{ours:8.1f}{plain:12.1f}{difference:12.0e}"
    print(f"{record.name:18}{len(record.values):8}{figures}")
