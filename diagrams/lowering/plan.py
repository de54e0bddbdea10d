"""Assembles the calls of blocks and solvers into the programs of the event loop."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Container, Iterable
from functools import cached_property, partial
from typing import Any

import numpy as np

from ...blocks.fields import Output, Work
from ...blocks.roles import FOLLOWS_OUTPUTS
from ...solvers import algebraic, event_loop, runge_kutta, stiff, tracing
from ...solvers.clocks import Clock
from ...solvers.crossings import Crossings
from ...solvers.event_loop import RECALLED
from ...solvers.exact import exact_step
from ...solvers.fusion import Fusion
from ...solvers.kernels import Call, Entry, Linked, Program
from ...solvers.timeline import DUE, STALE, STARTING, Timeline
from ...support.errors import DiagramError, ParameterError, SimulationError
from . import faults, groups, resuming
from .analysis import Analysis, Options
from .binding import Binder
from .logs import Logs
from .memory import ALARMS, EXACT, GUARDS, ODE, RATES, SIGNALS, Memory, Ticked
from .nodes import CONSTANT, Node, Wire
from .ordering import Evaluation, Loop, downstream, repeated, upstream
from .timing import output_is_gated

_ODE_SOLVERS: dict[str, Callable[[runge_kutta.Ode], runge_kutta.Solver]] = {
    "auto": runge_kutta.dormand_prince,
    "dormand-prince": runge_kutta.dormand_prince,
    **{name: partial(runge_kutta.fixed_steps, name) for name in runge_kutta.FIXED_STEPS},
    "stiff": stiff.sdirk,
}


def _once(program: Iterable[Entry]) -> Linked:
    return Linked(Call(event_loop.run_once, {"program": Program(program)}))


class Plan:
    """A diagram with one set of parameters, ready to run on a timeline.

    Given the `earlier` plan of the same run, it takes over that one's signals and states.
    """

    def __init__(
        self,
        analysis: Analysis,
        options: Options,
        timeline: Timeline,
        logs: Logs,
        earlier: Plan | None = None,
    ) -> None:
        self.analysis = analysis
        self.options = options
        self.timeline = timeline
        self.nodes = analysis.nodes
        self.named = {node.name: node for node in self.nodes}
        self.step = analysis.grid.seconds
        clocks = (each for each in analysis.schedules if isinstance(each, Clock))
        self.fastest_rate = max(len(clock.offsets) / clock.seconds for clock in clocks)
        self.linear_groups, self.integrated = self._choose_solvers()
        self.memory = Memory(self.nodes, analysis.order, self.integrated)
        self.binder = Binder(
            analysis.netlist, self.memory, timeline, options.seed, options.compiled
        )
        if earlier:
            self.binder.kept = earlier.binder.kept
        self.binder.repeated = repeated(analysis.order)
        self.guarded = self.having("crossing")
        self.crossings = self._crossings()
        self.orders: np.ndarray = earlier.orders if earlier else np.zeros(RECALLED + 1, np.int64)
        self.solver = self._solver() if self.integrated else None
        self.exact_steps = [self.exact_step(group) for group in self.linear_groups]
        self.traced = [  # each channel of a continuous input whose course a block keeps
            (node, name, cell)
            for node in self.nodes
            if node.declared.traces and not node.triggered
            for name in node.traced
            for cell in self.memory.indices(node, node.declared.traces[name].of)
        ]
        self.tracer = self._tracer() if self.traced else None

        unread = groups.unread(self.linear_groups, analysis.netlist, analysis.order)
        outputs = self._outputs(
            None, [k for k in analysis.order if isinstance(k, Loop) or k.node not in unread]
        )
        outputs.append(Entry(self._check(self.memory.region(ODE, SIGNALS))))
        outputs += [self._check_at_ticks(k, STALE) for k in self.memory.ticked(of_states=False)]
        outputs += logs.entries(analysis.netlist.logs, self.memory)
        fields = {
            "outputs": outputs,
            "updates": self._updates(),
            "advance": self._advance(),
            "orders": self.orders,
            "alarms": self.memory.region(ALARMS),
            **{
                k: getattr(timeline, k)
                for k in ("schedules", "offsets", "tick_times", "status", "times")
            },
            "base": float(timeline.base),
        }
        if earlier:
            self._resume(earlier)
        shared = [self.memory.cells, timeline.words]
        shared += [self.crossings.fired] if self.crossings else []
        root = Call(event_loop.event_loop, fields)
        self.loop: Linked = Linked(root, earlier.loop if earlier else None, shared)
        self.fusion = Fusion(self.loop, options.fuse if options.compiled else False)

    @cached_property
    def rigs(self) -> list[Node]:
        """The blocks that take their ticks as plain Python, and so may act outside the run."""
        calls = self.binder.nodes.items()
        return [node for call, node in calls if call.once and self.loop.is_plain(call)]

    @cached_property
    def behind_rigs(self) -> set[Wire]:
        return downstream(self.rigs, self.analysis.order)

    def _resume(self, earlier: Plan) -> None:
        if self.timeline.time:
            resuming.check_motion_lasts(earlier.nodes, earlier.memory, self.named)
        resuming.carry_over(earlier.memory, self.memory)
        if self.crossings and earlier.crossings:
            self.crossings.resume(earlier.crossings)

    def equations(self) -> Linked:
        """Return what sets all outputs and rates from the states, for another program's solver."""
        return _once(self._outputs(None) + [self._entry(n, "derivative") for n in self.integrated])

    def catch_up(self, holding: Container[str]) -> None:
        """Work out the present outputs of the continuous blocks that from now on hold them."""
        wires = upstream(
            Wire(n, port) for n in self.nodes if n.name in holding for port in n.outputs
        )
        may_be_unopened = not self.timeline.time and any(k.node.touches_world for k in wires)
        if wires and not may_be_unopened:
            evaluate = _once(self._outputs(wires))
            if not evaluate():
                raise self.explain(*evaluate.failure())

    def explain(self, call: Call, cause: BaseException | None) -> SimulationError:
        """Put the failure of a call into words."""
        if call.explain:
            return call.explain()
        return faults.raised(self.binder.nodes.get(call), call, cause)

    def _choose_solvers(self) -> tuple[list[groups.LinearGroup], list[Node]]:
        if self.options.solver not in ("auto", "exact"):
            return [], [node for node in self.nodes if node.continuous_states]
        linear, others, blamed = groups.split(self.nodes, self.analysis.order)
        if others and self.options.solver == "exact":
            raise blamed[0].error("solver='exact' cannot step it as a linear block. Use 'auto'.")
        return linear, others

    def having(self, role: str) -> list[Node]:
        return [node for node in self.nodes if role in node.kernels]

    def _crossings(self) -> Crossings | None:
        number = {node: k for k, node in enumerate(self.guarded)}
        guards = self.memory.members[GUARDS]
        owners = [number[key[0]] for key in guards for _ in self.memory.indices(*key)]
        if not owners:
            return None
        return Crossings(self.memory.region(GUARDS), owners, self.timeline, self.step)

    def _entry(self, node: Node, role: str, due: np.ndarray | None = None) -> Entry:
        gate = None
        if node.gate and (role != "output" or output_is_gated(node)):
            gate = self.memory.view(*node.gate.wire)
        return Entry(self.binder.call(node, role), due, gate)

    def _due(self, node: Node, column: int) -> np.ndarray | None:
        if isinstance(node.timing, Clock):
            return self.timeline.cell(node.timing, column)
        return self.timeline.status[STARTING, ...] if node.timing is CONSTANT else None

    def _check(self, cells: np.ndarray) -> Call:
        explain: Any = partial(faults.non_finite, self.memory, self.analysis.order)
        return Call(event_loop.check_finite, {"bits": cells.view(np.int64)}, explain=explain)

    def _check_at_ticks(self, region: Ticked, column: int) -> Entry:
        due = self.timeline.cell(region.clock, column) if region.clock else None
        return Entry(self._check(self.memory.region(region)), due)

    def _outputs(self, wanted: Container[Wire] | None, steps: Any = None) -> Program:
        """Return the outputs of an instant, or only the `wanted` ones, between instants."""
        program = Program()
        if wanted is not None and not wanted:
            return program
        for step in self.analysis.order if steps is None else steps:
            if isinstance(step, Loop):
                if self._wants(wanted, step.evaluations):
                    program.append(self._loop(step, self._outputs(wanted, step.evaluations)))
                continue
            node = step.node
            role = "step" if "step" in node.kernels else "output"
            if (
                role in node.kernels
                and node not in self.memory.aliases
                and (wanted is None or self._wants(wanted, [step]))
            ):
                # A block that only inherits its clock also shows its inputs' initial values.
                entry = self._entry(node, role, self._due(node, DUE if node.sampled else STALE))
                if entry.call.once and (node.is_users or node.touches_world):
                    # It may drive a rig, so the check after all outputs would come too late.
                    given = (self.memory.view(node, name) for name in step.inputs())
                    program += [entry._replace(call=self._check(cells)) for cells in given]
                program.append(entry)
        return program

    @staticmethod
    def _wants(wanted: Container[Wire] | None, steps: Iterable[Evaluation]) -> bool:
        return wanted is None or any(wire in wanted for step in steps for wire in step.wires())

    def _loop(self, loop: Loop, body: Program) -> Entry:
        guesses = [cell for key in loop.torn for cell in self.memory.indices(*key)]
        values = [cell for n, k in loop.torn for cell in self.memory.indices(*n.sources[k])]
        if len(guesses) > algebraic.MOST_UNKNOWNS:
            raise DiagramError(
                f"The algebraic loop {loop} has {len(guesses)} unknowns, and the limit is "
                f"{algebraic.MOST_UNKNOWNS}. Break it with a state, a filter or a UnitDelay."
            )
        explain = partial(faults.unsolved, loop)
        return Entry(algebraic.algebraic_loop(body, guesses, values, self.memory.cells, explain))

    def _between_instants(self, nodes: list[Node], role: str, also: Iterable[Wire] = ()) -> Program:
        """Return the continuous outputs that these nodes' kernels read."""
        wires = list(also)
        for node in nodes:
            used = node.uses[role]
            wires += node.wires(used)
            # What `output` leaves in the block's own outputs or work arrays must be fresh too.
            shared = used & node.uses.get("output", frozenset())
            if any(isinstance(node.fields.get(name), Output | Work) for name in shared):
                wires += [Wire(node, port) for port in node.feedthrough]
        return self._outputs(upstream(wires))

    def _updates(self) -> Program:
        program = Program(
            self._entry(node, role, self._due(node, DUE))
            for role in FOLLOWS_OUTPUTS
            for node in self.having(role)
        )
        if self.crossings:
            actions = Program(
                self._entry(node, "on_crossing", self.crossings.fired[k, ...])
                for k, node in enumerate(self.guarded)
                if "on_crossing" in node.kernels
            )
            guards = self.memory.members[GUARDS]
            acting = [
                "on_crossing" in n.kernels for n, k in guards for _ in self.memory.indices(n, k)
            ]
            program += [self._entry(node, "crossing") for node in self.guarded]
            fixed = self.options.solver in runge_kutta.FIXED_STEPS
            fixed &= any(node.block.counts_steps is True for node in self.nodes)
            program.append(Entry(self.crossings.act(actions, acting, fixed)))
        for region in self.memory.ticked(of_states=True):
            program.append(self._check_at_ticks(region, DUE))
        return program

    def exact_step(self, group: groups.LinearGroup) -> Program:
        cells = [cell for key in group.variables for cell in self.memory.indices(*key)]
        arguments = (group.rows, group.states, cells, self.memory.cells, self.timeline)
        try:
            return exact_step(*arguments, self.step)
        except ParameterError as error:
            raise group.members[0].error(str(error)) from None

    def _steps(self) -> Program:
        """Return the calls that advance all states. The first may shorten the step."""
        first = [Entry(self.solver.step)] if self.solver else []
        return Program([*first, *itertools.chain(*self.exact_steps)])

    def _tracer(self) -> Call:
        keys = dict.fromkeys((node, name) for node, name, _ in self.traced)
        wires = upstream(node.sources[node.declared.traces[name].of] for node, name in keys)
        needed = {wire.node for wire in wires}
        interior = Program()
        if self.solver and needed & {*self.integrated}:
            interior.append(Entry(self.solver.interior))
        for group, calls in zip(self.linear_groups, self.exact_steps, strict=True):
            interior += calls if not needed.isdisjoint(group.members) else []
        programs = {
            "step": self._steps(),
            "interior": interior,
            "signals": self._outputs(wires),
        }
        cells = [cell for *_, cell in self.traced]
        rows = [row for key in keys for row in self.memory.indices(*key)[:: tracing.COLUMNS]]
        x, tolerances = self.memory.region(ODE, EXACT), self._tolerances
        return tracing.traced_step(
            programs, x, self.memory.cells, cells, rows, self.timeline, tolerances
        )

    @property
    def _tolerances(self) -> tuple[float, float]:
        return float(self.options.rtol), float(self.options.atol)

    def _advance(self) -> Program:
        program = Program([Entry(self.tracer)]) if self.tracer else self._steps()
        arriving = [
            n for n in self.having("arrive") if not isinstance(n.timing, Clock) and not n.triggered
        ]
        # A block that is about to be disabled must hold its value at the end of this step.
        holding = [Wire(n, port) for n in self.nodes if n.gate for port in n.outputs]
        last = self._between_instants(arriving, "arrive", holding)
        if self.crossings or last or arriving:
            program.append(Entry(Call(event_loop.move_to_end, {"times": self.timeline.times})))
        if self.crossings:
            program += self._between_instants(self.guarded, "crossing")
            program += [self._entry(node, "crossing") for node in self.guarded]
            chatter = partial(faults.chatter, self.memory)
            locate = self.crossings.locate(program, self.memory.region(ODE, EXACT), chatter)
            program = Program([Entry(locate)])
        program += last + [self._entry(node, "arrive") for node in arriving]
        return program

    def _solver(self) -> runge_kutta.Solver:
        derivatives = self._between_instants(self.integrated, "derivative")
        derivatives += [self._entry(node, "derivative") for node in self.integrated]
        ode = runge_kutta.Ode(
            self.memory.region(ODE),
            self.memory.region(RATES),
            derivatives,
            self.memory.region(SIGNALS),
            self.timeline,
            *self._tolerances,
            partial(faults.stalled, self.memory, self.analysis.order),
        )
        return _ODE_SOLVERS[self.options.solver](ode)
