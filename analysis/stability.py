"""The delays at which a hybrid test is stable."""

from __future__ import annotations

import math
from dataclasses import dataclass

from shakeloop.analysis.delay_loop import Crossing, Loop, numerical_force, specimen_force
from shakeloop.errors import ParameterError
from shakeloop.solvers import checks
from shakeloop.structures import Partition

MOST_SWITCHES = 10**6


@dataclass(frozen=True, repr=False)
class DelayStability:
    """What `delay_stability` found. `mass_ratio` is the delayed inertia over the rest."""

    mass_ratio: float
    _growing: int
    _crossings: tuple[Crossing, ...]

    @property
    def stable_without_delay(self) -> bool:
        """Whether no motion grows at zero delay."""
        return not self._growing

    @property
    def _first(self) -> Crossing | None:
        if self._growing:
            return None
        outward = (crossing for crossing in self._crossings if crossing.direction > 0)
        return min(outward, key=lambda crossing: crossing.delay, default=None)

    @property
    def critical_delay(self) -> float:
        """The delay in s at which stability is first lost. It may be 0 or infinite."""
        if self._growing or too_heavy(self.mass_ratio):
            return 0.0
        return self._first.delay if self._first else math.inf

    @property
    def frequency(self) -> float | None:
        """The frequency in Hz of the motion that then grows, if there is one such frequency."""
        return self._first.omega / (2 * math.pi) if self._first else None

    @property
    def delay_independent(self) -> bool:
        """Whether the test is stable at every delay."""
        return self.critical_delay == math.inf

    @property
    def psi(self) -> float:
        """The predictive stability indicator: log₁₀ of the critical delay in ms."""
        return math.log10(1000 * self.critical_delay) if self.critical_delay else -math.inf

    @property
    def rsi(self) -> float:
        """−PSI, as the run-time indicator gives it."""
        return -self.psi

    @property
    def sensitivity(self) -> str:
        """The class: "slight" above a PSI of 0, "extreme" below −0.7, and else "moderate"."""
        return "slight" if self.psi > 0 else "moderate" if self.psi >= -0.7 else "extreme"

    def stable_delays(self, longest: float) -> list[tuple[float, float]]:
        """Return each range of stable delays up to `longest` (s), as stability may come back."""
        longest = checks.positive("longest", longest)
        if too_heavy(self.mass_ratio):
            return []
        if longest * sum(c.omega for c in self._crossings) > 2 * math.pi * MOST_SWITCHES:
            raise ParameterError(f"longest is in seconds, and {longest:g} is too long. Reduce it.")
        switches = sorted(
            (delay + 2 * math.pi * turn / omega, direction)
            for omega, delay, direction in self._crossings
            for turn in range(math.ceil((longest - delay) * omega / (2 * math.pi)))
            if turn or delay or direction > 0  # a root that starts on the axis was not counted
        )
        ranges, start, growing = [], 0.0, self._growing
        for delay, direction in [*switches, (longest, 0)]:
            if growing <= 0 and delay > start:
                ranges.append((start, delay))
            start, growing = delay, growing + 2 * direction
        return ranges

    def __repr__(self) -> str:
        if self._growing:
            return "Unstable even without delay. Look for negative stiffness or damping."
        if too_heavy(self.mass_ratio):
            return (
                f"Unstable at any delay above zero: the specimen's inertia is {self.mass_ratio:.3g}"
                " times the numerical part's at the interface, and must be less."
            )
        if self.delay_independent:
            return "Stable at every delay."
        if not self.critical_delay:
            return (
                f"Unstable at the slightest delay: the mode at {self.frequency:.4g} Hz has no "
                "damping."
            )
        return (
            f"Critical delay {1000 * self.critical_delay:.4g} ms, at {self.frequency:.4g} Hz. "
            f"PSI {self.psi:.3f}: {self.sensitivity}ly sensitive."
        )


def too_heavy(mass_ratio: float) -> bool:
    """Roots of ever higher frequency then reach the right half-plane, or its edge."""
    return mass_ratio > 1 - 1e-9


def stability_of(loop: Loop, mass_ratio: float) -> DelayStability:
    crossings = () if too_heavy(mass_ratio) else tuple(loop.crossings())
    return DelayStability(mass_ratio, loop.growing(), crossings)


def delay_stability(
    partition: Partition, *, gain: float = 1.0, delayed: str = "specimen"
) -> DelayStability:
    """Analyse Mn x″ + Cn x′ + Kn x + gain Tᵀ f(t − τ) = 0, where f is the specimen's whole force.

    A `gain` other than 1 is an amplitude error. With `delayed="numerical"`, the delay is on the
    numerical part's restoring force Kn x instead.

    >>> print(sl.analysis.delay_stability(sl.benchmark.partition(4)))
    Critical delay 8.725 ms, at 3.603 Hz. PSI 0.941: slightly sensitive.
    """
    checks.choice("delayed", delayed, ["specimen", "numerical"])
    specimen = specimen_force(partition, gain)
    force = specimen if delayed == "specimen" else numerical_force(partition)
    loop = Loop.around(partition, gain, force)
    return stability_of(loop, loop.mass_ratio())


def critical_delay(partition: Partition, *, gain: float = 1.0) -> float:
    """Return the smallest delay of the specimen's force, in s, that makes the test unstable.

    It is infinite if there is none, and 0 if no delay is safe; `delay_stability` tells why.

    >>> oscillator = sl.structures.shear_frame([1], [(4 * np.pi) ** 2], damping=0.02)
    >>> parts = sl.structures.partition(oscillator, stiffness=(4 * np.pi) ** 2)
    >>> round(1000 * sl.analysis.critical_delay(parts), 3)
    3.184
    """
    return delay_stability(partition, gain=gain).critical_delay


def psi(partition: Partition, *, gain: float = 1.0) -> float:
    """Return the predictive stability indicator: log₁₀ of the critical delay in ms.

    >>> round(sl.analysis.psi(sl.benchmark.partition(1)), 2)
    1.17
    """
    return delay_stability(partition, gain=gain).psi
