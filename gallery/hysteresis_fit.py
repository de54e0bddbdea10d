"""Identifying a degrading specimen

A law is fitted to a noisy virtual test, and then predicts the force in a cyclic one.
"""

import numpy as np

import shakeloop as sl
from shakeloop.structures import DegradingBoucWen, force_history

law = DegradingBoucWen(4e6, 4e4, 0.06, strength_loss=0.005, stiffness_loss=0.01, slip=0.03)
parts = sl.structures.partition(sl.structures.shear_frame([2e4], [4e6], 0.02), stiffness=4e6)
test = sl.laboratory.hybrid_test(
    parts, law, sl.records.el_centro(), method="chang", rate=100, force_noise=500
)
result = test.run(until=15)
drift = np.random.default_rng(0).normal(result["measured"].values, 2e-4)

fit = sl.identification.fit_hysteresis(drift, result["force"])
cycles = sl.laboratory.cyclic_protocol([0.01, 0.02, 0.04]).values
true, predicted = force_history(law, cycles), force_history(fit.law, cycles)
error = np.linalg.norm(predicted - true) / np.linalg.norm(true)
print(f"Yield force {fit.law.yield_force:.0f} N and slip {fit.law.slip:.4f}.")
print(f"The cyclic test is predicted within {error:.1%}.")
fit.plot("hysteresis_fit.png")
