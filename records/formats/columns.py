"""Tells what the columns of a table are: time, channels, or one series wrapped into rows."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from shakeloop.errors import RecordError
from shakeloop.records import units
from shakeloop.records.formats import stamps
from shakeloop.records.formats.headers import Label
from shakeloop.records.formats.source import Channel, Source, option
from shakeloop.solvers.checks import Array


def channels(
    source: Source,
    table: Array,
    labels: Sequence[Label] | None,
    refuse: Callable[[str, int], RecordError],
    dt: float | None = None,
    seconds: float = 1.0,
) -> list[Channel]:
    """Return the columns other than time and row numbers. `dt` and `seconds` are the header's."""
    source.check_size(table.size, table.shape[1])
    clock, counters = time_and_counters(table, labels)
    kept = [k for k in range(table.shape[1]) if k != clock and k not in counters]
    if not kept:
        raise refuse("there is a column of times, but none of values.", 0)
    values = table[:, kept]
    for column in counters if clock is None else ():
        if (skips := np.diff(table[:, column]) != table[1, column] - table[0, column]).any():
            message = f"column {column + 1} counts the samples unevenly. Mend the gap."
            raise refuse(message, int(skips.argmax()) + 1)
    if clock is not None:
        heading = labels[clock] if labels else Label("")
        if heading.unknown and not (source.dt or dt):
            message = f"the unit of time {heading.unknown!r} is not known. Give {option('dt')}."
            raise refuse(message, 0)
        if not heading.unknown:
            times = table[:, clock] * (heading.seconds or seconds)
            values, step = stamps.evenly(source, times, values, refuse)
            if dt and abs(dt - step) > 0.01 * step and not (source.dt or source.resample):
                raise refuse(
                    f"the header states a step of {dt:g} s, but the time stamps are {step:g} s "
                    f"apart. To trust them, give {option('dt', step)}.",
                    0,
                )
            dt = step
    found = []
    for k, column in enumerate(kept):
        heading = labels[column] if labels else Label(str(k + 1))
        quantity = units.quantity_in(heading.name)
        found.append(Channel(heading.name or str(k + 1), values[:, k], dt, heading.unit, quantity))
    return found


def time_and_counters(table: Array, labels: Sequence[Label] | None) -> tuple[int | None, list[int]]:
    """Return the column of times, if any, and those that only count the rows."""
    if table.shape[1] == 1:
        return (0 if labels and labels[0].is_time and _rises(table, 0) else None), []
    counters = [k for k, each in enumerate(labels or ()) if each.is_counter and _counts(table, k)]
    for k, each in enumerate(labels or ()):
        if each.is_time and (k == 0 or _rises(table, k)):
            # Whole numbers under a bare "time" are as likely to be ms or ticks as seconds.
            if not each.seconds and _counts(table, k):
                return None, [*counters, k]
            return k, counters
    for k in range(min(2, table.shape[1] - 1)):
        if (labels and labels[k].unit) or not _rises(table, k):
            break
        if not _counts(table, k):
            return k, counters
        counters.append(k)
    return None, counters


def _rises(table: Array, column: int) -> bool:
    return stamps.look_like_times(table[:, column])


def _counts(table: Array, column: int) -> bool:
    return not (table[:1000, column] % 1).any() and _rises(table, column)


def runs_along_rows(table: Array) -> bool:
    """Whether the values can only be one series, wrapped.

    Then the step from the end of a row to the start of the next is like any step within a row,
    and all are much smaller than the steps down a column. Separate channels, however alike,
    do not join up at the ends of rows.
    """
    if len(table) < 20:
        return False
    along = np.abs(np.diff(table.ravel()[: -table.shape[1] + 1 or None]))
    along = along.reshape(-1, table.shape[1]).mean(axis=0)
    down = np.abs(np.diff(table, axis=0)).mean()
    return bool(along.max() < 0.7 * down and along.max() < 1.5 * along.min())


def runs_down_columns(table: Array) -> bool:
    """Whether the columns differ in size, or each is smoother than the rows are."""
    if len(table) < 20:
        return False
    sizes = np.abs(table).mean(axis=0)
    down, along = (np.abs(np.diff(table, axis=axis)).mean() for axis in (0, 1))
    return bool(down < 0.8 * along or sizes.max() > 2 * sizes.min())
