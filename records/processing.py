"""Operations on samples, along the first axis of an array."""

from __future__ import annotations

import warnings

import numpy as np

from shakeloop.errors import ParameterError, ShakeloopWarning
from shakeloop.solvers import checks
from shakeloop.solvers.checks import Array

MOST_VALUES = 100_000_000


def check_length(samples: float, channels: int = 1) -> int:
    """Return the length of a record that is about to be made, unless it is surely a slip."""
    if not 2 <= samples <= MOST_VALUES / channels:
        raise ParameterError(
            f"The record would have {samples:,.0f} samples, and must have from 2 to "
            f"{MOST_VALUES // channels:,}. Times and steps are in seconds."
        )
    return int(samples)


def integral(values: Array, dt: float) -> Array:
    """Integrate from zero, exactly for values that are linear between samples."""
    return _running_sum((values[:-1] + values[1:]) * (dt / 2))


def second_integral(values: Array, dt: float) -> Array:
    """Integrate twice from rest, exactly for values that are linear between samples."""
    rate = integral(values, dt)[:-1]
    return _running_sum(rate * dt + (2 * values[:-1] + values[1:]) * (dt**2 / 6))


def _running_sum(gains: Array) -> Array:
    return np.concatenate([np.zeros_like(gains[:1]), np.cumsum(gains, axis=0)])


def derivative(values: Array, dt: float, order: int) -> Array:
    """Differentiate once or twice by central differences."""
    if len(values) < 3:
        raise ParameterError("A record needs three or more samples to be differentiated.")
    if order == 1:
        return np.gradient(values, dt, axis=0, edge_order=2)
    inner = np.diff(values, 2, axis=0) / dt**2
    return np.concatenate([inner[:1], inner, inner[-1:]])


def without_baseline(values: Array, degree: int, *, by_integral: bool) -> Array:
    """Subtract the polynomial that leaves the least square of the values, or of their integral."""
    checks.whole("degree", degree, 0, min(10, len(values) - 2))
    basis = np.polynomial.legendre.legvander(np.linspace(-1, 1, len(values)), degree).astype(float)
    fit = (integral(basis, 1), integral(values, 1)) if by_integral else (basis, values)
    return values - basis @ np.linalg.lstsq(*fit)[0]


def filtered(
    values: Array, dt: float, highpass: float | None, lowpass: float | None, order: int
) -> Array:
    """Run Butterworth filters forwards and backwards, with the mean held beyond both ends."""
    from scipy import signal

    checks.whole("order", order, 1, 16)
    corners = {"highpass": highpass, "lowpass": lowpass}
    given = {
        kind: checks.positive(f"{kind} (Hz)", f) for kind, f in corners.items() if f is not None
    }
    if not given:
        raise ParameterError("Give a highpass or a lowpass corner, in Hz, or both.")
    if max(given.values()) >= 0.5 / dt:
        raise ParameterError(f"A corner must be below half the sampling rate, {0.5 / dt:g} Hz.")
    if highpass and lowpass and highpass >= lowpass:
        raise ParameterError("highpass is the lower corner of the band, so must be below lowpass.")
    sections = [signal.butter(order, f, kind, fs=1 / dt, output="sos") for kind, f in given.items()]
    pad = int(1.5 * order / min(given.values()) / dt) + 1  # room for the filters to ring down
    check_length(len(values) + 2 * pad, values[0].size)
    mean = values.mean(axis=0)
    padded = np.pad(values - mean, [(pad, pad), (0, 0)][: values.ndim])
    result = signal.sosfiltfilt(np.vstack(sections), padded, axis=0, padtype=None)[pad:-pad]
    return result if highpass else result + mean


def resampled(values: Array, dt: float, new_dt: float, *, keep_peak: bool) -> Array:
    """Interpolate linearly, after removing what a longer step would alias."""
    table = values.reshape(len(values), -1)
    ratio = checks.positive("dt (s)", new_dt) / dt
    count = check_length(np.floor((len(table) - 1) / ratio + 1e-9) + 1, table.shape[1])
    smooth = filtered(table, dt, None, 0.42 / new_dt, 12) if ratio > 1 + 1e-9 else table
    old, new = np.arange(len(table)), np.arange(count) * ratio
    result = np.column_stack([np.interp(new, old, column) for column in smooth.T])
    for before, after in zip(table.T, result.T, strict=True) if keep_peak else ():
        at = int(np.abs(before).argmax())
        peak, nearest = before[at], min(round(at / ratio), count - 1)
        if ratio > 1 and abs(after[nearest] - peak) > 0.2 * abs(peak):
            warnings.warn(
                f"A step of {new_dt:g} s is too long for this record's peak: to keep it, a sample "
                f"was moved from {after[nearest]:.4g} to {peak:.4g}. Use a shorter step, or "
                "keep_peak=False.",
                ShakeloopWarning,
                stacklevel=3,
            )
        np.clip(after, -abs(peak), abs(peak), out=after)
        after[nearest] = peak
    return result.reshape(count, *values.shape[1:])


def rise_time(build_up: Array, dt: float, start: float, end: float) -> float:
    """Return the time in which a rising curve goes between two fractions of its last value."""
    if not build_up[-1]:
        return 0.0
    levels = np.array([start, end]) * build_up[-1]
    after = np.array(
        [np.searchsorted(build_up, levels[0], "right"), np.searchsorted(build_up, levels[1])]
    )
    times = after - (build_up[after] - levels) / (build_up[after] - build_up[after - 1])
    return float(times[1] - times[0]) * dt
