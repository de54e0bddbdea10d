"""From a coarse clock to a fine one

A 12 Hz sine, known at 64 Hz, is wanted at 2048 Hz with no delay.
"""

import shakeloop as sl
from shakeloop import blocks

d = sl.Diagram()
signal = d.add(blocks.Sine(frequency=12, amplitude=0.01), "signal").with_unit("m")
methods = {
    "hold": blocks.RateTransition(64, 2048),
    "cubic": blocks.RateTransition(64, 2048, "extrapolate", degree=3),
    "amri": blocks.AMRI(from_rate=64, to_rate=2048),
}
for name, block in methods.items():
    d.connect(signal, d.add(block, name))
d.log(exact=signal, **methods)

result = d.run(until=0.75)
for name in methods:
    error = sl.analysis.rms_error(result[name].values[1024:], result["exact"].values[1024:])
    print(f"{name:6}{error:9.3%}")
result.plot(*(["exact", name] for name in methods), file="rate_transitions.png")
