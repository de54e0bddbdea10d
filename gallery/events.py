"""Pounding against a wall

An oscillator rebounds from a wall 5 mm away. Each impact is located, and resets the velocity.
"""

import shakeloop as sl
from shakeloop import blocks

d = sl.Diagram()
frame = d.add(blocks.ShearFrame([1000], [1.6e5], damping=0.02), "frame")
d.connect(d.add(blocks.GroundMotion(sl.records.el_centro(), scale=0.4)), frame.ground)
d.when(frame.displacement > 0.005, set={"frame.v": -0.6 * frame.velocity}, name="impact")
d.log(displacement=frame.displacement, velocity=frame.velocity)

result = d.run(until=8, step=0.001)
print(f"{len(result.events['impact'])} impacts, the first at {result.events['impact'][0]:.6f} s.")
result.plot(file="events.png")
