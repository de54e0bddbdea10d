"""Checks a user's model function, and wraps it in a loop over many points."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from ...solvers.kernels.primitives import few
from ...support.errors import ParameterError

_NAMES = ("x", "u", "p", "t", "dt")
# Each test always holds. It tells the compiler the shapes, so that it can drop the bounds checks.
# `nudge` is added to one `row` of the states and parameters as they are read, which saves a copy.
_READINGS = """
def evaluate(x, u, p, t, dt, row, nudge, out):
    n, states, parameters = out.shape[1], few({states}), few({unknowns})
    if (len(x), len(u), len(p), len(out), x.shape[1], p.shape[1]) == ({sizes}, {size}, n, n):
        for i in range(n):
            {body}
"""
# All stages of a point are taken before the next point's, so that it stays in registers.
# `u` has a row for the start, the middle and the end of the step, which takes `h` from `t`.
_STEP = """
def evaluate(x, u, p, t, dt, h):
    n, stage = x.shape[1], few({states})
    if (len(x), u.shape[1], len(p), len(u), p.shape[1]) == ({sizes}, 3, n):
        for i in range(n):
            {body}
"""


def arguments(role: str, function: Any) -> list[str]:
    """Return the names of the arguments that a function needs."""
    try:
        found = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        raise ParameterError(f"{role} must be a Python function, not {function!r:.60}.") from None
    names = [p.name for p in found if p.default is p.empty or p.name in _NAMES]
    if unknown := [name for name in names if name not in _NAMES]:
        raise ParameterError(
            f"{role} has the argument {unknown[0]!r}. Name each argument x (the states), u (the "
            "inputs), p (the unknown parameters), t or dt."
        )
    return names


def readings(function: Any, trial: Mapping[str, Any], size: int) -> Callable[..., None]:
    """Return a function that writes `size` readings for each column of x and p into `out`."""
    call = _caller("measurement", function, trial, size, "measured channel")
    n, unknowns = len(trial["x"]), len(trial["p"])
    lines = [f"states[{k}] = x[{k}, i] + nudge * (row == {k})" for k in range(n)]
    lines += [f"parameters[{k}] = p[{k}, i] + nudge * (row == {n + k})" for k in range(unknowns)]
    results = ", ".join(f"out[{k}, i]" for k in range(size))
    lines += [call(results, "states", "u", "t", "parameters")]
    return _compiled(_READINGS, lines, function, trial, size)


def step(function: Any, trial: Mapping[str, Any], discrete: bool) -> Callable[..., None]:
    """Return a function that moves each column of x on: by one call, or else by Runge-Kutta."""
    size = len(trial["x"])
    call = _caller("dynamics", function, trial, size, "state")

    def each(text: str) -> str:
        return ", ".join(text.format(k=k) for k in range(size))

    def assign(target: str, value: str) -> str:
        return f"{each(target)} = {each(value)}"

    lines = [assign("x{k}", "x[{k}, i]"), assign("stage[{k}]", "x{k}")]
    lines += [call(each("x[{k}, i]" if discrete else "a{k}"), "stage", "u[0]", "t")]
    if not discrete:
        lines += [
            assign("stage[{k}]", "x{k} + h / 2 * a{k}"),
            call(each("b{k}"), "stage", "u[1]", "t + h / 2"),
            assign("stage[{k}]", "x{k} + h / 2 * b{k}"),
            call(each("c{k}"), "stage", "u[1]", "t + h / 2"),
            assign("stage[{k}]", "x{k} + h * c{k}"),
            call(each("d{k}"), "stage", "u[2]", "t + h"),
            assign("x[{k}, i]", "x{k} + h / 6 * (a{k} + 2 * (b{k} + c{k}) + d{k})"),
        ]
    return _compiled(_STEP, lines, function, trial, size)


def _compiled(
    template: str, lines: list[str], function: Any, trial: Mapping[str, Any], size: int
) -> Callable[..., None]:
    scope = {"f": function, "few": few, "__name__": __name__}
    sizes = ", ".join(str(len(trial[name])) for name in "xup")
    counts = {"states": len(trial["x"]), "unknowns": len(trial["p"]), "size": size}
    exec(template.format(body="; ".join(lines), sizes=sizes, **counts), scope)
    return scope["evaluate"]


def _caller(
    role: str, function: Any, trial: Mapping[str, Any], size: int, each: str
) -> Callable[..., str]:
    """Try a function, and return what writes the source of its call for point i."""
    names = arguments(role, function)
    try:
        with np.errstate(all="ignore"):
            value = function(**{name: trial[name] for name in names})
        shape = np.array(value, float).shape
    except Exception as error:
        sizes = ", ".join(f"{len(trial[name])} in {name}" for name in "xup")
        raise ParameterError(
            f"{role} failed on the initial values, with {type(error).__name__}: {error}. It is "
            f"given read-only arrays (numbers: {sizes}), so write u[0] for a lone input."
        ) from error
    if value is None or shape not in ((size,), () if size == 1 else None):
        raise ParameterError(
            f"{role} must return one number for each {each}, {size} in all, not {value!r:.60}."
        )
    parts = ", ".join(f"y[{k}]" for k in range(size)) if shape else "y"

    def call(results: str, x: str, u: str, t: str, p: str = "p[:, i]") -> str:
        sources = {"x": x, "u": u, "p": p, "t": t, "dt": "dt"}
        given = ", ".join(f"{name}={sources[name]}" for name in names)
        return f"y = f({given}); {results} = {parts}"

    return call
