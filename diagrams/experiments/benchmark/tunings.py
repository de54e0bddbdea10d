"""The library's controllers, tuned for the benchmark from its nominal plant."""

from __future__ import annotations

from typing import Any

from shakeloop import blocks
from shakeloop.diagrams.experiments.benchmark import problem
from shakeloop.diagrams.experiments.benchmark.problem import RATE, Plant

# The force comes back 1.5 samples late. Leading by all of that is best for J6, and by none for J2.
LEAD = 1.0 / RATE


def self_tuning(**changes: Any) -> blocks.SelfTuningController:
    """Return the self-tuning controller, with any of its parameters changed."""
    plant = Plant()
    tuning: dict[str, Any] = {
        "rate": RATE,
        "lead": LEAD,
        "displacement_noise": problem.DISPLACEMENT_NOISE,
        "force_noise": problem.FORCE_NOISE,
    }
    specimen = blocks.Specimen(plant.mass, plant.dashpot, plant.stiffness)
    return blocks.SelfTuningController(plant.actuator, specimen, **tuning | changes)
