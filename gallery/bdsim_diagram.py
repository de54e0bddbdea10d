"""A bdsim diagram on this engine

A servo is wired in bdsim from its standard blocks, and runs here compiled.
"""

import bdsim

import shakeloop as sl

sim = bdsim.BDSim(sysargs=False, graphics=False, quiet=True, banner=False, toolboxes=False)
bd = sim.blockdiagram()
demand, error = bd.WAVEFORM("square", freq=0.25, name="demand"), bd.SUM("+-", name="error")
gain, limit = bd.GAIN(12, name="gain"), bd.CLIP(-3, 3, name="limit")
plant = bd.LTI_SISO(8, [1, 8, 0], name="plant")
bd.connect(demand, error[0])
bd.connect(error, gain)
bd.connect(gain, limit)
bd.connect(limit, plant)
bd.connect(plant, error[1])

d = sl.from_bdsim(bd, watch=[plant])
print(f"The plant overshoots to {d.run(until=8, step=0.01)['plant'].values.max():.3f}.")
d.draw("bdsim_diagram.png")
