"""A diagram that takes trials and commits, as a finite element does."""

from __future__ import annotations

import contextlib
import dataclasses
import math
import warnings
from array import array
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ...diagrams.diagram import Diagram
from ...results.result import Log, Result
from ...solvers.event_loop import ROUNDING
from ...support.checks import Array
from ...support.errors import DiagramError, ShakeloopWarning, SimulationError
from . import driving

NUDGE = 1e-4  # of a displacement's peak, for the differences that give the stiffness
STRAIGHT = 1e-9  # the relative error of a stiffness that need not be found again
LEAST_PEAK = 1e-3  # m, which stands in for the peak of a specimen that has hardly moved
ON_TIME = 1e-6  # of a step. A client adds its times up in floats, and so misses ticks by less
OFF_TIME = 1e-3  # of a step: an arrival that is so early or late draws a warning
ODD_STEPS = 20  # in a row, after which a client's times are taken not to fit its displacements


class Trial(NamedTuple):
    """A motion that the client proposes: the quantities that the diagram reads, joined."""

    motion: Array
    time: float  # s, on the client's clock


class Move(NamedTuple):
    """A trial that was carried out."""

    motion: Array
    time: float  # s, on the specimen's clock
    force: Array


class Slope(NamedTuple):
    """The stiffness that was last reported."""

    stiffness: Array
    found_at: Move
    span: float  # s: the length of that step, on which a viscous force's share depends


def _same(a: Array, b: Array) -> bool:
    return bool(a.tolist() == b.tolist())  # far quicker than numpy's comparison, for a few numbers


class Specimen:
    """Each trial starts from the last commit, and moves from there at a steady speed.

    A trial is carried out only when its force is wanted or it is committed. With `static`, the
    client's times are ignored.
    """

    def __init__(self, diagram: Diagram, options: Mapping[str, Any], static: bool) -> None:
        self.run, self.motions, self.size = driving.start(diagram, options)
        self._static = static
        self._clock = driving.sampling_clock(self.run)
        self._irreversible = driving.irreversible_block(self.run)
        analysis = self.run._plan.analysis
        self._grid = self._clock or analysis.grid
        self._period, self._offset = self._grid.seconds, float(self._grid.offsets[0])
        self._until = float(analysis.until - analysis.grid.period)
        self._stated = [name for name in driving.MATRICES if name in diagram._outputs]
        for name in self._stated:
            if (width := analysis.netlist.logs[name].width) not in (self.size, self.size**2):
                raise DiagramError(
                    f"The output {name!r} has width {width}. Give the {self.size} numbers of its "
                    "diagonal, or the whole matrix row after row."
                )
        self._has_dynamics = any(node.continuous_states for node in analysis.nodes)

        self.steps = 0
        self._history = array("d")  # the time, displacement and force of each commit
        self._shift = 0.0  # from the client's clock to the specimen's
        self._peak = np.full(self.size, LEAST_PEAK)
        self._heading = np.ones(self.size)  # of the last move
        self._factors = np.eye(1, len(self.motions))[0]  # of each motion, by the displacement
        self._has_corrected = False  # whether a second displacement has come for this step's time
        self._asked: Array | None = None  # the last displacement in this step whose force was read
        self._slope: Slope | None = None
        self._odd_steps = 0
        self._moving = False  # whether the client has sent a velocity
        self._warned: set[str] = set()

        rest = np.zeros(self.size * len(self.motions))
        self.trial = self._accepted = Trial(rest, 0.0)
        self.run.move(rest, 0.0)
        self._committed = self._present = Move(rest, 0.0, self.run.signal("force"))
        self._keep()
        self._initial_stiffness = None
        if "stiffness" in self._stated or not self._irreversible:
            self._initial_stiffness = self.matrix("stiffness")

    def set_trial(self, quantities: Mapping[str, Array], time: float) -> None:
        trial = Trial(np.concatenate([quantities[name] for name in self.motions]), time)
        self._moving = self._moving or bool(np.any(quantities.get("velocity", 0)))
        if time == self.trial.time and not self._has_corrected:
            change = (trial.motion - self.trial.motion).reshape(-1, self.size)
            if length := change[0].dot(change[0]):
                # The first correction shows how the client's velocity goes with its displacement.
                if self.trial is not self._accepted:
                    self._factors = change @ change[0] / length
                self._has_corrected = True
        self.trial = trial

    def force(self) -> Array:
        self._asked = self.trial.motion[: self.size]
        return self._outcome().force

    def commit(self) -> None:
        moved = self._present is not self._committed
        # What has moved in the world stays, even if the client corrects its displacement.
        move = self._present if self._irreversible and moved else self._outcome()
        if move is not self._committed:
            self._check_times(move)
            step = (move.motion - self._committed.motion)[: self.size]
            self._heading = np.where(step, np.sign(step), self._heading)
            self._peak = np.maximum(self._peak, np.abs(move.motion[: self.size]))
            if not self._has_time_moved():
                self._shift = move.time - self.trial.time
            self._committed = move
            self.steps += 1
            self._keep()
        self._accepted, self._has_corrected, self._asked = self.trial, False, None

    def initial_stiffness(self) -> Array:
        if self._initial_stiffness is None:
            raise self._cannot_try("its stiffness cannot be measured")
        return self._initial_stiffness

    def matrix(self, name: str) -> Array:
        """Return the stiffness, damping or mass that the client is to use."""
        if name in self._stated:
            if not self._irreversible:
                self._outcome()
            values = self.run.signal(name)
            return np.diag(values) if len(values) == self.size else values.reshape(self.size, -1)
        if name != "stiffness":  # the client would add their forces to the diagram's
            return np.zeros((self.size, self.size))
        if self._irreversible:
            raise self._cannot_try("its stiffness cannot be measured")
        return self._tangent()

    def result(self) -> Result:
        """Close the run, and return its logs up to the last commit."""
        failed = self.run._failure is not None
        if not self._irreversible:
            self.run.rewind(self._mark)
        with contextlib.suppress(*[SimulationError] * failed):
            self.run.close()
        result = self.run._result(reports=not failed)
        time, displacement, force = np.split(
            np.reshape(self._history, (-1, 1 + 2 * self.size)), [1, 1 + self.size], axis=1
        )
        logs = dict(result.logs)
        for name, values, unit in (("displacement", displacement, "m"), ("force", force, "N")):
            unit = (name in logs and logs[name].unit) or unit
            logs[name] = Log(time[:, 0], values if self.size > 1 else values[:, 0], unit)
        return dataclasses.replace(result, logs=logs, steps=self.steps + 1)

    def _keep(self) -> None:
        self._mark, move = self.run.mark(), self._committed
        self._history.extend([move.time, *move.motion[: self.size].tolist(), *move.force.tolist()])

    def _has_time_moved(self) -> bool:
        return not self._static and self.trial.time > self._accepted.time + ON_TIME * self._period

    def _arrival(self) -> float:
        """Return the time at which the specimen is to reach the trial."""
        last, period = self._committed.time, self._period
        wanted = self.trial.time + self._shift if self._has_time_moved() else last + period
        tick = self._offset + period * round((wanted - self._offset) / period)
        if self._clock:  # between its ticks the force would be that of an earlier displacement
            following = math.floor((last - self._offset) / period + ON_TIME) + 1
            return max(tick, self._offset + period * max(0, following))
        return tick if abs(tick - wanted) < ON_TIME * period and tick > last else wanted

    def _outcome(self) -> Move:
        unchanged = _same(self.trial.motion, self._accepted.motion)
        if unchanged and (self.trial.time == self._accepted.time or self._static):
            if self._present is not self._committed and not self._irreversible:
                self.run.rewind(self._mark)
                self._present = self._committed
            return self._present
        return self._move(self.trial.motion, self._arrival())

    def _move(self, motion: Array, time: float) -> Move:
        present, compared = self._present, self.size if self._irreversible else None
        if time == present.time and _same(motion[:compared], present.motion[:compared]):
            return present
        if time > self._until + ON_TIME * self.run._plan.step:
            raise SimulationError(
                f"The client has gone on to t = {time:g} s, and the run ends at {self._until:g} s. "
                "Raise until. If the analysis is static, so that its time is a load factor, "
                "serve it as static."
            )
        if present is not self._committed:
            if self._irreversible:
                raise self._cannot_try("a second displacement cannot be tried in one step")
            self.run.rewind(self._mark)
        self._present = Move(motion, np.nan, present.force)  # in case it fails on the way
        self.run.move(motion, time)
        if self.run._stopped:
            raise SimulationError(
                f"The specimen was stopped at t = {self.run.time:.9g} s by {self.run._stopped!r}.",
                self.run._stopped,
            )
        self._present = Move(motion, time, self.run.signal("force"))
        return self._present

    def _tangent(self) -> Array:
        """Take differences onwards along each move, so that a yielding spring shows as such."""
        motion, time = self.trial.motion, self._arrival()
        here = self._move(motion, time)
        if self._slope and self._still_holds(self._slope, here):
            self._slope = Slope(self._slope.stiffness, here, self._slope.span)
            return self._slope.stiffness
        step = (motion - self._committed.motion)[: self.size]
        nudges = NUDGE * np.maximum(self._peak, np.abs(motion[: self.size]))
        nudges *= np.where(step, np.sign(step), self._heading)
        tangent = np.empty((self.size, self.size))
        for k, nudge in enumerate(nudges):
            nudged = motion.copy()
            nudged[k :: self.size] += nudge * self._factors
            tangent[:, k] = (self._move(nudged, time).force - here.force) / (nudged[k] - motion[k])
        self._slope = Slope(tangent, here, time - self._committed.time)
        return tangent

    def _still_holds(self, slope: Slope, here: Move) -> bool:
        """On a straight branch the last stiffness foresees the force, and so serves again."""
        if slope.found_at.time != here.time:  # a new step begins with that of the last one's end
            as_long = abs(here.time - self._committed.time - slope.span) < ON_TIME * slope.span
            if not (as_long and _same(here.motion, self._committed.motion)):
                return False
            here = self._committed
        if here is slope.found_at:
            return True
        change = here.force - slope.found_at.force
        missed = change - slope.stiffness.dot((here.motion - slope.found_at.motion)[: self.size])
        allowed = STRAIGHT**2 * change.dot(change) + ROUNDING**2 * here.force.dot(here.force)
        return bool(slope.found_at.time == here.time and missed.dot(missed) <= allowed)

    def _cannot_try(self, consequence: str) -> SimulationError:
        return SimulationError(
            f"The specimen has {self._irreversible}, which may act outside the run. No move can be "
            f"taken back, so {consequence}. Use an explicit integrator, or an operator-splitting "
            "one and an output named stiffness."
        )

    def _check_times(self, move: Move) -> None:
        """Warn where a specimen that feels speed would be given a wrong one."""
        if not (self._moving and self._has_time_moved()):
            return
        if abs(move.time - self.trial.time - self._shift) > OFF_TIME * self._period:
            self._warn(
                f"The client's times miss the ticks of the specimen's {self._grid} clock. Each is "
                "taken to the nearest tick that is still to come. That is exact unless the force "
                "depends on time or speed, but the logs keep the specimen's time. To avoid both, "
                "use a rate that has the client's times."
            )
        if self._has_dynamics and "velocity" not in self.motions and self._asked is not None:
            reached, before = move.motion[: self.size], self._committed.motion[: self.size]
            odd = np.abs(reached - self._asked).max() > 0.02 * np.abs(reached - before).max()
            self._odd_steps = self._odd_steps + 1 if odd else 0
            if self._odd_steps == ODD_STEPS:
                self._warn(
                    "The client asks for the force at one displacement, and commits another for "
                    "the same time, as CentralDifference and HHT do. The specimen then moves at "
                    "the wrong speed. If its force depends on that, give it an input named "
                    "velocity, or use NewmarkExplicit, or Newmark with iterations."
                )

    def _warn(self, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            warnings.warn(message, ShakeloopWarning, stacklevel=2)
