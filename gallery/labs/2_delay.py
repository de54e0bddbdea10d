# %% [markdown]
# # Lab 2: why delay destabilises a hybrid test
#
# **Aims.** See a test go unstable, explain it as negative damping, and find the delay that it can
# bear.
#
# **Theory.** In a hybrid test a specimen has some *share* of the stiffness $k$, and its force comes
# back $\tau$ seconds late. For a small delay, $x(t-\tau) \approx x - \tau\dot x$, so
# $$m\ddot x + (c - \text{share}\;k\,\tau)\,\dot x + kx = 0.$$
# The delay is a negative dashpot. At the *critical delay* it cancels all the real damping.

# %%
import numpy as np

import shakeloop as sl
from shakeloop import blocks
from shakeloop.labs import check, explore

# %% [markdown]
# ## Explore
#
# This oscillator has a period of 0.4 s, and is let go from 10 mm. Raise the delay until its motion
# grows.


# %%
def release(delay_ms=4.0, share=0.6, damping=0.03):
    stiffness = 1000 * (2 * np.pi / 0.4) ** 2
    whole = sl.structures.shear_frame([1000], [stiffness], damping)
    parts = sl.structures.partition(whole, stiffness=share * stiffness)
    d = sl.Diagram()
    numerical = d.add(blocks.NumericalSubstructure(parts, initial_displacement=0.01))
    late = d.add(blocks.TransportDelay(delay_ms / 1000, initial=0.01))
    d.connect(numerical.displacement, late)
    d.connect(share * stiffness * late, numerical.force)
    d.log(displacement=numerical.displacement)
    d.run(until=15, step=0.002).plot()


explore(release, delay_ms=(0, 15), share=(0.1, 1), damping=(0, 0.1))

# %% [markdown]
# ## Exercise 2.1
#
# Return the effective damping ratio of the test. `omega` is in rad/s and `delay` in s.


# %%
def effective_damping(damping, omega, share, delay):
    return ...


check("2.1", effective_damping)

# %% [markdown]
# ## Exercise 2.2
#
# Find the critical delay, in s, for 0.4 s, 3 % damping and a share of 0.6. Confirm it with the
# slider.

# %%
critical_delay = ...
check("2.2", critical_delay)

# %% [markdown]
# ## Exercise 2.3
#
# Your actuator lags by 8 ms. What is the largest share of that oscillator that you can test?

# %%
largest_share = ...
check("2.3", largest_share)
