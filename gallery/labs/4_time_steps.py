# %% [markdown]
# # Lab 4: integrators, time steps and AMRI
#
# **Aims.** Find the step that an integrator can take, choose a method, and bridge a coarse clock to
# a fine one.
#
# **Theory.** One step of length $h$ multiplies a mode's state by a matrix that depends on $\Omega =
# \omega h$. The method is stable while its *spectral radius* is at most 1. For explicit Newmark
# that means $\Omega \le 2$ in every mode, even one that the earthquake hardly excites. A long step
# leaves time to compute, but the actuator needs a new command far more often, and without delay.

# %%
import numpy as np

import shakeloop as sl
from shakeloop import blocks
from shakeloop.labs import check, explore

frame = sl.structures.shear_frame([1000] * 3, [4e7, 2e6, 2e6])

# %% [markdown]
# ## Explore
#
# This frame has a stiff first storey. Lengthen the step under each method, and compare with the
# exact roof.


# %%
def integrate(method="newmark-explicit", step_ms=5.0):
    d = sl.Diagram()
    exact = d.add(blocks.Structure.of(frame))
    stepped = d.add(blocks.Structure.of(frame, method=method, rate=round(1000 / step_ms)))
    d.connect(d.add(blocks.GroundMotion(sl.records.el_centro())), exact.ground, stepped.ground)
    d.log(exact=exact.displacement[2], stepped=stepped.displacement[2])
    try:
        result = d.run(until=4, step=0.002)
    except sl.SimulationError as error:
        result = error.result
    result.plot(["exact", "stepped"])


print("Frequencies in Hz:", frame.frequencies.round(2))
explore(integrate, method=["newmark-explicit", "newmark", "chang", "kr-alpha"], step_ms=(2, 20))

# %% [markdown]
# ## Exercise 4.1
#
# What is the longest stable step, in s, of explicit Newmark on this frame?

# %%
longest_step = ...
check("4.1", longest_step)

# %% [markdown]
# ## Exercise 4.2
#
# Name a method that does not iterate, and damps a mode at Ω = 4.
# `sl.analysis.integrator_properties` helps.

# %%
method = ...
check("4.2", method)

# %% [markdown]
# ## Exercise 4.3
#
# Give a block that takes a 12 Hz sine from 64 Hz to 1024 Hz, with an RMS error under 1 %. Try
# `blocks.RateTransition` first.

# %%
transition = ...
check("4.3", transition)
