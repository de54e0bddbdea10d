"""The loop in pathsim, with RK4."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from pathsim import Connection, Simulation
from pathsim.blocks import Scope, Source, StateSpace, Wrapper
from pathsim.solvers import RK4

from peers import loop


def prepare(until: float) -> Callable[[], tuple[np.ndarray, np.ndarray]]:
    def run() -> tuple[np.ndarray, np.ndarray]:
        state = [0.0] * loop.SAMPLED_STATES

        def control(target: float, measured: float, force: float) -> tuple[float, float]:
            state[:] = loop.tick(state, target, measured, force)
            return state[loop.COMMAND], state[loop.FEEDBACK]

        quake = Source(lambda t: np.interp(t, loop.TIME, loop.GROUND))
        reference, numerical, plant = (
            StateSpace(A, B, C, np.zeros((len(C), B.shape[1])))
            for A, B, C in (loop.REFERENCE, loop.NUMERICAL, loop.PLANT)
        )
        controller, scope = Wrapper(control, T=loop.STEP), Scope()
        wires = [
            Connection(quake, reference, numerical[0]),
            Connection(numerical, controller[0], scope[0]),
            Connection(plant[0], controller[1], scope[1]),
            Connection(plant[1], controller[2]),
            Connection(controller[0], plant),
            Connection(controller[1], numerical[1]),
            Connection(reference, scope[2]),
        ]
        parts = [quake, reference, numerical, plant, controller, scope]
        Simulation(parts, wires, dt=loop.STEP, Solver=RK4, log=False).run(until)
        time, logs = scope.read()
        return time, logs[0]

    return run
