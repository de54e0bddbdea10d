# %% [markdown]
# # Lab 3: design a controller for the benchmark
#
# **Aims.** Measure an actuator's lag, cancel it by feed-forward, and make the result hold on other
# plants.
#
# **Theory.** At low frequencies, the command $u$ that makes the specimen follow $x$ is
# $$u \approx a_0 x + a_1\dot x + a_2\ddot x,$$
# where $a_1$ is the lag. *Feed-forward* applies this to the target. *Feedback* corrects what is
# left, but too much of it excites the plant's resonance. J2 is the tracking error, and J6 the error
# of the whole test.

# %%
import numpy as np

import shakeloop as sl
from shakeloop import blocks
from shakeloop.labs import check, explore

# %% [markdown]
# ## Explore
#
# Here is the benchmark under its sample controller. How far can the PI alone bring J2 down?

# %%
benchmark = sl.benchmark.diagram(case=1)
benchmark.draw()


def try_gains(kp=2.0, ki=95.0):
    result = benchmark.run(until=15, parameters={"controller.pi.kp": kp, "controller.pi.ki": ki})
    print(sl.benchmark.evaluate(result))
    sl.benchmark.plot(result)


explore(try_gains, kp=(0, 4), ki=(20, 200))

command = benchmark["actuator"].command
plant = benchmark.linearize(command, benchmark["specimen"].displacement, opened=command)
print("The plant's response at 1 Hz is", plant(2j * np.pi).round(3))

# %% [markdown]
# ## Exercise 3.1
#
# By how many seconds does the plant lag a sine at the frame's first frequency, 3.6 Hz?

# %%
lag = ...
check("3.1", lag)

# %% [markdown]
# ## Exercise 3.2
#
# Write a controller that brings J2 under 4 % in case 1. `error` is the target less the measurement.


# %%
def controller(target, velocity, acceleration, error):
    return ...


check("3.2", controller)

# %% [markdown]
# ## Exercise 3.3
#
# Real plants differ. Give a function or block that keeps J6 under 2 % in case 4, on four perturbed
# plants.

# %%
robust = ...
check("3.3", robust)
