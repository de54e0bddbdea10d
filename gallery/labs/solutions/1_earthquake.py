# %% [markdown]
# # Lab 1: a frame under an earthquake
#
# Worked solutions.

# %%
import numpy as np

import shakeloop as sl
from shakeloop import blocks
from shakeloop.labs import check

# %% [markdown]
# ## Exercise 1.1
#
# Free vibration goes as $\sin\omega t$, which repeats when $\omega t$ has grown by $2\pi$.


# %%
def natural_period(mass, stiffness):
    return 2 * np.pi * np.sqrt(mass / stiffness)


check("1.1", natural_period)

# %% [markdown]
# ## Exercise 1.2
#
# The mass cancels, so take 1 kg and $k = \omega^2$. The peak may be negative, so take the absolute
# value.


# %%
def peak_displacement(period, damping):
    d = sl.Diagram()
    frame = d.add(blocks.ShearFrame([1.0], [(2 * np.pi / period) ** 2], damping))
    d.connect(d.add(blocks.GroundMotion(sl.records.el_centro())), frame.ground)
    d.log(x=frame.displacement)
    return np.abs(d.run(step=0.005)["x"].values).max()


check("1.2", peak_displacement)

# %% [markdown]
# ## Exercise 1.3
#
# The peak falls as damping rises, so bisection finds the ratio.

# %%
too_little, too_much = 0.0, 0.3
for _ in range(12):
    damping_needed = (too_little + too_much) / 2
    if peak_displacement(1.0, damping_needed) > 0.1:
        too_little = damping_needed
    else:
        too_much = damping_needed
check("1.3", damping_needed)
