"""A signal sampled at equal steps."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from shakeloop.errors import ParameterError
from shakeloop.solvers import checks
from shakeloop.solvers.checks import Array

ACCELERATION_UNITS = {"m/s2": 1.0, "g": 9.80665, "cm/s2": 0.01, "gal": 0.01, "in/s2": 0.0254}


@dataclass(frozen=True, eq=False, init=False)
class Record:
    """Accelerations every `dt` seconds from t = 0, converted from `units` and kept in m/s².

    >>> sl.records.Record([0, 1], dt=0.01, units="g").peak
    9.80665
    """

    values: Array  # (n,), or (n, channels)
    dt: float
    name: str

    def __init__(self, values: Any, dt: float, *, units: str = "m/s2", name: str = "") -> None:
        checks.choice("units", units, ACCELERATION_UNITS)
        checks.positive("dt (s)", dt)
        values = checks.array("values", values) * ACCELERATION_UNITS[units]
        if values.ndim not in (1, 2) or len(values) < 2 or not values.size:
            raise ParameterError(f"values must have two or more rows, not shape {values.shape}.")
        values.flags.writeable = False
        vars(self).update(values=values, dt=float(dt), name=name)

    @property
    def time(self) -> Array:
        return np.arange(len(self.values), dtype=float) * self.dt

    @property
    def duration(self) -> float:
        """The time of the last sample, in s."""
        return (len(self.values) - 1) * self.dt

    @property
    def peak(self) -> float:
        """The largest absolute value."""
        return float(np.abs(self.values).max())

    def padded(self, before: float = 0.0, after: float = 0.0) -> Record:
        """Return the record with so many seconds of zeros at each end."""
        ends = checks.non_negative("before", before), checks.non_negative("after", after)
        rows = [tuple(round(seconds / self.dt) for seconds in ends), (0, 0)]
        return Record(np.pad(self.values, rows[: self.values.ndim]), self.dt, name=self.name)
