"""Quasi-static tests of a masonry wall

Cycles in the wall's plane, alone and with an equal drift out of it.
"""

from matplotlib import pyplot

import shakeloop as sl
from shakeloop import laboratory

wall = sl.structures.MasonryWall(stiffness=(5e7, 5e6), yield_force=(1e5, 2e4))
amplitudes = [0.001, 0.002, 0.004, 0.008, 0.012, 0.016]
figure, panels = pyplot.subplots(1, 2, figsize=(10, 4), layout="constrained")
for label, aspect in (("in plane only", 0), ("both directions", 1)):
    protocol = laboratory.cyclic_protocol(amplitudes, pattern="diagonal", aspect=aspect)
    result = laboratory.quasi_static_test(wall, protocol, rate=20).run(protocol.times[-1])
    drift, force = 1e3 * result["displacement"].values, result["force"].values / 1e3
    print(f"{label}: {force[drift[:, 0] > 15, 0].max():.0f} kN left in plane at 16 mm")
    for k, axes in enumerate(panels):
        axes.plot(drift[:, k], force[:, k], linewidth=0.7, label=label)
for axes, name in zip(panels, ("in plane", "out of plane"), strict=True):
    axes.set(xlabel=f"drift {name} (mm)", ylabel="force (kN)")
panels[0].legend()
figure.savefig("masonry_wall.png")
