# %% [markdown]
# # Lab 1: a frame under an earthquake
#
# **Aims.** Build a diagram, read a response history, and see what a response spectrum says.
#
# **Theory.** Relative to the ground, an oscillator of mass $m$, stiffness $k$ and damping ratio
# $\zeta$ obeys
# $$\ddot x + 2\zeta\omega\dot x + \omega^2 x = -a_g(t), \qquad \omega = \sqrt{k/m}.$$
# So its response depends only on its period $T = 2\pi/\omega$ and on $\zeta$. The *response
# spectrum* is the peak of $|x|$ against $T$. A frame of several storeys is a sum of such
# oscillators, one for each mode.

# %%
import numpy as np

import shakeloop as sl
from shakeloop import blocks
from shakeloop.labs import check, explore

# %% [markdown]
# ## Explore
#
# Move the sliders. Which periods does El Centro shake hardest? What does damping change most?


# %%
def shake(period=0.5, damping=0.05):
    d = sl.Diagram()
    quake = d.add(blocks.GroundMotion(sl.records.el_centro()))
    frame = d.add(blocks.ShearFrame([1.0], [(2 * np.pi / period) ** 2], damping))
    d.connect(quake, frame.ground)
    d.log(ground=quake, displacement=frame.displacement)
    d.run(step=0.005).plot()
    sl.records.el_centro().spectrum(damping=damping).plot()


explore(shake, period=(0.1, 3), damping=(0, 0.3))

# %% [markdown]
# ## Exercise 1.1
#
# Return the natural period, in s, of a mass (kg) on a spring (N/m).


# %%
def natural_period(mass, stiffness):
    return ...


check("1.1", natural_period)

# %% [markdown]
# ## Exercise 1.2
#
# Build a diagram that returns the peak displacement, in m, of an oscillator under El Centro.


# %%
def peak_displacement(period, damping):
    return ...


check("1.2", peak_displacement)

# %% [markdown]
# ## Exercise 1.3
#
# A building with a period of 1 s may move 100 mm. Which damping ratio just achieves that?

# %%
damping_needed = ...
check("1.3", damping_needed)
