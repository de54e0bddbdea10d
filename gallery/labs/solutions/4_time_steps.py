# %% [markdown]
# # Lab 4: integrators, time steps and AMRI
#
# Worked solutions.

# %%
import numpy as np

import shakeloop as sl
from shakeloop import blocks
from shakeloop.labs import check

frame = sl.structures.shear_frame([1000] * 3, [4e7, 2e6, 2e6])

# %% [markdown]
# ## Exercise 4.1
#
# The highest mode reaches $\Omega = 2$ first, at a step of 9.7 ms.

# %%
longest_step = 2 / (2 * np.pi * frame.frequencies[-1])
check("4.1", longest_step)

# %% [markdown]
# ## Exercise 4.2
#
# Chang's and Chen and Ricles's methods are stable there, but keep a spurious mode ringing. KR-α
# damps it.

# %%
for name in ("newmark-explicit", "chang", "chen-ricles", "kr-alpha"):
    print(name, sl.analysis.integrator_properties(name, [4]).spectral_radius.round(3))
method = "kr-alpha"
check("4.2", method)

# %% [markdown]
# ## Exercise 4.3
#
# With five samples a cycle, a cubic is no guide to the next. AMRI learns the signal's own
# recurrence.

# %%
for transition in (blocks.RateTransition(64, 1024, "extrapolate", 3), blocks.AMRI(64, 1024)):
    log = sl.response(transition, blocks.Sine(frequency=12), until=2)
    error = sl.analysis.rms_error(log.values[1024:], np.sin(24 * np.pi * log.time[1024:]))
    print(f"{type(transition).__name__}: {error:.2%}")
check("4.3", transition)
