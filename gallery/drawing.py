"""Draw a diagram

The benchmark's loop, with each rate in its own colour.
"""

import shakeloop as sl

d = sl.benchmark.diagram()
d.draw("drawing.png")
d.draw("drawing-opened.svg", expand="controller")
print(d)
