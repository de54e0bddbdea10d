"""A shake table with a damaged payload

The payload's first storey has half the stiffness that the controller believes in.
"""

import numpy as np
from matplotlib import pyplot

import shakeloop as sl
from shakeloop import blocks

model, payload = (blocks.ShearFrame([1000] * 2, [k, 1.2e6], damping=0.02) for k in (1.2e6, 6e5))
record = sl.records.el_centro().scaled(0.5)
figure, (whole, errors) = pyplot.subplots(2, sharex=True, figsize=(9, 5), layout="constrained")
for feedback in ("none", "displacement", "multi-metric"):
    test = sl.laboratory.shake_table_test(
        payload, record, table_mass=2000, model=model, feedback=feedback
    )
    result = test.run(until=10)
    target = result["target"]
    error = result["acceleration"].values - target.values
    print(f"feedback {feedback}: {np.linalg.norm(error) / np.linalg.norm(target):.1%} RMS off")
    errors.plot(target.time, error, linewidth=0.8, label=feedback)
whole.plot(target.time, target.values, "k", linewidth=0.8)
whole.set(ylabel="target (m/s²)")
errors.set(xlabel="time (s)", ylabel="error of acceleration (m/s²)")
errors.legend(title="feedback", loc="upper left")
figure.savefig("shake_table.png")
