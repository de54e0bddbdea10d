"""A hand-written numba loop: RK4 on dense matrices, with no blocks."""

from __future__ import annotations

from collections.abc import Callable

import numba
import numpy as np
from scipy.linalg import block_diag

from peers import loop

Array = np.ndarray
_tick = numba.njit(loop.tick)


@numba.njit(inline="always")
def _slope(
    A: Array, B: Array, x: Array, ground: float, command: float, force: float, out: Array
) -> None:
    for i in range(len(x)):
        total = B[i, 0] * ground + B[i, 1] * command + B[i, 2] * force
        for j in range(len(x)):
            total += A[i, j] * x[j]
        out[i] = total


@numba.njit
def _run(A: Array, B: Array, ground: Array, steps: int) -> Array:
    h, n = loop.STEP, len(A)
    x, trial, k = np.zeros(n), np.zeros(n), np.zeros((4, n))
    state, log = (0.0, 0.0, 0.0, 0.0, 0.0), np.empty((steps, 9))
    for step in range(steps):
        state = _tick(state, x[6], x[15], x[14])
        command, force = state[loop.COMMAND], state[loop.FEEDBACK]
        for i in range(3):
            log[step, i], log[step, 3 + i] = x[i], x[6 + i]
        log[step, 6], log[step, 7], log[step, 8] = x[15], x[14], command
        _slope(A, B, x, ground[2 * step], command, force, k[0])
        for stage in range(1, 4):
            for i in range(n):
                trial[i] = x[i] + (h if stage == 3 else h / 2) * k[stage - 1, i]
            _slope(A, B, trial, ground[2 * step + (stage + 1) // 2], command, force, k[stage])
        for i in range(n):
            x[i] += h / 6 * (k[0, i] + 2 * k[1, i] + 2 * k[2, i] + k[3, i])
    return log


def prepare(until: float) -> Callable[[], tuple[np.ndarray, np.ndarray]]:
    A = block_diag(loop.REFERENCE[0], loop.NUMERICAL[0], loop.PLANT[0])
    B = np.zeros((17, 3))
    B[:6, :1], B[6:12, ::2], B[12:, 1:2] = loop.REFERENCE[1], loop.NUMERICAL[1], loop.PLANT[1]
    steps = int(until / loop.STEP) + 1

    def run() -> tuple[np.ndarray, np.ndarray]:
        halves = np.arange(2 * steps + 1) * loop.STEP / 2
        return halves[:-1:2], _run(A, B, np.interp(halves, loop.TIME, loop.GROUND), steps)[:, 3]

    return run
