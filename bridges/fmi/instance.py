"""Another tool's FMU, loaded through FMPy for the length of one run."""

from __future__ import annotations

import collections
import contextlib
import ctypes
import functools
import math
import tempfile
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...support.errors import SimulationError
from .interface import Interface, Variable

_DISCARD, _FATAL = 2, 4  # of FMI's statuses
Ports = Mapping[str, np.ndarray]  # the block's inputs and outputs, by name


class _Channel:
    """Variables of one type, which go in or out by one call. Its arguments are made only once.

    `cells` has a view of each variable's numbers, by its key.
    """

    def __init__(self, unit: Any, version: int, verb: str, members: Mapping[str, Variable]) -> None:
        from fmpy import fmi2, fmi3

        self._type = next(iter(members.values())).type
        self.names = ", ".join(variable.name for variable in members.values())
        references = [k for variable in members.values() for k in variable.references]
        ends = np.cumsum([variable.width for variable in members.values()])
        number = getattr(fmi2 if version == 2 else fmi3, f"fmi{version}{self._type}")
        values = (number * int(ends[-1]))()
        self._native = np.ctypeslib.as_array(values)
        self._floats = self._native.astype(float, copy=False)  # the same memory, for doubles
        self.cells = list(zip(members, np.split(self._floats, ends[:-1]), strict=True))
        arguments = [(ctypes.c_uint * len(references))(*references), len(references), values]
        arguments += [len(values)] if version == 3 else []
        function = getattr(unit, f"fmi{version}{verb}{self._type}")
        self._call = functools.partial(function, unit.component, *arguments)

    def send(self) -> None:
        if self._floats is not self._native:
            self._native[:] = self._converted()
        self._call()

    def _converted(self) -> np.ndarray:
        values = self._floats
        if self._type == "Boolean":
            return values != 0
        if self._type != "Float32":
            kind = np.iinfo(self._native.dtype)
            if not all(kind.min <= each <= kind.max and each % 1 == 0 for each in values.tolist()):
                given = ", ".join(f"{each:.17g}" for each in values)
                raise ValueError(
                    f"it needs whole numbers from {kind.min} to {kind.max}, not {given}"
                )
        return values

    def receive(self) -> None:
        self._call()
        if self._floats is not self._native:
            self._floats[:] = self._native != 0 if self._type == "Boolean" else self._native


class Instance:
    """It is initialised when its outputs are first read, so that it can be given inputs first."""

    def __init__(self, file: Path, interface: Interface) -> None:
        import fmpy

        self._name, self._interface = file.name, interface
        self._messages: collections.deque[str] = collections.deque(maxlen=3)
        self._status = 0  # the worst so far
        self._start: float | None = None
        self._steps = 0
        self._parameters: Mapping[str, ArrayLike] = {}
        self._inputs: dict[tuple[str, ...], list[_Channel]] = {}  # by the ports that they serve
        with contextlib.ExitStack() as unless_loaded:
            try:
                folder = tempfile.TemporaryDirectory(
                    prefix="shakeloop-", ignore_cleanup_errors=True
                )
                fmpy.extract(file, unless_loaded.enter_context(folder))
                with contextlib.chdir("."):  # FMPy goes to the binary's folder, and may stay there
                    self._unit = self._instantiated(folder.name)
            except Exception as error:
                raise self._failure("cannot be loaded", error) from None
            self._cleanup = unless_loaded.pop_all()
        self._outputs = self._channels("Get", interface.outputs)

    def _instantiated(self, folder: str) -> Any:
        import fmpy
        from fmpy import fmi2, fmi3

        kind = fmi2.FMU2Slave if self._interface.version == 2 else fmi3.FMU3Slave
        platform = fmpy.platform if kind is fmi2.FMU2Slave else fmpy.platform_tuple
        if not Path(folder, "binaries", platform).is_dir():
            raise OSError(f"it has no binary for {platform}. Export it for this system")
        unit = kind(
            guid=self._interface.token,
            modelIdentifier=self._interface.identifier,
            unzipDirectory=folder,
        )
        if kind is fmi3.FMU3Slave:
            unit.instantiate(logMessage=self._note)
        else:
            callbacks = fmi2.fmi2CallbackFunctions()
            callbacks.logger = fmi2.fmi2CallbackLoggerTYPE(self._note)
            callbacks.allocateMemory = fmi2.fmi2CallbackAllocateMemoryTYPE(fmpy.calloc)
            callbacks.freeMemory = fmi2.fmi2CallbackFreeMemoryTYPE(fmpy.free)
            unit.instantiate(callbacks=callbacks)
        return unit

    def _note(self, *entry: Any) -> None:
        self._messages.append((entry[-1] or b"").decode(errors="replace").strip())

    def _failure(self, what: str, error: Exception) -> SimulationError:
        """Explain one of FMPy's exceptions, which are plain ones, with the unit's last words."""
        self._status = max(self._status, getattr(error, "status", 0))
        said = f" It says: {' '.join(self._messages)}" * bool(self._messages)
        self._messages.clear()
        return SimulationError(f"{self._name} {what}: {str(error).rstrip('.')}.{said}")

    def _attempt(self, what: str, action: Callable[..., object], *given: Any, **named: Any) -> None:
        try:
            action(*given, **named)
        except Exception as error:
            raise self._failure(what, error) from None

    def _channels(self, verb: str, variables: Mapping[str, Variable]) -> list[_Channel]:
        by_type: dict[str, dict[str, Variable]] = {}
        for key, variable in variables.items():
            by_type.setdefault(variable.type, {})[key] = variable
        return [_Channel(self._unit, self._interface.version, verb, k) for k in by_type.values()]

    def tune(self, parameters: Mapping[str, ArrayLike]) -> None:
        """Give it those parameters that have changed."""
        if parameters is self._parameters:
            return
        for name, value in parameters.items():
            if np.array_equal(value, self._parameters.get(name, ())):
                continue
            variable, what = self._interface.settable[name], f"cannot take {name}"
            if variable.type == "String":
                texts = [value] * variable.width
                self._attempt(what, self._unit.setString, variable.references, texts)
                continue
            [channel] = self._channels("Set", {name: variable})
            channel.cells[0][1][:] = np.ravel(value)
            self._attempt(what, channel.send)
        self._parameters = parameters

    def put(self, time: float, ports: Ports, names: tuple[str, ...]) -> None:
        """Give it these inputs, and initialise it with them if that is still to be done."""
        if self._start is not None:
            return self._send(ports, names)
        what = "cannot be initialised"
        if self._interface.version == 2:
            self._attempt(what, self._unit.setupExperiment, startTime=time)
            self._attempt(what, self._unit.enterInitializationMode)
        else:
            self._attempt(what, self._unit.enterInitializationMode, startTime=time)
        self._send(ports, names)
        self._attempt(what, self._unit.exitInitializationMode)
        self._start = time

    def _send(self, ports: Ports, names: tuple[str, ...]) -> None:
        if names not in self._inputs:
            self._inputs[names] = self._channels("Set", self._connected(ports, names))
        for channel in self._inputs[names]:
            for port, cells in channel.cells:
                cells[...] = ports[port]
            try:
                channel.send()
            except Exception as error:
                raise self._failure(f"cannot take {channel.names}", error) from None

    def _connected(self, ports: Ports, names: Iterable[str]) -> dict[str, Variable]:
        """An input that is left open holds NaN."""
        inputs = self._interface.inputs
        return {name: inputs[name] for name in names if not math.isnan(ports[name][0])}

    def get(self, ports: Ports) -> None:
        """Fill in all the outputs."""
        for channel in self._outputs:
            try:
                channel.receive()
            except Exception as error:
                raise self._failure(f"cannot give {channel.names}", error) from None
            for port, cells in channel.cells:
                ports[port][...] = cells

    def step(self, dt: float) -> None:
        """Its time is counted in steps, so that it stands still while the block is disabled."""
        assert self._start is not None
        self._messages.clear()
        try:
            outcome = self._unit.doStep(self._start + self._steps * dt, dt)
            if outcome and outcome[1]:  # FMI 3 returns flags
                raise RuntimeError("it asks for the run to end")
        except Exception as error:
            raise self._failure("cannot finish its step", error) from None
        self._steps += 1

    def close(self) -> None:
        """After an error FMI allows only that it is freed, and after a fatal one not even that."""
        with self._cleanup:
            try:
                if self._start is not None and self._status <= _DISCARD:
                    self._attempt("cannot be ended", self._unit.terminate)
            finally:
                if self._status < _FATAL:
                    self._attempt("cannot be freed", self._unit.freeInstance)
