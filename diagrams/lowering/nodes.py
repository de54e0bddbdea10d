"""A block at its place in a flattened diagram."""

from __future__ import annotations

import enum
from collections.abc import Collection, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from ...blocks.base import Block, Kernels, Setup
from ...blocks.fields import Alarm, Field, Input, Output, State, Trace, Work
from ...solvers.clocks import Clock, Schedule
from ...solvers.kernels.reach import is_ours
from ...support.errors import DiagramError


class Timing(enum.Enum):
    """When a block without a clock changes its outputs."""

    CONSTANT = enum.auto()
    HELD = enum.auto()  # at any instant, but not between instants
    CONTINUOUS = enum.auto()

    __hash__ = object.__hash__  # an enum's own is written in Python, and is slow


CONSTANT, HELD, CONTINUOUS = Timing


class Wire(NamedTuple):
    """An output port."""

    node: Node
    port: str

    @property
    def width(self) -> int:
        return self.node.widths[self.port]

    @property
    def continuous(self) -> bool:
        return self.node.timing is CONTINUOUS

    def __str__(self) -> str:
        return f"{self.node.name}.{self.port}" if self.node.named else self.node.label


class Gate(NamedTuple):
    """A signal that lets a block run: while it is 1, or at the instants of an `edge`."""

    wire: Wire
    edge: Node | None


class Habits(NamedTuple):
    """What a block's kernels show of when it must run."""

    reads_time: bool
    counts_ticks: bool
    takes_steps: bool  # it needs a clock, to update its states or for its `dt`
    remembers: bool


class Declared:
    """A block's fields by their kinds. Most blocks of a class share one of these."""

    def __init__(self, *fields: tuple[str, Field]) -> None:
        self.inputs = {name: kind for name, kind in fields if isinstance(kind, Input)}
        self.outputs = {name: kind for name, kind in fields if isinstance(kind, Output)}
        self.ports = (*self.inputs, *self.outputs)
        # These are the states that must stay finite.
        self.states = [k for k, f in fields if isinstance(f, State) and not isinstance(f, Work)]
        self.traces = {name: kind for name, kind in fields if isinstance(kind, Trace)}
        self.has_alarm = any(isinstance(kind, Alarm) for _, kind in fields)


_declared = lru_cache(maxsize=512)(Declared)


class Node:
    def __init__(self, name: str, block: Block, line: str, label: str = "") -> None:
        self.name = name
        self.line = line
        self.named = not label
        self.label = label or f"block {name!r}"
        self.hold(block)
        self.sources: dict[str, Wire] = {}
        self.wire_lines: dict[str, str] = {}
        self.gate: Gate | None = None
        self.only_logged = False  # it must then leave the run exactly as it would be without

        # Filled in by the later stages.
        self.width = 1
        self.widths: dict[str, int] = {}
        self.tried_widths: dict[tuple[int, ...], Mapping[str, int]] = {}  # by the inputs' widths
        self.was_traced: Collection[str] = ()  # before a change during the run
        self.units: dict[str, str] = {}
        self.kernels: Kernels = {}
        self.uses: dict[str, frozenset[str]] = {}  # the attributes that each kernel names
        self.habits: Habits
        self.feedthrough: dict[str, tuple[str, ...]] = {}
        self.continuous_states: list[str] = []
        self.timing: Timing | Clock = CONSTANT
        self.sampled = False  # it has discrete state or a rate, so it runs only at ticks
        self.clock: Clock | None = None  # its own, and not one that it inherits
        self.breakpoints: Schedule | None = None
        self.setup: Setup
        self.prepared: dict[str, Any] = {}

    def hold(self, block: Block) -> None:
        self.block = block
        self.kind: Any = type(block)
        self.fields = block.declarations()
        self.declared = declared = _declared(*self.fields.items())
        self.inputs, self.outputs, self.states = declared.inputs, declared.outputs, declared.states
        self.per_channel = block.per_channel

    @property
    def is_users(self) -> bool:
        """Whether it may run a user's code, and so read or act on the world outside the run."""
        return not is_ours(self.kind) or self.block.calls_users_code

    @property
    def touches_world(self) -> bool:
        return self.plays(("open", "close"))

    @property
    def traced(self) -> list[str]:
        """The traces that the solver fits. A block recalls curves even after its input holds."""
        traces = self.declared.traces.items()
        return [k for k, kind in traces if k in self.was_traced or self.sources[kind.of].continuous]

    @property
    def triggered(self) -> bool:
        return self.gate is not None and self.gate.edge is not None

    def plays(self, roles: tuple[str, ...]) -> bool:
        """Tell whether it has a kernel in any of these roles."""
        return not self.kernels.keys().isdisjoint(roles)

    def vouches(self, hook: str, *roles: str) -> bool:
        """Tell whether what a hook says still holds. A user's subclass may have new equations."""
        if is_ours(self.kind):
            return True
        methods = {name for role in roles for name in (role, *self.uses.get(role, ()))}
        for owner in self.kind.__mro__:
            if hook in vars(owner):
                break
            if not is_ours(owner) and any(callable(vars(owner).get(name)) for name in methods):
                return getattr(self.kind, hook) is getattr(Block, hook)  # which claims nothing
        return True

    def state_name(self, field: str) -> str:
        """Return the name by which the manual knows a state."""
        return next((k for k, path in self.block.aliases().items() if path == (field,)), field)

    def wires(self, inputs: Any) -> list[Wire]:
        """Return the sources of those of the named inputs that are connected."""
        if not inputs:
            return []
        sources = self.sources
        return [sources[name] for name in self.inputs if name in inputs and name in sources]

    def error(self, message: str, port: str = "") -> DiagramError:
        line = self.wire_lines.get(port, self.line)
        return DiagramError(f"{self.label[0].upper()}{self.label[1:]} ({line}): {message}")

    def __repr__(self) -> str:
        return f"<Node {self.name}>"
