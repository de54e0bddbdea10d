"""The structure of a run: what fused code takes as constant, and what it reads from the arena."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..kernels import Linked, Program
from ..kernels.handover import Link
from ..kernels.tables import address

# Longer arrays keep their lengths as data, so that other records and ends share the code.
LONGEST_FOLDED = 32
MOST_INDICES = 256  # in an array whose values are folded
_NO_VECTORS = 8  # a loop over so few numbers gains nothing from vector instructions


class Cell(NamedTuple):
    """An address within one of the arrays that many fields share."""

    array: int
    offset: int  # in bytes


class Indices(NamedTuple):
    """The address of these constant whole numbers."""

    values: tuple[int, ...]


class Scratch(NamedTuple):
    """The address of room for so many numbers, which lasts for one call."""

    size: int


class Step(NamedTuple):
    """An entry of a program."""

    table: int  # where the call's table starts in the arena
    due: Cell | None
    gate: Cell | None


class Steps(NamedTuple):
    """The address of a program."""

    steps: tuple[Step, ...]


# A word of a table. None is one that is read from the arena.
Word = int | Cell | Indices | Scratch | Steps | None


class Outline(NamedTuple):
    """One call, as fused code makes it."""

    start: int  # of its table in the arena
    stop: int
    kernel: str | None = None  # the name of the code to copy in. Without one it is called
    words: tuple[Word, ...] = ()  # after the status
    may_turn_plain: bool = False  # a user's code, which Python may take over during the run


class Outliner:
    """Outlines the calls of a run. `whole` copies in the kernels that could as well be called."""

    def __init__(self, linked: Linked, whole: bool = False) -> None:
        self._linked, self._whole = linked, whole
        self._spans = [(address(array), array.nbytes) for array in linked.shared]

    def outline(self, link: Link) -> Outline:
        if link.special is None or not (self._whole or _is_worth_copying(link)):
            return Outline(link.start, link.stop)
        words: list[Word] = []
        table = link.table.tolist()
        for slot in link.kind.slots:
            value, word = link.call.fields[slot.name], table[1 + len(words)]
            if isinstance(value, Program):  # as a program of one call, which makes all the others
                words += [self._steps(value), 1, 4]
            elif slot.name in link.call.scratch and len(value) <= LONGEST_FOLDED:
                words += [Scratch(len(value)), len(value)]
            elif slot.by_reference:
                words.append(self._cell(word, value.nbytes) or _indices(value))
                words += [extent if extent <= LONGEST_FOLDED else None for extent in value.shape]
            else:  # the engine's own whole numbers are sizes, but a block's are parameters
                words.append(word if slot.kind != "f" and not link.call.block else None)
        users = bool(link.special.reach.users_functions) and not self._whole
        return Outline(link.start, link.stop, link.special.name, tuple(words), users)

    def _cell(self, first: int, size: int = 8) -> Cell | None:
        for number, (start, length) in enumerate(self._spans):
            if size and 0 <= first - start < length:
                return Cell(number, first - start)
        return None

    def _steps(self, program: Program) -> Steps:
        links, flag = self._linked.links, self._flag
        return Steps(tuple(Step(links[e.call].start, flag(e.due), flag(e.gate)) for e in program))

    def _flag(self, flag: np.ndarray | None) -> Cell | None:
        if flag is None:
            return None
        cell = self._cell(address(flag))
        assert cell, "a flag lies outside the shared arrays"
        return cell


def _indices(array: np.ndarray) -> Indices | None:
    """Fold the places of a sparse matrix's entries, say, so that its product becomes a formula."""
    if array.dtype != np.int64 or array.flags.writeable or not array.ndim:
        return None
    return Indices(tuple(array.ravel().tolist())) if 0 < array.size <= MOST_INDICES else None


def _is_worth_copying(link: Link) -> bool:
    """Leave alone code that is tied to this process, and long loops in vector registers.

    A sum that the compiler may regroup would also round otherwise in a copy.
    """
    assert link.special is not None
    special, kernel = link.special, link.call.kernel
    if not special.reach.understood or special.reach.arrays or not special.is_kept():
        return False
    if getattr(kernel, "seldom", False):
        return False
    if getattr(kernel, "vectorise", False):
        sizes = (np.size(link.call.fields[slot.name]) for slot in link.kind.slots)
        return not getattr(kernel, "regroup", False) and max(sizes) <= _NO_VECTORS
    return True
