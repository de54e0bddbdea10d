"""Effective force testing

An actuator cannot apply force at a structure's resonance until velocity feedback is compensated.
"""

import numpy as np
from matplotlib import pyplot

import shakeloop as sl
from shakeloop import blocks

frame = blocks.ShearFrame([8000], [4e6], damping=0.03)
record = sl.records.el_centro().scaled(0.5)
figure, axes = pyplot.subplots(figsize=(8, 4), layout="constrained")
for compensation in (1, 0):
    test = sl.laboratory.effective_force_test(frame, record, compensation=compensation)
    result = test.run(step=0.005)
    target, force = result["target"].values, result["force"].values
    error = np.linalg.norm(force - target) / np.linalg.norm(target)
    print(f"compensation {compensation}: the force is {error:.0%} RMS off")
    ratio = np.abs(np.fft.rfft(force) / np.fft.rfft(target))
    axes.plot(np.fft.rfftfreq(len(force), 0.005), ratio, label=f"compensation = {compensation}")
axes.axvline(frame.model.frequencies[0], color="k", linestyle=":", label="resonance")
axes.set(xlim=(0.2, 8), ylim=(0, 1.4), xlabel="frequency (Hz)", ylabel="force / target (N/N)")
axes.legend(loc="center right")
figure.savefig("effective_force.png")
