"""In step with the wall clock

A frame is pushed from outside while it runs, and a scope shows it.
"""

from matplotlib import pyplot

import shakeloop as sl
from shakeloop import blocks

d = sl.Diagram()
frame = d.add(blocks.ShearFrame([1000], [4e4], damping=0.05))
d.connect(push := d.input("push", default=500, unit="N"), frame.force)
d.log(push=push, displacement=frame.displacement)


def let_go(run: sl.Simulation) -> None:
    if run.time >= 4:
        run.feed(push=0)


run = d.start(until=10, step=0.01)
result = run.pace(0.5, speed=5, each=let_go, scope=["push", "displacement"])
print(result.reports["pacing"])
pyplot.savefig("paced_run.png", dpi=130)
