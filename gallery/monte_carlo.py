"""Monte Carlo over plants

The sample controller on 24 perturbed plants, on all cores.
"""

from matplotlib import pyplot

import shakeloop as sl


def trial(case: int, seed: int) -> sl.Diagram:
    return sl.benchmark.diagram(case, plant=sl.benchmark.perturbed_plant(seed))


table = sl.sweep(trial, {"case": [1, 4], "seed": range(12)}, sl.benchmark.evaluate)
print(f"J4 runs from {table['J4'].min():.1f} to {table['J4'].max():.1f} %.")
for case in (1, 4):
    own = table["case"] == case
    pyplot.plot(table["signed_delay_ms"][own], table["J4"][own], "o", label=f"case {case}")
pyplot.gca().set(xlabel="tracking delay (ms)", ylabel="J4 (%)")
pyplot.legend()
pyplot.savefig("monte_carlo.png", dpi=130)
