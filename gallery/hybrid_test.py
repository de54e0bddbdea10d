"""Rehearsing a hybrid test against a hydraulic actuator

A yielding column in real time, with and without a compensator, and then twenty times slower.
"""

import numpy as np
from matplotlib import pyplot

import shakeloop as sl
from shakeloop import blocks, laboratory, structures

frame = structures.shear_frame([2e4] * 2, [8e6] * 2, damping=0.03)
parts = structures.partition(frame, mass=200, damping=1000, stiffness=4e6)
test = parts, structures.BoucWen(4e6, 4e4, 0.05), sl.records.el_centro()
rig = {"method": "chen-ricles", "rate": 200, "actuator": laboratory.servo(), "control_rate": 2000}
compensator = blocks.InverseCompensator(delay=0.017, rate=2000)
results = {
    "real time": laboratory.hybrid_test(*test, **rig).run(4),
    "compensated": laboratory.hybrid_test(*test, **rig, controller=compensator).run(4),
    "slow": laboratory.hybrid_test(*test, **rig, commands="ramp-and-hold", time_scale=20).run(80),
}

reference = results["real time"]["reference"]
figure, axes = pyplot.subplots(figsize=(9, 4), layout="constrained")
axes.plot(reference.time, 1e3 * reference.values[:, 0], color="0.8", linewidth=5, label="reference")
for name, result in results.items():
    error = np.linalg.norm(result["numerical"].values - reference) / np.linalg.norm(reference)
    print(f"{name}: {error:.1%} RMS from the reference")
    axes.plot(reference.time, 1e3 * result["numerical"].values[:, 0], linewidth=1, label=name)
axes.set(xlabel="time of the record (s)", ylabel="first floor (mm)")
axes.legend(loc="lower left")
figure.savefig("hybrid_test.png")
