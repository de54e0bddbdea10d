"""Fits random degrading specimens from noisy virtual tests, and predicts another record's force."""

from __future__ import annotations

import time

import numpy as np

import shakeloop as sl
from shakeloop.structures import DegradingBoucWen, force_history

SPECIMENS, RATE, MASS, STIFFNESS = 20, 200, 2e4, 4e6


def specimen(draw: np.random.Generator) -> DegradingBoucWen:
    beta = draw.uniform(0.3, 0.9)
    return DegradingBoucWen(
        STIFFNESS,
        yield_force=draw.uniform(3e4, 6e4),
        hardening=draw.uniform(0.02, 0.15),
        exponent=draw.uniform(1, 3),
        beta=beta,
        gamma=1 - beta,
        strength_loss=draw.uniform(0, 0.01),
        stiffness_loss=draw.uniform(0, 0.02),
        slip=draw.uniform(0, 0.03),
        slip_width=draw.uniform(0.1, 0.3),
    )


def another_record(draw: np.random.Generator) -> sl.records.Record:
    time = np.arange(0, 25, 0.02)
    noise = draw.normal(size=len(time)) * time**2 * np.exp(-time / 3)
    shaking = sl.records.Record(noise, 0.02).filtered(highpass=0.3, lowpass=8)
    return sl.records.Record(shaking.values * 3 / shaking.peak, 0.02)


def test(law: DegradingBoucWen, record: sl.records.Record) -> tuple[np.ndarray, np.ndarray]:
    frame = sl.structures.shear_frame([MASS], [STIFFNESS], 0.02)
    parts = sl.structures.partition(frame, stiffness=STIFFNESS)
    result = sl.laboratory.hybrid_test(parts, law, record, method="chang", rate=RATE).run()
    return result["measured"].values, result["force"].values


def main() -> None:
    print(f"{'noise over RMS':>17}{'median error':>18}{'worst':>11}{'s a fit':>9}")
    for noise in (0.02, 0.05):
        errors, started = [], time.process_time()
        for seed in range(SPECIMENS):
            draw = np.random.default_rng(seed)
            law = specimen(draw)
            clean = test(law, sl.records.el_centro())
            fit = sl.identification.fit_hysteresis(
                *(draw.normal(x, noise * x.std()) for x in clean)
            )
            drift, force = test(law, another_record(draw))
            errors.append(
                np.linalg.norm(force_history(fit.law, drift) - force) / np.linalg.norm(force)
            )
        seconds = (time.process_time() - started) / SPECIMENS
        print(f"{noise:17.0%}{np.median(errors):18.2%}{max(errors):11.2%}{seconds:9.1f}")


if __name__ == "__main__":
    main()
