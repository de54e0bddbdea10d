"""Sorts the outputs by dependency, and finds the algebraic loops."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from heapq import heappop, heappush
from typing import Any, NamedTuple

from ...support.errors import DiagramError
from .nodes import Node, Wire
from .timing import output_is_gated


class Evaluation(NamedTuple):
    """One call of a node's output kernel, after which these ports are right."""

    node: Node
    ports: tuple[str, ...]

    def wires(self) -> list[Wire]:
        return [Wire(self.node, port) for port in self.ports]

    def inputs(self) -> list[str]:
        node, ports = self
        needed: set[str] = set()
        for port in ports:
            needed.update(node.feedthrough[port])
        return list(filter(needed.__contains__, node.sources))


class Loop(NamedTuple):
    """Evaluations that need one another. The inputs in `torn` read a guess."""

    evaluations: list[Evaluation]
    torn: list[tuple[Node, str]]

    def __str__(self) -> str:
        nodes = dict.fromkeys(evaluation.node for evaluation in self.evaluations)
        names = [node.name for node in nodes if node.named] or [node.label for node in nodes]
        return " → ".join(names[:20] + ["…"] * (len(names) > 20))


def order_outputs(nodes: list[Node]) -> list[Evaluation | Loop]:
    """Call each block once where that is possible, and port by port where it is not."""
    wholes = [Evaluation(node, tuple(node.feedthrough)) for node in nodes]
    order: list[Evaluation | Loop] = []
    for tangle, cyclic in _components(wholes):
        if cyclic:
            order += _untangled([part for whole in tangle for part in _by_port(whole)])
        else:
            order += tangle
    return order


def _untangled(evaluations: list[Evaluation]) -> Iterator[Evaluation | Loop]:
    for group, is_loop in _components(evaluations):
        if is_loop and _drop_seldom_feedthrough([k for k in group if k.node.block.breaks_loops]):
            yield from _untangled(group)
            continue
        try:
            yield _tear(group) if is_loop else group[0]
        except DiagramError:
            if not _drop_seldom_feedthrough(group):
                raise
            yield from _untangled(group)


def _drop_seldom_feedthrough(evaluations: list[Evaluation]) -> bool:
    """Break a loop that cannot be solved where, most of the time, it is no loop."""
    dropped = False
    for node, ports in evaluations:
        for port in ports:
            kept = tuple(
                k for k in node.feedthrough[port] if k not in node.block.seldom_fed_through
            )
            dropped |= kept != node.feedthrough[port]
            node.feedthrough[port] = kept
    return dropped


def _by_port(evaluation: Evaluation) -> Iterator[Evaluation]:
    feedthrough = evaluation.node.feedthrough
    for inputs in dict.fromkeys(feedthrough.values()):
        yield Evaluation(evaluation.node, tuple(p for p in feedthrough if feedthrough[p] == inputs))


def _edges(evaluations: list[Evaluation]) -> list[tuple[int, int]]:
    """Number the evaluations, and join each to those that need it."""
    makers = {(node, port): k for k, (node, ports) in enumerate(evaluations) for port in ports}
    edges = []
    for k, evaluation in enumerate(evaluations):
        node = evaluation.node
        needed = node.wires(evaluation.inputs())
        if node.gate and output_is_gated(node):
            needed.append(node.gate.wire)
        for wire in needed:
            if wire in makers:
                edges.append((makers[wire], k))
    return edges


def _graph(evaluations: list[Evaluation]) -> Any:
    import networkx as nx  # which is slow to load

    graph = nx.DiGraph()
    graph.add_nodes_from(range(len(evaluations)))
    graph.add_edges_from(_edges(evaluations))
    return graph


def _without_loops(evaluations: list[Evaluation]) -> list[Evaluation]:
    """Take the first evaluation that is ready, until none is. Most diagrams need no more."""
    followers: list[list[int]] = [[] for _ in evaluations]
    waiting = [0] * len(evaluations)
    for first, then in _edges(evaluations):
        followers[first].append(then)
        waiting[then] += 1
    order, ready = [], [k for k, count in enumerate(waiting) if not count]
    while ready:
        order.append(evaluations[first := heappop(ready)])
        for then in followers[first]:
            waiting[then] -= 1
            if not waiting[then]:
                heappush(ready, then)
    return order


def _components(evaluations: list[Evaluation]) -> Iterator[tuple[list[Evaluation], bool]]:
    """Yield the strongly connected sets in order, each with whether it holds a cycle."""
    if len(order := _without_loops(evaluations)) == len(evaluations):
        yield from (([evaluation], False) for evaluation in order)
        return
    graph = _graph(evaluations)
    import networkx as nx  # which is slow to load

    condensed = nx.condensation(graph)
    members = {k: sorted(condensed.nodes[k]["members"]) for k in condensed}
    for k in nx.lexicographical_topological_sort(condensed, key=lambda k: members[k][0]):
        first = members[k][0]
        yield (
            [evaluations[i] for i in members[k]],
            len(members[k]) > 1 or graph.has_edge(first, first),
        )


def _tear(evaluations: list[Evaluation]) -> Loop:
    import networkx as nx  # which is slow to load

    ordered = [evaluations[k] for k in nx.dfs_postorder_nodes(_graph(evaluations), 0)][::-1]
    loop = Loop(ordered, [])
    waiting = {wire for evaluation in ordered for wire in evaluation.wires()}
    inside = set(waiting)
    for evaluation in ordered:
        node = evaluation.node
        if "step" in node.kernels or (node.gate and node.gate.wire in inside):
            raise DiagramError(
                f"The algebraic loop {loop} cannot be solved, because {node.label} ({node.line}) "
                "cannot be tried more than once at an instant. Put a UnitDelay in the loop."
            )
        for name in evaluation.inputs():
            if node.sources[name] in waiting and (node, name) not in loop.torn:
                loop.torn.append((node, name))
        waiting.difference_update(evaluation.wires())
    return loop


def flattened(order: Iterable[Evaluation | Loop]) -> Iterator[Evaluation]:
    """Yield every evaluation in its turn, those within loops too."""
    for step in order:
        yield from step.evaluations if isinstance(step, Loop) else [step]


def in_loops(order: list[Evaluation | Loop]) -> set[Node]:
    return {each.node for step in order if isinstance(step, Loop) for each in step.evaluations}


def repeated(order: list[Evaluation | Loop]) -> set[Node]:
    """Return the nodes whose outputs are computed port by port, or tried in a loop."""
    single = (step for step in order if not isinstance(step, Loop))
    return in_loops(order) | {node for node, ports in single if len(ports) < len(node.feedthrough)}


def upstream(wires: Iterable[Wire]) -> dict[Wire, None]:
    """Return the continuous ports that these need between instants, themselves included."""
    found: dict[Wire, None] = {}
    pending = list(wires)
    while pending:
        wire = pending.pop()
        if wire.continuous and wire not in found:
            found[wire] = None
            pending += wire.node.wires(wire.node.feedthrough[wire.port])
    return found


def downstream(nodes: Iterable[Node], order: list[Evaluation | Loop]) -> set[Wire]:
    """Return the ports that depend on these nodes' outputs at the same instant, and those too."""
    found = {Wire(node, port) for node in nodes for port in node.outputs}
    for step in order:
        steps = list(flattened([step]))
        needed = [wire for each in steps for wire in each.node.wires(each.inputs())]
        needed += [each.node.gate.wire for each in steps if each.node.gate]
        if not found.isdisjoint(needed):
            found.update(wire for each in steps for wire in each.wires())
    return found
