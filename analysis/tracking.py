"""How far, and how late, one signal follows another."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..support import checks
from ..support.checks import Array
from ..support.errors import ParameterError

_ROW = 64  # samples, into rows of which a history is cut to correlate it
_MOST_SHIFTS = 512  # above which Fourier transforms correlate faster than products of matrices
_AT_ONCE = 8192  # samples of each history, which then stay in the processor's cache


def paired(
    measured: ArrayLike, reference: ArrayLike, *, steady: bool = False
) -> tuple[Array, Array]:
    """Return two histories as equal vectors. The reference moves, or if `steady` is not all 0."""
    a, b = map(np.ascontiguousarray, _vectors(measured, reference))
    _check_ranges([a.min(), b.min()], [a.max(), b.max()], steady=steady)
    return a, b


def _vectors(measured: ArrayLike, reference: ArrayLike) -> tuple[Array, Array]:
    a, b = (np.atleast_1d(np.asarray(signal, float)) for signal in (measured, reference))
    if max(a.ndim, b.ndim) > 1:
        raise ParameterError('The signals must be single channels, such as result["floors[0]"].')
    if a.shape != b.shape or len(a) < 2:
        raise ParameterError(
            f"The signals must be vectors of one length, not of shapes {a.shape} and {b.shape}."
        )
    return a, b


def _check_ranges(low: Any, high: Any, *, steady: bool = False) -> None:
    """Check the least and the greatest values of a history, and then of its reference."""
    if not np.isfinite([low, high]).all():
        raise ParameterError("A signal holds NaN or infinity. Cut that part off.")
    if np.any(low[1] == high[1]) and not (steady and low[1]):
        raise ParameterError("The reference signal never moves, so there is no relative error.")


def rms_error(measured: ArrayLike, reference: ArrayLike, *, keep_mean: bool = False) -> float:
    """Return the normalised root-mean-square error of a history, by default without its mean.

        std(measured − reference) / std(reference)

    That is the benchmarks' formula. It is blind to a steady offset, and so to most of a wrong
    residual drift. For a structure that yields, use `keep_mean`:

        √(Σ (measured − reference)² / Σ reference²)

    Parameters
    ----------
    measured : any unit
        The history to judge, of one channel.
    reference : the same unit
        What it should be, at the same times.
    keep_mean
        Whether the means count, in the error and in the reference.

    Returns
    -------
    float
        A fraction, not a percentage.

    Examples
    --------
    >>> sl.analysis.rms_error([0, 1.5, 0, -1.5], [0, 1, 0, -1])
    0.5
    >>> drifted, true = [2, 3, 2, 1], [1, 2, 1, 0]
    >>> sl.analysis.rms_error(drifted, true)
    0.0
    >>> round(sl.analysis.rms_error(drifted, true, keep_mean=True), 2)
    0.82
    """
    if not keep_mean:
        return relative_errors((measured, reference))[0].item()
    a, b = paired(measured, reference, steady=True)
    error = a - b
    return math.sqrt(np.einsum("i,i", error, error) / np.einsum("i,i", b, b))


def peak_error(measured: ArrayLike, reference: ArrayLike) -> float:
    """Return the largest error of a history, over the peak of its reference.

        max|measured − reference| / max|reference|

    Parameters
    ----------
    measured : any unit
        The history to judge, of one channel.
    reference : the same unit
        What it should be, at the same times.

    Returns
    -------
    float
        A fraction, not a percentage.

    Examples
    --------
    >>> sl.analysis.peak_error([0, 2, 1], [0, 2, 0])
    0.5
    """
    return relative_errors((measured, reference))[1].item()


def relative_errors(*pairs: tuple[ArrayLike, ArrayLike]) -> tuple[Array, Array]:
    """Return the RMS errors and the peak errors of pairs (measured, reference) of one length.

    They are taken piece by piece and side by side, since the logs of a run share their rows.
    """
    measured, references = zip(*(_vectors(*pair) for pair in pairs), strict=True)
    sizes, figures = [], []
    with np.errstate(invalid="ignore"):  # what is not finite is refused below
        for piece in _pieces([*measured, *references]):
            piece[: len(pairs)] -= piece[len(pairs) :]
            sizes.append(piece.shape[1])
            figures.append(np.array([piece.min(1), piece.max(1), *_mean_and_spread(piece)]))
    # Each of these has a row for the errors and one for the references, of each pair and piece.
    lows, highs, means, spreads = np.stack(figures, 2).reshape(4, 2, len(pairs), -1)
    low, high = lows.min(2), highs.max(2)
    _check_ranges(low, high)
    between_pieces = (means - np.average(means, 2, sizes, keepdims=True)) ** 2 @ sizes
    spread, peak = spreads.sum(2) + between_pieces, np.maximum(high, -low)
    return np.sqrt(spread[0] / spread[1]), peak[0] / peak[1]


def _mean_and_spread(rows: Array) -> tuple[Array, list[float]]:
    """Return each row's mean, and its sum of squares about that. The rows are overwritten."""
    means = rows @ np.ones(rows.shape[1]) / rows.shape[1]
    for row, mean in zip(rows, means.tolist(), strict=True):
        row -= mean
    return means, [row.dot(row) for row in rows]


def _pieces(histories: Sequence[Array]) -> Iterator[Array]:
    """Yield copies of histories, one short piece after another, with a row for each history."""
    work = np.empty((len(histories), _AT_ONCE))
    for start in range(0, len(histories[0]), _AT_ONCE):
        piece = work[:, : len(histories[0]) - start]
        for row, history in zip(piece, histories, strict=True):
            row[:] = history[start : start + _AT_ONCE]
        yield piece


def side_by_side(*histories: Array) -> Array:
    """Return copies of histories as rows. Memory that they share is read only once."""
    rows = np.empty((len(histories), len(histories[0])))
    for start in range(0, rows.shape[1], _AT_ONCE):
        for row, history in zip(rows, histories, strict=True):
            row[start : start + _AT_ONCE] = history[start : start + _AT_ONCE]
    return rows


def cumulative_error(measured: ArrayLike, reference: ArrayLike, dt: float) -> Array:
    """Return the cumulative normalised error (CNE) of a history.

        CNE = Σ |measured − reference| dt / max|reference|

    Parameters
    ----------
    measured : any unit
        The history to judge, of one channel.
    reference : the same unit
        What it should be, at the same times.
    dt : s, above 0
        The time between samples.

    Returns
    -------
    array
        The CNE in s up to each sample. The last value is that of the whole test.

    Examples
    --------
    >>> sl.analysis.cumulative_error([0, 2, 1, 1], [0, 2, 0, 0], dt=0.1)
    array([0.  , 0.  , 0.05, 0.1 ])
    """
    a, b = paired(measured, reference)
    return np.cumsum(np.abs(a - b)) * (checks.positive("dt", dt) / np.abs(b).max())


def _centred(history: Array, rows: int) -> Array:
    """Return a history less its mean, cut into rows, with zeros after its end."""
    padded = np.empty(rows * _ROW)
    np.subtract(history, history.mean(), out=padded[: len(history)])
    padded[len(history) :] = 0
    return padded.reshape(rows, _ROW)


def _correlation(a: Array, b: Array, most: int) -> Array:
    """Return, to a factor, Pearson's correlation of a with the middle of b, for each shift.

    A plain sum of products would favour whichever shift takes in more of a signal's ends.
    """
    count, shifts = len(b) - 2 * most, 2 * most + 1
    rows, reach = -(-count // _ROW), -(-2 * most // _ROW) + 1
    padded = _centred(a, rows + reach), _centred(b[most:-most], rows)
    a, middle = padded[0].ravel()[: len(a)], padded[1].ravel()[:count]
    if shifts > _MOST_SHIFTS:
        from scipy.signal import correlate

        products = correlate(a, middle, "valid")
    else:  # each shift's sum lies along a diagonal of a product of matrices
        shifted = (padded[0][k : k + rows, : 2 * most + (1 - k) * _ROW] for k in range(reach))
        pairs = np.hstack([padded[1].T @ each for each in shifted])
        down = np.arange(_ROW)[:, None]
        products = pairs[down, down + np.arange(shifts)].sum(0)
    first, leaving, entering = a[: len(middle)], a[: shifts - 1], a[len(middle) :]
    sums = np.cumsum([first.sum(), *(entering - leaving)])
    squares = np.cumsum([np.einsum("i,i", first, first), *(entering**2 - leaving**2)])
    return products / np.sqrt(np.maximum(squares - sums**2 / len(middle), 1e-300))


def signed_delay(
    measured: ArrayLike, reference: ArrayLike, dt: float, *, longest: float = 0.05
) -> float:
    """Return the time by which a history lags its reference.

    It is the shift that correlates them best, found between samples by a parabola through the peak.

    Parameters
    ----------
    measured : any unit
        The history to judge, of one channel.
    reference : the same unit
        What it should be, at the same times.
    dt : s, above 0
        The time between samples.
    longest : s, above 0
        The largest shift to try, either way. The histories must be at least four times as long.

    Returns
    -------
    float
        The delay in s. A lead is negative.

    Examples
    --------
    >>> t = np.arange(0, 2.3, 0.001)
    >>> round(sl.analysis.signed_delay(np.sin(6 * (t - 0.0125)), np.sin(6 * t), dt=0.001), 5)
    0.0125
    """
    most = math.ceil(checks.positive("longest (s)", longest) / checks.positive("dt (s)", dt))
    delay = lags(measured, reference, most)[1]
    if abs(delay) == most:
        raise ParameterError(f"The delay is {most * dt:g} s or more, either way. Raise longest.")
    return delay * dt


def lags(measured: ArrayLike, reference: ArrayLike, most: int) -> tuple[int, float]:
    """Return the best lag from 0 up, and the best of either sign between samples, in samples."""
    a, b = paired(measured, reference)
    if len(a) < 4 * most:
        raise ParameterError(f"Finding a lag of up to {most} samples takes {4 * most} of them.")
    correlation = _correlation(a, b, most)
    best = int(correlation.argmax())
    between = 0.0
    if 0 < best < 2 * most:  # the top of the parabola through the peak and its neighbours
        before, peak, after = correlation[best - 1 : best + 2]
        between = (before - after) / (2 * (before - 2 * peak + after))
    return int(correlation[most:].argmax()), float(best - most + between)
