"""Runs a bdsim block that has no native counterpart, as plain Python."""

from __future__ import annotations

import functools
from collections.abc import Mapping
from typing import Any

import numpy as np

from shakeloop.blocks.base import Block, Kernels
from shakeloop.blocks.fields import Field, Input, Output, State
from shakeloop.errors import DiagramError


def as_numbers(block: Any, value: Any) -> np.ndarray:
    if not isinstance(value, int | float | list | tuple | np.generic | np.ndarray) or (
        np.asarray(value).dtype.kind not in "biuf"
    ):
        raise DiagramError(
            f"A signal of bdsim's block {block.name!r} is a {type(value).__name__}, and signals "
            "here are real numbers. Make it an array."
        )
    return np.asarray(value)


class _Wrapped:
    """A bdsim block, with the shape and kind that each of its signals had at t = 0."""

    def __init__(self, block: Any) -> None:
        self.block = block
        self.inputs = [as_numbers(block, value) for value in block.inport_values]
        self.outputs = [as_numbers(block, block.outport_value(k)) for k in range(block.nout)]
        self.initial = np.array(block.getstate0(), float) if block.hasstate else None

    def call(self, method: str, fields: Any) -> Any:
        inputs = []
        for k, like in enumerate(self.inputs):
            value = getattr(fields, f"u{k}").astype(bool if like.dtype == bool else float)
            inputs.append(value.reshape(like.shape) if like.ndim else value.item())
        state = None if self.initial is None else fields.x.copy()
        return getattr(self.block, method)(fields.t, inputs, state)


@functools.cache
def _kernel(role: str, body: str, ports: int) -> Any:
    """Write a kernel. The engine gives it only those fields that it names."""
    named = "".join(f"self.u{k}, " for k in range(ports))
    scope: dict[str, Any] = {"np": np}
    exec(f"def {role}(self): {named}self.t, self.x; {body}", scope)
    return scope[role]


class Foreign(Block):
    wrapped: _Wrapped

    @classmethod
    def of(cls, block: Any, **timing: Any) -> Foreign:
        return cls(_Wrapped(block), compiled=False, **timing)

    def declarations(self) -> Mapping[str, Field]:
        own = self.wrapped
        declared: dict[str, Field] = {f"u{k}": Input(u.size) for k, u in enumerate(own.inputs)}
        for k, y in enumerate(own.outputs):
            declared[f"y{k}"] = Output(y.size, initial=y.ravel())
        initial = np.zeros(1) if own.initial is None else own.initial
        return declared | {"x": State(initial.size, initial)}

    def feedthrough(self, output: str) -> tuple[str, ...]:
        block = self.wrapped.block
        return self.input_names() if not block.hasstate or block.feedthrough else ()

    def kernels(self) -> Kernels:
        block = self.wrapped.block
        outputs = "".join(f"self.{name}, " for name in self.output_names())
        bodies = {"output": f"{outputs} = map(np.ravel, self.wrapped.call('output', self))"}
        if block.blockclass == "continuous":
            bodies["derivative"] = "self.x_dot = np.ravel(self.wrapped.call('deriv', self))"
        if block.blockclass == "sampled":
            bodies["update"] = "self.x = np.ravel(self.wrapped.call('next', self))"
        return {role: _kernel(role, body, block.nin) for role, body in bodies.items()}
