"""Margins with python-control

A controller from python-control goes into the benchmark, and the sampled loop comes back out.
"""

import control
import numpy as np
from matplotlib import pyplot

import shakeloop as sl

pi = control.tf([2, 95], [1, 0], inputs="error", outputs="command").sample(1 / 4096, "tustin")
d = sl.benchmark.diagram(controller=pi)

command = d["controller"].command
loop = -d.linearize(command, command, opened=[command, d["target"]])
response = control.frequency_response(loop, 2 * np.pi * np.geomspace(1, 200, 2000))
gain, _, distance, *_ = control.stability_margins(response)
print(f"The gain margin is {gain:.2f}, and the loop comes within {distance:.2f} of −1.")
control.bode_plot(response, Hz=True, dB=True, title="The PI loop, opened at the command")
pyplot.savefig("loop_margins.png", dpi=130)
