"""Flattens subsystems and signal arithmetic into one list of nodes, named by their wiring."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from ...blocks.base import Block, Composite
from ...blocks.fields import ANY, Input, Integral
from ...blocks.operations import block_for
from ...blocks.signals import Expression, Part, Port, Signal, as_signal
from ...support.errors import DiagramError
from ..wiring import changes
from ..wiring.changes import Target
from ..wiring.contents import Action, Placement, Source, Wiring
from ..wiring.variables import Variables
from .nodes import Gate, Node, Wire

MOST_DEPTH = 100


@dataclass
class Event:
    """A `Diagram.when`, with its names looked up. A state's new value may be a `Wire`."""

    node: Node
    changes: list[tuple[Target, Any]]
    stop: bool


@dataclass
class _Scope:
    """One diagram, at one place in the tree."""

    wiring: Wiring
    prefix: str
    gate: Gate | None = None
    ports: dict[tuple[Part, str], Wire] = field(default_factory=dict)  # inputs and outputs alike
    members: list[tuple[str, Placement, Node | _Scope]] = field(default_factory=list)
    expressions: dict[Signal, Wire] = field(default_factory=dict)
    inports: dict[str, Node] = field(default_factory=dict)
    outports: dict[str, Node] = field(default_factory=dict)


class Netlist:
    """Names never depend on the order of `add` and `connect`, nor on what is logged.

    `changed` holds, by full name, blocks that stand in for the diagram's own.
    """

    def __init__(self, diagram: Wiring, changed: Mapping[str, Block]) -> None:
        self.nodes: list[Node] = []
        self.logs: dict[str, Wire] = {}
        self.events: dict[str, Event] = {}
        self.externals: dict[str, Node] = {}
        self._changed = changed
        self._variables = Variables.of(diagram)
        self._scopes: list[_Scope] = []
        top = self._place(diagram, "", ())
        self._connect(top)
        essential = len(self.nodes)
        for scope in self._scopes:
            logs = (diagram._outputs if scope is top else {}) | scope.wiring._logs
            for name, source in logs.items():
                self._log(scope, name, source)
        for node in self.nodes[essential:]:
            node.only_logged = True
        self.nodes.sort(key=lambda node: node.name)

    @cached_property
    def in_use(self) -> set[Wire]:
        """The outputs that a block, a log or an event reads."""
        return self.read_by(self.nodes)

    def read_by(self, nodes: list[Node]) -> set[Wire]:
        """Return the outputs that one of these blocks, a log or an event reads."""
        wires = {wire for node in nodes for wire in node.sources.values()}
        wires.update(node.gate.wire for node in nodes if node.gate)
        new_values = (value for event in self.events.values() for _, value in event.changes)
        return wires.union(self.logs.values(), (v for v in new_values if isinstance(v, Wire)))

    def wire_of(self, signal: Signal) -> Wire | None:
        """Return the input or output that carries a signal, in the diagram or a subsystem."""
        for scope in self._scopes:
            if isinstance(signal, Port) and (signal.part, signal.name) in scope.ports:
                return scope.ports[signal.part, signal.name]
            if signal in scope.expressions:
                return scope.expressions[signal]
        return None

    def new_node(self, name: str, block: Block, line: str, label: str = "") -> Node:
        self.nodes.append(Node(name, block, line, label))
        return self.nodes[-1]

    def _place(self, wiring: Wiring, prefix: str, parents: tuple[Wiring, ...]) -> _Scope:
        """Make the nodes of a diagram and of those inside it."""
        if wiring in parents or len(parents) > MOST_DEPTH:
            raise DiagramError(
                f"Subsystem {prefix[:-1][:200]!r} contains itself, or lies more than {MOST_DEPTH} "
                "deep. Add a copy of it, or nest less."
            )
        scope = _Scope(wiring, prefix)
        self._scopes.append(scope)
        owner = f"of block {prefix[:-1]!r}" if prefix else "of the diagram"
        for name, port in wiring._inputs.items():
            current = self._variables.block(f"{prefix}:{name}", port)
            block = current if parents else block_for("external", current)
            node = self.new_node(f"{prefix}:{name}", block, port._line, f"input {name!r} {owner}")
            scope.inports[name] = node
            scope.ports[port, "y"] = Wire(node, "y")
        if parents:
            for name, source in wiring._outputs.items():
                label = f"output {name!r} {owner}"
                node = self.new_node(f"{prefix}:{name}", block_for("port"), source.line, label)
                scope.outports[name] = node
        else:
            self.externals = scope.inports
        for name, placement in sorted(wiring._placements.items()):
            self._place_part(scope, prefix + name, placement, (*parents, wiring))
        return scope

    def _place_part(
        self, scope: _Scope, name: str, placement: Placement, parents: tuple[Wiring, ...]
    ) -> None:
        part = placement.part
        block = self._changed[name] if name in self._changed else self._variables.block(name, part)
        member: Node | _Scope
        if isinstance(block, (Composite, Wiring)):
            inner = _expanded(block) if isinstance(block, Composite) else block
            member = self._place(inner, f"{name}.", parents)
            scope.ports |= {(part, k): Wire(node, "u") for k, node in member.inports.items()}
            scope.ports |= {(part, k): Wire(node, "y") for k, node in member.outports.items()}
        else:
            assert isinstance(block, Block)
            member = self.new_node(name, block, placement.line)
            for port in member.declared.ports:
                scope.ports[part, port] = Wire(member, port)
        scope.members.append((name, placement, member))

    def _connect(self, scope: _Scope) -> None:
        wiring = scope.wiring
        for (part, port), source in wiring._wires.items():
            if (part, port) not in scope.ports:
                raise _never_added(Port(part, port), source.line)
        for name, placement, member in scope.members:
            for port in _inputs_as_placed(placement, member):
                self._feed(scope, name, placement, port)
            if isinstance(member, Node):
                self._integrate(member)
            member.gate = self._gate(scope, name, placement)
            if isinstance(member, _Scope):
                for inport in member.inports.values():
                    inport.gate = member.gate
                self._connect(member)
        for name, outport in sorted(scope.outports.items()):
            outport.sources["u"] = self._wire(scope, wiring._outputs[name], outport.name)
        for name, action in sorted(wiring._actions.items()):
            self.events[scope.prefix + name] = self._event(scope, name, action)

    def _feed(self, scope: _Scope, name: str, placement: Placement, port: str) -> None:
        if (placement.part, port) not in scope.ports:
            raise DiagramError(f"The new parameters of block {name!r} take away its port {port!r}.")
        node, inner_port = scope.ports[placement.part, port]
        if source := scope.wiring._wires.get((placement.part, port)):
            node.sources[inner_port] = self._wire(scope, source, f"{name}:{port}")
            node.wire_lines[inner_port] = source.line
        elif node.inputs[inner_port].default is None:
            raise DiagramError(
                f"Input {port!r} of block {name!r} ({placement.line}) is not connected. "
                "Connect a signal or a number to it."
            )

    def _integrate(self, node: Node) -> None:
        for port, kind in node.inputs.items():
            if isinstance(kind, Integral) and kind.of in node.sources and port not in node.sources:
                label = f"the integral of {kind.of!r} for {node.label}"
                integral = self.new_node(
                    f"{node.name}:{port}", block_for("integral"), node.line, label
                )
                integral.sources["u"] = node.sources[kind.of]
                node.sources[port] = Wire(integral, "y")

    def _gate(self, scope: _Scope, name: str, placement: Placement) -> Gate | None:
        gate = scope.gate
        if placement.enable is None and placement.trigger is None:
            return gate
        for role, signal in (("enable", placement.enable), ("trigger", placement.trigger)):
            if signal is None:
                continue
            label = f"the {role} of block {name!r}"
            block = block_for("edge") if role == "trigger" else block_for("port", {"width": 1})
            node = self.new_node(f"{name}::{role}", block, placement.line, label)
            node.sources["u"] = self._wire(scope, Source(signal, placement.line), node.name)
            edge = node if role == "trigger" else gate and gate.edge
            wire = Wire(node, "y")
            if gate:
                both = self.new_node(f"{node.name}:and", block_for("multiply"), node.line, label)
                both.sources = {"u1": gate.wire, "u2": wire}
                wire = Wire(both, "y")
            gate = Gate(wire, edge)
        return gate

    def _event(self, scope: _Scope, name: str, action: Action) -> Event:
        line, stem = action.condition.line, f"{scope.prefix}:when:{name}"
        watcher = Expression("when", (action.condition.signal,), action.once)
        watcher.line = line
        event = Event(self._wire(scope, Source(watcher, line), stem).node, [], action.stop)
        for key, value in action.changes.items():
            target = changes.find(scope.wiring, key, scope.prefix, self._variables)
            items = value if isinstance(value, list | tuple) else [value]
            if any(isinstance(item, Signal) for item in items):
                if not target.is_state:
                    raise DiagramError(
                        f"{key!r} is a parameter, so when(set=...) at {line} must give it a value "
                        "and not a signal."
                    )
                value = self._wire(scope, Source(as_signal(value), line), f"{stem}:{key}")
            else:
                value = self._variables.value(scope.prefix, value)
            event.changes.append((target, value))
        return event

    def _log(self, scope: _Scope, name: str, source: Source) -> None:
        full = scope.prefix + name if name else scope.prefix[:-1]
        if full in self.logs:
            raise DiagramError(f"Two logs are named {full!r}. Rename the one at {source.line}.")
        self.logs[full] = self._wire(scope, source, f"{full}:log")

    def _wire(self, scope: _Scope, source: Source, stem: str) -> Wire:
        """Return the port that carries a signal, making a node of each new operation in it."""
        if wire := _known(scope, source.signal, source):
            return wire
        pending, made = [source.signal], 0  # a long sum is too deep for recursion
        while pending:
            signal = pending.pop()
            if _known(scope, signal, source):
                continue
            assert isinstance(signal, Expression)
            operands = [_known(scope, operand, source) for operand in signal.operands]
            if not all(operands):
                pending += [signal, *signal.operands]
                continue
            made += 1
            block = block_for(signal.operation, self._variables.argument(scope.prefix, signal))
            label = f"the {signal.operation!r} of signals"
            if signal.operation == "elementwise":
                label = f"the {signal.argument.__name__!r} of signals"
            if signal.operation == "block":
                label = f"block {scope.prefix[:-1]!r}"
            node = self.new_node(f"{stem}:{made}", block, signal.line, label)
            node.sources = {k: wire for k, wire in zip(node.inputs, operands, strict=True) if wire}
            node.gate = scope.gate
            scope.expressions[signal] = Wire(node, "y")
        return scope.expressions[source.signal]


def _inputs_as_placed(placement: Placement, member: Node | _Scope) -> Iterable[str]:
    if isinstance(member, Node) and member.block is placement.part:
        return member.inputs
    return placement.part.input_names()


def _known(scope: _Scope, signal: Signal, source: Source) -> Wire | None:
    if not isinstance(signal, Port):
        return scope.expressions.get(signal)
    if wire := scope.ports.get((signal.part, signal.name)):
        return wire
    raise _never_added(signal, source.line)


def _expanded(block: Composite) -> Wiring:
    inner = Wiring()
    signals: dict[str, Signal] = {}
    for name, kind in block.declarations().items():
        if isinstance(kind, Input):
            width = None if kind.width == ANY else kind.width
            width = getattr(block, width) if isinstance(width, str) else width
            port: Any = block_for("port", {"width": width, "default": kind.default})
            vars(port)["_line"] = block._line
            inner._inputs[name], signals[name] = port, Port(port, "y")
    for name, signal in block.expand(signals).items():
        if block.rate:
            hold = inner.add(block_for("hold", block))
            inner.connect(signal, hold)
            signal = as_signal(hold)
        (inner._outputs if name else inner._logs)[name] = Source(signal, block._line)
    return inner


def _never_added(port: Port, line: str) -> DiagramError:
    made = f", made at {port.part._line}," if isinstance(port.part, Block) else ""
    return DiagramError(
        f"{port}{made} is used at {line}, but its block was never added to that diagram. "
        "Pass the block to add(), or bring the signal in through input()."
    )
