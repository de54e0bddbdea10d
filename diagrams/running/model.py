"""The blocks of a run as plain data, so that a result can say what made it."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable
from functools import lru_cache
from numbers import Number
from typing import Any

import numpy as np

from ...records import Record
from ..lowering.nodes import Node

_USUAL = frozenset({type(None), bool, int, float, str, np.ndarray})  # found without a search
_PLAIN = (str, np.ndarray, np.bool_, Number)


def describe(nodes: Iterable[Node]) -> dict[str, dict[str, Any]]:
    """Return each block's type and parameters, by its name."""
    return {node.name: _parameters(node.block) for node in nodes if node.named}


def _parameters(holder: Any) -> dict[str, Any]:
    described = {"type": type(holder).__name__}
    for name in _public_fields(holder.__class__):
        described[name] = _plain(getattr(holder, name))
    return described


def _plain(value: Any) -> Any:
    if type(value) in _USUAL or isinstance(value, _PLAIN):
        return value
    if isinstance(value, tuple | list):
        return [_plain(item) for item in value]
    if isinstance(value, Record):
        shape = {"npts": len(value.values), "dt": value.dt, "peak": value.peak}
        return {"type": "Record", "name": value.name, "source": value.source} | shape
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return _parameters(value)
    return getattr(value, "__qualname__", type(value).__name__)


@lru_cache(maxsize=256)
def _public_fields(kind: type) -> list[str]:
    return [field.name for field in dataclasses.fields(kind) if field.name[0] != "_"]
