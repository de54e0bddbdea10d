"""Gains, sums and products. Signal arithmetic such as `a - 2 * b` is made of these."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from ..solvers.kernels import Fields
from ..support import checks
from ..support.errors import ParameterError
from .base import Block, Composite, Kernels, Setup
from .fields import SAME, Field, Input, Output
from .linear_form import Linear
from .parameters import Values
from .signals import Signal


class Gain(Block):
    """A gain: multiplies its input by a constant, or by a matrix.

        y = k u

    Parameters
    ----------
    k : unit of y per unit of u
        One number, a number for each channel, or a matrix with a row for each output channel and
        a column for each input channel.

    Ports
    -----
    u : input
        The signal to scale.
    y : output
        The scaled signal.

    Examples
    --------
    >>> sl.response(blocks.Gain([[1, 2], [0, -1]]), [1, 10], until=1, step=1).values[0]
    array([ 21., -10.])
    """

    k: Values
    u = Input()
    y = Output()

    def check(self) -> None:
        k = checks.array("k", self.k)
        if k.ndim > 2 or k.size == 0:
            raise ParameterError(f"k must be a number, a vector or a matrix, not shape {k.shape}.")

    @property
    def per_channel(self) -> tuple[str, ...]:  # type: ignore[override]
        is_number = isinstance(self.k, (float, int))
        return ("k",) if is_number or checks.array("k", self.k).ndim < 2 else ()

    @property
    def _is_matrix(self) -> bool:
        return isinstance(self.k, np.ndarray) and self.k.ndim == 2

    def declarations(self) -> Mapping[str, Field]:
        if self._is_matrix:
            return {"u": Input(np.shape(self.k)[1]), "y": Output(np.shape(self.k)[0])}
        return super().declarations()

    def kernels(self) -> Kernels:
        return {"output": Gain.multiply} if self._is_matrix else super().kernels()

    def linear(self, setup: Setup) -> Linear:
        if self._is_matrix:
            return Linear.of_rows(np.asarray(self.k))
        return Linear.per_channel(setup.width, [[self.k]])

    def output(self: Fields) -> None:
        for i in range(len(self.y)):
            self.y[i] = self.k[i] * self.u[i]

    def multiply(self) -> None:
        for i in range(len(self.y)):
            self.y[i] = dot(self.k, i, self.u)


def dot(matrix: Any, row: int, vector: Any) -> float:
    """Return one element of `matrix @ vector`, without allocating."""
    total = 0.0
    for j in range(len(vector)):
        total += matrix[row, j] * vector[j]
    return total


class Over(Block):
    """y = u / divisor. A gain would round differently, and 49 / 49 would fall short of 1."""

    divisor: Values
    per_channel = ("divisor",)
    u = Input()
    y = Output()

    def linear(self, setup: Setup) -> Linear:
        return Linear.per_channel(setup.width, [[1 / np.asarray(self.divisor, float)]])

    def output(self: Fields) -> None:
        for i in range(len(self.y)):
            self.y[i] = self.u[i] / self.divisor[i]


class Binary(Block):
    u1 = Input()
    u2 = Input()
    y = Output()


class Add(Binary):
    sign: float = 1.0
    y = Output(unit=SAME)

    def linear(self, setup: Setup) -> Linear:
        return Linear.per_channel(setup.width, [[1.0, self.sign]])

    def output(self) -> None:
        for i in range(len(self.y)):
            self.y[i] = self.u1[i] + self.sign * self.u2[i]


class Multiply(Binary):
    def output(self) -> None:
        for i in range(len(self.y)):
            self.y[i] = self.u1[i] * self.u2[i]


class Divide(Binary):
    def output(self) -> None:
        for i in range(len(self.y)):
            self.y[i] = self.u1[i] / self.u2[i]


class Power(Binary):
    def output(self) -> None:
        for i in range(len(self.y)):
            self.y[i] = self.u1[i] ** self.u2[i]


class OfOne(Block):
    """y = f(u), for one of numpy's element-wise functions."""

    f: Callable[..., Any]
    u = Input()
    y = Output()

    def output(self) -> None:
        for i in range(len(self.y)):
            self.y[i] = self.f(self.u[i])


class OfTwo(Binary):
    f: Callable[..., Any]

    def output(self) -> None:
        for i in range(len(self.y)):
            self.y[i] = self.f(self.u1[i], self.u2[i])


def elementwise(ufunc: np.ufunc) -> Block:
    """Return the block for a function of signals. Only numpy's own can be compiled, not scipy's."""
    compiled = None if getattr(np, ufunc.__name__, None) is ufunc else False
    return (OfOne if ufunc.nin == 1 else OfTwo)(ufunc, compiled=compiled)


class Total(Block):
    """y = the sum of the elements of u."""

    u = Input()
    y = Output(1, SAME)

    def linear(self, setup: Setup) -> Linear:
        return Linear.of_rows(np.ones((1, setup.width)))

    def output(self) -> None:
        self.y[0] = 0.0
        for i in range(len(self.u)):
            self.y[0] += self.u[i]


class Abs(Block):
    """The absolute value of each channel.

        y = |u|

    Ports
    -----
    u : input
        Any signal.
    y : output, unit of u
        Its magnitude.

    Examples
    --------
    >>> sl.response(blocks.Abs(), -2, until=1, step=1).values
    array([2., 2.])
    """

    u = Input()
    y = Output(unit=SAME)

    def output(self) -> None:
        for i in range(len(self.y)):
            self.y[i] = abs(self.u[i])


def numbered_inputs(count: int) -> dict[str, Field]:
    """Declare the inputs u1, u2, … and the output y."""
    return {**{f"u{k + 1}": Input() for k in range(count)}, "y": Output()}


_OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}


class _Fold(Composite):
    signs: str

    def declarations(self) -> Mapping[str, Field]:
        return numbered_inputs(len(self.signs))

    def _check_signs(self, allowed: str) -> None:
        if not isinstance(self.signs, str) or not self.signs or set(self.signs) - set(allowed):
            raise ParameterError(
                f"signs must have one of {allowed!r} for each input, not {self.signs!r}."
            )

    def _fold(self, neutral: Any, inputs: Mapping[str, Signal]) -> Mapping[str, Signal]:
        terms = list(zip(self.signs, inputs.values(), strict=True))
        start = terms.pop(0)[1] if self.signs[0] in "+*" else neutral  # which saves a kernel
        return {"y": functools.reduce(lambda y, t: _OPERATORS[t[0]](y, t[1]), terms, start)}


class Sum(_Fold):
    """A summing junction, which adds or subtracts each of its inputs.

        y = ±u1 ± u2 ± …

    Arithmetic on signals, such as `a - b`, does the same without a block.

    Parameters
    ----------
    signs
        A `+` or a `-` for each input, in order. Its length sets the number of inputs.

    Ports
    -----
    u1, u2, … : inputs
        The terms.
    y : output, unit of the inputs
        Their sum, channel by channel.

    Examples
    --------
    >>> sl.response(blocks.Sum("+-"), 5, 3, until=1, step=1).values
    array([2., 2.])
    """

    signs: str = "++"

    def check(self) -> None:
        self._check_signs("+-")

    def expand(self, inputs: Mapping[str, Signal]) -> Mapping[str, Signal]:
        return self._fold(0, inputs)


class Product(_Fold):
    """A product, which multiplies or divides by each of its inputs.

        y = u1 × u2 for "**",  y = u1 / u2 for "*/",  y = 1 / u1 for "/"

    Arithmetic on signals, such as `a * b / c`, does the same without a block.

    Parameters
    ----------
    signs
        A `*` or a `/` for each input, in order. Its length sets the number of inputs.

    Ports
    -----
    u1, u2, … : inputs
        The factors.
    y : output
        Their product, channel by channel.

    Examples
    --------
    >>> sl.response(blocks.Product("*/"), 6, 3, until=1, step=1).values
    array([2., 2.])
    """

    signs: str = "**"

    def check(self) -> None:
        self._check_signs("*/")

    def expand(self, inputs: Mapping[str, Signal]) -> Mapping[str, Signal]:
        return self._fold(1, inputs)
