"""The noise-free loop of case 1 as matrices and one sampled function.

Each peer gets the cheapest fair form: a source, three linear blocks and one sampled block.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import signal

import shakeloop as sl

STEP = 1 / sl.benchmark.RATE
_record = sl.records.el_centro().padded(5, 5)
TIME, GROUND = _record.time, 0.4 * _record.values
_parts, _plant = sl.benchmark.partition(1), sl.benchmark.Plant()


def _frame(model: sl.structures.LinearStructure, loads: np.ndarray) -> tuple[np.ndarray, ...]:
    """Return A, B and C, with the first floor as the output."""
    rows = np.linalg.solve(model.M, np.hstack([-model.K, -model.C, loads]))
    system = np.vstack([np.eye(3, rows.shape[1], 3), rows])
    return system[:, :6].copy(), system[:, 6:].copy(), np.eye(1, 6)


def _actuator_and_specimen() -> tuple[np.ndarray, ...]:
    """Return A, B and C, from the command to the displacement and the force."""
    a, m, c, k = _plant.actuator, _plant.mass, _plant.dashpot, _plant.stiffness
    A = [
        [0, 1, 0, 0, 0],
        [-a.beta2, -a.beta1, 0, -a.a1b0, 0],
        [1, 0, -a.a3, 0, -a.a2],
        [0, 0, 0, 0, 1],
        [0, 0, 1 / m, -k / m, -c / m],
    ]
    return np.array(A), np.eye(5, 1, -1) * a.a1b0 * a.gain, np.eye(5)[[3, 2]]


REFERENCE = _frame(_parts.reference, -_parts.reference.ground_mass)
NUMERICAL = _frame(_parts.numerical, np.hstack([-_parts.reference.ground_mass, -np.eye(3, 1)]))
PLANT = _actuator_and_specimen()
_lead = signal.bilinear(50.8316336027 * np.array([1, 168.6036181018]), [1, 8570.3973394443], 4096)
(B0, B1), (_, A1) = _lead
(P0, P1), _ = signal.bilinear([2, 95], [1, 0], 4096)
COMMAND, FEEDBACK, SAMPLED_STATES = 2, 3, 5


def tick(state: Any, target: Any, measured: Any, force: Any) -> tuple[Any, ...]:
    """Return the next states of the lead and the PI, the two held outputs, and the force."""

    def converted(value: Any) -> Any:
        return ((value * 2.0**18 + 0.5) // 1) * 2.0**-18

    target = converted(target)
    led = B0 * target + state[0]
    error = converted(converted(led) - measured)
    command = P0 * error + state[1]
    return B1 * target - A1 * led, P1 * error + command, converted(command), state[4], force
