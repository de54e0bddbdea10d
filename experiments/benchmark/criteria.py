"""The benchmark's nine criteria, and its plots."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ...analysis.tracking import lags, relative_errors, side_by_side
from ...results.result import Result
from ...support.errors import ParameterError
from ..experiment import stored_as
from .problem import CAPACITY, DISPLACEMENT_NOISE, RATE

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from ...support.figures import File
    from ...support.pages import Page

MOST_LAG = 49  # samples
MEANINGS = {
    "J1": "tracking delay",
    "J2": "tracking error, RMS",
    "J3": "tracking error, peak",
    "J4": "floor 1 against the reference, RMS",
    "J5": "floor 1 against the reference, peak",
    "J6": "floor 2 against the reference, RMS",
    "J7": "floor 3 against the reference, RMS",
    "J8": "floor 2 against the reference, peak",
    "J9": "floor 3 against the reference, peak",
}


@dataclass(frozen=True)
class Criteria:
    """The benchmark's nine measures of how well a controller did. Less is better in each.

        RMS(a, b) = std(a − b) / std(b),  peak(a, b) = max|a − b| / max|b|

    Below, x is the specimen's measured displacement, y₁ to y₃ are the numerical floors, and r₁ to
    r₃ are the reference structure's. `evaluate` makes it, and printing it gives a table.

    Attributes
    ----------
    J1 : ms
        The tracking delay: the lag of x behind y₁ that correlates best, from 0 to 49 samples.
    J2, J3 : %
        The tracking error: RMS(x, y₁) and peak(x, y₁).
    J4, J5 : %
        The first floor's error: RMS(x, r₁) and peak(x, r₁).
    J6, J7 : %
        The upper floors' RMS errors: RMS(y₂, r₂) and RMS(y₃, r₃).
    J8, J9 : %
        The upper floors' peak errors: peak(y₂, r₂) and peak(y₃, r₃).
    signed_delay_ms : ms
        The delay, interpolated between samples. It is negative for a lead, which J1 cannot show.
    noise_floor : %
        The J2 that the displacement sensor's noise alone would give.
    peak_force : N
        The largest force of the actuator.

    Examples
    --------
    >>> criteria = sl.benchmark.evaluate(sl.benchmark.diagram().run(until=8))
    >>> round(criteria.J2), criteria.within_capacity
    (10, True)
    """

    J1: float
    J2: float
    J3: float
    J4: float
    J5: float
    J6: float
    J7: float
    J8: float
    J9: float
    signed_delay_ms: float
    noise_floor: float
    peak_force: float

    @property
    def within_capacity(self) -> bool:
        """Whether the peak force is within the actuator's capacity of 8900 N."""
        return self.peak_force <= CAPACITY

    def __str__(self) -> str:
        rows = [
            f"{name}  {_figure(getattr(self, name))} {'ms' if name == 'J1' else '% '}  {meaning}"
            for name, meaning in MEANINGS.items()
        ]
        verdict = "within" if self.within_capacity else "ABOVE"
        return "\n".join(rows) + (
            f"\n\nSigned delay {self.signed_delay_ms:.2f} ms. Sensor noise alone gives "
            f"J2 = {self.noise_floor:.2f} %.\nPeak force {self.peak_force:.5g} N, {verdict} the "
            f"actuator's capacity of {CAPACITY:.0f} N."
        )


def _figure(value: float) -> str:
    return f"{value:8.2f}" if value < 1e5 else f"{value:8.1e}"  # an unstable loop's are vast


def _histories(result: Result) -> list[np.ndarray]:
    """Return the measured displacement, the numerical and reference floors as rows, and force."""
    if not np.array_equal(result["measured"].time, result["numerical"].time):
        raise ParameterError(f"The criteria need every signal at {RATE} Hz. Run without a step.")
    return [result[name].values.T for name in ("measured", "numerical", "reference", "force")]


@stored_as("benchmark.evaluate")
def evaluate(result: Result) -> Criteria:
    """Work out the benchmark's criteria J1 to J9 for a run.

    Parameters
    ----------
    result
        A run of the benchmark's `diagram`, with every log at 4096 Hz, as they are by default.

    Returns
    -------
    Criteria
        The tracking delay in ms, the errors in %, and the peak force in N.

    Examples
    --------
    >>> result = sl.benchmark.diagram().run(until=8)
    >>> round(sl.benchmark.evaluate(result).J1, 2)
    4.64
    """
    x, y, r, force = _histories(result)
    x, target, force = side_by_side(x, y[0], force)
    errors = relative_errors((x, target), (x, r[0]), (y[1], r[1]), (y[2], r[2]))
    (J2, J4, J6, J7), (J3, J5, J8, J9) = np.multiply(100, errors).tolist()
    J1, signed = (1000 * lag / RATE for lag in lags(x, target, MOST_LAG))
    floor = 100 * DISPLACEMENT_NOISE / np.std(target)
    peak = max(force.max(), -force.min())
    return Criteria(J1, J2, J3, J4, J5, J6, J7, J8, J9, signed, float(floor), float(peak))


def plot(result: Result, file: File = None) -> Figure:
    """Plot a benchmark run: the floors against the reference, the tracking, and the force.

    Parameters
    ----------
    result
        A run of the benchmark's `diagram`, with every log at 4096 Hz, as they are by default.
    file
        Where to save the figure, such as "benchmark.png". Without it the figure is pyplot's, for
        `plt.show()`.

    Returns
    -------
    Figure
        The matplotlib figure.

    Examples
    --------
    >>> figure = sl.benchmark.plot(sl.benchmark.diagram().run(until=8), "benchmark.png")
    """
    from ...support.figures import finish, legend_above, new_figure

    x, y, r = (1000 * history for history in _histories(result)[:3])
    time = result["measured"].time
    figure = new_figure(file, 11, 9)
    panels = figure.subplot_mosaic("333;222;111;ffs;zzs")
    for floor in range(3):
        axes = panels[str(floor + 1)]
        axes.plot(time, y[floor], linewidth=0.7, label="hybrid test")
        axes.plot(time, r[floor], "k", linewidth=0.5, label="reference")
        axes.set(ylabel=f"floor {floor + 1} (mm)", xlim=(0, time[-1]))
    legend_above(panels["3"])

    panels["f"].plot(time, result["force"].values / 1000, linewidth=0.7)
    panels["f"].axhline(CAPACITY / 1000, color="C3", linestyle="--", linewidth=1, label="capacity")
    panels["f"].axhline(-CAPACITY / 1000, color="C3", linestyle="--", linewidth=1)
    panels["f"].set(ylabel="actuator force (kN)", xlim=(0, time[-1]))
    near = np.abs(time - time[np.abs(y[0]).argmax()]) < 0.3
    panels["z"].plot(time[near], y[0][near], linewidth=1, label="target")
    panels["z"].plot(time[near], x[near], linewidth=1, label="measured")
    panels["z"].set(ylabel="at the peak (mm)")
    panels["s"].plot(y[0], x, linewidth=0.3)
    panels["s"].set(xlabel="target (mm)", ylabel="measured (mm)")
    for name in "1fz":
        panels[name].set_xlabel("time (s)")
    for name in "fz":
        legend_above(panels[name])
    return finish(figure, file)


def add_criteria(criteria: Criteria, page: Page) -> None:
    rows = [
        (name, f"{getattr(criteria, name):.4g}", "ms" if name == "J1" else "%", meaning)
        for name, meaning in MEANINGS.items()
    ]
    page.table("Criteria", ("criterion", "value", "unit", "meaning"), rows)
    page.text("", str(criteria).partition("\n\n")[2])


@stored_as("benchmark.criteria")
def appraise(result: Result, page: Page) -> None:
    add_criteria(evaluate(result), page)
    page.figure("Against the reference, and tracking", lambda file: plot(result, file))
