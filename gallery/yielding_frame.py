"""A yielding frame and its energy balance

Three bilinear storeys under El Centro: the first storey's loops, and where the energy goes.
"""

from matplotlib import pyplot

import shakeloop as sl
from shakeloop import blocks
from shakeloop.structures import Bilinear, Rayleigh

storeys = [Bilinear(k, force, 0.03) for k, force in ((2e7, 1.4e5), (1.6e7, 1.15e5), (1.2e7, 7e4))]
d = sl.Diagram()
frame = d.add(blocks.ShearFrame([2e4] * 3, storeys, Rayleigh(0.03), rate=500, energy_balance=True))
d.connect(d.add(blocks.GroundMotion(sl.records.el_centro())), frame.ground)
d.log(drift=frame.drift[0], shear=frame.spring_force[0], energy=frame.energy)
result = d.run()

drift, (put_in, *parts) = result["drift"].values, result["energy"].values.T / 1e3
print(f"Ductility {abs(drift).max() / storeys[0].yield_drift:.2f}.")
print(f"Of {put_in[-1]:.1f} kJ put in, yielding took {parts[2][-1]:.1f}.")

figure, (loops, energy) = pyplot.subplots(1, 2, figsize=(10, 4), layout="constrained")
loops.plot(1e3 * drift, result["shear"].values / 1e3, linewidth=0.8)
loops.set(xlabel="first storey's drift (mm)", ylabel="shear (kN)")
energy.stackplot(result["energy"].time, parts[::-1], labels=["absorbed", "damped", "kinetic"])
energy.plot(result["energy"].time, put_in, "k", linewidth=0.8, label="put in")
energy.set(xlabel="time (s)", ylabel="energy (kJ)")
energy.legend(loc="upper left")
figure.savefig("yielding_frame.png")
