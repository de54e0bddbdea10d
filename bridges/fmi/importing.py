"""The block that runs another tool's FMU."""

from __future__ import annotations

import math
import os
from collections.abc import Mapping
from dataclasses import field
from functools import cached_property
from pathlib import Path
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from ...blocks.base import Block, Setup
from ...blocks.fields import Field, Input, Output
from ...blocks.jacobian import Jacobian, OperatingPoint
from ...support import checks
from ...support.errors import ParameterError, SimulationError
from . import interface
from .instance import Instance
from .interface import Interface

# What a block's methods see beside its own attributes, and so no name for a port.
_RESERVED = ("t", "dt", "tick", "tick_time", "instant", "stream", "file", "parameters", "running")


class FMU(Block):
    """Another tool's model, as a co-simulation unit of FMI 2 or 3, which is run through FMPy.

    At each tick the unit gives its outputs, and then steps to the next with its inputs held. It
    runs as plain Python, and needs the extra `fmi`.

    An FMU is native code, which can do whatever you can. That is loaded only when a run begins.

    Parameters
    ----------
    file
        The .fmu file.
    parameters
        Values by the unit's own names, for its parameters, its start values and inputs that are
        left open. Each can also be set as "block.name", and during a run if it is tunable.
    direct
        Whether an output that depends at once on an input is read after that input is set. FMI
        lets a unit refuse or ignore that. With False, such an output lags by one tick.
    rate : Hz, above 0
        The steps a second. Left out, it is the rate of the inputs.

    Ports
    -----
    u1, u2, … : inputs
        One for each of the unit's numerical inputs, with _ for what cannot be in a Python name, and
        after a name that the block uses already. Elements such as x[1] and x[2] make one vector.
        An input that is left open keeps its start value.
    y1, y2, … : outputs
        One for each of its numerical outputs, named likewise.

    Examples
    --------
    >>> try:
    ...     sl.FMU("missing.fmu", rate=1000)
    ... except sl.ShakeloopError as error:
    ...     print("FMU" in str(error))
    True
    """

    file: str | Path
    parameters: Mapping[str, ArrayLike] = field(default_factory=dict)
    direct: bool = True
    acts_outside: ClassVar[bool] = True
    _opens_a_model = True

    def check(self) -> None:
        if not isinstance(self.file, str | os.PathLike):
            raise ParameterError(f"file must be the name of an .fmu file, not {self.file!r:.60}.")
        if not isinstance(self.parameters, Mapping):
            raise ParameterError('parameters must be a dict, such as {"mass": 2}.')
        vars(self)["file"] = Path(self.file).absolute()
        settable = self.interface.settable
        checked: dict[str, object] = {}
        for name, value in self.parameters.items():
            if name not in settable:
                advice = checks.suggestion(name, settable)
                raise ParameterError(f"the unit has no {name!r} that can be set. {advice}")
            if settable[name].type == "String":
                checked[name] = str(value)
            else:
                numbers = checks.array(name, value)
                checks.vector(
                    name, numbers.ravel() if numbers.ndim else value, settable[name].width
                )
                checked[name] = numbers if numbers.ndim else numbers.item()
        vars(self)["parameters"] = checked

    @cached_property
    def interface(self) -> Interface:
        return interface.read(Path(self.file), {*dir(FMU), *_RESERVED})

    def declarations(self) -> Mapping[str, Field]:
        inputs, outputs = self.interface.inputs.items(), self.interface.outputs.items()
        return {
            **{port: Input(variable.width, default=math.nan) for port, variable in inputs},
            **{port: Output(variable.width, variable.unit) for port, variable in outputs},
        }

    def feedthrough(self, output: str) -> tuple[str, ...]:
        return self.interface.needs[output] if self.direct else ()

    def aliases(self) -> Mapping[str, tuple[str, ...]]:
        return {name: ("parameters", name) for name in self.interface.settable}

    def prepare(self, setup: Setup) -> Mapping[str, object]:
        if not setup.dt:
            raise ParameterError(
                "an FMU takes steps of one length. Give it a rate, and no trigger."
            )
        at_once = {port for name in self.interface.outputs for port in self.feedthrough(name)}
        return {"_at_once": tuple(sorted(at_once)), "_all": tuple(self.interface.inputs)}

    def continued(self, earlier: Self) -> Self:
        if self.file != earlier.file:
            raise ParameterError("file is fixed once a run has started.")
        for name, value in self.parameters.items():
            changed = not np.array_equal(value, earlier.parameters.get(name, ()))
            if changed and not self.interface.settable[name].tunable:
                raise ParameterError(f"{name} is not tunable. Give it in parameters={{...}}.")
        return self

    def jacobian_at(self, point: OperatingPoint) -> Jacobian:
        raise ParameterError("an FMU cannot be linearised. Open the loop around it.")

    def open(self) -> None:
        if interface.read(Path(self.file), {*dir(FMU), *_RESERVED}) != self.interface:
            raise SimulationError(f"{self.file} has changed. Make the block again.")
        self.running = Instance(Path(self.file), self.interface)

    def output(self) -> None:
        unit, ports = self.running, vars(self)
        unit.tune(self.parameters)
        unit.put(self.t, ports, self._at_once)
        unit.get(ports)

    def update(self) -> None:
        unit = self.running
        unit.put(self.t, vars(self), self._all)
        unit.step(self.dt)

    def close(self) -> None:
        self.running.close()
