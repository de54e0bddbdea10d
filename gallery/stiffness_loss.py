"""Watching a frame lose stiffness.

The first storey loses 30 % of its stiffness after five minutes. An identifier in the diagram
follows the two lowest frequencies over a moving window.
"""

import shakeloop as sl
from shakeloop import blocks

d = sl.Diagram()
frame = d.add(blocks.ShearFrame([1000] * 3, [2e6] * 3, damping=0.02), "frame")
watch = d.add(blocks.MovingIdentifier(rate=64, window=60, every=15, modes=2))
d.connect(d.add(blocks.Noise(std=0.1, rate=64)), frame.ground)
d.connect(frame.absolute_acceleration, watch)
d.log(first=watch.frequencies[0], second=watch.frequencies[1])

run = d.start(until=600)
run.advance(to=300)
print(f"Before: {run['first']:.2f} and {run['second']:.2f} Hz")
run.set({"frame.storeys": [1.4e6, 2e6, 2e6]})
result = run.finish()
print(f"After:  {run['first']:.2f} and {run['second']:.2f} Hz")
result.plot(["first", "second"], file="stiffness_loss.png")
