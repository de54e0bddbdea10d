"""Checks of users' values, which name the value and say what it must be."""

from __future__ import annotations

import difflib
import math
from collections.abc import Iterable
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .errors import ParameterError

Array = NDArray[np.float64]


def number(name: str, value: Any) -> float:
    """Return `value` as a finite float."""
    if not isinstance(value, (float, int, Real)) or not math.isfinite(value):
        raise ParameterError(f"{name} must be a finite number, not {value!r}.")
    return float(value)


def positive(name: str, value: Any) -> float:
    """Return `value` as a float above zero."""
    if number(name, value) <= 0:
        raise ParameterError(f"{name} must be above zero, not {value}.")
    return float(value)


def non_negative(name: str, value: Any) -> float:
    """Return `value` as a float of zero or more."""
    if number(name, value) < 0:
        raise ParameterError(f"{name} must be zero or more, not {value}.")
    return float(value)


def whole(name: str, value: Any, least: int = 0, most: float = math.inf) -> int:
    """Return `value` as an int within the limits."""
    if not isinstance(value, Integral) or not least <= int(value) <= most:
        limits = f"of {least} or more" if most == math.inf else f"from {least} to {most}"
        raise ParameterError(f"{name} must be a whole number {limits}, not {value!r}.")
    return int(value)


def array(name: str, value: Any, *, infinite: bool = False) -> Array:
    """Return a read-only float copy of `value`, free of NaN and, unless allowed, of infinity."""
    try:
        if value is None or (not isinstance(value, (float, int)) and np.iscomplexobj(value)):
            raise TypeError
        result = np.array(value, dtype=float, order="C")
    except (TypeError, ValueError):
        raise ParameterError(
            f"{name} must be real numbers, in rows of equal length, not {value!r:.80}."
        ) from None
    good = ~np.isnan(result) if infinite else np.isfinite(result)
    if np.count_nonzero(good) < result.size:
        index = np.argwhere(~good)[0].tolist()
        raise ParameterError(
            f"{name}{index or ''} is {result[tuple(index)]}. Replace it with a finite number."
        )
    result.setflags(write=False)
    return result


def vector(name: str, value: Any, size: int | None = None, *, infinite: bool = False) -> Array:
    """Return `value` as a vector. Where `size` is given, one number stands for every element."""
    result = array(name, value, infinite=infinite)
    if result.ndim > 1 or result.size == 0:
        raise ParameterError(f"{name} must be a number or a flat list, not shape {result.shape}.")
    if size is not None and result.ndim == 0:
        return array(name, np.full(size, result), infinite=infinite)
    if size is not None and result.size != size:
        raise ParameterError(f"{name} has {result.size} values. Give {size}, or one number.")
    return result.reshape(-1)


def matrix(name: str, value: Any, rows: int | None = None, columns: int | None = None) -> Array:
    """Return `value` as a matrix, with these numbers of rows and columns where they are given."""
    result = np.atleast_2d(array(name, value))
    wanted = (rows or result.shape[0], columns or result.shape[1])
    if result.shape != wanted:
        raise ParameterError(f"{name} has shape {result.shape}, but must have shape {wanted}.")
    return result


def bounds(value: Any) -> Array:
    """Return `value` as rows of (low, high)."""
    limits = matrix("bounds", value, columns=2)
    if (limits[:, 0] >= limits[:, 1]).any():
        raise ParameterError(
            f"bounds must be pairs (low, high) with low < high, not {limits.tolist()}."
        )
    return limits


def choice(name: str, value: Any, options: Iterable[Any]) -> None:
    """Refuse a `value` that is not among the options."""
    options = list(options)
    if value not in options:
        raise ParameterError(
            f"{name} must be one of {', '.join(map(repr, options))}, not {value!r}."
        )


def suggestion(name: Any, known: Iterable[str]) -> str:
    """Return a sentence that offers the nearest known name, or else lists them."""
    known = list(known)
    if close := difflib.get_close_matches(str(name), known, n=1):
        return f"Did you mean {close[0]!r}?"
    more = ", …" if len(known) > 20 else ""
    return f"Choose from: {', '.join(known[:20])}{more}." if known else "There are none."
