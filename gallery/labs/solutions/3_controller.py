# %% [markdown]
# # Lab 3: design a controller for the benchmark
#
# Worked solutions.

# %%
import numpy as np

import shakeloop as sl
from shakeloop import blocks
from shakeloop.labs import check

# %% [markdown]
# ## Exercise 3.1
#
# A delay $\tau$ has the phase $-\omega\tau$. The plant lags by 24 ms, and the test bears only 15
# ms.

# %%
benchmark = sl.benchmark.diagram(case=1)
command = benchmark["actuator"].command
plant = benchmark.linearize(command, benchmark["specimen"].displacement, opened=command)
omega = 2 * np.pi * 3.6
lag = -np.angle(plant(1j * omega)) / omega
check("3.1", lag)

# %% [markdown]
# ## Exercise 3.2
#
# Match $a_0 - a_2\omega^2 + j a_1\omega$ to the plant's inverse, and add a little feedback. Noise
# alone gives 2.5 %.

# %%
print("1 / plant =", 1 / plant(1j * omega))  # a0 − a2 ω² + j a1 ω


def controller(target, velocity, acceleration, error):
    return target + 0.025 * velocity + 1e-4 * acceleration + 0.5 * error


check("3.2", controller)

# %% [markdown]
# ## Exercise 3.3
#
# Let the three coefficients be refitted as the test runs. The lead cancels the force's own delay of
# 1.5 samples.

# %%
robust = blocks.AdaptiveTimeSeries(
    initial=[1, 0.025, 1e-4],
    lower=[0.8, 0.01, 0],
    upper=[1.2, 0.04, 2e-4],
    lead=1.5 / 4096,
    rate=4096,
)
check("3.3", robust)
