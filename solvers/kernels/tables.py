"""The table of words through which a compiled kernel receives its fields.

Word 0 is set when the kernel raises. Then each number takes one word, and each array its address
and its shape. A run's tables lie end to end in one array, its arena.
"""

from __future__ import annotations

import ctypes
import struct
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

CULPRIT = 0  # of the arena
STATUS_WORD = 0
HANDOVER_WORDS = slice(-3, -1)  # which only a kernel with a user's code in it reads
ENTRY_WORD = -1  # for fused code: the call's own entry point

_KINDS = {np.dtype(float): "f", np.dtype(np.int64): "i", np.dtype(bool): "b"}


class Slot(NamedTuple):
    """The type of one field, which is all that the compiler knows of it."""

    name: str
    kind: str  # "f", "i" or "b"
    ndim: int = 0
    writeable: bool = False
    by_reference: bool = False


_slot = lru_cache(maxsize=4096)(Slot)
_FLOAT, _WORD = struct.Struct("d"), struct.Struct("q")
_word_at, _HEADER = ctypes.c_int64.from_address, object.__basicsize__


def address(array: np.ndarray) -> int:
    """Return what `array.ctypes.data` does, in a sixth of the time.

    In numpy's C interface, the pointer to the data comes right after an object's header.
    """
    return _word_at(id(array) + _HEADER).value


def pack(fields: Mapping[str, Any]) -> tuple[tuple[Slot, ...], list[int], dict[str, Any]]:
    """Return the slots and words of the data fields, and the other fields, to be compiled in."""
    slots, words, constants = [], [0], {}
    for name, value in fields.items():
        if isinstance(value, np.ndarray):
            kind, flags, shape = _KINDS.get(value.dtype), value.flags, value.shape
            if kind and flags.c_contiguous:
                slots.append(_slot(name, kind, len(shape), bool(shape) and flags.writeable, True))
                words.append(address(value))
                words += shape
                continue
        if isinstance(value, float):
            slots.append(_slot(name, "f"))
            words += _WORD.unpack(_FLOAT.pack(value))
        elif isinstance(value, int) and -(2**63) <= value < 2**63:
            slots.append(_slot(name, "b" if isinstance(value, bool) else "i"))
            words.append(int(value))
        else:
            constants[name] = value
    return tuple(slots), words, constants
