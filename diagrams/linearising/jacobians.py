"""Each block's equations for small changes about the present state of a run."""

from __future__ import annotations

import itertools
import warnings
from collections.abc import Collection, Iterator
from functools import partial
from typing import Any

import numpy as np

from ...blocks import roles
from ...blocks.fields import State
from ...blocks.jacobian import NUDGE, Equations, Jacobian, OperatingPoint, slopes
from ...solvers.clocks import Clock
from ...solvers.kernels.interpreter import View
from ...solvers.timeline import DUE, TICK
from ...support.checks import Array
from ...support.errors import ParameterError, ShakeloopWarning
from ..lowering.binding import IDLE
from ..lowering.groups import stated_form
from ..lowering.nodes import Node
from ..lowering.plan import Plan
from .rigs import NEEDS_OPENING

MOST_NUMBERS = 2000  # that one block remembers; each needs several calls of its kernels
WATCHED_TICKS = 1024  # of a user's block that counts, to find its cycle


def jacobian(plan: Plan, node: Node, pade: int) -> Jacobian:
    block, sizes = node.block, node.widths
    inputs, outputs = (sum(sizes[name] for name in side) for side in (node.inputs, node.outputs))
    if node.triggered:
        raise node.error("a triggered block cannot be linearised. Open the loop around it.")

    def differences(*names: str, **fields: Any) -> Jacobian:
        if node.block._opens_a_model:  # which is closed by now, and cannot be taken back
            raise node.error(NEEDS_OPENING)
        return _Differences(plan, node, names, fields).jacobian()

    value = partial(plan.memory.view, node)
    point = OperatingPoint(plan.timeline.time, node.width, value, node.prepared, pade, differences)
    try:
        # A user's subclass of one of our blocks may have other equations.
        trusted = node.vouches("jacobian_at", *roles.SETS_OUTPUTS, *roles.FOLLOWS_OUTPUTS)
        own = block.jacobian_at(point) if trusted else None
    except ParameterError as error:
        raise node.error(str(error)) from None
    if node.gate and not plan.memory.view(*node.gate.wire)[0]:
        return Jacobian(np.zeros((outputs, inputs)))
    if own is not None:
        return own
    remembers = node.kernels.keys() & {"commit", "arrive"} and not node.continuous_states
    counts_samples = node.sampled and isinstance(node.breakpoints, Clock)  # a rate transition
    if (node.breakpoints and not counts_samples) or (remembers and not node.sampled):
        raise node.error("its memory of past inputs cannot be linearised. Open the loop around it.")
    linear = None if node.sampled else stated_form(node)
    if linear is None:
        return differences()
    states = sum(plan.memory.view(node, name).size for name in node.continuous_states)
    matrix = np.zeros((states + outputs, states + inputs))
    np.add.at(matrix, (linear.rows, linear.columns), linear.values)
    return Jacobian(matrix, states)


class _Differences:
    """Runs a block's kernels as Python, on copies of its fields."""

    def __init__(
        self, plan: Plan, node: Node, only: Collection[str], fields: dict[str, Any]
    ) -> None:
        self.node, self.timeline, view = node, plan.timeline, partial(plan.memory.view, node)
        later = roles.FOLLOWS_OUTPUTS if node.sampled else roles.SETS_RATES
        played = [k for k in (*roles.SETS_OUTPUTS, *later) if k in node.kernels]
        self.calls = [plan.binder.call(node, role) for role in played]
        states, self.counters = node.continuous_states, []
        if node.sampled:  # a kernel may keep its memory in any field that it can write
            writeable = [k for k, kind in node.fields.items() if isinstance(kind, State)]
            self.counters = [k for k in writeable if view(k).dtype != float]
            states = [k for k in writeable if k not in self.counters and np.isfinite(view(k)).all()]
            states += node.outputs if "step" in node.kernels else []
        states = [name for name in states if name in only or not only]
        self.ignored = [name for name in node.outputs if only and name not in only]
        results = states if node.sampled else [f"{name}_dot" for name in states]
        self.varied, self.results = [*states, *node.inputs], [*results, *node.outputs]
        self.before = {name: view(name) for name in (*node.fields, *results)}
        self.stand_ins = {k: v for k, v in fields.items() if k not in self.before}
        self.stand_ins |= {k: False for c in self.calls for k in c.fields if k.startswith(IDLE)}
        self.before |= {k: np.full_like(view(k), v) for k, v in fields.items() if k in self.before}
        self.own = {name: values.copy() for name, values in self.before.items()}
        self.states = sum(self.own[name].size for name in states)
        if self.states > MOST_NUMBERS:
            raise node.error(
                f"it remembers {self.states:,} numbers, and the limit is {MOST_NUMBERS}."
            )
        self.point = np.concatenate([self.before[name].ravel() for name in self.varied])

    def equations(self, tick: int) -> Equations:
        """Return the block's equations at a tick, with its counters as they are now."""
        own, before = self.own, dict(self.before)
        views = [
            View({**call.fields, **own, **self.stand_ins, **self._moment(tick)})
            for call in self.calls
        ]
        ends = np.cumsum([own[name].size for name in self.varied])

        def evaluate(values: Array) -> Array:
            for name in own:
                own[name][...] = before[name]
            for name, part in zip(self.varied, np.split(values, ends), strict=False):
                own[name][...] = part.reshape(own[name].shape)
            for call, view in zip(self.calls, views, strict=True):
                call.kernel(view)
            for name in self.ignored:
                own[name][...] = 0
            return np.concatenate([own[name].ravel() for name in self.results])

        return evaluate

    def _moment(self, tick: int) -> dict[str, Any]:
        """Return what a kernel knows of the time. A rate transition counts its input's samples."""
        clock, samples = self.node.timing, self.node.breakpoints
        if not (isinstance(clock, Clock) and isinstance(samples, Clock)):
            return {"tick": tick}
        time = clock.offsets[0] + tick * clock.period
        sample = samples.ticks_until(time) - 1
        sampled_at = samples.offsets[0] + sample * samples.period
        return {"t": float(time), "tick": sample, "tick_time": float(sampled_at)}

    def _coming(self) -> Iterator[tuple[int, Equations, Array]]:
        """Yield each tick to come, its equations, and their value. Only the counters go on."""
        clock, first = self.node.timing, 0
        if isinstance(clock, Clock):
            # At a tick, `update` has yet to run, but `step` has.
            waits = self.timeline.cell(clock, DUE) and "step" not in self.node.kernels
            first = int(self.timeline.cell(clock, TICK)) + (not waits)
        for tick in itertools.count(first):
            centre = (equations := self.equations(tick))(self.point)
            self.before.update({name: self.own[name].copy() for name in self.counters})
            if tick > first or not (self.counters or tick == 0):  # it may start up in its first
                yield tick, equations, centre

    def jacobian(self) -> Jacobian:
        with np.errstate(all="ignore"):
            counts = self.counters or any("tick" in call.fields for call in self.calls)
            cycle = self._cycle() if counts else [next(self._coming())[1]]
            found = {equations: slopes(equations, self.point) for equations in set(cycle)}
        matrices = np.array([found[equations][0] for equations in cycle])
        if not np.isfinite(matrices).all():
            raise self.node.error("it has no finite slope here. Linearise at another state.")
        if any(corner for _, corner in found.values()):
            message = "it rests at a corner, such as a limit, so its steeper side was taken."
            warnings.warn(str(self.node.error(message)), ShakeloopWarning, stacklevel=2)
        return Jacobian(matrices if len(cycle) > 1 else matrices[0], self.states)

    def _cycle(self) -> list[Equations]:
        """Return the equations at ticks 0, 1, … of the cycle in which they repeat.

        Ticks are told apart by how they answer one small change of all states and inputs.
        """
        watched = WATCHED_TICKS if self.node.is_users else WATCHED_TICKS // 16
        clock, samples = self.node.timing, self.node.breakpoints
        if isinstance(clock, Clock) and isinstance(samples, Clock):
            watched = min(max(watched, 2 * (clock.period / samples.period).denominator), 10_000)
        direction = np.random.default_rng(0).uniform(0.5, 1, len(self.point))
        nudge = direction * NUDGE * (np.abs(np.nan_to_num(self.point)) + 1e-3)
        ticks, equations, centres = zip(*itertools.islice(self._coming(), watched), strict=True)
        answers = np.array([each(self.point + nudge) for each in equations]) - centres
        slack = 1e-6 * np.abs(answers).max(axis=0) + 1e-14 * np.abs(centres).max(axis=0)
        for length in range(1, watched // 2 + 1):
            if not (np.abs(answers[length:] - answers[:-length]) > slack).any():
                return [equations[(k - ticks[0]) % length] for k in range(length)]
        if self.states or samples:
            raise self.node.error(
                f"its equations change from tick to tick, with no cycle of {watched // 2:,} or "
                "fewer. Open the loop around it."
            )
        return [equations[0]]  # a gain that changes with time is taken as it is now
