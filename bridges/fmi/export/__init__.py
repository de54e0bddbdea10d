"""A diagram as machine code that needs no Python: an FMU, or a library with a C header."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, TypedDict, Unpack

from ....diagrams.diagram import Diagram
from ....diagrams.stored_options import Solver
from ....support import atomic
from ....support.atomic import File
from ....support.errors import ParameterError


class ExportOptions(TypedDict, total=False):
    step: float | None
    solver: Solver
    rtol: float
    atol: float
    seed: int
    parameters: Mapping[str, Any] | None


def export_fmu(
    diagram: Diagram,
    file: File,
    *,
    targets: str | Sequence[str] = (),
    **options: Unpack[ExportOptions],
) -> Path:
    """Write a diagram as a co-simulation unit of FMI 2.0, which runs with no Python.

    The diagram's inputs and outputs become the unit's, by name. A vector's elements are `name[1]`,
    `name[2]` and so on, as FMI counts them. A parameter that the equations read as it is, such as
    "pi.kp", stays tunable. What cannot leave Python is refused by name, and then nothing is
    written.

    Parameters
    ----------
    diagram
        The diagram, with ports from `Diagram.input` and `Diagram.output`.
    file
        Where to write the unit. The name should end in .fmu.
    targets
        The systems to build for: any of "linux-x86_64", "linux-arm64", "windows-x86_64",
        "windows-arm64", "macos-x86_64" and "macos-arm64". By default it is this one.
    **options
        Any of `step`, `solver`, `rtol`, `atol`, `seed` and `parameters`, as for `Diagram.start`.
        The unit takes inputs and gives outputs once in each `step`.

    Returns
    -------
    pathlib.Path
        The file.

    Examples
    --------
    >>> sl.export_fmu(sl.benchmark.sample_controller(), "controller.fmu")  # doctest: +SKIP
    """
    from .packing import write_fmu

    path = atomic.resolved(file)
    write_fmu(diagram, path, targets, options)
    return path


def export_library(
    diagram: Diagram,
    folder: File,
    *,
    targets: str | Sequence[str] = (),
    **options: Unpack[ExportOptions],
) -> Path:
    """Write a diagram as a shared and a static library, with a C header and an example.

    The code is that of `export_fmu`. The header declares functions to create, step, read and
    destroy an instance, and to set a parameter. Elements count from 0, as in Python and C.

    Parameters
    ----------
    diagram
        The diagram, with ports from `Diagram.input` and `Diagram.output`.
    folder
        Where to write. The header, the libraries and their functions are named after it.
    targets
        The systems to build for, as for `export_fmu`. Each gets a folder inside. Those that an
        earlier export left there are built again too, so that all fit the header.
    **options
        As for `export_fmu`.

    Returns
    -------
    pathlib.Path
        The folder.

    Examples
    --------
    >>> sl.export_library(sl.benchmark.sample_controller(), "controller")  # doctest: +SKIP
    """
    from .packing import write_library

    if not isinstance(folder, str | PathLike):
        raise ParameterError(f"Give a folder's name, not a {type(folder).__name__}.")
    path = Path(folder).resolve()
    write_library(diagram, path, targets, options)
    return path
