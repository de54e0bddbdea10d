"""Times a diagram of bdsim's standard blocks in bdsim and here, and checks that they agree."""

from __future__ import annotations

import time
from typing import Any

import bdsim
import numpy as np

import shakeloop as sl


def servo(sim: Any) -> tuple[Any, Any]:
    """A PID with a limited drive moves a resonant plant along a sine."""
    bd = sim.blockdiagram()
    pid, limit = bd.PID(P=3, I=8, D=0.2), bd.CLIP(-1.2, 1.2)
    plant = bd.LTI_SISO(400, [1, 4, 400], name="plant")
    bd.connect(bd.WAVEFORM("sine", freq=0.7, amplitude=1.3), pid[1])
    bd.connect(pid, limit)
    bd.connect(limit, plant)
    bd.connect(plant, pid[0])
    bd.compile()
    return bd, plant


def main(until: float = 60, step: float = 0.01) -> None:
    quiet = {"graphics": False, "progress": False, "quiet": True, "banner": False}
    sim = bdsim.BDSim(sysargs=False, toolboxes=False, **quiet)
    bd, plant = servo(sim)
    sl.from_bdsim(bd, watch=[plant]).run(1, step)
    tolerances: Any = {"rtol": 1e-8, "atol": 1e-11}  # the same on both sides

    started = time.process_time()
    theirs = sim.run(bd, T=until, dt=step, max_step=step, watch=[plant], solver_args=tolerances)
    between = time.process_time()
    ours = sl.from_bdsim(bd, watch=[plant]).run(until, step, **tolerances)["plant"]
    ended = time.process_time()

    difference = sl.analysis.peak_error(np.interp(ours.time, theirs.t, theirs.y[:, 0]), ours.values)
    print(
        f"bdsim {between - started:.2f} s, shakeloop {ended - between:.3f} s with the conversion: "
        f"{(between - started) / (ended - between):.0f} times. They differ by {difference:.0e}."
    )
    if difference > 1e-5:
        raise SystemExit("They disagree.")


if __name__ == "__main__":
    main()
