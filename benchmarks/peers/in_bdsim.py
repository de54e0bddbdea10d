"""The loop in bdsim, tuned to one RK23 step a tick, which is five times faster than its default."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import bdsim
import numpy as np
from bdsim.block import SampledBlock

from peers import loop


class Controller(SampledBlock):
    nin, nout = 2, 2

    def __init__(self, clock: Any, **keywords: Any) -> None:
        size = loop.SAMPLED_STATES
        super().__init__(clock=clock, ndstates=size, x0=np.zeros(size), **keywords)

    def output(self, t: float, inputs: list[Any], x: np.ndarray) -> list[Any]:
        return [x[loop.COMMAND], x[loop.FEEDBACK]]

    def next(self, t: float, inputs: list[Any], x: np.ndarray) -> np.ndarray:
        return np.array(loop.tick(x, inputs[0], *inputs[1]))


def prepare(until: float) -> Callable[[], tuple[np.ndarray, np.ndarray]]:
    sim = bdsim.BDSim(
        sysargs=False, graphics=False, progress=False, quiet=True, banner=False, toolboxes=False
    )
    bd = sim.blockdiagram()
    quake = bd.INTERPOLATE(loop.TIME, loop.GROUND, time=True)
    reference, numerical, plant = (
        bd.LTI_SS(*matrices) for matrices in (loop.REFERENCE, loop.NUMERICAL, loop.PLANT)
    )
    controller = Controller(bd.clock(loop.STEP, "s"), bd=bd)
    bd.connect(quake, reference, numerical[0])
    bd.connect(numerical, controller[0])
    bd.connect(plant, controller[1])
    bd.connect(controller[0], plant)
    bd.connect(controller[1], numerical[1])
    bd.connect(reference, bd.NULL())
    bd.compile(verbose=False)

    def run() -> tuple[np.ndarray, np.ndarray]:
        tuned = {"solver": "RK23", "solver_args": {"first_step": loop.STEP}}
        out = sim.run(bd, T=until // loop.STEP * loop.STEP, watch=[numerical], **tuned)
        return out.t, np.ravel(out.y)

    return run
