"""Why compiled code gave up a call, and where. Both travel in the 32 bits of numba's status."""

from __future__ import annotations

import enum

from .reach import Reach

DOUBT_BITS, LINE_BITS = 4, 16


class Doubt(enum.IntEnum):
    RAISED = 1  # numba's own status for an exception
    UNASSIGNED = 2
    INDEX = 3
    ZERO = 4
    OVERFLOW = 5
    DOMAIN = 6
    TRUTH_SUM = 7
    NUMBER_TYPE = 8
    INTERRUPTED = 9
    REVERSED = 10

    def __str__(self) -> str:
        return _WORDS[self]


_WORDS = {
    Doubt.RAISED: "an index is out of range, shapes do not match, or the code raises an error",
    Doubt.UNASSIGNED: "a variable is read before it is assigned",
    Doubt.INDEX: "an index is out of range",
    Doubt.REVERSED: "np.linalg.norm is given a reversed or repeated array, so give it a copy",
    Doubt.ZERO: "a number is divided by zero",
    Doubt.OVERFLOW: "whole numbers pass 64 bits or get a negative power, so write one as a float",
    Doubt.DOMAIN: "a function is outside its domain or range",
    Doubt.TRUTH_SUM: "two truth values are added, which numpy takes as `or`. To count them, write "
    "int(a > b) + int(c > d)",
    Doubt.NUMBER_TYPE: "numpy has its own rules for these types, so convert them with int or float",
    Doubt.INTERRUPTED: "a loop was interrupted",
}


def place(function: int, line: int) -> int:
    """Pack a user's function, by its number in a `Reach`, and a line counted from its first."""
    return ((function + 1) << LINE_BITS | min(max(line, 0), 2**LINE_BITS - 1)) << DOUBT_BITS


def doubt_of(status: int) -> Doubt:
    return Doubt(status % 2**DOUBT_BITS) if status > 0 else Doubt.RAISED


def line_of(status: int, reach: Reach) -> str:
    """Return " at file:line" for a status, or nothing if it names no line that a user wrote."""
    number, line = divmod(max(status, 0) >> DOUBT_BITS, 2**LINE_BITS)
    if not number or (code := reach.users_functions[number - 1].__code__).co_filename == GENERATED:
        return ""
    return f" at {code.co_filename}:{code.co_firstlineno + line}"


GENERATED = "<shakeloop>"  # the file name of code that we write round a user's function
