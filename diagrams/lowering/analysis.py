"""Runs the stages of lowering that need no memory, and so every check of the wiring."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from ...blocks.base import Block, Setup
from ...blocks.fields import Integral
from ...solvers.clocks import Clock, Schedule, exact, reached
from ...solvers.runge_kutta import FIXED_STEPS
from ...support import checks
from ...support.errors import DiagramError, ParameterError, ShakeloopWarning
from ..wiring.contents import Wiring
from . import timing, widths
from .netlist import Netlist
from .nodes import Node
from .ordering import order_outputs, upstream

SOLVERS = ("auto", "exact", *FIXED_STEPS, "dormand-prince", "stiff")
MOST_INSTANTS = 10**12  # days of computing, so surely a slip


@dataclass(frozen=True)
class Options:
    """The arguments of `Diagram.run` that shape the plan."""

    until: Any
    step: Any
    solver: str
    rtol: float
    atol: float
    seed: int
    compiled: bool
    fuse: bool | None = None
    endless: bool = False  # for an export, which goes on past `until`

    def __post_init__(self) -> None:
        if self.until is not None:
            checks.non_negative("until (s)", self.until)
        if self.step is not None:
            checks.positive("step (s)", self.step)
        checks.choice("solver", self.solver, SOLVERS)
        checks.choice("fuse", self.fuse, (True, False, None))
        if self.fuse and not self.compiled:
            raise ParameterError("fuse=True compiles the diagram, so leave out compiled=False.")
        checks.positive("atol", self.atol)
        checks.whole("seed", self.seed)
        if checks.positive("rtol", self.rtol) < 1e-14:
            raise ParameterError("rtol must be at least 1e-14, the limit of double precision.")


class _EndlessSetup(Setup):
    def __getattribute__(self, name: str) -> Any:
        if name == "until":
            raise ParameterError("it needs the end of the run, and an export has none.")
        return super().__getattribute__(name)


class Analysis:
    """A diagram's nodes with their widths, timing and order, and the schedules of its run.

    `changed` holds blocks that stand in for the diagram's own. After a change during a run, what
    the `earlier` analysis asked of a block is not asked again: `prepare` may have opened a link.
    """

    def __init__(
        self,
        diagram: Wiring,
        changed: Mapping[str, Block],
        options: Options,
        modes: Mapping[str, Any] | None = None,
        earlier: Analysis | None = None,
    ) -> None:
        self.modes = modes or {}
        self.netlist = Netlist(diagram, changed)
        self.nodes = self.netlist.nodes
        known = {node.name: node for node in earlier.nodes} if earlier else {}
        for node in self.nodes:
            if node.name in known:
                node.tried_widths = known[node.name].tried_widths
                node.was_traced = known[node.name].traced
        flow = widths.Flow(self.nodes)
        widths.infer_widths(self.netlist, flow)
        widths.infer_units(flow)
        if widths.repeat_scalars(self.netlist):
            flow = widths.Flow(self.nodes)
        timing.read_kernels(self.nodes)
        timing.infer_timing(self.nodes, flow)
        self.order = order_outputs(self.nodes)

        self.schedules: dict[Schedule, str] = {}
        for node in self.nodes:
            for schedule in (node.clock, node.breakpoints):
                if schedule:
                    self.schedules.setdefault(schedule, node.label)
        self.until, self.grid = self._extent(options)
        self.schedules.setdefault(self.grid, "the run's step")
        self._prepare(known, _EndlessSetup if options.endless else Setup)

    def _extent(self, options: Options) -> tuple[Fraction, Clock]:
        clocks = [s for s in self.schedules if isinstance(s, Clock) and len(s.offsets) == 1]
        ends = [c.offsets[0] + (c.count - 1) * c.period for c in clocks if c.count]
        if options.until is None and not ends:
            raise DiagramError("The diagram has no record to end with. Give until, in seconds.")
        if options.step is None and not clocks:
            raise DiagramError(
                "The diagram has no clock or record to take a step from. Give step, in seconds."
            )
        until = max(ends) if options.until is None else exact(options.until)
        step = min(c.period for c in clocks) if options.step is None else exact(options.step)
        return reached(until, [Clock(step), *self.schedules]), Clock(step)

    def _prepare(self, known: Mapping[str, Node], kind: type[Setup]) -> None:
        clocks = [schedule for schedule in self.schedules if isinstance(schedule, Clock)]
        rate = sum(len(clock.offsets) / clock.period for clock in clocks)
        fastest = min(clocks, key=lambda clock: clock.period)
        if (ticks := fastest.ticks_until(self.until)) > MOST_INSTANTS:
            raise DiagramError(
                f"{self.schedules[fastest]} would tick {ticks:.3g} times, and the limit is "
                f"{MOST_INSTANTS:.0e}. Rates are in Hz, and step and until are in seconds."
            )
        until, instant_rate = float(self.until), float(rate)
        for node in self.nodes:
            dt = node.timing.seconds if isinstance(node.timing, Clock) else 0.0
            mode = self.modes.get(node.name)
            node.setup = kind(node.width, node.widths, dt, until, instant_rate, mode)
            old = known.get(node.name)
            if old and old.block is node.block and old.setup == node.setup:
                node.prepared = old.prepared
            else:
                prepare(node)


def prepare(node: Node) -> None:
    _check_aliasing(node)
    try:
        node.prepared = dict(node.block.prepare(node.setup))
    except ParameterError as error:
        raise node.error(str(error)) from None
    except MemoryError as error:
        raise node.error(f"it does not fit in memory. {error}. Make it smaller.") from None


def _check_aliasing(node: Node) -> None:
    """Warn where a block that takes fixed steps would alias a record."""
    if not node.block.samples_records or not isinstance(node.timing, Clock):
        return
    # An input whose running integral is also read loses nothing between ticks.
    connected = (node.inputs[port] for port in node.sources)
    integrated = {kind.of for kind in connected if isinstance(kind, Integral)}
    rate = float(1 / node.timing.period)
    for source, _ in upstream(node.wires(set(node.block.samples_records) - integrated)):
        if loss := source.block.aliasing_at(rate):
            warnings.warn(str(node.error(loss)), ShakeloopWarning, stacklevel=2)
