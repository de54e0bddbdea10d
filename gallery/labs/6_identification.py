# %% [markdown]
# # Lab 6: identify a building
#
# **Aims.** Find a building's modes from its ambient vibration, and use them to locate damage.
#
# **Theory.** Broad-band shaking leaves a peak in the floors' spectra at each natural frequency. The
# peak's width gives the damping, and the floors' ratios there give the mode shape $\phi$. With the
# masses and all the modes,
# $$K = M\,\Phi\,\mathrm{diag}(\omega^2)\,\Phi^T M,$$
# for shapes scaled so that $\Phi^T M\Phi = I$. In a shear frame $K_{i-1,i}$ is minus the stiffness
# of storey $i$.

# %%
import numpy as np

import shakeloop as sl
from shakeloop.labs import check, explore, unknown_building

masses = [2e4] * 4

# %% [markdown]
# ## Explore
#
# The building has four floors. How do the error bars shrink as the record grows?


# %%
def identify(minutes=3.0):
    modes = sl.identification.ssi(unknown_building(minutes=minutes), masses=masses)
    print(modes)
    modes.plot()
    modes.plot_shapes()


explore(identify, minutes=(1, 20))

# %% [markdown]
# ## Exercise 6.1
#
# Return the modal assurance criterion of two real shapes: the squared cosine of the angle between
# them.


# %%
def mac(a, b):
    return ...


check("6.1", mac)

# %% [markdown]
# ## Exercise 6.2
#
# Find the four frequencies of `unknown_building()`, in Hz, within 0.5 %.

# %%
frequencies = ...
check("6.2", frequencies)

# %% [markdown]
# ## Exercise 6.3
#
# `unknown_building(damaged=True)` was measured after an earthquake. Which storey, from 1 to 4, is
# damaged?

# %%
storey = ...
check("6.3", storey)
