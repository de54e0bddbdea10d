"""Finds the groups of continuous states that are linear, and assembles each one's matrix."""

from __future__ import annotations

import math
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...blocks.linear_form import Linear
from .memory import Key, shape_of
from .netlist import Netlist
from .nodes import CONTINUOUS, Node, Wire
from .ordering import Evaluation, Loop, flattened, in_loops, upstream

Row = dict[int, float]  # a sum of variables, by their numbers
Form = dict[int, list[tuple[int, float]]]  # a block's `Linear`: each row's columns and values


@dataclass
class LinearGroup:
    """z' = A z. z is the `variables` joined, and its first `states` elements are the states."""

    variables: list[Key]
    states: int
    rows: list[Row]
    members: list[Node]  # whose states these are
    forms: dict[Node, Form]  # the equations that went into A
    place: dict[Key, int]  # of each port in the order of the outputs

    def again(self, changed: Container[Node]) -> LinearGroup | None:
        """Return the group for some blocks' new parameters, if it has the same variables."""
        try:
            forms = {k: _form_of(k) if k in changed else form for k, form in self.forms.items()}
            if forms == self.forms:
                return self
            new = _Assembly(self.members, self.place, forms).group()
        except _Unsuited:
            return None
        return new if new.variables == self.variables else None


class _Unsuited(Exception):
    """Exact stepping is impossible or too costly, on account of this node."""


def split(
    nodes: list[Node], order: list[Evaluation | Loop]
) -> tuple[list[LinearGroup], list[Node], list[Node]]:
    """Return the linear groups, the other nodes with continuous states, and the nodes to blame."""
    dynamic = [node for node in nodes if node.continuous_states]
    if not dynamic:
        return [], [], []
    links = [(node, wire) for node in dynamic for wire in node.sources.values()]
    for node, port in upstream(wire for _, wire in links):
        links += [(node, wire) for wire in node.wires(node.feedthrough[port])]
    # A source needs no state from anyone, so it does not couple those that it drives.
    neighbours: dict[Node, list[Node]] = {node: [] for node in dynamic}
    for node, wire in links:
        if wire.continuous and not _is_source(wire.node):
            neighbours.setdefault(node, []).append(wire.node)
            neighbours.setdefault(wire.node, []).append(node)

    place = {(node, port): k for k, (node, ports) in enumerate(flattened(order)) for port in ports}
    groups, others, blamed = [], [], []
    for component in _components(neighbours):
        members = sorted((n for n in component if n.continuous_states), key=lambda n: n.name)
        try:
            if members:
                groups.append(_Assembly(members, place, {}).group())
        except _Unsuited as reason:
            others += members
            blamed.append(reason.args[0])
    return groups, sorted(others, key=lambda node: node.name), blamed


def unread(
    groups: list[LinearGroup], netlist: Netlist, order: list[Evaluation | Loop]
) -> set[Node]:
    """Return the blocks whose outputs only go into these groups, which have them in their A."""
    inside = {node for group in groups for node in group.forms if _only_passes_on(node)}
    # A loop is still solved, since that reports one that has no single solution.
    inside -= in_loops(order)
    if not inside:
        return inside
    read = netlist.read_by([node for node in netlist.nodes if node not in inside])
    return inside - {wire.node for wire in upstream(read)}


def _only_passes_on(node: Node) -> bool:
    is_plain = node.kernels.keys() <= {"output", "derivative"} and not node.is_users
    return is_plain and node.timing is CONTINUOUS and not _is_source(node)


def _components(neighbours: dict[Node, list[Node]]) -> Iterator[list[Node]]:
    """Yield each set of joined nodes. To import networkx would take longer than most runs."""
    seen: set[Node] = set()
    for first in neighbours:
        component = [] if first in seen else [first]
        seen.add(first)
        for node in component:
            component += (new := [k for k in dict.fromkeys(neighbours[node]) if k not in seen])
            seen.update(new)
        yield component


def _is_source(node: Node) -> bool:
    return not node.sources and not node.continuous_states


class _Assembly:
    """Writes every signal of a group as a sum of its states, held inputs and generators."""

    def __init__(self, members: list[Node], place: dict[Key, int], known: dict[Node, Form]) -> None:
        self.members, self.place, self.known = members, place, known
        self.variables: dict[Key, range] = {}
        self.size = 0
        self._own: dict[Node, list[int]] = {}  # each node's states
        self.signals: dict[Wire, list[Row]] = {}
        self.guesses: dict[Wire, list[int]] = {}  # negative numbers, for what a loop needs early
        self.forms: dict[Node, Form] = {}
        self.allowance = 1_000_000  # of terms; long chains with feedthrough fill the matrix
        for node in members:
            self._states(node)
        self.state_count = self.size
        wires = upstream(wire for node in members for wire in node.sources.values())
        self.wires = sorted(wires, key=place.__getitem__)
        for node in [*members, *(wire.node for wire in self.wires)]:
            self._form(node)

    def group(self) -> LinearGroup:
        for wire in self.wires:
            node, first = wire.node, len(self._states(wire.node))
            for port in node.outputs:
                if port == wire.port:
                    break
                first += node.widths[port]
            wanted = range(first, first + wire.width)
            self.signals[wire] = self._rows(node, wanted, node.feedthrough[wire.port])
        rates: dict[int, Row] = {}
        sources = (wire.node for wire in self.wires if _is_source(wire.node))
        for node in dict.fromkeys([*self.members, *sources]):
            states = self._states(node)
            rates.update(
                zip(states, self._rows(node, range(len(states)), node.inputs), strict=True)
            )
        solved = self._solve_loops()
        rows = [rates.get(k, {}) for k in range(self.size)]
        if solved:
            terms = {k: {k: 1.0} for k in range(self.size)} | solved
            rows = [_combine(terms, row.items()) for row in rows]
        variables = list(self.variables)
        return LinearGroup(variables, self.state_count, rows, self.members, self.forms, self.place)

    def _form(self, node: Node) -> None:
        if node not in self.forms:
            self.forms[node] = self.known[node] if node in self.known else _form_of(node)
            self.allowance += 20 * sum(map(len, self.forms[node].values()))

    def _variable(self, node: Node, name: str) -> range:
        if (node, name) not in self.variables:
            count = math.prod(shape_of(node, name))
            self.variables[node, name] = range(self.size, self.size + count)
            self.size += count
        return self.variables[node, name]

    def _states(self, node: Node) -> list[int]:
        if node not in self._own:
            generated = "generator" in node.fields and _is_source(node)
            self._own[node] = []
            for name in ["generator"] if generated else node.continuous_states:
                self._own[node] += self._variable(node, name)
        return self._own[node]

    def _input(self, node: Node, name: str) -> list[Row]:
        wire = node.sources.get(name)
        if wire is None and not node.inputs[name].default:
            return [{}] * node.widths[name]
        if wire is None or not wire.continuous:
            return [{k: 1.0} for k in self._variable(*(wire or (node, name)))]
        if wire not in self.signals and wire not in self.guesses:
            taken = sum(map(len, self.guesses.values()))
            self.guesses[wire] = [-1 - taken - k for k in range(wire.width)]
        return self.signals.get(wire) or [{k: 1.0} for k in self.guesses[wire]]

    def _rows(self, node: Node, wanted: range, inputs: Any) -> list[Row]:
        terms: list[Row] = [{k: 1.0} for k in self._states(node)]
        for name in node.inputs:
            terms += self._input(node, name) if name in inputs else [{}] * node.widths[name]
        form = self.forms[node]
        rows = [_combine(terms, form.get(row, ())) for row in wanted]
        self.allowance -= sum(map(len, rows))
        if self.allowance < 0:
            raise _Unsuited(node)
        return rows

    def _solve_loops(self) -> dict[int, Row]:
        """Return each guess in terms of the variables."""
        values = [row for wire in self.guesses for row in self.signals[wire]]
        if not values:
            return {}
        matrix = np.eye(len(values))
        for i, row in enumerate(values):
            for k, coefficient in row.items():
                if k < 0:
                    matrix[i, -1 - k] -= coefficient
        try:
            inverse = np.linalg.inv(matrix)
        except np.linalg.LinAlgError:  # the loop's own solver will report it
            raise _Unsuited(next(iter(self.guesses)).node) from None
        known = [{k: c for k, c in row.items() if k >= 0} for row in values]
        return {
            -1 - i: _combine(known, [(k, c) for k, c in enumerate(weights.tolist()) if c])
            for i, weights in enumerate(inverse)
        }


def _form_of(node: Node) -> Form:
    linear = None if node.gate else stated_form(node)
    if linear is None:
        raise _Unsuited(node)
    form: Form = {}
    for row, column, value in zip(*[part.tolist() for part in linear], strict=True):
        form.setdefault(row, []).append((column, value))
    return form


def stated_form(node: Node) -> Linear | None:
    """Return a block's continuous equations as matrices, if it says that they are linear."""
    return node.block.linear(node.setup) if node.vouches("linear", "output", "derivative") else None


def _combine(terms: list[Row] | dict[int, Row], factors: Iterable[tuple[int, float]]) -> Row:
    """Return the sum of some terms, each given by its number and a factor."""
    total: Row = {}
    for term, factor in factors:
        for k, coefficient in terms[term].items():
            total[k] = total.get(k, 0.0) + factor * coefficient
    return total
