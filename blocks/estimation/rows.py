"""Arithmetic on rows that hold one value for each particle.

Each loop runs over the shortest row, which lets the compiler drop its bounds checks and use
vector instructions.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ...solvers.kernels import apart
from ...solvers.noise import normal, uniform

Row = Any
_INFINITY = 0x7FF << 52  # its bits


def shortest(a: Row, b: Row, c: Row, d: Row, e: Row, f: Row) -> int:
    """Return how far a loop over six rows may run."""
    return min(min(min(len(a), len(b)), min(len(c), len(d))), min(len(e), len(f)))


@apart
def fill(out: Row, value: float) -> None:
    for i in range(len(out)):
        out[i] = value


@apart
def copy(out: Row, a: Row) -> None:
    for i in range(min(len(out), len(a))):
        out[i] = a[i]


@apart
def shift(out: Row, value: float) -> None:
    for i in range(len(out)):
        out[i] += value


@apart
def offset(out: Row, a: Row, value: float) -> None:
    """out = a + value."""
    for i in range(min(len(out), len(a))):
        out[i] = a[i] + value


@apart
def scale(out: Row, factor: float) -> None:
    for i in range(len(out)):
        out[i] *= factor


@apart
def combine(out: Row, a: Row, factor: float, b: Row) -> None:
    """out = a + factor b."""
    for i in range(min(min(len(out), len(a)), len(b))):
        out[i] = a[i] + factor * b[i]


@apart
def add(out: Row, factor: float, a: Row) -> None:
    """out += factor a."""
    for i in range(min(len(out), len(a))):
        out[i] += factor * a[i]


@apart
def multiply(out: Row, a: Row, b: Row) -> None:
    for i in range(min(min(len(out), len(a)), len(b))):
        out[i] = a[i] * b[i]


@apart
def add_product(out: Row, factor: float, a: Row, b: Row) -> None:
    """out += factor a b."""
    for i in range(min(min(len(out), len(a)), len(b))):
        out[i] += factor * a[i] * b[i]


@apart
def add_uniform(out: Row, spread: float, stream: int, tick: int, first: int) -> None:
    """Add uniform noise whose standard deviation is `spread`, drawn from number `first` on."""
    width = math.sqrt(12) * spread
    for i in range(len(out)):
        out[i] += width * (uniform(stream, tick, first + i) - 0.5)


@apart
def add_normal(out: Row, spread: float, stream: int, tick: int, first: int) -> None:
    """The same, for normal noise."""
    for i in range(len(out)):
        out[i] += spread * normal(stream, tick, first + i)


@apart
def sum_products(out: Row, A: Row, a: int, B: Row, b: int) -> None:
    """out = Σ A[k, a] B[k, b], for two matrices of rows. Each pass over `out` takes two terms."""
    if not (0 <= a < A.shape[1] and 0 <= b < B.shape[1]):
        return
    terms, count = min(len(A), len(B)), min(len(out), min(A.shape[2], B.shape[2]))
    odd = terms % 2
    for i in range(count if odd else 0):
        out[i] = A[0, a, i] * B[0, b, i]
    for k in range(odd, terms, 2):
        for i in range(count):
            before = out[i] if k else 0.0
            out[i] = before + A[k, a, i] * B[k, b, i] + A[k + 1, a, i] * B[k + 1, b, i]


@apart
def slope(out: Row, start: Row, step: float) -> None:
    """out = (out − start) / step."""
    for i in range(min(len(out), len(start))):
        out[i] = (out[i] - start[i]) / step


@apart
def gather(out: Row, a: Row, places: Row) -> None:
    """out = a[places]."""
    for i in range(min(len(out), len(places))):
        if 0 <= places[i] < len(a):
            out[i] = a[places[i]]


@apart
def temper(out: Row, power: float) -> None:
    """Raise to a power from 0 to 1, but leave zeros. The usual powers need no slow call of pow."""
    if power == 0:
        for i in range(len(out)):
            out[i] = 1.0 if out[i] else 0.0
    elif power == 0.5:
        for i in range(len(out)):
            out[i] = math.sqrt(out[i])
    elif power < 1:
        for i in range(len(out)):
            out[i] **= power


def decay(x: float) -> float:
    """Return exp(−x) for x ≥ 0, and no less than 1e-100. Unlike math.exp, it can be vectorised."""
    z = min(x, 230.0) / -1024
    y = 1 + z * (1 + z * (1 / 2 + z * (1 / 6 + z * (1 / 24 + z * (1 / 120 + z * (1 / 720))))))
    return _eighth_power(_eighth_power(_eighth_power(y * y)))


def _eighth_power(y: float) -> float:
    fourth = (y * y) * (y * y)
    return fourth * fourth


@apart
def finite_total(a: Row) -> float:
    result = 0.0
    for i in range(len(a)):
        value = a[i]
        result += value if abs(value) < math.inf else 0.0
    return result


@apart
def least(a: Row) -> float:
    """Return the least of numbers that are 0 or more.

    As whole numbers their bits are in the same order, and those the compiler can vectorise.
    """
    bits, result = a.view(np.int64), _INFINITY
    for i in range(len(bits)):
        result = min(result, bits[i])
    return float(np.int64(result).view(np.float64))


@apart
def dot(a: Row, b: Row) -> float:
    result = 0.0
    for i in range(min(len(a), len(b))):
        result += a[i] * b[i]
    return result


@apart
def weighted_dot(a: Row, b: Row, weights: Row) -> float:
    result = 0.0
    for i in range(min(min(len(a), len(b)), len(weights))):
        result += a[i] * weights[i] * b[i]
    return result


@apart
def are_whole(a: Row) -> bool:
    fractions = 0
    for i in range(len(a)):
        fractions += a[i] != np.floor(a[i])
    return fractions == 0


@apart
def zero_nans(out: Row) -> None:
    for i in range(len(out)):
        out[i] = 0.0 if np.isnan(out[i]) else out[i]


@apart
def reflect(out: Row, low: float, high: float) -> int:
    """Mirror the values that lie beyond the limits, and count them."""
    outside = 0
    for i in range(len(out)):
        value = out[i]
        outside += (value < low) | (value > high)
        out[i] = min(max(min(max(value, 2 * low - value), 2 * high - value), low), high)
    return outside


@apart
def moments(values: Row, weights: Row) -> tuple[float, float]:
    """Return the mean and the variance, for weights that add up to one."""
    origin = dot(values, weights)  # sums about the mean keep their digits
    first = second = 0.0
    for i in range(min(len(values), len(weights))):
        term = weights[i] * (values[i] - origin)
        first += term
        second += term * (values[i] - origin)
    return origin + first, max(second - first * first, 0.0)
