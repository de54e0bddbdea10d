"""Will this partition be stable?

The middle storey of a frame is the specimen. Its critical delay is found before any test.
"""

import numpy as np

import shakeloop as sl

frame = sl.structures.shear_frame([1000] * 3, [2.6e6] * 3, damping=0.03)
parts = sl.structures.partition(frame, stiffness=1.5e6, interface=[[-1, 1, 0]])

found = sl.analysis.delay_stability(parts)
print(found)
delays = np.linspace(0, 3 * found.critical_delay, 40)
sl.analysis.root_locus(parts, delays).plot("delay_stability.png")
