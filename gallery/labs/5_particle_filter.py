# %% [markdown]
# # Lab 5: follow a failing specimen with a particle filter
#
# **Aims.** Write a model for a filter, judge the health of its particles, and track a sudden loss
# of stiffness.
#
# **Theory.** A particle is a guess at the unknown stiffness. Each measurement multiplies its weight
# by how well it predicted that measurement. Soon a few particles hold all the weight, so the filter
# *resamples*: it copies the heavy and drops the light. After a sudden change no particle is near
# the truth, unless the filter notices its surprise and draws new ones.
#
# The specimen is $m\ddot x + c\dot x + kx = f$, with $m$ = 29.13 kg and $c$ = 114.6 N s/m. We
# measure $f$, and $x$ with 16 µm of noise. At first $k$ is 1.19 MN/m.

# %%
import numpy as np

import shakeloop as sl
from shakeloop import blocks
from shakeloop.labs import check, explore

# %% [markdown]
# ## Explore
#
# In REFORM's third study the stiffness halves at 7.5 s. `drift` is how far a particle may wander in
# one tick. What does it do to the spread?

# %%
study = sl.reform.diagram(study=3, particles=300)


def follow(drift=500.0):
    result = study.run(until=9, parameters={"estimator.filter.drift": drift})
    result.plot("measured", "stiffness", "stiffness_spread")


explore(follow, drift=(0, 20_000))

# %% [markdown]
# ## Exercise 5.1
#
# Return the rates of the states `x` = (displacement, velocity), given `u` = (force,) and `p` =
# (stiffness,).


# %%
def dynamics(x, u, p):
    return ...


check("5.1", dynamics)

# %% [markdown]
# ## Exercise 5.2
#
# Return the effective number of particles, given weights that need not add up to one. It is N if
# all N are equal, and 1 if one has all the weight.


# %%
def effective_size(weights):
    return ...


check("5.2", effective_size)

# %% [markdown]
# ## Exercise 5.3
#
# Give a filter that has the stiffness within 3 % before the failure, and again half a second after
# it. `help(blocks.KalmanFilter)` lists the parameters that all filters take.

# %%
tracker = ...
check("5.3", tracker)
