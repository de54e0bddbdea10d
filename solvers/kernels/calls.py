"""What a plan is made of: calls of kernels, and programs that list them."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from ...support.errors import SimulationError
from .primitives import RETRY, forgive, invoke, is_set

F = TypeVar("F", bound=Callable[..., Any])
Fields = Any  # the `self` of a kernel
# In a kernel a program is a table of addresses, with a row for each `Entry`.
FUNCTION, TABLE, DUE, GATE = range(4)


class Method(NamedTuple):
    """A field that kernels call as `self.name(...)`, which receives `self` first."""

    function: Callable[..., Any]


@dataclass(eq=False, slots=True)
class Call:
    """A kernel with its fields.

    Arrays are passed by reference and numbers by value. A 0-d array is a number that is read
    afresh at each call. Functions, strings and None are compiled in.
    """

    kernel: Callable[[Fields], Any]
    fields: Mapping[str, Any]
    block: str = ""  # empty for the engine's own kernels, which run without bounds checks
    compiled: bool | None = True  # None: compile if possible, and warn if not
    explain: Callable[[], SimulationError] | None = None  # why an engine kernel raised
    width: int = 0  # of the block's widest port, as a measure of the work in a call
    once: bool = False  # it is called once a tick, so as Python it may drive a rig
    # Vectors that it always writes before it reads them, which fused code keeps in registers.
    scratch: tuple[str, ...] = ()


class Entry(NamedTuple):
    """A call that is skipped while the cell `due` or the cell `gate` is zero.

    The calls of its program may clear a `gate`, but never a `due`.
    """

    call: Call
    due: np.ndarray | None = None
    gate: np.ndarray | None = None


class Program(list[Entry]):
    """Calls in order. A kernel that has a program as a field can `run` it."""


def indices(values: ArrayLike) -> np.ndarray:
    """Return whole numbers as a read-only field, which fused code may then take as constants."""
    array = np.array(values, np.int64)
    array.flags.writeable = False
    return array


def vectorised(kernel: Callable[[Fields], None]) -> Callable[[Fields], None]:
    """Mark a kernel whose loops are long enough to gain from vector instructions."""
    kernel.__dict__["vectorise"] = True
    return kernel


def regrouped(kernel: Callable[[Fields], None]) -> Callable[[Fields], None]:
    """Mark a vectorised kernel whose sums and divisions may be rearranged. NaN stays NaN."""
    kernel.__dict__["regroup"] = True
    return vectorised(kernel)


def apart(helper: F) -> F:
    """Mark a loop that a vectorised kernel calls, since many copies would be slow to compile.

    It gets no bounds checks there, so it must keep within its arrays whatever they are.
    """
    helper.__dict__["apart"] = True
    return helper


def seldom(kernel: Callable[[Fields], None]) -> Callable[[Fields], None]:
    """Mark a kernel that is too seldom called, or too long, to be worth a copy in fused code."""
    kernel.__dict__["seldom"] = True
    return kernel


def _is_wanted(program: Any, i: int) -> bool:
    return is_set(program[i, DUE]) and is_set(program[i, GATE])


def run(program: Any) -> None:
    """Make a program's calls, from inside a kernel."""
    for i in range(len(program)):
        if _is_wanted(program, i) and invoke(program[i, FUNCTION], program[i, TABLE]):
            raise RuntimeError


def attempt(program: Any) -> bool:
    """Run a program on trial values. Return False if a user's code raised, as it well may."""
    for i in range(len(program)):
        if _is_wanted(program, i):
            outcome = invoke(program[i, FUNCTION], program[i, TABLE])
            if outcome == RETRY:
                forgive(program[i, TABLE])
                return False
            if outcome:
                raise RuntimeError
    return True
