"""A plan-asymmetric building under one and two components

The second component, here El Centro from its tenth second, changes peaks less than yielding.
"""

import numpy as np
from matplotlib import pyplot

import shakeloop as sl
from shakeloop import blocks
from shakeloop.structures import Column, Rayleigh

positions = [(-6, -4), (6, -4), (-6, 4), (6, 4)]
columns = [Column(k, k / 100, 0.03, axial_force=2e5, squash_load=1e6) for k in (8e6, 8e6, 5e6, 5e6)]
building = blocks.Building(
    [3e4] * 3, 5.2e5, positions, columns, Rayleigh(0.03), heights=3, rate=250
)
record = sl.records.el_centro()

figure, axes = pyplot.subplots(figsize=(5.5, 5), layout="constrained")
for components in (2, 1):
    d = sl.Diagram()
    d.add(building)
    first = d.add(blocks.GroundMotion(record))
    second = d.add(blocks.GroundMotion(record.trimmed(10), scale=1.5 * (components - 1)))
    d.connect([first, second], building.ground)
    d.log(roof=building.displacement[6], drift=building.drift[:8], force=building.spring_force[:8])
    result = d.run()

    drift, force = (result[name].values.reshape(-1, 4, 2) for name in ("drift", "force"))
    plastic = drift - force / [column.stiffness for column in columns]
    yielding = np.linalg.norm(np.diff(plastic, axis=0), axis=2) > 1e-9
    print(
        f"{components} component(s): roof {1e3 * np.abs(result['roof']).max():.1f} mm, "
        f"base shear {np.abs(force[..., 0].sum(axis=1)).max() / 1e3:.0f} kN, "
        f"{(yielding[1:] & ~yielding[:-1]).sum()} plastic excursions"
    )
    axes.plot(*force[:, 2].T / 1e3, linewidth=0.5, label=f"{components} component(s)")
axes.set(xlabel="a corner column's shear in x (kN)", ylabel="in y (kN)", aspect="equal")
figure.legend(loc="outside upper center", ncols=2)
figure.savefig("asymmetric_building.png")
