"""A run in progress."""

from __future__ import annotations

import dataclasses
import time
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from os import PathLike
from typing import Any, NoReturn

import numpy as np

from shakeloop.diagrams.interrupts import deferred_interrupt
from shakeloop.diagrams.logs import Logs
from shakeloop.diagrams.lowering import changes, faults
from shakeloop.diagrams.lowering.analysis import Analysis, Options
from shakeloop.diagrams.lowering.changes import Path, Target
from shakeloop.diagrams.lowering.nodes import Wire
from shakeloop.diagrams.lowering.plan import Plan
from shakeloop.diagrams.pacing import pace
from shakeloop.diagrams.result import Result
from shakeloop.diagrams.storage.model import describe
from shakeloop.diagrams.wiring import Wiring
from shakeloop.errors import (
    DiagramError,
    Interrupted,
    ParameterError,
    ShakeloopError,
    SimulationError,
    UnknownName,
)
from shakeloop.solvers import checks
from shakeloop.solvers.clocks import exact
from shakeloop.solvers.event_loop import BUDGET, OUTPUTS, PAUSE_PHASE, PAUSE_TIME, UPDATES
from shakeloop.solvers.kernels.interpreter import View
from shakeloop.solvers.progress import progress_bar
from shakeloop.solvers.timeline import HALT, PHASE, STARTING, TICK, UPCOMING, Timeline

Parameters = dict[str, dict[Path, Any]]
Changes = list[tuple[Target, Any]]
SLICE_SECONDS = 0.05  # between returns to Python, for progress and Ctrl-C


class Simulation:
    """A run that is advanced, read and fed from outside. `Diagram.start` makes one.

    It rests at an instant, after the outputs and before the updates. What is fed or set then
    counts from that instant on. Pausing never changes a result.

    >>> d = sl.Diagram()
    >>> total = d.add(blocks.Integrator())
    >>> d.connect(d.input("flow"), total)
    >>> d.log(total=total)
    >>> run = d.start(until=10, step=1)
    >>> run.feed(flow=2)
    >>> run.advance(3)
    >>> run.time, run["total"]
    (3.0, 6.0)
    """

    def __init__(
        self,
        diagram: Wiring,
        options: Options,
        parameters: Mapping[str, Any],
        progress: bool | None,
        stream: str | PathLike[str] | None = None,
    ) -> None:
        self._diagram = diagram = diagram._snapshot()
        self._options = options
        self._progress = progress
        self._given = dict(parameters)
        self._modes: dict[str, Any] = {}
        wanted = self._find(parameters)
        self._parameters = _merged({}, wanted)
        analysis = Analysis(diagram, self._parameters, options)
        self._timeline = Timeline(analysis.schedules, analysis.until)
        logged = analysis.netlist.logs, analysis.grid, self._timeline
        if stream is None:
            self._logs = Logs(*logged)
        else:
            from shakeloop.diagrams.storage.streaming import StreamedLogs

            self._logs = StreamedLogs(*logged, stream)
        self._model = describe(analysis.nodes)
        self._plan = Plan(analysis, options, self._timeline, self._logs)
        self._set_states(wanted)
        self._rehearse_events()

        self._events: dict[str, list[float]] = {name: [] for name in analysis.netlist.events}
        self._stopped: str | None = None
        self._failure: BaseException | None = None
        self._asked = Fraction(0)  # the time asked for, which may lie between instants
        self._before_outputs: np.ndarray | None = None
        self._budget = 16
        self._seconds = 0.0
        externals = analysis.netlist.externals
        self._unfed = {name for name, node in externals.items() if node.block.default is None}
        self.feed(**{k: n.block.default for k, n in externals.items() if k not in self._unfed})
        self._logs.begin(self._without_logs(reports=False))

    @property
    def time(self) -> float:
        """The time reached, in s."""
        return self._timeline.time

    @property
    def finished(self) -> bool:
        """Whether the run has reached `until`, was stopped, or has failed."""
        return self._ended or self._resting(self._timeline.end, OUTPUTS)

    def advance(self, duration: float | None = None, *, to: float | None = None) -> None:
        """Run on for `duration` seconds, or `to` a time, or else for one `step`.

        The run rests at the last scheduled instant that is not later than that.
        """
        if duration is not None and to is not None:
            raise ParameterError("Give a duration or a time to go to, not both.")
        if to is not None:
            if checks.number("to (s)", to) < self.time:
                raise ParameterError(f"The run is at {self.time:g} s and cannot go back to {to} s.")
            self._asked = exact(to)
        elif duration is not None:
            checks.non_negative("duration (s)", duration)
            self._asked += exact(duration)
        else:
            self._asked += self._plan.analysis.grid.period
        self._run_to(self._timeline.units(self._asked))

    def finish(self) -> Result:
        """Run to the end, and return the result."""
        self._asked = self._timeline.until
        self._run_to(self._timeline.end)
        return self.result()

    def pace(
        self,
        interval: float = 0.01,
        *,
        speed: float = 1.0,
        each: Callable[[Simulation], object] | None = None,
        scope: Sequence[str] = (),
    ) -> Result:
        """Run to the end at `speed` times the wall clock, with no promise of hard real time.

        After each `interval` seconds of the run, `each(run)` may read and feed it. The logs named
        in `scope` are plotted as it goes. `result.reports["pacing"]` has the missed deadlines.

        >>> run = sl.Diagram().start(until=0.05, step=0.01)
        >>> run.pace().reports["pacing"].frames
        5
        """
        plot = None
        if scope:
            from shakeloop.diagrams.live_scope import LiveScope

            if type(self._logs) is not Logs:
                raise ParameterError("A scope shows logs in memory. Leave out scope or stream.")
            names = [scope] if isinstance(scope, str) else list(scope)
            plot = LiveScope(self.result(), names, lambda: self._logs.so_far(copy=False))

        def frame(run: Simulation) -> None:
            if each:
                each(run)
            if plot:
                plot.refresh(self.time, last=self.finished)

        try:
            pacing = pace(self, float(self._timeline.until), interval, speed, frame, self._progress)
        except KeyboardInterrupt:
            raise self._interrupted() from None
        result = self.result()
        return dataclasses.replace(result, reports={**result.reports, "pacing": pacing})

    def __getitem__(self, name: str) -> Any:
        """Return the present value of a logged signal: a float, or an array for a vector."""
        logs = self._plan.analysis.netlist.logs
        if name not in logs:
            raise UnknownName(f"Nothing is logged as {name!r}. {checks.suggestion(name, logs)}")
        self._settle()
        values = self._plan.memory.view(*self._plan.analysis.netlist.logs[name])
        return values.item() if values.size == 1 else values.copy()

    def feed(self, **values: Any) -> None:
        """Set inputs that `Diagram.input` declared. Each holds until it is fed again."""
        externals = self._plan.analysis.netlist.externals
        checked = {}
        for name, value in values.items():
            if name not in externals:
                advice = checks.suggestion(name, externals)
                raise UnknownName(f"The diagram has no input {name!r}. {advice}")
            checked[name] = checks.vector(name, value, externals[name].widths["y"])
        self._undo_outputs()
        for name, value in checked.items():
            self._plan.memory.view(externals[name], "y")[:] = value
            self._unfed.discard(name)

    def set(self, values: Mapping[str, Any]) -> None:
        """Change parameters or states, named as "block.parameter", from now on."""
        wanted = self._find(values)
        self._undo_outputs()
        self._apply(wanted)

    def result(self) -> Result:
        """Return the logs so far. The run can go on afterwards."""
        self._settle()
        return self._result()

    @property
    def _ended(self) -> bool:
        return self._stopped is not None or self._failure is not None

    def _resting(self, pause: int, phase: int) -> bool:
        status = self._timeline.status
        return bool(status[UPCOMING] > pause and phase <= status[PHASE] <= UPDATES)

    def _settle(self) -> None:
        if not self._ended and self._timeline.status[PHASE] != UPDATES:
            self._run_to(min(self._timeline.now, self._timeline.end))

    def _undo_outputs(self) -> None:
        """Go back to before this instant's outputs, since `step` kernels also changed states."""
        if self._timeline.status[PHASE] == UPDATES and self._before_outputs is not None:
            self._plan.memory.cells[:] = self._before_outputs
            self._timeline.status[PHASE] = OUTPUTS

    def _run_to(self, pause: int) -> None:
        if self._failure is not None:
            raise self._failure
        if self._unfed:
            name = min(self._unfed)
            raise DiagramError(
                f"Input {name!r} ({self._plan.analysis.netlist.externals[name].line}) has no "
                "value. Give it a default, pass inputs={...}, or feed it first."
            )
        started = time.perf_counter()
        span = (pause - self._timeline.now) / self._timeline.base
        try:
            with (
                deferred_interrupt() as pressed,
                np.errstate(all="ignore"),  # what is not finite is reported by block and time
                progress_bar(span, "simulating", "s", self._progress) as report,
            ):
                self._run_until(pause, OUTPUTS, pressed, report)
                if not self._ended and self._timeline.status[PHASE] == OUTPUTS:
                    self._before_outputs = self._plan.memory.cells.copy()
                    self._run_until(pause, UPDATES, pressed, report)
        except KeyboardInterrupt:
            raise self._interrupted() from None
        finally:
            self._seconds += time.perf_counter() - started

    def _interrupted(self) -> Interrupted:
        message = f"Interrupted at t = {self.time:g} s. This exception's .result has the logs."
        return Interrupted(message, self._result(reports=False))

    def _run_until(
        self, pause: int, phase: int, pressed: list[bool], report: Callable[[float], object]
    ) -> None:
        status = self._timeline.status
        while not self._ended and not self._resting(pause, phase):
            self._before_outputs = self._before_outputs if phase == UPDATES else None
            orders = self._plan.orders
            self._budget = min(self._budget, self._logs.room)
            orders[PAUSE_TIME], orders[PAUSE_PHASE], orders[BUDGET] = pause, phase, self._budget
            started, before = time.perf_counter(), self.time
            if not self._plan.loop():
                self._fail()
            self._logs.drain()
            report(self.time - before)
            if status[HALT]:
                status[HALT] = 0
                self._act()
            elif not self._resting(pause, phase):
                room = SLICE_SECONDS / max(time.perf_counter() - started, 1e-6)
                self._budget = max(1, int(self._budget * min(room, 4)))
            if pressed:
                raise KeyboardInterrupt

    def _fail(self) -> NoReturn:
        call, cause = self._plan.loop.failure()
        if isinstance(cause, KeyboardInterrupt):
            self._failure = SimulationError("The run was interrupted inside a block. Start anew.")
            raise cause
        if call.explain:
            error = call.explain()
        else:
            what = f"{call.kernel.__name__}() raised {cause!r}." if cause else "a kernel raised."
            what = str(cause) if isinstance(cause, ShakeloopError) else what
            error = faults.at_block(self._plan.binder.nodes[call], what)
        message = f"The run failed at t = {self.time:.9g} s. {error}"
        self._failure = SimulationError(message, error.block, self.time)
        self._failure.result = self._result(reports=False)
        raise self._failure from cause

    def _act(self) -> None:
        """Carry out the `when`s that have fired. All read the signals as they were before."""
        wanted: Changes = []
        memory = self._plan.memory
        for name, event in self._plan.analysis.netlist.events.items():
            fired = memory.view(event.node, "fired")
            if fired[0]:
                fired[0] = 0
                times = self._events[name]
                times.append(self.time)
                for target, value in event.changes:
                    wanted.append(
                        (target, memory.view(*value).copy() if isinstance(value, Wire) else value)
                    )
                if event.stop:
                    self._stopped = self._stopped or name
                elif len(times) > 100 and times[-100] == times[-1]:
                    self._failure = SimulationError(
                        f"At t = {self.time:.9g} s, event {name!r} keeps setting itself off. "
                        "Give it once=True.",
                        name,
                        self.time,
                        self._result(reports=False),
                    )
                    raise self._failure
        if (modes := self._ask("mode")) != self._modes:
            self._modes = modes
            self._plan = self._replan(self._parameters)
        self._apply(wanted)

    def _ask(self, role: str) -> dict[str, Any]:
        """Run each block's kernel of this role as Python, and return what is not None."""
        plan = self._plan
        calls = {n.name: plan.binder.call(n, role) for n in plan.nodes if role in n.kernels}
        returned = {name: call.kernel(View(call.fields)) for name, call in calls.items()}
        return {name: value for name, value in returned.items() if value is not None}

    def _find(self, values: Mapping[str, Any]) -> Changes:
        return [(changes.find(self._diagram, name), value) for name, value in values.items()]

    def _apply(self, wanted: Changes) -> None:
        if not all(target.is_state for target, _ in wanted):
            parameters = _merged(self._parameters, wanted)
            self._plan, self._parameters = self._replan(parameters), parameters
            self._timeline.status[STARTING] = 1  # constants are computed again
        self._set_states(wanted)

    def _replan(self, parameters: Parameters) -> Plan:
        analysis = Analysis(self._diagram, parameters, self._options, self._modes)
        for schedule in analysis.schedules.keys() - self._timeline.rows.keys():
            raise DiagramError(
                f"The change alters the rate or the times of {analysis.schedules[schedule]}, "
                "which are fixed once a run has started."
            )
        plan = Plan(analysis, self._options, self._timeline, self._logs)
        plan.resume(self._plan)
        return plan

    def _set_states(self, wanted: Changes, *, rehearsal: bool = False) -> None:
        for target, value in wanted:
            if target.is_state:
                state = self._plan.memory.view(self._plan.named[target.block], str(target.path[0]))
                changes.set_state(state.copy() if rehearsal else state, target, value)

    def _rehearse_events(self) -> None:
        """Find a mistake in a `when` now, and not when it fires."""
        for event in self._plan.analysis.netlist.events.values():
            wanted = [
                (k, np.zeros(v.width) if isinstance(v, Wire) else v) for k, v in event.changes
            ]
            self._set_states(wanted, rehearsal=True)
            if not all(target.is_state for target, _ in wanted):
                self._replan(_merged(self._parameters, wanted))

    def _result(self, *, reports: bool = True) -> Result:
        return self._logs.into(self._without_logs(reports=reports), finished=self.finished)

    def _without_logs(self, *, reports: bool) -> Result:
        plan = self._plan
        return Result(
            logs={},
            end_time=self.time,
            steps=int(self._timeline.cell(plan.analysis.grid, TICK)) + 1,
            seed=self._options.seed,
            parameters=self._given,
            model=self._model,
            options={k: v for k, v in vars(self._options).items() if k != "seed"},
            events={name: list(times) for name, times in self._events.items()},
            stopped=self._stopped,
            reports=self._ask("finish") if reports else {},
            run_seconds=self._seconds,
            _diagram=self._diagram,
        )


def _merged(parameters: Parameters, wanted: Changes) -> Parameters:
    merged = {block: dict(paths) for block, paths in parameters.items()}
    for target, value in wanted:
        if not target.is_state:
            paths = merged.get(target.block, {})
            # A new value for a whole list replaces earlier ones for its elements.
            kept = {path: v for path, v in paths.items() if path[: len(target.path)] != target.path}
            merged[target.block] = kept | {target.path: value}
    return merged
