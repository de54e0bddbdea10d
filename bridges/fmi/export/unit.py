"""Plans a diagram for a run with no end and no Python, and refuses what cannot have one."""

from __future__ import annotations

import inspect
import math
import warnings
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from ....blocks.delays import TransportDelay, VariableDelay
from ....diagrams.diagram import Diagram
from ....diagrams.lowering import slips
from ....diagrams.lowering.analysis import Analysis, Options
from ....diagrams.lowering.faults import suspect_outputs
from ....diagrams.lowering.logs import Logs
from ....diagrams.lowering.nodes import Node, Wire
from ....diagrams.lowering.plan import Plan
from ....diagrams.running.steering import Steering
from ....diagrams.stored_options import options_for
from ....diagrams.wiring import changes
from ....diagrams.wiring.variables import for_run
from ....solvers import algebraic, crossings, event_loop
from ....solvers.kernels import Call
from ....solvers.timeline import Timeline
from ....support import checks
from ....support.errors import DiagramError, ShakeloopWarning
from .machine_code import hindrance

_DEFAULTS: dict[str, Any] = {
    name: inspect.signature(Diagram.start).parameters[name].default
    for name in ("step", "solver", "rtol", "atol", "seed")
}
PIECES_IN_A_STEP = 16  # that a delay's history has room for, since it cannot grow
# The words for a failure in each part of the engine. The others are the ODE solvers.
_FAILURES = {
    event_loop.__name__: "the run cannot go on",
    algebraic.__name__: "an algebraic loop has no single solution that could be found",
    crossings.__name__: "crossings follow one another without time moving on",
}


class Variable(NamedTuple):
    """One number that goes in or out."""

    stem: str
    element: tuple[int, ...]  # its index within a vector or a matrix, from 0
    unit: str
    cells: tuple[np.ndarray, ...]  # each place in the run's memory that holds it
    start: float = 0.0
    low: float = -math.inf
    high: float = math.inf

    @property
    def name(self) -> str:
        """As shakeloop and C would write it."""
        return self.stem + "".join(f"[{k}]" for k in self.element)

    @property
    def fmi_name(self) -> str:
        """FMI counts elements from 1, and parts a matrix's indices by commas."""
        return (
            f"{self.stem}[{','.join(str(k + 1) for k in self.element)}]"
            if self.element
            else self.stem
        )

    @property
    def is_bounded(self) -> bool:
        return math.isfinite(self.low) or math.isfinite(self.high)

    @property
    def range(self) -> str:
        """The values that it takes, in words."""
        ends = []
        for end, outward, allowed, refused in (
            (self.low, -math.inf, "at least", "above"),
            (self.high, math.inf, "at most", "below"),
        ):
            beyond = math.nextafter(end, outward) + 0
            if math.isfinite(end):  # an end that is refused is kept as the number beside it
                is_open = len(repr(beyond)) < len(repr(end))
                ends.append(f"{refused} {beyond:g}" if is_open else f"{allowed} {end:g}")
        return " and ".join(ends) or "a finite number"


def indices(shape: tuple[int, ...]) -> list[tuple[int, ...]]:
    """Return the index of each element. A single number has none."""
    return [()] if math.prod(shape) == 1 else list(np.ndindex(shape))


class Unit:
    """A diagram's plan, with its inputs and outputs."""

    def __init__(self, diagram: Diagram, given: Mapping[str, Any]) -> None:
        if not isinstance(diagram, Diagram) or not diagram.output_names():
            raise DiagramError(
                "Only a diagram with outputs can be exported. Give it ports with d.input(name) "
                "and d.output(name=signal)."
            )
        for name in given:
            checks.choice("each option of an export", name, [*_DEFAULTS, "parameters"])
        chosen = _DEFAULTS | options_for(diagram, given)
        options = Options(1, **{k: chosen[k] for k in _DEFAULTS}, compiled=True, endless=True)
        diagram, parameters = for_run(diagram, chosen.get("parameters") or {})
        diagram._logs.clear()
        wanted = changes.find_all(diagram, parameters)
        changed = changes.changed(wanted)
        analysis = Analysis(diagram, changed, options)
        if modes := {n.name: size for n in analysis.nodes if (size := _history_size(n))}:
            analysis = Analysis(diagram, changed, options, modes)
        if unwritten := slips.check_blocks(analysis):
            raise unwritten

        self.timeline = Timeline(analysis.schedules, analysis.until, endless=True)
        logs = Logs({}, analysis.grid, self.timeline)
        self._hindrances = {n: why for n in analysis.nodes if (why := _needs_python(n, analysis))}
        with warnings.catch_warnings(action="ignore", category=ShakeloopWarning):
            self.plan = plan = Plan(analysis, options, self.timeline, logs)
        self._refuse_what_cannot_leave()
        Steering(diagram, changed, plan, logs).set_states(wanted)

        self.inputs: list[Variable] = []
        for name, node in analysis.netlist.externals.items():
            start = (chosen.get("inputs") or {}).get(name, vars(node.block)["default"])
            starts = checks.vector(name, 0 if start is None else start, node.widths["y"])
            self.inputs += self._variables(name, Wire(node, "y"), starts)
        self.outputs: list[Variable] = []
        for name in diagram.output_names():
            wire = analysis.netlist.logs[name]
            self.outputs += self._variables(name, wire, np.zeros(wire.width))

    def _variables(self, name: str, wire: Wire, starts: np.ndarray) -> list[Variable]:
        cells, unit = self.plan.memory.view(*wire), wire.node.units[wire.port]
        return [
            Variable(name, index, unit, (cells[k : k + 1],), float(starts[k]))
            for k, index in enumerate(indices(cells.shape))
        ]

    def causes(self, output: str) -> set[str]:
        """Return the inputs on which an output depends at once."""
        netlist, found = self.plan.analysis.netlist, set()
        pending = [netlist.logs[output]]
        while pending:
            if (wire := pending.pop()) not in found:
                found.add(wire)
                pending += wire.node.wires(wire.node.feedthrough[wire.port])
                pending += [wire.node.gate.wire] if wire.node.gate else []
        return {name for name, node in netlist.externals.items() if Wire(node, "y") in found}

    def _refuse_what_cannot_leave(self) -> None:
        for call, node in self.plan.binder.nodes.items():
            if (link := self.plan.loop.links.get(call)) and (why := hindrance(link)):
                self._hindrances.setdefault(node, why)
        if self._hindrances:
            listed = "\n".join(f"- {node.error(why)}" for node, why in self._hindrances.items())
            raise DiagramError(
                f"The diagram cannot be exported, as it would need Python.\n{listed}"
            )

    def culprit(self, call: Call) -> str:
        """Return the words for the failure of a call, where Python cannot look into it."""
        if node := self.plan.binder.nodes.get(call):
            return f"{call.kernel.__name__}() of {node.label} failed"
        return _FAILURES.get(call.kernel.__module__, "no step of the solver is short enough")

    def suspects(self) -> Iterator[tuple[np.ndarray, str]]:
        """Yield each state, and then each signal as it is computed, with the words to blame it."""
        fields = [("state", node, name) for node in self.plan.nodes for name in node.states]
        fields += suspect_outputs(self.plan.analysis.order)
        for kind, node, name in fields:
            if (cells := self.plan.memory.view(node, name)).size and cells.dtype == float:
                yield cells, f"{kind} {name!r} of {node.label} is no longer finite"


def _needs_python(node: Node, analysis: Analysis) -> str:
    if any(event.node is node for event in analysis.netlist.events.values()):
        return "an event of `when` is carried out by Python. Use a Switch or a StateMachine."
    if node.touches_world:
        return "its open() and close() are Python. Make its signals ports of the diagram instead."
    if "mode" in node.kernels and node.name not in analysis.modes:
        advice = "" if node.is_users else " Give it a rate."
        return f"Python prepares it anew each time that its mode changes.{advice}"
    return ""


def _history_size(node: Node) -> int:
    """Return how many pieces a delay keeps, which is its mode. For other blocks it is 0."""
    block = node.block
    if not isinstance(block, TransportDelay | VariableDelay) or "mode" not in node.kernels:
        return 0
    longest = block.delay if isinstance(block, TransportDelay) else block.longest
    pieces = block.capacity or PIECES_IN_A_STEP * longest * node.setup.instant_rate
    return max(len(node.prepared["pieces"]), 1 << math.ceil(math.log2(max(pieces, 1))))
