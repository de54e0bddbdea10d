"""Joins the blocks' Jacobians into one python-control system."""

from __future__ import annotations

from collections import Counter
from typing import Any

import control
import networkx as nx
import numpy as np
from scipy import linalg, sparse
from scipy.sparse import csgraph
from scipy.sparse.linalg import splu

from shakeloop.diagrams.bridges import points
from shakeloop.diagrams.bridges.jacobians import jacobian
from shakeloop.diagrams.bridges.points import Point
from shakeloop.diagrams.lowering.nodes import Node, Wire
from shakeloop.diagrams.lowering.plan import Plan
from shakeloop.errors import DiagramError
from shakeloop.solvers import checks
from shakeloop.solvers.checks import Array
from shakeloop.solvers.clocks import Clock

MOST_STATES = 5000  # the result is dense


def linearise(plan: Plan, inputs: Any, outputs: Any, opened: Any, pade: int) -> Any:
    checks.whole("pade", pade, 1, 40)
    sources, sinks, cuts = (
        [points.find(plan.analysis.netlist, *each, wired=wired) for each in points.listed(given)]
        for given, wired in ((inputs, True), (outputs, False), (opened, True))
    )
    if not (sources and sinks):
        raise DiagramError("linearize needs at least one input and one output.")
    nodes = _between(plan.nodes, sources, sinks, cuts)
    clocks = {node.timing: node for node in nodes if isinstance(node.timing, Clock)}
    if len(clocks) > 1:
        names = " and ".join(node.label for node in clocks.values())
        raise DiagramError(
            f"{names} are on different clocks, and a linear system has one. Give them one rate "
            "through parameters=, or open the loop around one."
        )
    dt = float(next(iter(clocks)).period) if clocks else 0.0
    matrices = _Network(plan, nodes, sources, sinks, cuts, pade).state_space(dt)
    return control.ss(*_pruned(*matrices), dt, inputs=_labels(sources), outputs=_labels(sinks))


def _labels(ends: list[Point]) -> list[str]:
    labels, seen = [], Counter[str]()
    for label in (label for point in ends for label in point.labels()):
        seen[label] += 1
        labels.append(label if seen[label] == 1 else f"{label}_{seen[label]}")
    return labels


def _between(nodes: list[Node], sources: list[Point], sinks: list[Point], cuts: list[Point]) -> Any:
    """Return the nodes through which a change passes, since no others need to be linear."""
    whole = {cut.wire for cut in cuts if len(set(cut.elements)) == cut.wire.width}
    fed = {point.wire for point in sources}
    graph = nx.DiGraph()
    graph.add_nodes_from(["in", "out"])
    for node in nodes:
        for name in node.inputs:
            port, source = Wire(node, name), node.sources.get(name)
            graph.add_edge(port, node)
            if port in fed or (source in fed and port not in whole):
                graph.add_edge("in", node)
            if source and source in fed:
                graph.add_edge("in", (port, "arriving"))
            if source and source not in whole:
                graph.add_edge(source.node, (port, "arriving"))
            if port not in whole:
                graph.add_edge((port, "arriving"), port)
    for node, name in (point.wire for point in sinks):
        graph.add_edge((Wire(node, name), "arriving") if name in node.inputs else node, "out")
    path = nx.descendants(graph, "in") & nx.ancestors(graph, "out")
    return [node for node in nodes if node in path]


class _Network:
    """inputs = W outputs + E u, outputs = C x + D inputs, and x moves by A x + B inputs."""

    def __init__(
        self,
        plan: Plan,
        nodes: list[Node],
        sources: list[Point],
        sinks: list[Point],
        cuts: list[Point],
        pade: int,
    ) -> None:
        self.place: dict[Wire, int] = {}
        self.size = 0
        for side in ("inputs", "outputs"):
            for wire in (Wire(node, name) for node in nodes for name in getattr(node, side)):
                self.allot(wire)
        jacobians = [jacobian(plan, node, pade) for node in nodes]
        states = checks.whole("the states", sum(j.states for j in jacobians), 0, MOST_STATES)
        self.sampled = np.repeat([n.sampled for n in nodes], [j.states for j in jacobians]) > 0
        readers = [n for n in plan.nodes if any(p.wire.node is n for p in sinks)]
        wires = [(Wire(n, k), w) for n in {*nodes, *readers} for k, w in n.sources.items()]
        for wire in (
            *(p.wire for p in (*sources, *sinks, *cuts)),
            *(w for pair in wires for w in pair),
        ):
            self.allot(wire)

        # Each port has a value as it arrives or is made, and is passed on as keep · value + E u.
        size, ends = self.size, [k for point in sources for k in self.cells(point)]
        self.read = [k for point in sinks for k in self.cells(point)]
        self.E = sparse.eye_array(size, format="csc")[:, ends].toarray()
        self.keep = np.ones(size)
        self.keep[[k for point in cuts for k in self.cells(point)]] = 0
        self.held = np.zeros(size, bool)
        self.A, self.B = np.zeros((states, states)), sparse.lil_array((states, size))
        self.C, self.D = np.zeros((size, states)), sparse.lil_array((size, size))
        for port, source in wires:
            self.D[self.span(port), self.span(source)] = 1
        first = 0
        for node, (matrix, count) in zip(nodes, jacobians, strict=True):
            x = np.arange(first, first := first + count)
            u, y = (
                [k for p in side for k in self.span(Wire(node, p))]
                for side in (node.inputs, node.outputs)
            )
            self.A[np.ix_(x, x)], self.C[np.ix_(y, x)] = (
                matrix[:count, :count],
                matrix[count:, :count],
            )
            if count:
                self.B[np.ix_(x, u)] = matrix[:count, count:]
            self.D[np.ix_(y, u)] = matrix[count:, count:]
            self.held[y] = isinstance(node.timing, Clock)

    def allot(self, wire: Wire) -> None:
        if wire not in self.place:
            self.place[wire], self.size = self.size, self.size + wire.width

    def span(self, wire: Wire) -> Any:
        return np.arange(self.place[wire], self.place[wire] + wire.width)

    def cells(self, point: Point) -> Any:
        return self.place[point.wire] + point.elements

    def solve(self, free: Array, known: Array) -> tuple[Array, Array]:
        """Return each port's value, and what it passes on, where rows that are not free are known.

        The columns are the states, then the inputs, then any more that `known` has.
        """
        D, E = sparse.diags_array(1.0 * free) @ self.D.tocsc(), np.zeros_like(known)
        states = len(self.A)
        E[:, states : states + self.E.shape[1]] = self.E
        right = known + D @ E
        right[:, :states] += free[:, None] * self.C
        loop = sparse.eye_array(self.size) - D @ sparse.diags_array(self.keep)
        try:
            # Pivots on the diagonal leave exact zeros, and spare gains of 1e13 from mixing with 1.
            values = splu(loop.tocsc(), diag_pivot_thresh=0).solve(right)
        except RuntimeError:
            raise DiagramError(
                "An algebraic loop has no solution for small changes. Open it."
            ) from None
        return values, self.keep[:, None] * values + E

    def state_space(self, dt: float) -> tuple[Array, ...]:
        states, width = len(self.A), len(self.A) + self.E.shape[1]
        values, passed = self.solve(np.ones(self.size, bool), np.zeros((self.size, width)))
        own = np.hstack([self.A, np.zeros((states, width - states))])
        motion = own + self.B.tocsr() @ passed
        if dt and not self.sampled.all():
            # Between ticks the held signals keep the values that states and inputs gave them.
            known = np.hstack([np.zeros_like(values), self.held[:, None] * values])
            rates = self.B.tocsr() @ self.solve(~self.held, known)[1]
            rates[:, :width] += own
            moving = np.flatnonzero(~self.sampled)
            inner, forcing = rates[np.ix_(moving, moving)], rates[moving]
            forcing[:, moving] = 0
            free, forced = _over_a_tick(inner, dt)
            motion[moving] = forced @ (forcing[:, :width] + forcing[:, width:])
            motion[np.ix_(moving, moving)] += free
        return (*np.hsplit(motion, [states]), *np.hsplit(values[self.read], [states]))


def _over_a_tick(A: Array, dt: float) -> tuple[Array, Array]:
    """Return exp(A dt) and its integral."""
    balanced, (scales, _) = linalg.matrix_balance(A, permute=False, separate=True)
    n = len(A)
    both = linalg.expm(np.block([[balanced * dt, np.eye(n)], [np.zeros((n, 2 * n))]]))[:n]
    back = scales[:, None] / scales
    return both[:, :n] * back, both[:, n:] * back * dt


def _pruned(A: Array, B: Array, C: Array, D: Array) -> tuple[Array, ...]:
    """Drop the states that no input reaches or no output sees, and balance the rest."""

    def reached(links: Array, first: Array) -> Any:
        graph = np.block([[links != 0, np.zeros((len(A), 1))], [first.any(axis=0), 0]])
        return csgraph.breadth_first_order(sparse.csr_array(graph), len(A))[0][1:]

    kept = np.intersect1d(reached(A.T, B.T), reached(A, C))
    A, B, C = A[np.ix_(kept, kept)], B[kept], C[:, kept]
    if not len(A):
        return A, B, C, D
    A, (scales, _) = linalg.matrix_balance(A, permute=False, separate=True)
    return A, B / scales[:, None], C * scales, D
