"""How measurement errors grow in a pseudodynamic test

The error that a noisy load cell leaves in one test, inside the band that was predicted for it.
"""

from matplotlib import pyplot

import shakeloop as sl

parts = sl.structures.partition(sl.structures.shear_frame([2e4], [4e6], 0.005), stiffness=4e6)
options = {"method": "newmark-explicit", "rate": 50}
clean, noisy = (
    sl.laboratory.hybrid_test(parts, 4e6, sl.records.el_centro(), force_noise=noise, **options).run(
        20
    )
    for noise in (0, 500)
)
growth = sl.analysis.error_growth(parts, until=20, force_noise=500, **options)
band = 2e3 * growth.deviation[:, 0]
print(f"After 20 s, expect an error within ±{band[-1]:.2f} mm, 19 times in 20.")

figure, axes = pyplot.subplots(figsize=(8, 3.5), layout="constrained")
axes.fill_between(growth.time, -band, band, alpha=0.2, label="±2 predicted deviations")
axes.plot(
    growth.time, 1e3 * (noisy["numerical"].values - clean["numerical"].values), label="one test"
)
axes.set(xlabel="time (s)", ylabel="error of displacement (mm)")
axes.legend(loc="upper left")
figure.savefig("error_growth.png")
