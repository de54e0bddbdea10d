"""Turns a tree of calls into entry points and tables, and finds out why one of them failed."""

from __future__ import annotations

import ctypes
import logging
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from shakeloop.errors import DiagramError, ShakeloopWarning
from shakeloop.solvers.kernels import primitives
from shakeloop.solvers.kernels.cache import Specialisation, cache_folder
from shakeloop.solvers.kernels.calls import Call, Program
from shakeloop.solvers.kernels.interpreter import View
from shakeloop.solvers.kernels.reach import NotCompilable
from shakeloop.solvers.kernels.tables import address, pack
from shakeloop.solvers.progress import progress_bar

logger = logging.getLogger("shakeloop")


@dataclass
class _Link:
    table: np.ndarray
    function: int = 0


class Linked:
    """A call and all the calls in its programs, ready to run."""

    def __init__(self, root: Call) -> None:
        self._links: dict[Call, _Link] = {}  # inner calls come before those that make them
        self._programs: list[tuple[Program, np.ndarray]] = []
        self._by_type: dict[Any, list[Call]] = {}
        self._callbacks: list[Any] = []
        self._raised: list[BaseException] = []
        self._always = np.ones((), np.int64)
        self._collect(root)
        self._resolve()
        always = address(self._always)
        for program, rows in self._programs:
            for row, (call, *flags) in enumerate(program):
                link = self._links[call]
                cells = (always if flag is None else address(flag) for flag in flags)
                rows[row] = link.function, address(link.table), *cells
        self._entry = primitives.KERNEL(self._links[root].function)
        self._table = address(self._links[root].table)

    def __call__(self) -> bool:
        """Run the root call, without the GIL. Return whether it succeeded."""
        return not self._entry(self._table)

    def failure(self) -> tuple[Call, BaseException | None]:
        """Return the innermost call that raised, and its exception where one can be had."""
        call = next(call for call, link in self._links.items() if link.table[0])
        for link in self._links.values():
            link.table[0] = 0
        if self._raised:
            return call, self._raised.pop()
        if call.block:
            try:  # compiled code has no traceback, so get one from Python
                if "_fault" in call.fields:
                    primitives.raise_stored(call.fields["_fault"])
                call.kernel(View(call.fields))
            except Exception as error:
                return call, error
        return call, None

    def _collect(self, call: Call) -> None:
        fields = dict(call.fields)
        for name, program in call.fields.items():
            if isinstance(program, Program):
                for entry in program:
                    if entry.call not in self._links:
                        self._collect(entry.call)
                fields[name] = np.zeros((len(program), 4), np.int64)
                self._programs.append((program, fields[name]))
        slots, words, constants = pack(fields)
        self._links[call] = _Link(np.array(words, np.int64))
        if call.compiled is False:
            self._interpret(call)
        else:
            key = (call.kernel, slots, tuple(map(_identity, constants.values())))
            self._by_type.setdefault(key, []).append(call)

    def _resolve(self) -> None:
        wanted: list[tuple[Specialisation, list[Call]]] = []
        for (kernel, slots, _), calls in self._by_type.items():
            fields = {k: v for k, v in calls[0].fields.items() if not isinstance(v, Program)}
            try:
                special = Specialisation(kernel, slots, pack(fields)[2], bool(calls[0].block))
                wanted.append((special, calls))
            except NotCompilable as reason:
                self._fall_back(calls, reason)
        new = {special.name for special, _ in wanted if special.is_new()}
        if new:
            logger.warning(
                "shakeloop is compiling %d kernel(s) for first use, and keeps them in %s.",
                len(new),
                cache_folder(),
            )
        with progress_bar(len(new), "compiling", "kernel") as advance:
            for special, calls in wanted:
                try:
                    function = special.address()
                    for call in calls:
                        self._links[call].function = function
                except NotCompilable as reason:
                    self._fall_back(calls, reason)
                advance(special.name in new)

    def _fall_back(self, calls: list[Call], reason: NotCompilable) -> None:
        for call in calls:
            where = f"{call.kernel.__name__}() of block {call.block!r}"
            if call.compiled:
                raise DiagramError(
                    f"{where} cannot be compiled: {reason}. Give the block compiled=False to run "
                    "it as plain Python."
                )
            self._interpret(call)
        warnings.warn(
            f"{where} runs as plain Python, which is slower, because it cannot be compiled: "
            f"{reason}. Give the block compiled=False to choose that without this warning.",
            ShakeloopWarning,
            stacklevel=2,
        )

    def _interpret(self, call: Call) -> None:
        link = self._links[call]
        callback = primitives.KERNEL(_callback(call, link.table, self._raised))
        self._callbacks.append(callback)
        link.function = ctypes.cast(callback, ctypes.c_void_p).value or 0


def _identity(constant: Any) -> Any:
    return tuple(map(id, constant)) if isinstance(constant, tuple) else id(constant)


def _callback(call: Call, table: np.ndarray, raised: list[BaseException]) -> Callable[[int], int]:
    kernel, view = call.kernel, View(call.fields)

    def entry(_: int) -> int:
        try:
            kernel(view)
        except BaseException as error:  # ctypes would print it and carry on
            raised.append(error)
            table[0] = 1
            return 1
        return 0

    return entry
