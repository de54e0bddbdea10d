"""Gives each kernel of a block the fields that it names, writeable only where its role allows."""

from __future__ import annotations

from collections.abc import Container
from types import FunctionType, MethodType
from typing import Any

import numpy as np

from ...blocks import roles
from ...blocks.fields import Field, Output, State, Work
from ...blocks.parameters import annotated, for_kernel
from ...blocks.signals import Part, Signal
from ...solvers.clocks import Clock
from ...solvers.kernels import Call, Method
from ...solvers.kernels.attributes import KEPT, OWNER
from ...solvers.kernels.primitives import new_fault
from ...solvers.noise import stream_key
from ...solvers.timeline import HALT, INSTANT, REPEAT, TICK, T, Timeline
from ...support.errors import UnknownPort
from .memory import Memory
from .netlist import Netlist
from .nodes import Node, Wire

# `self._idle_y` tells a kernel that nothing reads its output y, which it then need not work out.
IDLE = "_idle_"
_ABSENT = object()
_TOO_EARLY = (
    "self.{} is worked out before the run, so it can use only parameters. To use ports, states or "
    "the time, make it a method."
)


class Binder:
    def __init__(
        self, netlist: Netlist, memory: Memory, timeline: Timeline, seed: int, compiled: bool
    ) -> None:
        self.netlist = netlist
        self.memory = memory
        self.timeline = timeline
        self.seed = seed
        self.compiled = compiled
        self.nodes: dict[Call, Node] = {}
        self.repeated: Container[Node] = ()  # whose outputs a loop needs more than once an instant
        self.kept: dict[str, dict[str, Any]] = {}  # what `open` gave to `self`, by block
        self._calls: dict[tuple[Node, str], Call] = {}
        self._shared = {
            "t": timeline.times[T, ...],
            "instant": timeline.status[INSTANT, ...],
            "_halt": timeline.status[HALT : HALT + 1],
            "_repeat": timeline.status[REPEAT : REPEAT + 1],
            "_fault": new_fault(),
        }

    def call(self, node: Node, role: str) -> Call:
        if call := self._calls.get((node, role)):
            return call
        compiled = node.block.compiled if self.compiled else False
        if "open" in node.kernels and not compiled:
            compiled = False
        call = Call(node.kernels[role], self.fields(node, role), node.name, compiled)
        call.width = max(node.widths.values()) if node.widths else 0
        if node.sampled and role in roles.SETS_OUTPUTS and node not in self.repeated:
            # A block of the library drives no rig, unless a user's part keeps it from compiling.
            may_be_plain = self.compiled and node.kind.compiled is not False
            call.once = may_be_plain or node.is_users or "open" in node.kernels
        self._calls[node, role], self.nodes[call] = call, node
        return call

    def calls_of(self, node: Node) -> dict[str, Call]:
        """Return the calls that have been made of a node's kernels, by role."""
        return {
            role: self._calls[node, role] for role in node.kernels if (node, role) in self._calls
        }

    def fields(self, node: Node, role: str) -> dict[str, Any]:
        fields: dict[str, Any] = {}
        for name in sorted(node.uses[role]):
            if kind := node.fields.get(name):
                fields[name] = self.memory.view(node, name, role in _writers(kind))
            elif (value := self._field(node, role, name)) is not _ABSENT:
                fields[name] = value
        if "open" in node.kernels and (role in roles.AS_PYTHON or not node.block.compiled):
            fields[KEPT] = self.kept.setdefault(node.name, {})
        return fields

    def _field(self, node: Node, role: str, name: str) -> Any:
        block = node.block
        if name == OWNER:
            return node.kind
        if role in roles.SETS_RATES and name.removesuffix("_dot") in node.continuous_states:
            return self.memory.view(node, name)
        if name in node.prepared:
            return for_kernel(node.prepared[name])
        if name in vars(block) or hasattr(node.kind, name):
            value = _attribute(node, name)
            if type(value) is MethodType and value.__self__ is block:
                assert isinstance(value.__func__, FunctionType)
                return Method(value.__func__)
            if name in node.per_channel and value is not None:
                (values := np.empty(node.width))[:] = value
                values.setflags(write=False)
                return values
            return for_kernel(value, annotated(node.kind).get(name))
        return self._from_engine(node, name)

    def _from_engine(self, node: Node, name: str) -> Any:
        if name == "dt":
            return node.setup.dt
        if name.startswith(IDLE):  # a user's subclass may read any output in a method of its own
            wire = Wire(node, name.removeprefix(IDLE))
            return not node.is_users and wire not in self.netlist.in_use
        if name == "stream":
            return stream_key(self.seed, node.name)
        if name in ("tick", "tick_time"):
            schedule = node.breakpoints or (node.timing if isinstance(node.timing, Clock) else None)
            if schedule and name == "tick":
                return self.timeline.cell(schedule, TICK)
            if schedule:
                return self.timeline.tick_times[self.timeline.rows[schedule], ...]
            if node.gate and node.gate.edge and name == "tick":
                return self.memory.view(node.gate.edge, "count")[0, ...]
        return self._shared.get(name, _ABSENT)


def _attribute(node: Node, name: str) -> Any:
    """Return a parameter or a property, which is worked out once, before the run."""
    try:
        value = getattr(node.block, name)
    except (TypeError, UnknownPort) as error:
        raise node.error(f"{_TOO_EARLY.format(name)} It raised {error!r}.") from error
    if isinstance(value, (Field, Signal)) and not isinstance(value, Part):
        raise node.error(_TOO_EARLY.format(name))
    return value


def _writers(kind: Field) -> tuple[str, ...]:
    """Return the roles of the kernels that may write a field."""
    if isinstance(kind, Output):
        return roles.SETS_OUTPUTS
    if isinstance(kind, State):
        return roles.SETS_WORK if isinstance(kind, Work) else roles.SETS_STATES
    return ()
