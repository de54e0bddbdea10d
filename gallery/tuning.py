"""Tune for two objectives

Isolating a building trades the acceleration of its floors against the isolator's travel.
"""

import shakeloop as sl
from shakeloop import blocks

d = sl.Diagram()
frame = d.add(blocks.ShearFrame([2e4] * 3, [1e6, 4e7, 4e7], dashpots=[5e4] * 3), "frame")
d.connect(d.add(blocks.GroundMotion(sl.records.el_centro())), frame.ground)
d.log(travel=frame.displacement[0], roof=frame.absolute_acceleration[2])


def peaks(result: sl.Result) -> dict[str, float]:
    travel, roof = (abs(result[name].values).max() for name in ("travel", "roof"))
    return {"isolator's travel (m)": travel, "roof acceleration (m/s²)": roof}


bounds = {"frame.storeys[0]": (2e5, 1e7), "frame.dashpots[0]": (1e4, 3e5)}
found = sl.tune(d, bounds, peaks, algorithm="amalgam", population=24, generations=10)
print(found.parameters)
found.plot("tuning.png")
