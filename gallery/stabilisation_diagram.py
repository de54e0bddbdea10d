"""Six modes from two sensors.

Wind buffets every floor of a frame. Automatic SSI finds the modes, and a fit in each band refines
them.
"""

import shakeloop as sl
from shakeloop import blocks

frame = blocks.ShearFrame([1000] * 6, [2e6] * 6, damping=0.008)
d = sl.Diagram()
d.connect(d.add(blocks.Noise(std=[100] * 6, rate=100)), d.add(frame).force)
sensors = d.add(blocks.Sensor(rate=100, noise=2e-5))
d.connect(frame.velocity[[0, 5]], sensors)
d.log(sensors=sensors)

modes = sl.identification.band_fit(d.run(until=900)["sensors"])
print(modes)
print("True frequencies (Hz):", frame.model.frequencies.round(4))
modes.plot_stabilisation("stabilisation_diagram.png")
