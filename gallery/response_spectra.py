"""Response spectra of a recorded and a synthetic motion

El Centro beside a Kanai-Tajimi motion that is scaled to match it at a period of 0.5 s.
"""

import numpy as np

import shakeloop as sl

recorded = sl.records.el_centro()
target = recorded.spectrum(0.5).pseudo_acceleration[0]
synthetic = sl.records.kanai_tajimi(recorded.duration, recorded.dt, highpass=0.25, seed=1)
synthetic = synthetic.scaled(pseudo_acceleration=target, period=0.5)

for motion in (recorded, synthetic):
    print(
        f"{motion.name}: peak {motion.peak:.2f} m/s², Arias intensity "
        f"{motion.arias_intensity():.2f} m/s, strong for {motion.significant_duration():.1f} s"
    )
both = sl.records.Record(
    np.c_[recorded.values, synthetic.values], recorded.dt, channels=[recorded.name, synthetic.name]
)
both.spectrum().plot("response_spectra.png")
