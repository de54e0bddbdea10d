"""Streaming a run to a file

The logs go to an HDF5 file during the run. It is then loaded, plotted and exported.
"""

import shakeloop as sl
from shakeloop import blocks

d = sl.Diagram()
quake = d.add(blocks.GroundMotion(sl.records.kanai_tajimi(40, seed=2)), "quake")
frame = d.add(blocks.ShearFrame(masses=[1000] * 3, storeys=[2.6e6] * 3, damping=0.05), "frame")
d.connect(quake, frame.ground)
d.log(ground=quake, roof=frame.displacement[2])
d.run(step=1 / 1000, stream="saved_results.h5")

result = sl.Result.load("saved_results.h5")
print(f"{result.steps:,} steps of a frame with damping {result.model['frame']['damping']}")
result.to_csv("saved_results.csv", "roof")
result.plot(file="saved_results.png")
