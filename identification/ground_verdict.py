"""Whether the single white ground input explains the data, and if not, why not."""

from __future__ import annotations

from typing import Any

import numpy as np

from shakeloop.identification.ground_fit import GroundFitter
from shakeloop.identification.ground_model import QUANTITIES, Estimate, refine
from shakeloop.identification.likelihood import Fit
from shakeloop.identification.modes import listed
from shakeloop.solvers.checks import Array

MISFIT = 0.12
DECISIVE = 20  # a gain in log-likelihood that chance does not give
_WRONG_MASS = 0.03


def objections(best: Estimate, fit: Fit, fitter: GroundFitter) -> list[str]:
    """Return the reason, if there is one, why the estimate cannot be believed."""
    freed, freed_fit = refine(fit.spectra, best, steps=25, free_masses=True)
    masses = freed.masses * best.masses.sum() / freed.masses.sum()
    gain = fit.cost - freed_fit.cost
    if (
        freed_fit.misfit < MISFIT
        and gain > DECISIVE + 2 * len(masses)
        and np.abs(np.log(masses / best.masses)).max() > _WRONG_MASS
    ):
        suggested = ", ".join(f"{float(f'{mass:.3g}'):g}" for mass in masses)
        return [
            f"The masses do not fit the data, which suggest {suggested} kg for the same total. "
            "Check the masses and their order against the channels, or use ssi."
        ]
    if fit.misfit < MISFIT:
        return []
    untried = [name for name in QUANTITIES if name not in fitter.tried]
    for other, its in fitter.best_of_each(untried)[:1] if untried else ():
        if its.misfit < MISFIT:
            return [f"The data do not fit {best.quantity}. Give the quantity {other.quantity}."]
    return [
        "A single white ground input does not fit the data: the spectra are off by "
        f"{fit.misfit:.0%}, so these values are not to be trusted. The input is coloured or acts "
        "on the floors, there are more modes than channels, or a sensor is dead or miscalibrated. "
        "Use ssi or band_fit."
    ]


def weak_modes(
    best: Estimate,
    fit: Fit,
    rivals: list[Estimate],
    frequency_std: Array,
    damping_std: Array,
    **_: Any,
) -> list[str]:
    """Name the modes that follow from the model more than from the data."""
    order = np.argsort(best.frequencies)
    vague = (frequency_std > 0.02 * best.frequencies) | (damping_std > 0.35 * best.damping)
    for rival in rivals:
        vague |= (
            np.abs(best.frequencies[:, None] - rival.frequencies).min(axis=1) > 4 * frequency_std
        )
    beyond = best.frequencies > fit.spectra.frequencies[-1] + fit.spectra.spread[-1]
    causes = {
        "the band that this sampling rate resolves ends below. Sample faster": beyond,
        "noise hides it, or the ground hardly excites it. Record for longer": vague & ~beyond,
    }
    return [
        f"The data say little of {listed(modes[order])}, so trust neither values nor errors: {cause}."
        for cause, modes in causes.items()
        if modes.any()
    ]
