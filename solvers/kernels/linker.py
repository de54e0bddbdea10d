"""Turns a tree of calls into entry points and tables, and finds out why one of them failed."""

from __future__ import annotations

import logging
import warnings
import weakref
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, cast

import numpy as np

from ...support.errors import DiagramError, ShakeloopWarning
from ...support.progress import progress_bar
from . import doubts, machine, primitives
from .attributes import OWNER
from .cache import Specialisation, cache_folder
from .calls import GATE, Call, Method, Program
from .handover import Handover, Kind, Link, fields_to_save
from .reach import NotCompilable, Reach, is_shipped
from .replay import Replay
from .tables import CULPRIT, ENTRY_WORD, HANDOVER_WORDS, STATUS_WORD, Slot, address, pack

logger = logging.getLogger("shakeloop")
# Recipes that reach only the library's own code, and so need to be worked out only once.
_of_the_library: dict[tuple[Kind, bool], Specialisation] = {}
_ALWAYS = np.ones((), np.int64)  # the flag of an entry that has none
_LAST_WORDS = [0] * -HANDOVER_WORDS.start


class Linked:
    """A call and all the calls in its programs, ready to run.

    `earlier` is the same run's before a change, from which code that is not cached is taken over.
    `shared` are the arrays of which many fields are parts. The arena begins with a word in which
    fused code notes the table of a call that failed, and the addresses of those arrays.
    """

    def __init__(
        self, root: Call, earlier: Linked | None = None, shared: Sequence[np.ndarray] = ()
    ) -> None:
        self.replay: Replay = earlier.replay if earlier else Replay()
        self.shared = shared
        self.links: dict[Call, Link] = {}  # inner calls come before those that make them
        self._loaded: dict[Any, machine.Loaded] = dict(earlier._loaded) if earlier else {}
        self._refused: set[tuple[str, Any]] = earlier._refused if earlier else set()
        self._programs: list[tuple[Program, np.ndarray]] = []
        self._by_kind: dict[Kind, tuple[dict[str, Any], list[Link]]] = {}  # with the constants
        self._watched: dict[Reach, list[Link]] = {}  # users' code with global names compiled in
        self._words = [0, *map(address, shared)]
        self._plain: list[Link] = []
        # For callbacks. One that held the run would keep its logs until Python looks for garbage.
        self._weakly = cast(Linked, weakref.proxy(self))
        self._collect(root)
        self.arena = np.array(self._words, np.int64)
        self._address = address(self.arena)
        for link in self.links.values():
            link.arena = self.arena
        for link in self._plain:
            self._interpret(link)
        self._resolve()
        self._fill_programs()
        self.root = self.links[root]
        self._entry = primitives.KERNEL(self.root.function)
        self._table = address(self.root.table)

    def enter_by(self, fused: int | None) -> None:
        """Run by this fused function from now on or, given None, by the tables."""
        self._entry = primitives.KERNEL(fused or self.root.function)
        self._table = address(self.arena if fused else self.root.table)
        self._forget_failures()

    def _forget_failures(self) -> None:
        self.arena[[CULPRIT, *(link.start + STATUS_WORD for link in self.links.values())]] = 0

    def __call__(self) -> bool:
        """Run the root call, without the GIL. Return whether it succeeded."""
        self._follow_globals()
        return not self._entry(self._table)

    def failure(self) -> tuple[Call, BaseException | None]:
        """Return the innermost call that raised, and its exception where one can be had."""
        culprit, links = self.arena[CULPRIT], self.links.values()
        failed = next(k for k in links if (k.start == culprit if culprit else k.table[STATUS_WORD]))
        self._forget_failures()
        try:
            if "_fault" in failed.call.fields:
                primitives.raise_stored(failed.call.fields["_fault"])
        except primitives.Fault as fault:
            return failed.call, fault
        return failed.call, failed.error

    def is_plain(self, call: Call) -> bool:
        """Tell whether a call runs as Python."""
        return call in self.links and self.links[call].special is None

    def loop_at(self, key: int, place: int) -> tuple[Call, str] | None:
        """Return a call and its line, from what a compiled loop tells the watchdog."""
        for link in self.links.values():
            if link.special and link.special.key == key:
                return link.call, doubts.line_of(place, link.special.reach)
        return None

    def fits(self, call: Call, fields: Mapping[str, Any]) -> bool:
        """Tell whether a call's code would serve for these fields too."""
        link = self.links.get(call)
        if link is None or link.special is None:
            return True
        if link.handover and _saved_sizes(call) != _saved_sizes(replace(call, fields=fields)):
            return False
        slots, _, constants = pack(fields)
        return _kind(call, slots, constants) == link.kind

    def rebind(self, call: Call, fields: Mapping[str, Any]) -> None:
        """Give a call other fields, which must fit, and among which is no program."""
        call.fields = fields
        if link := self.links.get(call):
            link.view = None
            if link.special:
                link.table[: HANDOVER_WORDS.start] = pack(fields)[1]

    def _collect(self, call: Call) -> None:
        fields = call.fields
        for name, program in call.fields.items() if not call.block else ():
            if isinstance(program, Program):
                for entry in program:
                    if entry.call not in self.links:
                        self._collect(entry.call)
                fields = {**fields, name: np.zeros((len(program), GATE + 1), np.int64)}
                self._programs.append((program, fields[name]))
        slots, words, constants = pack(fields)
        start, kind = len(self._words), _kind(call, slots, constants)
        self._words += words
        self._words += _LAST_WORDS
        link = self.links[call] = Link(call, kind, start, len(self._words))
        if call.compiled is False or (call.block, call.kernel) in self._refused:
            self._plain.append(link)
        else:
            self._by_kind.setdefault(kind, (constants, []))[1].append(link)

    def _fill_programs(self) -> None:
        always = address(_ALWAYS)
        for program, rows in self._programs:
            filled: list[int] = []
            for call, due, gate in program:
                link = self.links[call]
                filled += (
                    link.function,
                    self._address + 8 * link.start,
                    always if due is None else address(due),
                    always if gate is None else address(gate),
                )
            rows.reshape(-1)[:] = filled

    def _specialisations(self) -> list[tuple[Specialisation, list[Link]]]:
        wanted = []
        for kind, (constants, links) in self._by_kind.items():
            (kernel, slots, _), call = kind, links[0].call
            if known := _of_the_library.get((kind, bool(call.block))):
                wanted.append((known, links))
                continue
            owner = constants.pop(OWNER, None)
            try:
                reach = Reach(kernel, tuple(constants.items()), owner=owner)
            except NotCompilable as reason:
                self._fall_back(links, reason)
                continue
            by_saved: dict[tuple[str, ...] | None, list[Link]] = {}
            for link in links:
                saved = fields_to_save(link.call) if reach.users_functions else None
                by_saved.setdefault(saved, []).append(link)
            for saved, alike in by_saved.items():
                special = Specialisation(kernel, slots, constants, reach, bool(call.block), saved)
                wanted.append((special, alike))
            if is_shipped(kernel) and not owner and all(map(_is_lasting, constants.values())):
                _of_the_library[kind, bool(call.block)] = special
        return wanted

    def _resolve(self) -> None:
        wanted = self._specialisations()
        new = {special.name for special, _ in wanted if special.is_new()}
        if new:
            logger.warning(
                "shakeloop is compiling %d kernel(s) for first use, and keeps them in %s.",
                len(new),
                cache_folder(),
            )
        with progress_bar(len(new), "compiling", "kernel") as advance:
            for special, links in wanted:
                try:
                    self._attach(special, links)
                except NotCompilable as reason:
                    self._fall_back(links, reason)
                advance(special.name in new)

    def _attach(self, special: Specialisation, links: list[Link]) -> None:
        reach = special.reach
        identity = (special.name, *reach.arrays)
        if not reach.understood:  # the name then tells too little
            values = (special.kernel, *special.constants.values(), *(b[2] for b in reach.bindings))
            identity += tuple(map(_identity, values))
        if identity not in self._loaded:
            self._loaded[identity] = special.load()
        function, run = self._loaded[identity].address, self._weakly
        for link in links:
            link.function, link.special = function, special
            if reach.users_functions:
                link.handover = Handover(link, special, partial(Linked._retire, run, [link]))
                link.table[HANDOVER_WORDS] = link.handover.words
        self.arena[[link.stop + ENTRY_WORD for link in links]] = function
        if reach.bindings:
            self._watched.setdefault(reach, []).extend(links)

    def _fall_back(self, links: list[Link], reason: NotCompilable) -> None:
        for link in links:
            if link.call.compiled:
                raise DiagramError(
                    f"{link} cannot be compiled: {reason}. Give the block compiled=False to run "
                    "it as plain Python."
                )
            self._interpret(link)
        _warn_of_python(link, f"it cannot be compiled: {reason}")

    def _follow_globals(self) -> None:
        """Compiled code holds the values that names had at the start. Python follows a change."""
        for reach in self._watched:
            if name := reach.changed():
                advice = "Make it a parameter, and change that with set"
                self._retire(self._watched.pop(reach), f"{name} changed during the run. {advice}")
                return self._follow_globals()

    def _retire(self, links: list[Link], reason: str) -> None:
        """Run compiled calls as Python from now on."""
        for link in links:
            self._interpret(link)
        self._fill_programs()
        _warn_of_python(link, reason)

    def _interpret(self, link: Link) -> None:
        run = self._weakly

        def action(_: int) -> None:
            if run.replay.active and link.call.once:
                run.replay.call(link.call, link.as_python)
            else:
                link.as_python()
            if run._watched:  # Python may have changed what compiled code reads
                run._follow_globals()

        self._refused.add((link.call.block, link.call.kernel))
        link.function, link.special = link.callback(action), None
        link.table[HANDOVER_WORDS], link.table[ENTRY_WORD] = 0, link.function


def _warn_of_python(link: Link, reason: str) -> None:
    warnings.warn(
        f"{link} runs as plain Python, which is slower, because {reason}. Give the block "
        "compiled=False to choose that without this warning.",
        ShakeloopWarning,
        stacklevel=2,
    )


def _identity(constant: Any) -> Any:
    if isinstance(constant, tuple):
        return type(constant), *map(_identity, constant)
    return constant if type(constant) is str else id(constant)


def _is_lasting(constant: Any) -> bool:
    if isinstance(constant, Method):
        return is_shipped(constant.function)
    return constant is None or type(constant) is str


def _kind(call: Call, slots: tuple[Slot, ...], constants: Mapping[str, Any]) -> Kind:
    return Kind(call.kernel, slots, tuple(map(_identity, constants.items())) if constants else ())


def _saved_sizes(call: Call) -> list[int] | None:
    names = fields_to_save(call)
    return None if names is None else [call.fields[name].size for name in names]
