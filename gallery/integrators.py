"""Choosing an integrator and a time step

Four methods on a specimen that keeps its stiffness, or loses 70 % of it, and advice for a frame.
"""

import shakeloop as sl

methods = ["newmark-explicit", "alpha-function", "operator-splitting", "kr-alpha"]
frame = sl.structures.shear_frame([2e4] * 5, [4e7] * 5, damping=0.02)
for method in methods:
    print(f"{method:20}", sl.analysis.advise_step(frame, method, stiffness_ratios=0.3, modes=1))
sl.analysis.plot_integrators(methods, stiffness_ratios=[1, 0.3], file="integrators.png")
