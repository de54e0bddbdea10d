"""A run in progress."""

from __future__ import annotations

import dataclasses
import gc
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from fractions import Fraction
from os import PathLike
from typing import Any, NoReturn, Self

import numpy as np
from numpy.typing import ArrayLike

from ...results.result import Result
from ...solvers.clocks import exact
from ...solvers.event_loop import BUDGET, OUTPUTS, PAUSE_PHASE, PAUSE_TIME, RECALLED, UPDATES
from ...solvers.timeline import HALT, PHASE, TICK, UPCOMING, Timeline
from ...solvers.watchdog import Watch
from ...support import checks
from ...support.errors import (
    DiagramError,
    Interrupted,
    ParameterError,
    ShakeloopError,
    ShakeloopWarning,
    SimulationError,
    UnknownName,
)
from ...support.progress import progress_bar
from ..lowering import slips
from ..lowering.analysis import Analysis, Options
from ..lowering.logs import Logs
from ..lowering.nodes import Wire
from ..lowering.plan import Plan
from ..wiring import changes
from ..wiring.changes import Changes
from ..wiring.contents import Wiring
from ..wiring.variables import for_run
from .model import describe
from .pacing import pace
from .stalls import Stalls
from .steering import Steering
from .world import World

_BROKEN_OFF = "The run was broken off inside a step, and cannot go on. Start anew."
_STORED_OPTIONS = ("until", "step", "solver", "rtol", "atol", "compiled")
_CLOSED = "The run's blocks have been closed, so it cannot go on. Start anew."


@contextmanager
def _without_collections() -> Iterator[None]:
    """A plan is many small objects that all stay, and Python's search for garbage only slows it."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


class Simulation:
    """A run in progress, which is advanced, read and fed from outside.

    Get one from `Diagram.start`. `run["name"]` is the present value of a logged signal.

    Between calls the run rests at an instant, after the blocks' outputs and before their updates.
    What is fed or set then counts from that instant on. Pausing never changes a result.

    Use it in a `with` statement if a block drives a rig, so that it is closed however you leave.

    Parameters
    ----------
    diagram
        The diagram to run. Later changes to its wiring do not reach the run.
    options
        The end, step, solver, tolerances, seed and `compiled`, as `Diagram.start` gathers them.
    parameters, progress, stream
        As for `Diagram.start`.

    Examples
    --------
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

    @_without_collections()
    def __init__(
        self,
        diagram: Wiring,
        options: Options,
        parameters: Mapping[str, Any],
        progress: bool | None,
        stream: str | PathLike[str] | None = None,
    ) -> None:
        self._options = options
        self._progress = progress
        self._given = dict(parameters)
        diagram, parameters = for_run(diagram, parameters)
        self._diagram = diagram
        wanted = changes.find_all(diagram, parameters)
        changed = changes.changed(wanted)
        analysis = Analysis(diagram, changed, options)
        self._unwritten_state = slips.check(analysis)
        self._timeline = Timeline(analysis.schedules, analysis.until)
        logged = analysis.netlist.logs, analysis.grid, self._timeline
        if stream is None:
            self._logs = Logs(*logged)
        else:
            from .streaming import StreamedLogs

            self._logs = StreamedLogs(*logged, stream)
        self._model = describe(analysis.nodes)
        self._steering = Steering(
            diagram, changed, Plan(analysis, options, self._timeline, self._logs), self._logs
        )
        self._steering.set_states(wanted)
        self._steering.rehearse_events()
        self._stalls = Stalls(self._timeline)
        self._world = World(self._steering, analysis.nodes)
        self._closed = False
        self._live = False  # whether it keeps time with a rig or the wall clock

        self._events: dict[str, list[float]] = {name: [] for name in analysis.netlist.events}
        self._stopped: str | None = None
        self._failure: BaseException | None = None
        self._asked = Fraction(0)  # the time asked for, which may lie between instants
        self._before_outputs: list[np.ndarray] = []
        self._seconds = 0.0
        externals = analysis.netlist.externals
        self._unfed = {name for name, node in externals.items() if node.block.default is None}
        self.feed(**{k: n.block.default for k, n in externals.items() if k not in self._unfed})
        self._logs.begin(self._without_logs(reports=False))

    @property
    def _plan(self) -> Plan:
        return self._steering.plan

    @property
    def time(self) -> float:
        """The time reached, in s."""
        return self._timeline.time

    @property
    def finished(self) -> bool:
        """Whether the run has reached `until`, was stopped, or has failed."""
        return self._ended or self._resting(self._timeline.end, OUTPUTS)

    def advance(self, duration: float | None = None, *, to: float | None = None) -> None:
        """Run on for a while, or with no argument for one `step`.

        The run then rests at the last scheduled instant that is not later than the time asked for,
        and never goes past its end.

        Parameters
        ----------
        duration : s, 0 or more
            How long to run on for.
        to : s
            The time to run to, in place of a duration. It may not lie in the past.

        Examples
        --------
        >>> d = sl.Diagram()
        >>> d.log(y=d.add(blocks.Ramp(), "ramp"))
        >>> run = d.start(until=4, step=1)
        >>> run.advance(to=2.5)
        >>> run.time
        2.0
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
        pause = self._timeline.units(self._asked)
        # A block that may drive a rig waits with the last tick, in case something is fed or set.
        waiting = self._plan.rigs and pause < self._timeline.end
        self._run_to(pause, OUTPUTS if waiting else UPDATES)

    def finish(self) -> Result:
        """Run to the end.

        Returns
        -------
        Result
            The logs of the whole run.

        Examples
        --------
        >>> d = sl.Diagram()
        >>> d.log(y=d.add(blocks.Ramp(), "ramp"))
        >>> run = d.start(until=4, step=1)
        >>> run.finish()["y"].values
        array([0., 1., 2., 3., 4.])
        """
        self._asked = self._timeline.until
        self._run_to(self._timeline.end, UPDATES)
        return self.result()

    def pace(
        self,
        interval: float = 0.01,
        *,
        speed: float = 1.0,
        each: Callable[[Simulation], object] | None = None,
        scope: Sequence[str] = (),
    ) -> Result:
        """Run to the end in step with the wall clock, with no promise of hard real time.

        Parameters
        ----------
        interval : s, above 0
            The simulated time in each frame. After each, the run waits for the wall clock.
        speed : above 0
            Simulated seconds for each second of the wall clock.
        each
            A function that is called with the run after each frame, and may read and feed it.
        scope
            The names of logs to plot as the run goes.

        Returns
        -------
        Result
            The logs. Its `reports["pacing"]` has the missed deadlines and the jitter.

        Examples
        --------
        >>> run = sl.Diagram().start(until=0.05, step=0.01)
        >>> run.pace().reports["pacing"].frames
        5
        """
        plot = None
        if scope:
            from ...results.live_scope import LiveScope

            if type(self._logs) is not Logs:
                raise ParameterError("A scope shows logs in memory. Leave out scope or stream.")
            names = [scope] if isinstance(scope, str) else list(scope)
            plot = LiveScope(self.result(), names, lambda: self._logs.so_far(copy=False))

        def frame(run: Simulation) -> None:
            if each:
                each(run)
            self._settle()
            if plot:
                plot.refresh(self.time, last=self.finished)

        try:
            self._go_live(self._timeline.end)
            pacing = pace(self, float(self._timeline.until), interval, speed, frame, self._progress)
        except KeyboardInterrupt:
            self._close_world(_CLOSED)
            raise self._interrupted() from None
        except BaseException:
            self._close_world(_CLOSED)
            raise
        result = self.result()
        return dataclasses.replace(result, reports={**result.reports, "pacing": pacing})

    def __getitem__(self, name: str) -> Any:
        """Return the present value of a logged signal: a float, or an array for a vector."""
        logs = self._plan.analysis.netlist.logs
        if name not in logs:
            raise UnknownName(f"Nothing is logged as {name!r}. {checks.suggestion(name, logs)}")
        unsettled = not self._ended and self._timeline.status[PHASE] != UPDATES
        glance = bool(unsettled and self._plan.rigs and logs[name] not in self._plan.behind_rigs)
        self._settle(glance)
        values = self._plan.memory.view(*self._plan.analysis.netlist.logs[name]).copy()
        if glance:
            self._undo_outputs()
        return values.item() if values.size == 1 else values

    def feed(self, **values: ArrayLike) -> None:
        """Give values to the diagram's inputs. Each holds until it is fed again.

        Parameters
        ----------
        **values
            A number or a vector for each input, under the name that `Diagram.input` gave it.

        Examples
        --------
        >>> d = sl.Diagram()
        >>> d.log(doubled=2 * d.input("load"))
        >>> run = d.start(until=4, step=1)
        >>> run.feed(load=3)
        >>> run["doubled"]
        6.0
        """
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
            self._plan.loop.replay.fed = self._plan.loop.replay.pending

    def set(self, values: Mapping[str, Any]) -> None:
        """Change parameters or states from now on. If one change is refused, none is made.

        Parameters
        ----------
        values
            New values by name, as "block.parameter" or "block.state".

        Examples
        --------
        >>> d = sl.Diagram()
        >>> d.connect(1, gain := d.add(blocks.Gain(2)))
        >>> d.log(y=gain)
        >>> run = d.start(until=3, step=1)
        >>> run.advance(2)
        >>> run.set({"gain.k": 5})
        >>> run.finish()["y"].values
        array([2., 2., 5., 5.])
        """
        wanted = changes.find_all(self._diagram, values)
        self._undo_outputs()
        self._steering.change(wanted)

    def result(self) -> Result:
        """Return what has been logged so far. The run can go on afterwards.

        Returns
        -------
        Result
            The logs up to and including the present instant.

        Examples
        --------
        >>> d = sl.Diagram()
        >>> d.log(y=d.add(blocks.Ramp(), "ramp"))
        >>> run = d.start(until=4, step=1)
        >>> run.advance(2)
        >>> run.result()["y"].values
        array([0., 1., 2.])
        """
        self._settle()
        return self._result()

    def close(self) -> None:
        """End the run where it is, and call `close` of the blocks that have one.

        A run does this itself when it reaches its end, is stopped, fails or is interrupted.
        `result` still gives the logs.

        Examples
        --------
        >>> with sl.Diagram().start(until=4, step=1) as run:
        ...     run.advance(2)
        >>> run.finished
        True
        """
        self._close(None if self.finished else _CLOSED)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        if kind is None:
            self.close()
        else:
            self._close_world(_CLOSED)

    def _close(self, refusal: str | None) -> None:
        """Close the blocks. `refusal` is the answer to any later call of `advance`."""
        self._closed, failure = True, self._failure
        if refusal and failure is None:
            self._failure = SimulationError(refusal)
        if error := self._world.close(failure):
            error.time, error.result = self.time, self._result(reports=False)
            raise error

    def _close_world(self, refusal: str | None) -> None:
        """Close the blocks, if any touches the world. Other runs can go on after Ctrl-C."""
        if self._world.is_touched:
            self._close(refusal)

    def _rule_out_steering(self) -> None:
        """Note that nothing will be set from outside, so that a state must have another writer."""
        if self._unwritten_state:
            raise self._unwritten_state

    @property
    def _ended(self) -> bool:
        return self._stopped is not None or self._failure is not None or self._closed

    def _resting(self, pause: int, phase: int) -> bool:
        status = self._timeline.status
        return bool(status[UPCOMING] > pause and phase <= status[PHASE] <= UPDATES)

    def _settle(self, glance: bool = False) -> None:
        """Compute this instant's outputs. A glance leaves out the blocks that may drive a rig."""
        if not self._ended and self._timeline.status[PHASE] != UPDATES:
            self._run_to(min(self._timeline.now, self._timeline.end), UPDATES, glance)

    def _undo_outputs(self) -> None:
        """Go back to before this instant's outputs, since `step` kernels also changed states."""
        if self._timeline.status[PHASE] == UPDATES and self._before_outputs and not self._closed:
            for cells, old in zip(
                self._plan.memory.changeable(), self._before_outputs, strict=True
            ):
                cells[:] = old
            self._timeline.status[PHASE] = OUTPUTS

    def _run_to(self, pause: int, phase: int, glance: bool = False) -> None:
        if self._failure is not None:
            raise self._failure
        if self._unfed:
            name = min(self._unfed)
            raise DiagramError(
                f"Input {name!r} ({self._plan.analysis.netlist.externals[name].line}) has no "
                "value. Give it a default, pass inputs={...}, or feed it first."
            )
        try:
            if self._world.is_touched or self._plan.rigs:
                self._go_live(pause)
            self._open_world()
            self._go(pause, phase, glance)
        except BaseException:
            self._close_world(_CLOSED)
            raise
        if self._ended or (not glance and self._resting(self._timeline.end, UPDATES)):
            self._close_world(None)

    def _go_live(self, pause: int) -> None:
        """Fuse now or never, since a test in progress must not stop to compile."""
        self._weigh_fusion(pause)
        self._live = True

    def _weigh_fusion(self, pause: int) -> None:
        if not self._live:
            seconds = (pause - self._timeline.now) / self._timeline.base
            self._plan.fusion.expect(seconds * self._plan.fastest_rate)

    def _open_world(self) -> None:
        try:
            self._world.open()
        except SimulationError as error:
            self._failure = error
            raise

    def _go(self, pause: int, phase: int, glance: bool) -> None:
        if self._steering.reads_outside and not self._resting(pause, OUTPUTS):
            self._undo_outputs()
            self._steering.refresh()
        started = time.perf_counter()
        span = (pause - self._timeline.now) / self._timeline.base
        try:
            with (
                Watch(self._plan.orders[RECALLED, ...], self._warn_of_long_step) as watch,
                np.errstate(all="ignore"),  # what is not finite is reported by block and time
                progress_bar(span, "simulating", "s", self._progress) as report,
            ):
                replay = self._plan.loop.replay
                if replay.pending and not self._resting(pause, OUTPUTS):  # it leaves the instant
                    self._compute_outputs(self._timeline.now, watch)
                    replay.forget()
                self._run_until(pause, OUTPUTS, watch, report)
                if phase == UPDATES:
                    self._compute_outputs(pause, watch, glance)
        except KeyboardInterrupt:
            raise self._interrupted() from None
        finally:
            self._seconds += time.perf_counter() - started

    def _interrupted(self) -> Interrupted:
        message = f"Interrupted at t = {self.time:g} s. This exception's .result has the logs."
        return Interrupted(message, self._result(reports=False))

    def _warn_of_long_step(self, kernel: int, place: int) -> None:
        self._stalls.warn_of_long_step(self._plan, kernel, place)

    def _compute_outputs(self, pause: int, watch: Watch, glance: bool = False) -> None:
        """Go from before a resting instant's outputs to after them, in a way that can be undone."""
        if self._ended or self._timeline.status[PHASE] != OUTPUTS:
            return
        self._before_outputs = [cells.copy() for cells in self._plan.memory.changeable()]
        replay = self._plan.loop.replay
        replay.active, replay.skipping = True, glance
        try:
            self._run_until(pause, UPDATES, watch, lambda seconds: None)
        finally:
            replay.active = False

    def _run_until(
        self, pause: int, phase: int, watch: Watch, report: Callable[[float], object]
    ) -> None:
        timeline, orders, plan = self._timeline, self._plan.orders, None
        status = timeline.status
        while not self._ended and not self._resting(pause, phase):
            if plan is not self._plan:
                plan = self._plan
                self._weigh_fusion(pause)
                watch.returned()  # compiling is no slow step
            orders[PAUSE_TIME], orders[PAUSE_PHASE], orders[BUDGET] = pause, phase, self._logs.room
            started, before = time.perf_counter(), self.time
            if not self._plan.loop():
                self._fail(watch)
            self._logs.drain()
            report(self.time - before)
            if status[HALT]:
                status[HALT] = 0
                self._act()
            watch.returned()
            if stall := self._stalls.check(self._plan, time.perf_counter() - started):
                stall.result = self._result(reports=False)
                raise stall

    def _fail(self, watch: Watch) -> NoReturn:
        call, cause = self._plan.loop.failure()
        cause = watch.raised or cause
        if isinstance(cause, KeyboardInterrupt | SystemExit | ShakeloopWarning):
            self._failure = SimulationError(_BROKEN_OFF)
            raise cause
        error = self._plan.explain(call, cause)
        message = f"The run failed at t = {self.time:.9g} s. {error}"
        self._failure = SimulationError(message, error.block, self.time)
        self._failure.result = self._result(reports=False)
        raise self._failure from cause

    def _act(self) -> None:
        """Carry out the `when`s that have fired. All read the signals as they were before."""
        wanted: Changes = []
        memory = self._plan.memory
        for name, event in self._steering.fired():
            times = self._events[name]
            times.append(self.time)
            for target, value in event.changes:
                new = memory.view(*value).copy() if isinstance(value, Wire) else value
                wanted.append((target, new))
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
        try:
            self._steering.follow_modes()
            self._steering.change(wanted)
        except ShakeloopError as error:  # to go on without the change would be wrong
            message = f"The run failed at t = {self.time:.9g} s. {error}"
            self._failure = SimulationError(message, "", self.time, self._result(reports=False))
            raise self._failure from error
        except BaseException:
            self._failure = SimulationError(_BROKEN_OFF)
            raise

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
            options={name: getattr(self._options, name) for name in _STORED_OPTIONS},
            events={name: list(times) for name, times in self._events.items()},
            stopped=self._stopped,
            reports=self._steering.ask("finish") if reports else {},
            run_seconds=self._seconds,
            _diagram=self._diagram,
        )
