"""Lays out every signal and state of a run in one array."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Hashable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from ...blocks.fields import Alarm, Guard, History, Input, Output, State, Work
from ...blocks.parameters import read_only
from ...solvers.clocks import Clock
from ...solvers.kernels.tables import address
from .nodes import Node, Timing
from .ordering import Evaluation, Loop
from .timing import is_wire
from .widths import extent

Key = tuple[Node, str]

# Regions, in order. The first three are checked together at each instant.
ODE, EXACT, SIGNALS, RATES, GUARDS, ALARMS, HISTORIES, OTHER = range(8)
CACHE_LINE = 8  # cells
_WIDE = 64  # cells of a sampled output, above which it is checked only at its ticks
_SURELY_FITS = 2**26  # bytes


class Ticked(NamedTuple):
    """A further region: the discrete states, or else the wide outputs, of one clock or of none."""

    clock: Clock | None
    of_states: bool


def lack_of_memory(needed: int) -> str:
    """Return the end of a sentence if so many bytes are more than is free."""
    if needed < _SURELY_FITS:
        return ""
    import psutil

    if needed <= (free := psutil.virtual_memory().available):
        return ""
    return f"would need {needed / 1e9:,.1f} GB of memory, and {free / 1e9:.1f} GB is free"


def shape_of(node: Node, name: str) -> tuple[int, ...]:
    if name in node.widths:
        return (node.widths[name],)
    if name in node.prepared:
        return np.shape(node.prepared[name]) or (1,)
    declared = node.fields[name]
    assert isinstance(declared, State)
    specs = declared.shape if isinstance(declared.shape, tuple) else (declared.shape,)
    return tuple([extent(node, spec) for spec in specs]) or (1,)


class Memory:
    """An input has no memory of its own, but is a view of its source's, unless open or torn."""

    def __init__(self, nodes: list[Node], order: list[Evaluation | Loop], integrated: list[Node]):
        self._torn = {key for step in order if isinstance(step, Loop) for key in step.torn}
        self.aliases = {n: first for n in nodes if (first := _alias_offset(n)) is not None}
        self._shapes: dict[Key, tuple[int, ...]] = {}
        self._unusual: dict[Key, type] = {}  # the type of each field that is no vector of floats
        self.members: dict[Hashable, list[Key]] = defaultdict(
            list, {k: [] for k in range(OTHER + 1)}
        )
        by_ode = set(integrated)
        for node in nodes:
            for name, kind in node.fields.items():
                if (region := self._region(node, name, node in by_ode)) is not None:
                    self._enter(region, (node, name), shape_of(node, name), kind)
                if region == ODE:
                    self._enter(RATES, (node, f"{name}_dot"), self._shapes[node, name], None)

        self._places: dict[Key, slice] = {}
        self.spans: dict[Hashable, slice] = {}
        size = 0
        for region, keys in self.members.items():
            first = size
            for key in keys:
                cells = math.prod(self._shapes[key])
                if region == OTHER and cells > 8 * CACHE_LINE:  # for vector instructions
                    size += -size % CACHE_LINE
                self._places[key] = slice(size, size + cells)
                size += cells
            self.spans[region] = slice(first, size)
        if shortage := lack_of_memory(8 * size):
            node, name = max(self._shapes, key=lambda key: math.prod(self._shapes[key]))
            raise node.error(
                f"{name!r} has shape {self._shapes[node, name]}, so the run {shortage}. "
                "Make it smaller."
            )
        spare = np.zeros(size + CACHE_LINE)
        self.cells = spare[-address(spare) // spare.itemsize % CACHE_LINE :][:size]
        self._read_only = read_only(self.cells)
        for node, name in self._shapes:
            self._initialise(node, name)

    def _enter(self, region: Hashable, key: Key, shape: tuple[int, ...], kind: object) -> None:
        self.members[region].append(key)
        self._shapes[key] = shape
        is_whole = isinstance(kind, State) and kind.dtype is not float
        if is_whole or len(shape) > 1:
            self._unusual[key] = np.int64 if is_whole else float

    def _region(self, node: Node, name: str, integrated: bool) -> Hashable | None:
        kind = node.fields[name]
        if isinstance(kind, Input):
            return OTHER if name not in node.sources or (node, name) in self._torn else None
        if isinstance(kind, Output):
            if node in self.aliases:
                return None
            is_wide = node.widths[name] > _WIDE and isinstance(node.timing, Clock)
            return _ticked(node.timing, False) if is_wide else SIGNALS
        assert isinstance(kind, State)
        if name in node.continuous_states:
            return ODE if integrated else EXACT
        if isinstance(kind, Guard) and "crossing" in node.kernels:
            return GUARDS
        if isinstance(kind, Alarm):
            return ALARMS
        if isinstance(kind, History):
            return HISTORIES
        if isinstance(kind, Work) or kind.dtype is not float:
            return OTHER
        return _ticked(node.timing, True)

    def _initialise(self, node: Node, name: str) -> None:
        kind = node.fields.get(name)
        value: Any = kind.default if isinstance(kind, Input) else getattr(kind, "initial", 0)
        if name in node.sources and value != value:  # NaN marks an open input, and is no guess
            value = 0
        if isinstance(value, str):
            value = getattr(node.block, value)
        value = node.prepared.get(name, 0 if value is None else value)
        if type(value) in (int, float) and not value and math.copysign(1, value) > 0:
            return
        try:
            self.view(node, name)[...] = value
        except (ValueError, TypeError):
            raise node.error(
                f"{name} has shape {self._shapes[node, name]}, but its initial value has shape "
                f"{np.shape(value)}."
            ) from None

    def _place(self, key: Key) -> slice:
        """Return the cells of a field, following wires to the memory that they share."""
        offset, passed = 0, []
        while key not in self._places:
            passed.append((key, offset))
            node, name = key
            if name in node.inputs:
                key = node.sources[name]
            else:
                offset, key = offset + self.aliases[node], (node, "u")
        place = self._places[key]
        first = place.start + offset
        for key, before in reversed(passed):
            place = slice(first - before, first - before + key[0].widths[key[1]])
            self._places[key] = place
        return place

    def start(self, node: Node, name: str) -> int:
        return int(self._place((node, name)).start)

    def indices(self, node: Node, name: str) -> range:
        place = self._place((node, name))
        return range(place.start, place.stop)

    def view(self, node: Node, name: str, writeable: bool = True) -> np.ndarray:
        key = node, name
        place = self._places.get(key) or self._place(key)
        cells = (self.cells if writeable else self._read_only)[place]
        if key in self._unusual:
            return cells.view(self._unusual[key]).reshape(self._shapes[key])
        return cells

    def region(self, first: Hashable, last: Hashable | None = None) -> np.ndarray:
        return self.cells[
            self.spans[first].start : self.spans[first if last is None else last].stop
        ]

    def ticked(self, *, of_states: bool) -> list[Ticked]:
        return [k for k in self.spans if isinstance(k, Ticked) and k.of_states == of_states]

    def changeable(self) -> tuple[np.ndarray, np.ndarray]:
        """Return all that computing the outputs can change, which leaves out long histories."""
        skipped = self.spans[HISTORIES]
        return self.cells[: skipped.start], self.cells[skipped.stop :]

    def owner(self, region: Hashable, index: int) -> Key:
        """Return the field that holds an element of a region."""
        cell = self.spans[region].start + index
        return next(key for key in self.members[region] if cell in self.indices(*key))

    def layout(self) -> dict[tuple[str, str], Key]:
        """Return the fields that last from one instant to the next, by name."""
        lasting = (key for key in self._shapes if key[1] in key[0].fields)
        return {
            (node.name, name): (node, name) for node, name in lasting if name not in node.inputs
        }


@lru_cache(maxsize=256)
def _ticked(timing: Timing | Clock, of_states: bool) -> Ticked:
    return Ticked(timing if isinstance(timing, Clock) else None, of_states)


def _alias_offset(node: Node) -> int | None:
    if not is_wire(node):
        return None
    chosen = node.prepared["chosen"]
    return int(chosen[0]) if len(chosen) == 1 or (np.diff(chosen) == 1).all() else None
