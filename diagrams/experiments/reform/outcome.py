"""What a study of REFORM came to."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from shakeloop.analysis import cumulative_error
from shakeloop.diagrams.experiments import benchmark
from shakeloop.diagrams.experiments.benchmark.criteria import add_criteria
from shakeloop.diagrams.result import Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from shakeloop.figures import File
    from shakeloop.pages import Page


@dataclass(frozen=True)
class Outcome:
    """Times are in s. What did not happen, or is not part of the study, is None."""

    criteria: benchmark.Criteria
    cne: float  # s, of the numerical first floor
    failure_time: float | None
    reference_failure_time: float | None
    stop_time: float | None = None
    stop_cause: str | None = None
    stiffness_estimate: float | None = None  # N/m, at the end of strong motion
    envelope_coverage: float | None = None  # the share of the run with the exact RSI inside

    @property
    def stopped(self) -> bool:
        """Whether the emergency stop tripped."""
        return self.stop_time is not None

    def __str__(self) -> str:
        lines = [str(self.criteria), f"Cumulative normalised error {self.cne:.4g} s."]
        for part, time in (
            ("specimen", self.failure_time),
            ("reference", self.reference_failure_time),
        ):
            if time is not None:
                lines.append(f"The {part} failed at {time:.3f} s.")
        if self.stiffness_estimate is not None:
            lines.append(
                f"Estimated stiffness after strong motion {self.stiffness_estimate:.4g} N/m."
            )
        if self.envelope_coverage is not None:
            lines.append(
                f"The envelope held the exact RSI {self.envelope_coverage:.1%} of the time."
            )
        if self.stopped:
            lines.append(f"STOPPED at {self.stop_time:.3f} s, on the {self.stop_cause}.")
        return "\n".join(lines)


def strong_motion(result: Result) -> np.ndarray:
    """Return the times at which 5 % and 95 % of the Arias intensity have come."""
    ground = result["ground"]
    intensity = np.cumsum(ground.values**2)
    return ground.time[np.searchsorted(intensity, intensity[-1] * np.array([0.05, 0.95]))]


def error_history(result: Result) -> np.ndarray:
    tested, exact = (result[name].values[:, 0] for name in ("numerical", "reference"))
    return cumulative_error(tested, exact, dt=1 / benchmark.RATE)


def evaluate(result: Result) -> Outcome:
    """Return the figures of a run of `diagram`."""
    reports, more = result.reports, dict[str, Any]()
    if "stop" in reports:
        stiffness = result["stiffness"]
        last = np.interp(strong_motion(result)[1], stiffness.time, stiffness.values)
        more |= {"stop_time": reports["stop"].time, "stop_cause": reports["stop"].cause}
        more["stiffness_estimate"] = float(last)
    if "exact_rsi" in result:
        envelope, exact = result["envelope"], result["exact_rsi"]
        truth = np.interp(envelope.time, exact.time, exact.values)
        lower, upper = envelope.values.T
        more["envelope_coverage"] = float(np.mean((lower <= truth) & (truth <= upper)))
    specimen = reports.get("specimen") or reports.get("rig.specimen", {})
    return Outcome(
        benchmark.evaluate(result),
        float(error_history(result)[-1]),
        specimen.get("failure_time"),
        reports.get("reference", {}).get("failure_time"),
        **more,
    )


def plot(result: Result, file: File = None) -> Figure:
    """Plot floors 1 and 3 against the reference, the CNE, and in study 3 the indicators."""
    from shakeloop.diagrams.experiments.reform.plots import plot_study

    return plot_study(result, file)


def appraise(result: Result, page: Page) -> None:
    outcome = evaluate(result)
    add_criteria(outcome.criteria, page)
    page.text("", str(outcome).removeprefix(f"{outcome.criteria}\n"))
    page.figure("Against the reference", lambda file: plot(result, file))
    page.figure("Tracking", lambda file: benchmark.plot(result, file))
