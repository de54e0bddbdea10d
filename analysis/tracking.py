"""How far, and how late, one signal follows another."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from shakeloop.errors import ParameterError
from shakeloop.solvers import checks
from shakeloop.solvers.checks import Array

_ROW = 128


def paired(measured: Any, reference: Any) -> tuple[Array, Array]:
    """Return two histories as equal vectors, of which the reference moves."""
    a, b = (np.ascontiguousarray(signal, float) for signal in (measured, reference))
    if a.ndim != 1 or a.shape != b.shape or len(a) < 2:
        raise ParameterError(
            f"The signals must be vectors of one length, not of shapes {a.shape} and {b.shape}."
        )
    low, high = b.min(), b.max()
    if not np.isfinite([a.min(), a.max(), low, high]).all():
        raise ParameterError("A signal holds NaN or infinity. Cut that part off.")
    if low == high:
        raise ParameterError("The reference signal never moves, so there is no relative error.")
    return a, b


def rms_error(measured: Any, reference: Any) -> float:
    """Return std(measured − reference) / std(reference), as a fraction.

    >>> sl.analysis.rms_error([0, 1.5, 0, -1.5], [0, 1, 0, -1])
    0.5
    """
    return relative_errors(measured, reference)[0]


def peak_error(measured: Any, reference: Any) -> float:
    """Return max|measured − reference| / max|reference|, as a fraction.

    >>> sl.analysis.peak_error([0, 2, 1], [0, 2, 0])
    0.5
    """
    return relative_errors(measured, reference)[1]


def relative_errors(measured: Any, reference: Any) -> tuple[float, float]:
    """Return the RMS error and the peak error."""
    a, b = paired(measured, reference)
    error = a - b
    peak = max(error.max(), -error.min()) / max(b.max(), -b.min())
    error -= error.mean()
    spread = np.einsum("i,i", error, error)  # unlike a dot product, the same on any thread count
    np.subtract(b, b.mean(), out=error)
    return float(np.sqrt(spread / np.einsum("i,i", error, error))), float(peak)


def cumulative_error(measured: Any, reference: Any, dt: float) -> Array:
    """Return CNE = Σ |measured − reference| dt / max|reference| up to each sample, in s.

    The last value is that of the whole test.

    >>> sl.analysis.cumulative_error([0, 2, 1, 1], [0, 2, 0, 0], dt=0.1)
    array([0.  , 0.  , 0.05, 0.1 ])
    """
    a, b = paired(measured, reference)
    return np.cumsum(np.abs(a - b)) * (checks.positive("dt", dt) / np.abs(b).max())


def _correlation(a: Array, b: Array, shifts: range) -> Array:
    """Return Σ a[i + shift] b[i] for each shift, with the ends of a held."""
    padded = np.pad(a - a.mean(), (max(0, -shifts.start), max(0, shifts.stop - 1)), "edge")
    if len(shifts) > _ROW:
        return np.correlate(padded, b - b.mean(), "valid")
    # As one product of matrices, whose diagonals are then summed, this is five times faster.
    spare = -len(b) % _ROW
    rows = np.pad(b - b.mean(), (0, spare)).reshape(-1, _ROW)
    windows = sliding_window_view(np.pad(padded, (0, spare)), _ROW + len(shifts) - 1)[::_ROW]
    products = rows.T @ np.ascontiguousarray(windows)
    return np.array([np.trace(products, k) for k in range(len(shifts))])


def lag(measured: Any, reference: Any, most: int) -> int:
    """Return the lag, from 0 to `most` samples, at which the signals correlate best.

    >>> sl.analysis.lag([0, 0, 0, 1, 0], [0, 1, 0, 0, 0], most=3)
    2
    """
    return lags(measured, reference, most)[0]


def signed_delay(measured: Any, reference: Any, dt: float, most: int) -> float:
    """Return the delay in s, between samples too and negative for a lead, within ±`most` samples.

    >>> t = np.arange(0, 20, 0.01)
    >>> pulse = lambda t: np.exp(-((t - 10) ** 2))
    >>> round(sl.analysis.signed_delay(pulse(t + 0.025), pulse(t), dt=0.01, most=10), 3)
    -0.025
    """
    return lags(measured, reference, most)[1] * checks.positive("dt", dt)


def lags(measured: Any, reference: Any, most: int) -> tuple[int, float]:
    """Return the best lag from 0 up, and the best of either sign between samples, in samples."""
    most = checks.whole("most", most, 1)
    correlation = _correlation(*paired(measured, reference), range(-most, most + 1))
    best = int(correlation.argmax())
    between = 0.0
    if 0 < best < 2 * most:  # the top of the parabola through the peak and its neighbours
        before, peak, after = correlation[best - 1 : best + 2]
        between = (before - after) / (2 * (before - 2 * peak + after))
    return int(correlation[most:].argmax()), float(best - most + between)
