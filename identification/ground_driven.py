"""TAGA: a first estimate, a genetic search around it, and a refinement by maximum likelihood."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from shakeloop.errors import ParameterError
from shakeloop.identification.analytic_signal import decompose
from shakeloop.identification.genetic import Search, evolve
from shakeloop.identification.ground_model import QUANTITIES, Estimate, as_shear_frame, refine
from shakeloop.identification.ground_verdict import MISFIT, objections, weak_modes
from shakeloop.identification.likelihood import Fit
from shakeloop.identification.measurements import PASSBAND, Measurements, floor_masses, measure
from shakeloop.identification.modes import Modes, listed, reported
from shakeloop.identification.shapes import normalised
from shakeloop.identification.spectra import Spectra, segment_for, welch
from shakeloop.identification.survey import band_limited, check_length, resonances
from shakeloop.solvers import checks
from shakeloop.solvers.checks import Array
from shakeloop.solvers.progress import progress_bar

MOST_FLOORS = 20
_BRIEF_SEARCH = Search(generations=60, stall=20)  # the refinement does the rest, and far faster
_OF_UNIT = {"m": QUANTITIES[:1], "m/s": QUANTITIES[1:2], "m/s²": QUANTITIES[2:]}
_DECISIVE = 20  # a gain in log-likelihood that chance does not give


def taga(
    data: Any,
    rate: float | None = None,
    *,
    masses: Any = None,
    quantity: str | None = None,
    refine: bool = True,
    start: Modes | None = None,
    search: Search | None = None,
    seed: int = 0,
) -> Modes:
    """Identify every mode, and the intensity S0, of a structure on white ground acceleration.

    There must be a channel, in SI units, for each of the `masses` (kg). The `quantity` is
    "displacement", "velocity", "acceleration" (absolute) or "relative_acceleration"; left out, it
    is the one that fits. `refine=False` is the paper's method, which ends with the genetic
    `search`. That is centred on `start`, by default TD-ASM's modes; SSI's make it SSI + GA.

    >>> frame = blocks.ShearFrame([2, 1], [800, 400], damping=0.05)
    >>> x = sl.response(frame, [0, 0], blocks.Noise(1, rate=50), port="displacement", until=900)
    >>> modes = sl.identification.taga(x, masses=[2, 1])
    >>> modes.frequencies.round(1), modes.damping.round(2)
    (array([2.3, 4.5]), array([0.05, 0.05]))
    """
    measurements = measure(data, rate)
    masses = _checked(measurements, masses, start)
    checks.whole("seed", seed)
    if quantity is not None:
        checks.choice("quantity", quantity, QUANTITIES)
    peaks = resonances(measurements)
    # Noise may hide the highest modes, which in a uniform frame lie below (2n − 1) f₁.
    slow = band_limited(measurements, max(peaks[-1], (2 * len(masses) - 1) * peaks[0]))
    first = start or decompose(slow, masses)
    guess = Estimate(QUANTITIES[0], masses, first.frequencies, first.damping, first.shapes)
    fitter = _Fitter(slow, guess)

    best = fitter.choose_quantity([quantity] if quantity else _OF_UNIT.get(slow.unit, QUANTITIES))
    guess = replace(guess, quantity=best.quantity)
    search = search or (_BRIEF_SEARCH if refine else Search())
    evolved, fitness = evolve(fitter.lines(guess), guess, search, seed, fitter.progress)
    best, fit = fitter.settle([best, fitter.climb(evolved)])
    check_length(measurements, best.frequencies.min())

    found = objections(best, fit, fitter.progress, lambda: fitter.choose_quantity(QUANTITIES, fit))
    method = "TAGA" if start is None else f"{start.method} + GA".lstrip(" +")
    shown, deviations = best, {} if found else _deviations(best, fit)
    if not found:
        found = weak_modes(best, fit, **deviations)
    if not refine:
        shown, deviations, found = evolved, {}, found or _stopped_short(evolved, best)
        method += " (GA only)" * (start is None)
    modes = Modes(
        method=method,
        frequencies=shown.frequencies,
        damping=shown.damping,
        complex_shapes=shown.shapes + 0j,
        S0=shown.S0,
        masses=masses,
        quantity=best.quantity,
        misfit=fit.misfit,
        warnings=tuple(found),
        fitness=fitness,
        _spectra=fit.spectra,
        _fitted=[(fit.spectra.frequencies, fit.density if refine else shown.density(fit.spectra))],
        **deviations,
    )
    return reported(modes, measurements, masses)


def _checked(measurements: Measurements, masses: Any, start: Any) -> Array:
    if masses is None:
        raise ParameterError(
            "TAGA needs the masses, one in kg for each channel. Without masses, use ssi."
        )
    if (floors := measurements.channels) > MOST_FLOORS:
        raise ParameterError(f"TAGA takes up to {MOST_FLOORS} channels, not {floors}. Use ssi.")
    if start is not None and not isinstance(start, Modes):
        raise ParameterError("start must be the result of a method, such as ssi(data).")
    if start is not None and (start.shapes.shape != (floors, floors) or np.isnan(start.damping).any()):
        raise ParameterError(
            f"start has {len(start)} modes of {len(start.shapes)} channels, and TAGA needs "
            f"{floors} of {floors}, with damping. Leave start out to begin from TD-ASM."
        )
    return floor_masses(masses, measurements)


class _Fitter:
    """Climbs from several starts, as the likelihood has more than one maximum."""

    def __init__(self, measurements: Measurements, guess: Estimate) -> None:
        self.measurements, self.guess = measurements, guess
        self.progress = False if measurements.quiet else None
        self.spectra = self._welch(guess)

    def _welch(self, estimate: Estimate) -> Spectra:
        segment = segment_for(self.measurements, estimate.frequencies, estimate.damping)
        return welch(self.measurements, segment, PASSBAND * self.measurements.rate)

    def lines(self, *estimates: Estimate) -> Spectra:
        frequencies = np.concatenate([estimate.frequencies for estimate in estimates])
        damping = np.concatenate([estimate.damping for estimate in estimates])
        band = self.spectra.between(frequencies.min() / 4, 1.5 * frequencies.max())
        return (band if len(band) > 8 else self.spectra).around(frequencies, damping)

    def climb(self, estimate: Estimate) -> Estimate:
        for _ in range(2):  # the fine lines follow the peaks as they move
            estimate, _fit = refine(self.lines(estimate, self.guess), estimate, steps=12)
        return estimate

    def ranked(self, estimates: Sequence[Estimate]) -> list[tuple[Estimate, Fit]]:
        lines = self.lines(*estimates)
        fits = [refine(lines, estimate, steps=3) for estimate in estimates]
        return sorted(fits, key=lambda pair: pair[1].cost)

    def choose_quantity(self, quantities: Sequence[str], beat: Fit | None = None) -> Estimate:
        starts = [start for start in (self.guess, as_shear_frame(self.guess)) if start]
        starts = [replace(start, quantity=name) for name in quantities for start in starts]
        climbed = []
        with progress_bar(len(starts), "Fitting", "starts", self.progress) as advance:
            for start in starts:
                climbed.append(self.climb(start))
                advance(1)
        (best, fit), *others = self.ranked(climbed)
        rivals = [(other, its) for other, its in others if other.quantity != best.quantity]
        close = rivals and rivals[0][1].cost < fit.cost + _DECISIVE
        if close and beat is None and fit.misfit < MISFIT:
            raise ParameterError(
                f"The data fit {best.quantity} and {rivals[0][0].quantity} equally well. Give the "
                "quantity that was measured."
            )
        return best

    def settle(self, estimates: Sequence[Estimate]) -> tuple[Estimate, Fit]:
        """Refine the best estimate to the end, on spectra of the resolution that it calls for."""
        best = self.ranked(estimates)[0][0]
        self.spectra = self._welch(best)
        best, fit = refine(self.lines(best), best)
        return best, fit


def _deviations(best: Estimate, fit: Fit) -> dict[str, Any]:
    def quantities(parameters: Array) -> Array:
        at = fit.model.estimate(parameters)  # type: ignore[attr-defined]
        return np.hstack([at.S0, at.frequencies, at.damping, normalised(at.shapes).ravel()])

    deviations = fit.deviations(quantities)
    rows = deviations[1:].reshape(-1, len(best.masses))
    names = {"S0_std": float(deviations[0]), "frequency_std": rows[0], "damping_std": rows[1]}
    return names | {"shape_std": rows[2:]}


def _stopped_short(evolved: Estimate, best: Estimate) -> list[str]:
    ours, theirs = np.argsort(evolved.frequencies), np.argsort(best.frequencies)
    wrong = np.abs(evolved.frequencies[ours] / best.frequencies[theirs] - 1) > 0.02
    wrong |= np.abs(evolved.damping[ours] / best.damping[theirs] - 1) > 0.3
    warning = (
        f"The genetic search ended far from the most likely values for {listed(wrong)}: its range "
        "is too narrow, it stalled, or noise misled it. Use the refinement."
    )
    return [warning] if wrong.any() else []
