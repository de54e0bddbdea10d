"""Reads a record from two columns of text."""

from __future__ import annotations

import re
from os import PathLike
from pathlib import Path

import numpy as np

from shakeloop.errors import RecordError
from shakeloop.records.record import ACCELERATION_UNITS, Record
from shakeloop.solvers.clocks import exact


def read(path: str | PathLike[str], *, units: str | None = None) -> Record:
    """Read time (s) and acceleration, below any title or header lines."""
    path = Path(path)
    if units is None:
        raise RecordError(f"Give the units of {path.name}: {', '.join(ACCELERATION_UNITS)}.")
    try:
        lines = path.read_text("utf-8-sig").splitlines()
    except (OSError, UnicodeError) as error:
        raise RecordError(f"{path} cannot be read as UTF-8 text: {error}.") from None
    rows = []
    for number, line in enumerate(lines, 1):
        line = line.partition("#")[0]
        cells = re.findall(r'[^\s,;"]+', line.replace(",", ".") if ";" in line else line)
        try:
            time, value = map(float, cells)
            rows.append((time, value))
        except ValueError:
            if rows and cells:
                raise RecordError(
                    f"{path.name}, line {number}: expected a time and a value, not {line!r:.60}."
                ) from None
    if len(rows) < 2:
        raise RecordError(f"{path.name} has no two columns of time and acceleration.")
    times, values = np.transpose(rows)
    dt = float(exact(float(f"{(times[-1] - times[0]) / (len(times) - 1):.12g}")))
    if not dt > 0 or np.abs(times - times[0] - dt * np.arange(len(times))).max() > 0.05 * dt:
        raise RecordError(f"The times in {path.name} do not rise evenly. Resample the record.")
    return Record(values, dt, units=units, name=path.stem)
