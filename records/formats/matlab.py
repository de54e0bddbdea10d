"""MATLAB files: a matrix of time and values, as Simulink's From File takes, or separate vectors."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from shakeloop.errors import RecordError
from shakeloop.records import units
from shakeloop.records.formats import columns, headers, stamps
from shakeloop.records.formats.headers import Label
from shakeloop.records.formats.source import Channel, Source
from shakeloop.solvers.checks import Array

NAME = "MATLAB"
_DEEPEST = 8  # structures within structures


def recognises(source: Source) -> bool:
    version_4 = rb"(?s)[\0\n\x14\x1e\x28\x32\x01]\0\0\0.{8}[\0\1]\0\0\0[\2-\x40]\0\0\0[A-Za-z]"
    is_5_or_later = source.magic.startswith(b"MATLAB") and source.magic[126:128] in (b"IM", b"MI")
    return is_5_or_later or bool(re.match(version_4, source.magic))


def read(source: Source) -> list[Channel]:
    with source.through("scipy", NAME):
        loaded = _hdf5(source) if source.magic.startswith(b"MATLAB 7.3") else _classic(source)
        variables = dict(_flattened(loaded, ""))
    arrays = {k: v.astype(float) for k, v in variables.items() if v.dtype.kind in "iuf"}
    scalars = {_last(k).lower(): v.item() for k, v in arrays.items() if v.size == 1}
    dt = scalars.get("dt") or (1 / scalars["fs"] if scalars.get("fs") else None)
    stated = {_parent(k): str(v) for k, v in variables.items() if _last(k) in ("unit", "units")}
    tables = {
        name: (array.T if array.shape[0] < array.shape[-1] else array).reshape(max(array.shape), -1)
        for name, array in arrays.items()
        if array.ndim in (1, 2) and array.size > 1
    }
    clocks = {
        name: tables.pop(name)
        for name, table in list(tables.items())
        if table.shape[1] == 1
        and re.fullmatch(r"(?i)t|tt|tout|time\w*", _last(name))
        and stamps.look_like_times(table[:, 0])
    }
    if not tables:
        raise source.error(
            "it holds no vector or matrix of real numbers. Save time and values as a plain matrix, "
            "not as a timeseries or a table."
        )
    # Beside a series that has its times, a shorter array is a parameter.
    timed = [t for t in tables.values() if any(len(c) == len(t) for c in clocks.values())]
    longest = max(map(len, timed or tables.values()))
    found = []
    for name, table in tables.items():
        if len(table) >= min(longest, 32):
            found += _channels(source, name, table, clocks, dt)
    for channel in found:
        channel.unit = channel.unit or units.find(stated.get(_parent(channel.name), ""))
    return found


def _channels(
    source: Source, name: str, table: Array, clocks: Mapping[str, Array], dt: float | None
) -> list[Channel]:
    def refuse(message: str, row: int) -> RecordError:
        return source.error(f"in {name!r}, at sample {row + 1}, {message}")

    heading = headers.label(name)
    labels = None
    fitting = [key for key, clock in clocks.items() if len(clock) == len(table)]
    if fitting and columns.time_and_counters(table, None)[0] is None:
        key = min(fitting, key=lambda key: _parent(key) != _parent(name))
        labels = [Label("time", seconds=headers.label(_last(key)).seconds)]
        labels += [Label(str(k + 1)) for k in range(table.shape[1])]
        table = np.column_stack([clocks[key], table])
    try:
        found = columns.channels(source, table, labels, refuse, dt)
    except RecordError as fault:
        return [Channel(name, np.empty(0), fault=fault)]
    for channel in found:
        channel.name = name if len(found) == 1 else f"{name} {channel.name}"
        channel.unit, channel.quantity = heading.unit, units.quantity_in(name)
    return found


def _parent(name: str) -> str:
    return name.rpartition(".")[0]


def _last(name: str) -> str:
    return name.rpartition(".")[2]


def _classic(source: Source) -> dict[str, Any]:
    from scipy import io

    with source.path.open("rb") as file:
        source.check_size(sum(math.prod(shape) for _, shape, _ in io.whosmat(file)))
        file.seek(0)
        return io.loadmat(file, simplify_cells=True)


def _hdf5(source: Source) -> dict[str, Any]:
    import h5py

    found = {}

    def collect(name: str, item: Any) -> None:
        if isinstance(item, h5py.Dataset) and not name.startswith("#") and not item.external:
            found[name.replace("/", ".")] = item

    with h5py.File(source.path, "r") as file:
        file.visititems(collect)
        source.check_size(sum(item.size for item in found.values()))
        return {
            name: "".join(map(chr, item[()].ravel()))
            if item.attrs.get("MATLAB_class") == b"char"
            else item[()].squeeze()
            for name, item in found.items()
        }


def _flattened(variables: Mapping[str, Any], prefix: str) -> Iterator[tuple[str, np.ndarray]]:
    for name, value in variables.items():
        if isinstance(value, Mapping) and prefix.count(".") < _DEEPEST:
            yield from _flattened(value, f"{prefix}{name}.")
        elif isinstance(value, np.ndarray | float | int | str) and not name.startswith("__"):
            yield prefix + name, np.asarray(value)
