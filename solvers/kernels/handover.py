"""The Python side of a call: plain kernels, and calls that compiled code has given up."""

from __future__ import annotations

import ctypes
import warnings
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...support.errors import ShakeloopError, ShakeloopWarning
from . import doubts, primitives
from .cache import Specialisation
from .calls import Call
from .doubts import Doubt
from .interpreter import View
from .primitives import FAILED, RETRY
from .tables import STATUS_WORD, Slot, address

SAVED_ANYWAY = 64  # numbers, whose copying costs a call next to nothing
MOST_HANDOVERS = 10_000  # after which a kernel is better run as Python in the first place


class Kind(NamedTuple):
    """What calls must have in common to share their machine code."""

    kernel: Callable[..., object]
    slots: tuple[Slot, ...]
    constants: tuple[object, ...]  # their identities


class Link:
    """A call as the engine makes it: an entry point, and the table that this is given."""

    arena: np.ndarray  # the run's
    function = 0
    special: Specialisation | None = None  # None while it runs as Python
    handover: Handover | None = None
    error: BaseException | None = None  # what it last raised in Python
    view: View | None = None
    _callbacks: tuple[object, ...] = ()

    def __init__(self, call: Call, kind: Kind, start: int, stop: int) -> None:
        self.call = call
        self.kind = kind
        self.start, self.stop = start, stop  # of the table in the arena

    @property
    def table(self) -> np.ndarray:
        return self.arena[self.start : self.stop]

    def as_python(self) -> None:
        self.view = self.view or View(self.call.fields)
        self.call.kernel(self.view)

    def callback(self, action: Callable[[int], None]) -> int:
        """Return an entry point that hands its argument to `action`."""

        def entry(argument: int) -> int:
            try:
                action(argument)
            except BaseException as error:  # ctypes would print it and carry on
                self.error, self.table[STATUS_WORD] = error, 1
                mendable = isinstance(error, Exception) and not isinstance(error, Warning)
                return RETRY if mendable else FAILED
            return 0

        self._callbacks += (pointer := primitives.KERNEL(entry),)
        return ctypes.cast(pointer, ctypes.c_void_p).value or 0

    def __str__(self) -> str:
        return f"{self.call.kernel.__name__}() of block {self.call.block!r}"


def fields_to_save(call: Call) -> tuple[str, ...] | None:
    """Return the fields that a call may change, or None if copying them would outweigh its work."""
    arrays = {k: v for k, v in call.fields.items() if isinstance(v, np.ndarray) and v.ndim}
    names = tuple(k for k, v in arrays.items() if v.flags.writeable and k != "_fault")
    size = sum(arrays[name].size for name in names)
    return names if size <= SAVED_ANYWAY + 4 * call.width else None


class Handover:
    """Takes over where a user's compiled code fails, or doubts that Python would agree with it.

    The fields go back to what they were before the call, and Python makes it again. If they were
    too large to save, the doubt is an error. `retire` is told why to run as Python from now on.
    """

    def __init__(self, link: Link, special: Specialisation, retire: Callable[[str], None]) -> None:
        self._link, self._special, self._retire = link, special, retire
        sizes = [link.call.fields[name].size for name in special.saved or ()]
        self.store = np.zeros(sum(sizes), np.int64)
        self._parts = np.split(self.store, np.cumsum(sizes))
        self._count = 0
        self._told = False
        self.words = address(self.store), link.callback(self._take_over)

    def _take_over(self, why: int) -> None:
        link, saved = self._link, self._special.saved
        status, link.table[STATUS_WORD] = ctypes.c_int32(why).value, 0
        doubt, line = doubts.doubt_of(status), doubts.line_of(status, self._special.reach)
        if doubt is Doubt.INTERRUPTED:
            raise KeyboardInterrupt
        try:
            if "_fault" in link.call.fields:
                primitives.raise_stored(link.call.fields["_fault"])
        except primitives.Fault:
            if saved is None:
                raise
        if saved is None:
            raise ShakeloopError(
                f"{link.call.kernel.__name__}() failed{line}: {doubt}. For a traceback, run with "
                "compiled=False."
            )
        for name, part in zip(saved, self._parts, strict=False):
            link.call.fields[name].reshape(-1).view(np.uint8)[:] = part.view(np.uint8)
        link.as_python()
        self._count += 1
        if doubt is Doubt.TRUTH_SUM and not self._told:
            self._told = True
            warnings.warn(f"In {link}{line}, {doubt}.", ShakeloopWarning, stacklevel=2)
        if self._count == MOST_HANDOVERS:
            self._retire(f"time and again{line} {doubt}")
