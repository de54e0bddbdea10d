# %% [markdown]
# # Lab 2: why delay destabilises a hybrid test
#
# Worked solutions.

# %%
import numpy as np

import shakeloop as sl
from shakeloop.labs import check

# %% [markdown]
# ## Exercise 2.1
#
# Divide $c - \text{share}\;k\,\tau$ by the critical damping $2m\omega$, and use $k = m\omega^2$.


# %%
def effective_damping(damping, omega, share, delay):
    return damping - share * omega * delay / 2


check("2.1", effective_damping)

# %% [markdown]
# ## Exercise 2.2
#
# The effective damping is zero at $\tau = 2\zeta / (\text{share}\;\omega)$, which is 6.4 ms.

# %%
omega = 2 * np.pi / 0.4
critical_delay = 2 * 0.03 / (0.6 * omega)
check("2.2", critical_delay)

# %% [markdown]
# ## Exercise 2.3
#
# Solve the same equation for the share. The exact analysis agrees, because $\omega\tau$ is small.

# %%
largest_share = 2 * 0.03 / (omega * 0.008)

whole = sl.structures.shear_frame([1], [omega**2], damping=0.03)
print(
    sl.analysis.delay_stability(sl.structures.partition(whole, stiffness=largest_share * omega**2))
)
check("2.3", largest_share)
