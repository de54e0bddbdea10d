"""Freezes and checks a block's parameters by their annotations."""

from __future__ import annotations

import dataclasses
import math
import re
from functools import cache
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..support import checks
from ..support.errors import ParameterError

Values = ArrayLike  # annotates a parameter that takes a number or an array of them
_KERNELS_TYPES = {"b": bool, "i": np.int64, "u": np.int64, "f": float}  # by numpy's kinds


@cache
def annotated(owner: Any) -> dict[str, frozenset[str]]:
    """Return the words in each parameter's annotation."""
    return {
        field.name: frozenset(re.findall(r"\w+", getattr(field.type, "__name__", str(field.type))))
        for field in dataclasses.fields(owner)
    }


def freeze(block: Any) -> None:
    """Replace lists and arrays by read-only copies, so that the caller's may change afterwards."""
    for name, words in annotated(block.__class__).items():
        value = getattr(block, name)
        if value is None and "None" in words:
            continue
        if isinstance(value, range) or ("Values" in words and _is_table(value)):
            value = np.array(value)
        default = getattr(type(block), name, 0)
        unbounded = isinstance(default, float) and math.isinf(default)
        if name in block.per_channel:
            checks.vector(name, value, infinite=unbounded)
        elif words - {"None"} == {"int"}:
            checks.whole(name, value, -(2**63))
        elif words - {"None"} == {"float"} or isinstance(value, float):
            endless = unbounded and isinstance(value, float) and math.isinf(value)
            checks.number(name, 0 if endless else value)
        if isinstance(value, list | tuple | np.ndarray):
            object.__setattr__(block, name, _frozen(name, value, words, unbounded))


def _is_table(value: object) -> bool:
    """Tell whether a value stands for an array, as a column of pandas does."""
    return hasattr(type(value), "__array__") and not isinstance(value, np.ndarray | np.generic)


def _frozen(name: str, value: Any, words: frozenset[str], unbounded: bool) -> Any:
    items = value.flat[:1] if isinstance(value, np.ndarray) and value.dtype != object else value
    if not all(isinstance(item, Real | np.bool_ | complex | list | np.ndarray) for item in items):
        if not all(isinstance(item, tuple) for item in items):
            return tuple(value)
        if "Values" not in words:
            return tuple(value)
    array = checks.array(name, value, infinite=unbounded)
    if words & {"int", "int64"} and "float" not in words:
        if (array % 1).any():
            raise ParameterError(f"{name} must be whole numbers, not {value!r:.80}.")
        array = array.astype(np.int64)
        array.flags.writeable = False
    return array


def for_kernel(value: Any, words: frozenset[str] | None = None) -> Any:
    """Return a value as a kernel sees it.

    A number given for a parameter is a float unless annotated `int`, so that changing 2 to 2.5
    compiles nothing.
    """
    if isinstance(value, np.ndarray) and value.ndim:
        kind = _KERNELS_TYPES.get(value.dtype.kind)
        return read_only(np.ascontiguousarray(value, kind)) if kind else value
    if isinstance(value, (np.generic, np.ndarray)):
        value = value.item()
    if isinstance(value, (float, int, Real)) and not isinstance(value, bool):
        whole = isinstance(value, int) and (words is None or "int" in words)
        return value if whole else float(value)
    if isinstance(value, list) and value and isinstance(value[0], Real | list):
        return read_only(np.array(value, float))
    return value


def read_only(array: np.ndarray) -> np.ndarray:
    view = array.view()
    view.setflags(write=False)
    return view
