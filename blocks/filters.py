"""Transfer functions and filters. Each acts on every channel of its input `u` alike."""

from __future__ import annotations

import math
from collections.abc import Mapping
from functools import cached_property
from typing import Any, Literal

import numpy as np

from ..support import checks
from ..support.errors import ParameterError
from .base import Block, Kernels, Setup
from .fields import SAME, Input, Output, State
from .linear_form import Linear
from .parameters import Values
from .state_space import INTEGRAL_UNITS

Section = tuple[Any, Any]  # a numerator and a denominator, in descending powers
MOST_ORDER = 24
MOST_DEGREE = 300  # of a polynomial in s, whose coefficients by then say nothing of its roots


def tustin(section: Section, scale: float) -> Section:
    """Substitute s = scale (z − 1) / (z + 1)."""
    order = len(section[1]) - 1

    def substitute(polynomial: Any) -> Any:
        return sum(
            coefficient * scale**power * np.poly([1] * power + [-1] * (order - power))
            for power, coefficient in enumerate(polynomial[::-1])
        )

    return substitute(section[0]), substitute(section[1])


class Filter(Block):
    """Sections in series, each in observer form, whose equations are the same in s and in z.

    A subclass gives `sections` in s. With a rate they are discretised by Tustin's method.
    """

    u = Input()
    y = Output()
    x = State((None, "section_count", "order_of_section"))

    def sections(self) -> list[Section]:
        raise NotImplementedError

    def discretise(self, section: Section, rate: float) -> Section:
        return tustin(section, 2 * rate)

    @cached_property
    def _coefficients(self) -> np.ndarray:
        sections = self.sections()
        if self.rate:
            sections = [self.discretise(section, float(self.rate)) for section in sections]
        table = np.zeros((2, len(sections), max(np.size(den) for _, den in sections)))
        for k, section in enumerate(sections):
            num, den = map(np.atleast_1d, section)
            table[0, k, len(den) - len(num) : len(den)] = num / den[0]
            table[1, k, : len(den)] = den / den[0]
        return table

    @property
    def section_count(self) -> int:
        return int(self._coefficients.shape[1])

    @property
    def order_of_section(self) -> int:
        return max(1, self._coefficients.shape[2] - 1)

    @property
    def _rate_recasts_states(self) -> bool:
        """Only a section's first state, which is its output, means the same in s and in z."""
        return self.order_of_section > 1

    def prepare(self, setup: Setup) -> Mapping[str, Any]:
        b, a = self._padded()
        return {"b": b, "a": a}

    def _padded(self) -> np.ndarray:
        """Give a pure gain one idle state, so that it needs no kernel of its own."""
        missing = self.order_of_section + 1 - self._coefficients.shape[2]
        return (
            np.pad(self._coefficients, [(0, 0), (0, 0), (0, missing)])
            if missing
            else self._coefficients
        )

    def kernels(self) -> Kernels:
        role = "update" if self.rate else "derivative"
        return {"output": type(self).output, role: getattr(type(self), role)}

    def feedthrough(self, output: str) -> tuple[str, ...]:
        return self.input_names() if all(self._coefficients[0, :, 0].tolist()) else ()

    def linear(self, setup: Setup) -> Linear:
        return Linear.per_channel(setup.width, self._system, len(self._system) - 1)

    @cached_property
    def _system(self) -> np.ndarray:
        """[[A, B], [C, D]] of one channel, in which each section feeds the next."""
        order = self.order_of_section
        unit = np.eye(self.section_count * order + 1)
        rows, signal = [], unit[-1]
        for k, (b, a) in enumerate(zip(*self._padded().tolist(), strict=True)):
            filtered = b[0] * signal + unit[k * order]
            for j in range(1, order + 1):
                rows.append(b[j] * signal - a[j] * filtered + (j < order) * unit[k * order + j])
            signal = filtered
        return np.array([*rows, signal])

    def output(self) -> None:
        for i in range(len(self.y)):
            signal = self.u[i]
            for k in range(len(self.b)):
                signal = self.b[k, 0] * signal + self.x[i, k, 0]
            self.y[i] = signal

    def derivative(self) -> None:
        _recur(self.b, self.a, self.u, self.x, self.x_dot)

    def update(self) -> None:
        _recur(self.b, self.a, self.u, self.x, self.x)


def _recur(b: Any, a: Any, u: Any, x: Any, result: Any) -> None:
    """Write the states' derivatives into `result`, or in z their next values, which may be `x`."""
    order = x.shape[2]
    for i in range(len(u)):
        signal = u[i]
        for k in range(len(b)):
            filtered = b[k, 0] * signal + x[i, k, 0]
            for j in range(1, order + 1):
                carried = x[i, k, j] if j < order else 0.0
                result[i, k, j - 1] = b[k, j] * signal - a[k, j] * filtered + carried
            signal = filtered


class TransferFunction(Filter):
    """A linear system given as a ratio of two polynomials.

        y = num(s) / den(s) u

    It starts at rest, and acts on every channel alike.

    Parameters
    ----------
    num
        The numerator's coefficients, highest power first. Its degree must not exceed that of `den`.
    den
        The denominator's coefficients, highest power first: `[1, 2, 3]` is s² + 2 s + 3. Its
        degree in s may be at most 300.
    rate : Hz, above 0
        With a rate the system is discrete, and `num` and `den` are read as polynomials in z. They
        are not converted from s.

    Ports
    -----
    u : input
        The excitation.
    y : output
        The response.

    Examples
    --------
    >>> sl.response(blocks.TransferFunction([1], [1, -0.5], rate=1), 1, until=3).values
    array([0.  , 1.  , 1.5 , 1.75])
    """

    num: Values
    den: Values

    def check(self) -> None:
        [(num, den)] = self.sections()
        if not den.size:
            raise ParameterError("den is zero. Give it a coefficient that is not.")
        if not self.rate and len(den) > MOST_DEGREE + 1:
            raise ParameterError(
                f"den is of degree {len(den) - 1:,} in s, and the limit is {MOST_DEGREE}. If the "
                "polynomials are in z, give a rate."
            )
        if len(num) > len(den):
            raise ParameterError(
                f"num is of degree {len(num) - 1} and den only of {len(den) - 1}, which would "
                "need the input's future. Add a fast pole to den, or use blocks.Derivative."
            )

    def sections(self) -> list[Section]:
        num, den = checks.vector("num", self.num), checks.vector("den", self.den)
        return [(np.trim_zeros(num, "f"), np.trim_zeros(den, "f"))]

    def discretise(self, section: Section, rate: float) -> Section:
        return section


class Derivative(Filter):
    """The rate of change of a signal, through a first-order low-pass filter.

        y = s ω / (s + ω) u,  with ω = 2π cutoff

    The filter starts at rest, so an input that does not start at zero gives a spike. With a
    `rate`, the block is discretised by Tustin's method.

    Parameters
    ----------
    cutoff : Hz, above 0
        The filter's corner frequency. Well below it y is the true derivative, and well above it
        the gain levels off at ω.

    Ports
    -----
    u : input
        The signal to differentiate.
    y : output, unit of u per s
        Its filtered derivative.

    Examples
    --------
    >>> sl.response(blocks.Derivative(cutoff=100), blocks.Ramp(3), until=1, step=0.5).values
    array([0., 3., 3.])
    """

    cutoff: float

    def check(self) -> None:
        checks.positive("cutoff", self.cutoff)

    def output_units(self, inputs: Mapping[str, str]) -> Mapping[str, str]:
        return {"y": {v: k for k, v in INTEGRAL_UNITS.items()}.get(inputs["u"], "")}

    def sections(self) -> list[Section]:
        omega = 2 * math.pi * self.cutoff
        return [([omega, 0.0], [1.0, omega])]


class PhaseLead(Filter):
    """A lead compensator with one zero and one pole.

        y = gain (s + 2π zero) / (s + 2π pole) u

    The phase leads if `zero` is below `pole`, and lags if it is above. With a `rate`, the block is
    discretised by Tustin's method.

    Parameters
    ----------
    gain
        The gain at high frequency. The static gain is gain × zero / pole.
    zero : Hz, 0 or more
        The corner frequency of the numerator.
    pole : Hz, above 0
        The corner frequency of the denominator.

    Ports
    -----
    u : input
        The signal to compensate.
    y : output, unit of u
        The compensated signal.

    Examples
    --------
    >>> sl.response(blocks.PhaseLead(gain=10, zero=1, pole=10), 1, until=1, step=1).values
    array([10.,  1.])
    """

    gain: float
    zero: float
    pole: float
    y = Output(unit=SAME)

    def check(self) -> None:
        checks.non_negative("zero", self.zero)
        checks.positive("pole", self.pole)

    def sections(self) -> list[Section]:
        zero, pole = 2 * math.pi * self.zero, 2 * math.pi * self.pole
        return [([self.gain, self.gain * zero], [1.0, pole])]


def _low_pass(cutoff: float, order: int, kind: str) -> list[Section]:
    """Return a section for each real pole and each conjugate pair, with a static gain of 1."""
    if kind == "bessel":
        from scipy.signal import besselap  # slow to import

        poles = besselap(order, norm="mag")[1]
    else:
        poles = -np.exp(1j * np.pi * np.arange(1 - order, order, 2) / (2 * order))
    poles = 2 * math.pi * cutoff * poles[poles.imag > -1e-9]
    return [
        ([abs(p) ** 2], [1.0, -2 * p.real, abs(p) ** 2])
        if p.imag > 1e-9 * abs(p)
        else ([-p.real], [1.0, -p.real])
        for p in poles
    ]


class LowPass(Filter):
    """A Butterworth or Bessel low-pass filter.

    Its static gain is 1, and it starts at rest. The Butterworth filter's gain at frequency f is

        1 / √(1 + (f / cutoff)^(2 order))

    With a `rate`, it is discretised by Tustin's method, prewarped to keep the cutoff in place.

    Parameters
    ----------
    cutoff : Hz, above 0
        The frequency at which the gain has fallen by 3 dB. It must be below half of any `rate`.
    order : from 1 to 24
        The number of poles.
    kind : one of "butterworth", "bessel"
        Butterworth's has the flattest gain. Bessel's has the most even delay, and so best keeps
        the shape of a signal.

    Ports
    -----
    u : input
        The signal to filter.
    y : output, unit of u
        The filtered signal.

    Examples
    --------
    >>> sl.response(blocks.LowPass(cutoff=10, order=4), 1, until=1, step=1).values
    array([0., 1.])
    """

    cutoff: float
    order: int = 2
    kind: Literal["butterworth", "bessel"] = "butterworth"
    y = Output(unit=SAME)

    def check(self) -> None:
        checks.positive("cutoff", self.cutoff)
        checks.whole("order", self.order, 1, MOST_ORDER)
        checks.choice("kind", self.kind, ["butterworth", "bessel"])
        if self.rate and self.rate > 0 and self.cutoff >= self.rate / 2:
            raise ParameterError(f"cutoff must be below half the rate, {float(self.rate) / 2} Hz.")

    def sections(self) -> list[Section]:
        return _low_pass(self.cutoff, self.order, self.kind)

    def discretise(self, section: Section, rate: float) -> Section:
        # This scale, in place of 2 × rate, maps the cutoff onto itself.
        return tustin(section, 2 * math.pi * self.cutoff / math.tan(math.pi * self.cutoff / rate))


class AntiAlias(LowPass):
    """An anti-aliasing filter: the steep `LowPass` that goes before a sampler.

    With the default order and kind, a `cutoff` of 0.3 times the sampler's rate lowers the gain by
    35 dB at the sampler's Nyquist frequency.

    Parameters
    ----------
    cutoff : Hz, above 0
        The frequency at which the gain has fallen by 3 dB.
    order : from 1 to 24
        The number of poles.
    kind : one of "butterworth", "bessel"
        Butterworth's falls off more steeply. Bessel's better keeps the shape of a signal.

    Ports
    -----
    u : input
        The signal that is to be sampled.
    y : output, unit of u
        The filtered signal, to be wired to the sampler.

    Examples
    --------
    >>> hum = blocks.Sine(frequency=90)
    >>> block = blocks.AntiAlias(cutoff=30)
    >>> abs(sl.response(block, hum, until=2, step=0.001).values[1000:]).max() < 2e-4
    True
    """

    order: int = 8
