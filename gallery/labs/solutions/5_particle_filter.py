# %% [markdown]
# # Lab 5: follow a failing specimen with a particle filter
#
# Worked solutions.

# %%
import numpy as np

from shakeloop import blocks
from shakeloop.labs import check

# %% [markdown]
# ## Exercise 5.1
#
# The displacement changes by the velocity, and Newton's law gives the acceleration.


# %%
def dynamics(x, u, p):
    return x[1], (u[0] - 114.6 * x[1] - p[0] * x[0]) / 29.13


check("5.1", dynamics)

# %% [markdown]
# ## Exercise 5.2
#
# The mean of N equal particles has 1/N of the variance of one. A weighted mean has $\sum w^2$ of
# it.


# %%
def effective_size(weights):
    return 1 / np.sum((weights / weights.sum()) ** 2)


check("5.2", effective_size)

# %% [markdown]
# ## Exercise 5.3
#
# `ParticleFilter` collapses at the failure. This one redraws its particles within the bounds when
# it is surprised.

# %%
tracker = blocks.RaoBlackwellisedFilter(
    dynamics,
    lambda x: x[0],
    initial=[0, 0],
    initial_spread=[1e-4, 5e-2],
    process_noise=[0, 5e-4],
    measurement_noise=16e-6,
    bounds=[(3e5, 1.5e6)],
    drift=500,
    excitation=50,
    count=300,
    rate=1024,
)
check("5.3", tracker)
