"""The benchmark's ten criteria, and what they leave out."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ...analysis.tracking import paired, relative_errors
from ...results.result import Result
from ...support.checks import Array
from ...support.errors import ParameterError
from ..experiment import stored_as
from . import problem
from .problem import RATE, VOLTAGE_LIMIT

if TYPE_CHECKING:
    from ...support.pages import Page

Values = tuple[float, ...]
ACTUATORS, JOINT, UPPER = "actuators 1, 2", "x, θ", "x₂, θ₂, x₃, θ₃"
# Each figure's unit, its meaning, and what its values are of.
MEANINGS = {
    "J1": ("ms", "tracking delay", ACTUATORS),
    "J2": ("%", "tracking error, RMS", ACTUATORS),
    "J3": ("%", "tracking error, peak", ACTUATORS),
    "J4": ("ms", "delay of the estimate", ACTUATORS),
    "J5": ("%", "joint against its target, RMS", JOINT),
    "J6": ("%", "joint against its target, peak", JOINT),
    "J7": ("%", "joint against the reference, RMS", JOINT),
    "J8": ("%", "upper floors against the reference, RMS", UPPER),
    "J9": ("%", "joint against the reference, peak", JOINT),
    "J10": ("%", "upper floors against the reference, peak", UPPER),
    "true_J2": ("%", "J2 of the true strokes", ACTUATORS),
    "true_J5": ("%", "J5 of the true strokes", JOINT),
    "noise_floor": ("%", "J2 of the sensors' noise alone", ACTUATORS),
    "peak_volts": ("V", "largest command", ACTUATORS),
}


@dataclass(frozen=True)
class Criteria:
    """The benchmark's ten measures of how well a controller did. Less is better in each.

        RMS(a, b) = std(a − b) / std(b),  peak(a, b) = max|a − b| / max|b|

    Each is a tuple. The joint is the one that the actuators drive, and x and θ are its displacement
    and rotation, as the estimated strokes give them. `evaluate` makes it, and printing it gives a
    table.

    Attributes
    ----------
    J1, J4 : ms
        The delay of each measured stroke, and of each estimate, behind its target. It is the whole
        number of samples that correlates best, and is negative for a lead.
    J2, J3 : %
        The RMS and peak errors of each measured stroke, against its target.
    J5, J6 : %
        The RMS and peak errors of x and θ, against the numerical frame's.
    J7, J9 : %
        The same, against the reference frame's.
    J8, J10 : %
        The RMS and peak errors of the numerical frame against the reference: the displacement and
        rotation of floor 2, and then those of floor 3.
    true_J2, true_J5 : %
        J2 and J5 of the true strokes, which neither noise nor an estimator can flatter.
    noise_floor : %
        The J2 that the sensors' noise alone would give.
    peak_volts : V
        The largest command to each actuator.

    Examples
    --------
    >>> criteria = sl.multiaxial.evaluate(sl.multiaxial.diagram("best").run(until=10))
    >>> criteria.J1, criteria.within_limit
    ((0.0, 0.0), True)
    """

    J1: Values
    J2: Values
    J3: Values
    J4: Values
    J5: Values
    J6: Values
    J7: Values
    J8: Values
    J9: Values
    J10: Values
    true_J2: Values
    true_J5: Values
    noise_floor: Values
    peak_volts: Values

    @property
    def within_limit(self) -> bool:
        """Whether both commands stay within the limit of 3.8 V."""
        return max(self.peak_volts) <= VOLTAGE_LIMIT

    def _verdict(self) -> str:
        verdict = "stay within" if self.within_limit else "go ABOVE"
        return f"The commands {verdict} the limit of {VOLTAGE_LIMIT} V."

    def __str__(self) -> str:
        rows = [
            f"{name:11}{''.join(map(_figure, getattr(self, name))):32} {unit:2}  {meaning} ({of})"
            for name, (unit, meaning, of) in MEANINGS.items()
        ]
        return "\n".join([*rows[:10], "", *rows[10:], self._verdict()])


def _figure(value: float) -> str:
    return f"{value:8.2f}" if abs(value) < 1e4 else f"{value:8.1e}"  # an unstable loop's are vast


def rows_of(result: Result, name: str) -> Array:
    """Return a log with a row for each channel."""
    log = result[name]
    if not np.array_equal(log.time, result["stroke"].time):
        raise ParameterError(
            f"The criteria need {name!r} at {RATE} Hz. Run without a step, and let the estimate "
            "pass a ZeroOrderHold of that rate."
        )
    return np.ascontiguousarray(log.values.reshape(len(log), -1).T)


def motions_of(result: Result, frame: str) -> Array:
    """Return a frame's displacement and rotation at floor 1, then at floor 2 and at floor 3."""
    floors, rotations = rows_of(result, frame), rows_of(result, f"{frame}_rotation")
    return np.stack([floors, rotations], axis=1).reshape(6, -1)


def _errors(signals: Array, references: Array) -> tuple[Values, Values]:
    """Return the RMS error of each row, and the peak errors."""
    pairs = zip(signals, references, strict=True)
    rms, peak = np.multiply(100, relative_errors(*pairs))
    return tuple(rms.tolist()), tuple(peak.tolist())


def _delay_ms(signal: Array, reference: Array) -> float:
    """Return the lag of the largest absolute cross-correlation, with the means kept."""
    a, b = paired(signal, reference)
    size = 3 << (2 * len(a) // 3).bit_length()  # long enough that no lag wraps onto another
    correlation = np.fft.irfft(np.fft.rfft(a, size) * np.fft.rfft(b, size).conj(), size)
    lag = int(np.abs(correlation).argmax())
    return 1000 * (lag if lag < len(a) else lag - size) / RATE


@stored_as("multiaxial.evaluate")
def evaluate(result: Result) -> Criteria:
    """Work out the benchmark's criteria J1 to J10 for a run, and the errors of the true strokes.

    Parameters
    ----------
    result
        A run of the multi-axial benchmark's `diagram`.

    Returns
    -------
    Criteria
        The delays in ms, the errors in %, and the largest commands in V.

    Examples
    --------
    >>> result = sl.multiaxial.diagram("none").run(until=10)
    >>> np.round(sl.multiaxial.evaluate(result).J1)
    array([40., 23.])
    """
    target, stroke = rows_of(result, "target"), rows_of(result, "stroke")
    measured, estimate = rows_of(result, "measured"), rows_of(result, "estimate")
    numerical, reference = motions_of(result, "numerical"), motions_of(result, "reference")
    joint = np.vstack([rows_of(result, "displacement"), rows_of(result, "rotation")])
    # Strokes can run too far apart for any angle, though their estimates do not.
    reach = 2 * problem.ARM * np.sin(problem.ANGLE) * (1 - 1e-9)
    true_joint = problem.motion_of(stroke[0], stroke[1].clip(stroke[0] - reach, stroke[0] + reach))

    J2, J3 = _errors(measured, target)
    J5, J6 = _errors(joint, numerical[:2])
    J7, J9 = _errors(joint, reference[:2])
    J8, J10 = _errors(numerical[2:], reference[2:])
    J1, J4 = (tuple(map(_delay_ms, strokes, target)) for strokes in (measured, estimate))
    volts = problem.volts(result["command"].values)
    return Criteria(
        *(J1, J2, J3, J4, J5, J6, J7, J8, J9, J10),
        true_J2=_errors(stroke, target)[0],
        true_J5=_errors(np.array(true_joint), numerical[:2])[0],
        noise_floor=tuple((100 * problem.NOISE / target.std(axis=1)).tolist()),
        peak_volts=tuple(np.abs(volts).max(axis=0).tolist()),
    )


def add_criteria(criteria: Criteria, page: Page) -> None:
    rows = [
        (name, ", ".join(f"{value:.4g}" for value in getattr(criteria, name)), *about)
        for name, about in MEANINGS.items()
    ]
    page.table("Criteria", ("criterion", "values", "unit", "meaning", "of"), rows)
    page.text("", criteria._verdict())
