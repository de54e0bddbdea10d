"""Infers the width and the unit of every signal, and refuses widths that do not fit."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from heapq import heappop, heappush
from typing import Any

import numpy as np

from ...blocks.fields import ANY, SAME
from ...blocks.operations import block_for
from ...support.errors import DiagramError, ParameterError
from .netlist import Netlist
from .nodes import Node, Wire

MOST_WIDTH = 10_000_000
MOST_VISITS = 200  # of one block; a loop that still changes a width then never will settle


class Flow:
    """Carries a property of signals along the wires, around loops too, until nothing changes."""

    def __init__(self, nodes: list[Node]) -> None:
        self.followers: dict[Node, list[Node]] = {node: [] for node in nodes}
        for node in nodes:
            for wire in node.sources.values():
                self.followers[wire.node].append(node)
        self.order = _postorder(self.followers)[::-1]
        self.place = {node: k for k, node in enumerate(self.order)}

    def settle(self, visit: Callable[[Node], bool]) -> None:
        """Visit each node after its sources, and again when `visit` reports a change in one."""
        queue = list(range(len(self.order)))
        queued = set(queue)
        while queue:
            queued.remove(k := heappop(queue))
            if visit(self.order[k]):
                for follower in map(self.place.__getitem__, self.followers[self.order[k]]):
                    if follower not in queued:
                        queued.add(follower)
                        heappush(queue, follower)


def _postorder(followers: dict[Node, list[Node]]) -> list[Node]:
    """List the nodes as a depth-first search leaves them. networkx takes ten times as long."""
    order: list[Node] = []
    seen: set[Node] = set()
    path: list[Node] = []
    untried = [iter(followers)]
    while untried:
        for node in untried[-1]:
            if node not in seen:
                seen.add(node)
                path.append(node)
                untried.append(iter(followers[node]))
                break
        else:
            untried.pop()
            order += path[-1:]
            del path[-1:]
    return order


def infer_widths(netlist: Netlist, flow: Flow) -> None:
    """Widths start at 1 and only grow. A scalar into a wider block is repeated."""
    faults: dict[Node, DiagramError] = {}
    visits = dict.fromkeys(netlist.nodes, 0)

    def visit(node: Node) -> bool:
        before = node.widths.copy()
        faults.pop(node, None)
        try:
            size(node)
        except ParameterError as error:  # perhaps only because a loop has yet to widen an input
            faults[node] = node.error(str(error))
        if node.widths == before:
            return False
        visits[node] += 1
        if visits[node] > MOST_VISITS or max(node.widths.values()) > MOST_WIDTH:
            raise node.error(
                f"its width passes {MOST_WIDTH:,} or keeps growing. Look for a loop that joins a "
                "signal to itself, or a width that is mistyped."
            )
        return any(node.widths[port] != before[port] for port in node.outputs)

    for node in netlist.nodes:
        node.widths = dict.fromkeys(node.declared.ports, 1)
    flow.settle(visit)
    for node in flow.order:
        if node in faults:
            raise faults[node]
        check(node)


def extent(node: Node, spec: Any) -> int:
    """Return the number that a field's width, or one item of its shape, stands for."""
    if spec is None:
        return node.width
    if isinstance(spec, str):
        return node.widths[spec] if spec in node.widths else int(getattr(node.block, spec))
    return int(spec)


def size(node: Node) -> None:
    """Work out a node's own width and those of its ports, from what its sources have now."""
    node.width, inputs = 1, {}
    for port, kind in node.inputs.items():
        inputs[port] = given = node.sources[port].width if port in node.sources else 1
        if kind.width is None and given > node.width:
            node.width = given
    for name in node.per_channel:
        node.width = max(node.width, _count(node, name))
    for port, kind in node.inputs.items():
        if kind.width != ANY:
            inputs[port] = extent(node, kind.width)
        node.widths[port] = inputs[port]
    if inputs and max(inputs.values()) > MOST_WIDTH:
        return
    special = (
        _tried(node, inputs) if node.block.calls_users_code else node.block.output_widths(inputs)
    )
    for port, output in node.outputs.items():
        node.widths[port] = special.get(port) or extent(node, output.width)


def _tried(node: Node, inputs: dict[str, int]) -> Mapping[str, int]:
    """Call a user's function only once for each set of widths."""
    if (key := tuple(inputs.values())) not in node.tried_widths:
        node.tried_widths[key] = node.block.output_widths(inputs)
    return node.tried_widths[key]


def _count(node: Node, parameter: str) -> int:
    value = getattr(node.block, parameter)
    return 1 if isinstance(value, (float, int)) else int(np.size(value))


def check(node: Node) -> None:
    for name in node.per_channel:
        if (size := _count(node, name)) not in (1, node.width):
            raise node.error(
                f"{name} has {size} values, but the block has width {node.width}. "
                f"Give one value or {node.width}."
            )
    for port, wire in node.sources.items():
        wanted = node.widths[port]
        if wire.width != wanted and not (wire.width == 1 and node.inputs[port].width is None):
            advice = "Index the signal, as in signal[0]." if wire.width > wanted else ""
            raise node.error(
                f"input {port!r} needs width {wanted}, but {wire} has width {wire.width}. "
                + (advice or "Join signals in a list, as in [a, b, 0]."),
                port,
            )


def infer_units(flow: Flow) -> None:
    """A unit is passed on only where it is certain. Otherwise the signal has none."""
    visits = dict.fromkeys(flow.order, 0)

    def visit(node: Node) -> bool:
        given = dict.fromkeys(node.inputs, "")
        for port, (source, name) in node.sources.items():
            given[port] = source.units.get(name, "")
        known = set(filter(None, given.values()))
        common = known.pop() if len(known) == 1 else ""
        units = {k: common if kind.unit == SAME else kind.unit for k, kind in node.outputs.items()}
        units.update(node.block.output_units(given))
        visits[node] += (changed := units != node.units)
        if visits[node] > 4:  # a loop whose units disagree
            return False
        node.units = units
        return changed

    flow.settle(visit)


def repeat_scalars(netlist: Netlist) -> bool:
    """Widen each scalar that feeds a wider input, for the kernels' sake. Tell if there was any."""
    count = len(netlist.nodes)
    for node in list(netlist.nodes):
        for port, wire in node.sources.items():
            if wire.width != (wanted := node.widths[port]):
                block = block_for("repeat", wanted)
                wide = netlist.new_node(f"{node.name}:{port}:wide", block, node.line, str(wire))
                wide.sources["u"] = wire
                wide.widths = {"u": 1, "y": wanted}
                wide.only_logged = node.only_logged
                node.sources[port] = Wire(wide, "y")
    netlist.nodes.sort(key=lambda node: node.name)
    return len(netlist.nodes) > count
