"""Your own controller in the benchmark

A plain function takes the sample controller's place. Its arguments are wired by name.
"""

import shakeloop as sl


def feed_forward(target: float, velocity: float, acceleration: float, error: float) -> float:
    return target + 0.025 * velocity + 1e-4 * acceleration + 0.5 * error


result = sl.benchmark.diagram(case=1, controller=feed_forward).run()
print(sl.benchmark.evaluate(result))
sl.benchmark.plot(result, "benchmark_controller.png")
