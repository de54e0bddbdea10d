"""A signal sampled at equal steps."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from shakeloop.errors import ParameterError, RecordError
from shakeloop.records import units as unit_table
from shakeloop.solvers import checks
from shakeloop.solvers.checks import Array

Selection = int | str | Sequence[int | str]


@dataclass(frozen=True, eq=False, init=False)
class Record:
    """One quantity, sampled every `dt` seconds from t = 0, converted from `units` and kept in SI.

    The units decide the quantity. With neither given, the values are accelerations in m/s².
    A record never changes: its methods return new ones.

    >>> sl.records.Record([0, 1], dt=0.01, units="g").peak
    9.80665
    """

    values: Array  # (n,), or (n, channels)
    dt: float
    quantity: str
    name: str
    channels: tuple[str, ...]  # a name for each
    source: str  # the file and its format

    def __init__(
        self,
        values: Any,
        dt: float,
        *,
        units: str | None = None,
        quantity: str | None = None,
        name: str = "",
        channels: Sequence[str] | None = None,
        source: str = "",
    ) -> None:
        checks.choice("quantity", quantity or "acceleration", unit_table.SI)
        unit = unit_table.named(units or unit_table.SI[quantity or "acceleration"])
        if quantity not in (None, unit.quantity):
            raise ParameterError(f"{units} is a unit of {unit.quantity}, not of {quantity}.")
        checks.positive("dt (s)", dt)
        values = checks.array("values", values)
        if values.ndim not in (1, 2) or len(values) < 2 or not values.size:
            raise ParameterError(f"values must have two or more rows, not shape {values.shape}.")
        if unit.size != 1:
            values = checks.array("values", values * unit.size)
        width = values.size // len(values)
        names = tuple(map(str, range(1, width + 1) if channels is None else channels))
        if len(names) != width:
            raise ParameterError(f"channels has {len(names)} names for {width} channels.")
        vars(self).update(values=values, dt=float(dt), quantity=unit.quantity)
        vars(self).update(name=name, channels=names, source=source)

    def __repr__(self) -> str:
        width = f" × {len(self.channels)} channels" if self.values.ndim == 2 else ""
        return (
            f"<Record {self.name!r}: {self.quantity}, {len(self.values)} samples{width} "
            f"at {self.dt:g} s, peak {self.peak:.4g} {self.units}>"
        )

    @property
    def units(self) -> str:
        """The SI units of `values`."""
        return unit_table.SI[self.quantity]

    @property
    def time(self) -> Array:
        """The time of each sample, in s."""
        return np.arange(len(self.values), dtype=float) * self.dt

    @property
    def duration(self) -> float:
        """The time of the last sample, in s."""
        return (len(self.values) - 1) * self.dt

    @property
    def peak(self) -> float:
        """The largest absolute value, of all channels."""
        return float(np.abs(self.values).max())

    def channel(self, which: Selection) -> Record:
        """Return one channel, by its name or its number from 1, or a list of them.

        >>> sl.records.Record([[1, 2], [3, 4]], 0.1, channels=["NS", "EW"]).channel("EW").values
        array([2., 4.])
        """
        chosen = select(self.channels, which, self.name or "The record")
        values = self.values.reshape(len(self.values), -1)[:, chosen]
        names = [self.channels[k] for k in chosen]
        return self._with(values[:, 0] if len(chosen) == 1 else values, channels=names)

    def padded(self, before: float = 0.0, after: float = 0.0) -> Record:
        """Return the record with so many seconds of zeros at each end.

        >>> sl.records.Record([1, 2], dt=0.5).padded(0.5, 1).values
        array([0., 1., 2., 0., 0.])
        """
        ends = checks.non_negative("before", before), checks.non_negative("after", after)
        rows = [tuple(round(seconds / self.dt) for seconds in ends), (0, 0)]
        return self._with(np.pad(self.values, rows[: self.values.ndim]))

    def _with(self, values: Array, **changes: Any) -> Record:
        kept = {key: value for key, value in vars(self).items() if key != "values"}
        return Record(values, **kept | changes)


def select(names: Sequence[str], which: Selection, owner: str) -> list[int]:
    """Return the indices of channels given by name, in any case, or by number from 1."""
    chosen = []
    for item in [which] if isinstance(which, str) or not np.iterable(which) else which:
        text = str(item).strip()
        found = [] if isinstance(item, Integral) else _matches(names, text)
        if not found and text.isdecimal() and 1 <= int(text) <= len(names):
            found = [int(text) - 1]
        if len(found) != 1:
            raise RecordError(
                f"{owner} has {'more than one' if found else 'no'} channel {item!r}. "
                f"Give a name, or a number from 1: {listing(names)}."
            )
        chosen += found
    if not chosen:
        raise ParameterError(f"Give at least one channel: {listing(names)}.")
    return chosen


def _matches(names: Sequence[str], text: str) -> list[int]:
    """Return the names that equal the text or, failing that, have it as a word."""
    patterns = [re.escape(text), f"(?i){re.escape(text)}"]
    if text and not text.isdecimal():
        patterns.append(rf"(?i)(.*[\W_])?{re.escape(text)}([\W_].*)?")
    found = ([k for k, name in enumerate(names) if re.fullmatch(p, name)] for p in patterns)
    return next(filter(None, found), [])


def listing(names: Sequence[str]) -> str:
    """Return channels as a user may choose them, for a message."""
    shown = [n if n == str(k) else f"{k} ({n})" for k, n in enumerate(names[:24], 1)]
    return ", ".join(shown) + (", …" if len(names) > 24 else "")
