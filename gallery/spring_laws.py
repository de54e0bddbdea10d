"""The spring laws

Each law's loops under a sine of 1 Hz that grows to 40 mm.
"""

import numpy as np
from matplotlib import pyplot

from shakeloop import structures

laws = [
    structures.Bilinear(1e6, 1e4, 0.05),
    structures.BoucWen(1e6, 1e4, 0.05),
    structures.DegradingBoucWen(1e6, 1e4, 0.05, strength_loss=0.03, stiffness_loss=0.03, slip=0.1),
    structures.Failing(3e5, drift=0.025, loss=0.5),
    structures.Viscous(2e4, exponent=0.4),
    structures.Maxwell(5e5, 5e4),
    structures.Friction(6e3, 5e6, speed_gain=0.5),
    structures.MRDamper(1e3, 1e4, 1e-3, force_per_volt=3e3, voltage=2),
]
time = np.linspace(0, 5, 2001)
drift = 0.008 * time * np.sin(2 * np.pi * time)
forces = structures.force_history(laws, np.outer(drift, np.ones(len(laws))), dt=time[1])

figure, panels = pyplot.subplots(
    2, 4, figsize=(11, 5.5), sharex=True, sharey=True, layout="constrained"
)
for law, force, axes in zip(laws, forces.T, panels.flat, strict=True):
    print(f"{type(law).__name__:17}{np.trapezoid(force, drift):6.0f} J")
    axes.plot(1e3 * drift, force / 1e3, linewidth=0.8)
    axes.set(title=type(law).__name__, xlabel="drift (mm)", ylabel="force (kN)")
    axes.label_outer()
figure.savefig("spring_laws.png")
