"""Reads the ports and parameters of another tool's FMU, without loading any of its code."""

from __future__ import annotations

import keyword
import math
import re
import zipfile
from collections.abc import Container, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ...support.errors import ParameterError, ShakeloopError

if TYPE_CHECKING:
    from fmpy.model_description import ModelDescription, ModelVariable

MOST_DESCRIPTION, MOST_UNPACKED = 2**28, 2**33  # bytes
_NOT_NUMBERS = ("String", "Binary", "Clock")
_ELEMENT = re.compile(r"(.+)\[\d+(?:, ?\d+)*\]")


class Variable(NamedTuple):
    """A variable of an FMU. In FMI 2 each element of an array is one, and they are joined here."""

    name: str
    type: str  # as in the names of FMI's functions, such as Real or Int32
    references: tuple[int, ...]
    width: int
    unit: str
    tunable: bool


class Interface(NamedTuple):
    version: int
    identifier: str
    token: str
    inputs: Mapping[str, Variable]  # by the names of their ports
    outputs: Mapping[str, Variable]
    needs: Mapping[str, tuple[str, ...]]  # the inputs on which each output depends at once
    settable: Mapping[str, Variable]  # by their own names


def read(file: Path, taken: Container[str]) -> Interface:
    """Return an FMU's interface. No port gets a name that is `taken`."""
    description = _description(file)
    version = int(description.fmiVersion[0])
    if version < 2 or description.coSimulation is None:
        raise ParameterError(
            f"{file.name} is not a co-simulation unit of FMI 2 or 3. Export it as one."
        )
    variables = [each for each in description.modelVariables if each.alias is None]
    ports: dict[str, dict[str, Variable]] = {"input": {}, "output": {}}
    port_of: dict[ModelVariable, str] = {}
    for side, found in ports.items():
        numbers = [k for k in variables if k.causality == side and k.type not in _NOT_NUMBERS]
        for name, members in _arrays(numbers).items():
            port = re.sub(r"\W+", "_", name).strip("_")
            port = port if port.isidentifier() else f"port_{port}"
            while port in taken or keyword.iskeyword(port) or port in ports["input"] | found:
                port += "_"
            found[port] = _variable(name, members, version)
            port_of |= dict.fromkeys(members, port)

    needs: dict[str, set[str | None]] = {port: set() for port in ports["output"]}
    stated = {unknown.variable: unknown.dependencies for unknown in description.outputs}
    for variable, port in port_of.items():
        if port in needs:  # an output that does not say what it depends on may depend on all
            causes = stated.get(variable)
            needs[port].update(ports["input"] if causes is None else map(port_of.get, causes))

    started = [each for each in variables if _can_be_given(each)]
    groups = _arrays(started) | {each.name: [each] for each in started}
    return Interface(
        version,
        description.coSimulation.modelIdentifier,
        description.guid,
        ports["input"],
        ports["output"],
        {port: tuple(k for k in ports["input"] if k in causes) for port, causes in needs.items()},
        {name: _variable(name, members, version) for name, members in groups.items()},
    )


def _description(file: Path) -> ModelDescription:
    try:
        import fmpy
    except ImportError:
        raise ShakeloopError("An FMU is run by FMPy: pip install fmpy.") from None
    try:
        with zipfile.ZipFile(file) as archive:
            described = archive.getinfo("modelDescription.xml").file_size
            unpacked = sum(member.file_size for member in archive.infolist())
        if described > MOST_DESCRIPTION or unpacked > MOST_UNPACKED:
            raise ValueError(
                f"it unpacks to more than {MOST_UNPACKED >> 30} GB, or its description to more "
                f"than {MOST_DESCRIPTION >> 20} MB"
            )
        return fmpy.read_model_description(file, validate=False)
    except Exception as error:  # FMPy raises plain ones
        raise ParameterError(f"{file} cannot be read as an FMU: {error}.") from None


def _can_be_given(variable: ModelVariable) -> bool:
    """A structural parameter is left out, since it would change the widths of the ports."""
    given = variable.causality == "input" or variable.initial in ("exact", "approx")
    fixed = variable.variability == "constant" or variable.causality == "structuralParameter"
    return given and not fixed and variable.type not in ("Binary", "Clock")


def _arrays(variables: Iterable[ModelVariable]) -> dict[str, list[ModelVariable]]:
    """Gather x[1], x[2], … under x, in the order of their indices."""
    found: dict[str, list[ModelVariable]] = {}
    for variable in variables:
        element = _ELEMENT.fullmatch(variable.name)
        found.setdefault(element[1] if element else variable.name, []).append(variable)
    for members in found.values():
        members.sort(key=lambda each: list(map(int, re.findall(r"\d+", each.name))))
    return found


def _variable(name: str, members: list[ModelVariable], version: int) -> Variable:
    first = members[0]
    if any(each.type != first.type for each in members):
        raise ParameterError(f"the elements of its variable {name!r} are of different types.")
    enumeration = "Integer" if version == 2 else "Int64"
    return Variable(
        name,
        enumeration if first.type == "Enumeration" else first.type,
        tuple(each.valueReference for each in members),
        sum(math.prod(each.shape or ()) for each in members),
        first.unit or (first.declaredType and first.declaredType.unit) or "",
        first.variability == "tunable" or first.causality == "input",
    )
