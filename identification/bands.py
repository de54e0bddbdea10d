"""Fits each mode in a band of its own by maximum likelihood, whatever the input."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

import numpy as np

from shakeloop.errors import RecordError
from shakeloop.identification.likelihood import Fit
from shakeloop.identification.measurements import Measurements, floor_masses, measure
from shakeloop.identification.modes import Modes, listed, reported
from shakeloop.identification.shapes import mac, scaled_like
from shakeloop.identification.spectra import (
    Complex,
    Spectra,
    poles_of,
    response_density,
    segment_for,
    welch,
)
from shakeloop.identification.subspace import stable_modes
from shakeloop.identification.survey import band_limited, guesses
from shakeloop.solvers.checks import Array
from shakeloop.solvers.progress import progress_bar

_HALF_WIDTHS = 7  # of a peak, that its band reaches to each side
_NARROWEST, _WIDEST = 0.05, 0.45  # of the frequency, to each side
_FEWEST_LINES = 8  # to each side
_TOGETHER = 3  # the most modes in one band
_GUESSED_DAMPING = 0.015
_MISFIT = 0.3


def band_fit(
    data: Any, rate: float | None = None, *, masses: Any = None, frequencies: Any = None
) -> Modes:
    """Identify the modes of a real structure, which may outnumber the channels, band by band.

    Near a mode the response is φ w / (iω − λ) plus a smooth background, so the input need be flat
    only there. Close modes are fitted together. The bands lie around rough `frequencies` in Hz,
    by default those that `ssi` finds.

    >>> frame = blocks.ShearFrame([2, 1], [800, 400], damping=0.02)
    >>> x = sl.response(frame, [0, 0], blocks.Noise(1, rate=50), port="displacement", until=900)
    >>> sl.identification.band_fit(x.values[:, 0], rate=50).damping.round(2)
    array([0.02, 0.02])
    """
    measurements = measure(data, rate)
    masses = floor_masses(masses, measurements)
    start = stable_modes(measurements) if frequencies is None else None
    rough = guesses(frequencies, measurements) if start is None else start.frequencies
    slow = band_limited(measurements, rough[-1])
    start = start or _at_peaks(slow, rough)
    spectra = welch(slow, segment_for(slow, start.frequencies, start.damping))

    bands, lost = [], []
    with progress_bar(len(start), "Fitting", "bands", measurements.progress) as advance:
        for mode in range(len(start)):
            band = _Band(spectra, slow.deviations, start, mode)
            if band.holds_a_mode and not any(band.repeats(other) for other in bands):
                bands.append(band)
            else:
                lost.append(f"{rough[mode]:.4g}")
            advance(1)
    missing = f"The spectra hold no clear mode of its own near {', '.join(lost)} Hz"
    if not bands:
        raise RecordError(f"{missing}. Check the frequencies against the spectra, or use ssi.")
    bands.sort(key=lambda band: band.mode["frequencies"])
    poor = [band.fit.misfit > _MISFIT for band in bands]
    notes = {
        f"{missing}, so none is given there.": bool(lost),
        f"The fit is poor for {listed(poor)}: the band holds another mode or a tone, or the "
        "frequency changes with time or amplitude.": any(poor),
    }
    modes = Modes(
        method="band fit",
        misfit=max(band.fit.misfit for band in bands),
        warnings=tuple(note for note, holds in notes.items() if holds),
        poles=start.poles if not lost else start.poles and _without_clusters(start.poles),
        _spectra=spectra,
        _fitted=[band.curve() for band in bands],
        **{name: np.stack([band.mode[name] for band in bands], -1) for name in bands[0].mode},
    )
    return reported(modes, measurements, masses)


def _without_clusters(poles: Any) -> Any:
    return replace(poles, modes=np.full_like(poles.modes, -1))


def _at_peaks(measurements: Measurements, rough: Array) -> Modes:
    damping = np.full(len(rough), _GUESSED_DAMPING)
    spectra = welch(measurements, segment_for(measurements, rough, damping))
    scale = measurements.deviations
    lines = np.abs(spectra.frequencies[:, None] - rough).argmin(axis=0)
    vectors = np.linalg.eigh(spectra[lines].mixed(np.diag(1 / scale)).density)[1][:, :, -1]
    return Modes(frequencies=rough, damping=damping, complex_shapes=(vectors * scale).T)


class _Band:
    """One mode and its close neighbours, fitted in the few directions that they span."""

    def __init__(self, spectra: Spectra, scale: Array, start: Modes, mode: int) -> None:
        centre, self._spectra = start.frequencies[mode], spectra
        reach = centre * np.clip(_HALF_WIDTHS * start.damping[mode], _NARROWEST, _WIDEST)
        reach = max(reach, _FEWEST_LINES / spectra.segment)
        apart = np.abs(start.frequencies - centre)
        clear = apart - 2 * start.damping * start.frequencies  # of the neighbour's peak
        near = np.argsort(apart)[: np.count_nonzero(clear < reach)]
        if len(near) > _TOGETHER:
            reach, near = max(clear[near[_TOGETHER]], reach / 3), near[:_TOGETHER]
        frequencies, damping = start.frequencies[near], start.damping[near]
        damping = np.maximum(damping, 0.1 / (spectra.segment * frequencies))
        self._lines = spectra.between(centre - reach, centre + reach).around(frequencies, damping)

        mean = self._lines.mixed(np.diag(1 / scale)).density.mean(axis=0)
        values, vectors = (part[..., ::-1][..., : len(near) + 1] for part in np.linalg.eigh(mean))
        # Each direction gets a share of the strongest, so that the likelihood's loading acts on it.
        basis = vectors @ np.fft.fft(np.eye(len(values)), norm="ortho")
        self._to_channels = scale[:, None] * basis * math.sqrt(values[0])
        inward = np.linalg.pinv(self._to_channels * scale[:, None] ** -1) / scale
        shapes = inward @ start.complex_shapes[:, near]
        self._model = _BandModel(self._lines.mixed(inward), frequencies, damping, shapes)
        self.fit = Fit(self._model.spectra, self._model, np.zeros(self._model.size)).improved(80)

        self.mode = self._mode()
        frequency, ratio = self.mode["frequencies"], self.mode["damping"]
        self.holds_a_mode = (
            abs(frequency - centre) < reach
            and ratio * frequency < reach
            and self.mode["frequency_std"] < reach / 5
            and self.mode["damping_std"] < max(0.6 * ratio, 0.1 / (spectra.segment * frequency))
        )

    def _mode(self) -> dict[str, Any]:
        frequencies, damping, shapes = self._model.modes(self.fit.parameters)
        shape = self._to_channels @ shapes[:, :1]

        def quantities(parameters: Array) -> Array:
            frequencies, damping, shapes = self._model.modes(parameters)
            moved = scaled_like(self._to_channels @ shapes[:, :1], shape)
            return np.hstack([frequencies[0], damping[0], moved.real.ravel()])

        deviations = self.fit.deviations(quantities)
        return {
            "frequencies": frequencies[0],
            "damping": damping[0],
            "complex_shapes": shape[:, 0],
            "frequency_std": deviations[0],
            "damping_std": deviations[1],
            "shape_std": deviations[2:],
        }

    def repeats(self, other: _Band) -> bool:
        ours, theirs = self.mode, other.mode
        apart = abs(ours["frequencies"] / theirs["frequencies"] - 1)
        likeness = mac(ours["complex_shapes"], theirs["complex_shapes"]).item()
        return bool(apart < 0.3 * ours["damping"] and likeness > 0.95)

    def curve(self) -> tuple[Array, Array]:
        """Return frequencies and each channel's fitted spectrum."""
        fitted = replace(self.fit.spectra, density=self.fit.density).mixed(self._to_channels)
        return fitted.frequencies, fitted.auto


class _BandModel:
    """t = C (iω − λ)⁻¹ B + D for white inputs, whose level may slope. All zero is the start."""

    def __init__(self, spectra: Spectra, frequencies: Array, damping: Array, shapes: Complex):
        self.spectra, self.frequencies, self.damping = spectra, frequencies, damping
        channels, modes = shapes.shape
        self.shapes = shapes / np.linalg.norm(shapes, axis=0)
        levels = np.einsum("im,lij,jm->lm", self.shapes.conj(), spectra.density, self.shapes).real
        peaks = levels[np.abs(spectra.frequencies[:, None] - frequencies).argmin(0), range(modes)]
        self.heights = np.sqrt(peaks)
        self.floor = math.sqrt(np.quantile(spectra.auto, 0.1) / 2)
        self.offsets = np.log(spectra.frequencies / frequencies[0])[:, None, None]
        self._between = np.tril_indices(modes, -1)
        sizes = [modes, modes, 1, 2 * shapes.size, 2 * len(self._between[0]), 2 * shapes.size]
        self._ends = np.cumsum(sizes)
        self.size = self._ends[-1] + channels**2

    def modes(self, parameters: Array) -> tuple[Array, Array, Complex]:
        f, zeta, _, shapes = np.split(parameters, self._ends)[:4]
        return (
            self.frequencies * np.exp(f * np.maximum(self.damping, 0.01)),
            np.clip(self.damping * np.exp(zeta), 1e-6, 0.9),
            self.shapes + shapes.view(complex).reshape(self.shapes.shape),
        )

    def __call__(self, parameters: Array) -> Complex:
        frequencies, damping, shapes = self.modes(parameters)
        _, _, slope, _, coherence, direct, own = np.split(parameters, self._ends)
        channels, modes = shapes.shape
        poles = poles_of(frequencies, damping)
        B = np.eye(modes, modes + channels, dtype=complex)
        B[self._between] = coherence.view(complex)
        own = own.reshape(channels, channels)
        own = np.eye(channels) + np.tril(own) + 1j * np.triu(own, 1).T
        D = self.floor * np.hstack([direct.view(complex).reshape(shapes.shape), own])
        C = shapes * self.heights * poles.real
        density = response_density(self.spectra.resolvents(poles), poles, B, C, D)
        return density * np.exp(4 * slope * self.offsets)
