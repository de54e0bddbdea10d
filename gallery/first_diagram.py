"""A frame under an earthquake

Three storeys under El Centro, with the roof read by a slow sensor.
"""

import numpy as np

import shakeloop as sl
from shakeloop import blocks

d = sl.Diagram()
quake = d.add(blocks.GroundMotion(sl.records.el_centro(), scale=0.4), "quake")
frame = d.add(blocks.ShearFrame(masses=[1000] * 3, storeys=[2.6e6] * 3, damping=0.05), "frame")
sensor = d.add(blocks.ZeroOrderHold(rate=32), "sensor")
d.connect(quake, frame.ground)
d.connect(frame.displacement[2], sensor)
d.log(ground=quake, roof=frame.displacement[2], sampled=sensor)

result = d.run(until=6, step=1 / 1024)
print(f"The roof moves {1000 * np.abs(result['roof'].values).max():.2f} mm.")
result.plot("ground", ["roof", "sampled"], file="first_diagram.png")
