# %% [markdown]
# # Lab 6: identify a building
#
# Worked solutions.

# %%
import numpy as np

import shakeloop as sl
from shakeloop.labs import check, unknown_building

masses = [2e4] * 4

# %% [markdown]
# ## Exercise 6.1
#
# It ignores scale and sign, which a mode shape does not have.


# %%
def mac(a, b):
    return np.dot(a, b) ** 2 / (np.dot(a, a) * np.dot(b, b))


check("6.1", mac)

# %% [markdown]
# ## Exercise 6.2
#
# Ten minutes give standard deviations of about 0.1 %.

# %%
before = sl.identification.ssi(unknown_building(), masses=masses)
print(before)
frequencies = before.frequencies
check("6.2", frequencies)

# %% [markdown]
# ## Exercise 6.3
#
# Every frequency falls, so they alone do not say where. The stiffness matrix does.


# %%
def storeys(K):
    return np.append(K[0].sum(), -np.diag(K, 1))


after = sl.identification.ssi(unknown_building(damaged=True), masses=masses)
kept = storeys(after.structure.K) / storeys(before.structure.K)
print("Share of the stiffness that is left:", kept.round(2))
storey = kept.argmin() + 1
check("6.3", storey)
