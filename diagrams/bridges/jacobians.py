"""Each block's equations for small changes about the present state of a run."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from shakeloop import blocks
from shakeloop.analysis.delay_loop import delay_error
from shakeloop.blocks.fields import State
from shakeloop.diagrams.lowering.groups import stated_form
from shakeloop.diagrams.lowering.nodes import Node
from shakeloop.diagrams.lowering.plan import Plan
from shakeloop.solvers.checks import Array
from shakeloop.solvers.kernels.interpreter import View

MOST_NUMBERS = 2000  # that one block remembers; each needs several calls of its kernels
_NUDGE = 1e-6


class Jacobian(NamedTuple):
    """[[A, B], [C, D]]. A sampled block's A and B give its next state."""

    matrix: Array
    states: int


def jacobian(plan: Plan, node: Node, pade: int) -> Jacobian:
    block, sizes = node.block, node.widths
    inputs, outputs = (sum(sizes[name] for name in side) for side in (node.inputs, node.outputs))
    if node.triggered:
        raise node.error("a triggered block cannot be linearised. Open the loop around it.")
    if node.gate and not plan.memory.view(*node.gate.wire)[0]:
        return Jacobian(np.zeros((outputs, inputs)), 0)
    # At rest these pass nothing, yet they follow any motion that is large against their step.
    if isinstance(block, blocks.Quantiser | blocks.Backlash | blocks.RateLimiter):
        return Jacobian(np.eye(outputs), 0)
    if isinstance(block, blocks.Converter):
        return Jacobian(np.diag(1.0 * (np.abs(plan.memory.view(node, "u")) < block.limit)), 0)
    if isinstance(block, blocks.TransportDelay):
        return _channels([_pade(delay, pade) for delay in np.broadcast_to(block.delay, outputs)])
    if isinstance(block, blocks.PolynomialCompensator):
        taps = zip(node.prepared["weights"], node.prepared["strides"], strict=True)
        return _channels([_shift_register(*each) for each in taps])
    remembers = node.kernels.keys() & {"commit", "arrive"} and not node.continuous_states
    if node.breakpoints or (remembers and not node.sampled):
        raise node.error("its memory of past inputs cannot be linearised. Open the loop around it.")
    linear = None if node.sampled else stated_form(node)
    if linear is None:
        return _by_differences(plan, node)
    states = sum(plan.memory.view(node, name).size for name in node.continuous_states)
    matrix = np.zeros((states + outputs, states + inputs))
    np.add.at(matrix, (linear.rows, linear.columns), linear.values)
    return Jacobian(matrix, states)


def _pade(delay: float, order: int) -> tuple[Array, ...]:
    if not delay:
        return np.zeros((0, 0)), np.zeros((0, 1)), np.zeros((1, 0)), np.eye(1)
    A, B, C, D = delay_error(delay, order)
    return A, B, C, D + 1


def _shift_register(weights: Array, stride: int) -> tuple[Array, ...]:
    taps = np.zeros((1, stride * (len(weights) - 1) + 1))
    taps[0, ::stride] = weights
    size = taps.size - 1
    return np.eye(size, k=-1), np.eye(size, 1), taps[:, 1:], taps[:, :1]


def _channels(systems: list[tuple[Array, ...]]) -> Jacobian:
    from scipy.linalg import block_diag

    A, B, C, D = (block_diag(*parts) for parts in zip(*systems, strict=True))
    return Jacobian(np.block([[A, B], [C, D]]), len(A))


def _by_differences(plan: Plan, node: Node) -> Jacobian:
    """Run the block's kernels as Python, on copies of its fields."""
    roles = ("step", "output", "update", "commit") if node.sampled else ("output", "derivative")
    calls = [plan.binder.call(node, role) for role in roles if role in node.kernels]
    states = node.continuous_states
    if node.sampled:  # a kernel may keep its memory in any field that it can write
        writeable = [k for k, kind in node.fields.items() if isinstance(kind, State)]
        states = [k for k in writeable if plan.memory.view(node, k).dtype == float]
        states += node.outputs if "step" in node.kernels else []
    results = states if node.sampled else [f"{name}_dot" for name in states]
    before = {name: plan.memory.view(node, name) for name in (*node.fields, *results)}
    own = {name: values.copy() for name, values in before.items()}
    if (count := sum(own[name].size for name in states)) > MOST_NUMBERS:
        raise node.error(
            f"it remembers {count:,} numbers, and at most {MOST_NUMBERS} can be linearised."
        )
    point = np.concatenate([before[name].ravel() for name in (*states, *node.inputs)])
    ends = np.cumsum([own[name].size for name in (*states, *node.inputs)])

    def equations(tick: int) -> Callable[[Array], Array]:
        views = [View({**call.fields, **own, "tick": tick}) for call in calls]

        def evaluate(values: Array) -> Array:
            for name in own:
                own[name][...] = before[name]
            for name, part in zip((*states, *node.inputs), np.split(values, ends), strict=False):
                own[name][...] = part.reshape(own[name].shape)
            for call, view in zip(calls, views, strict=True):
                call.kernel(view)
            return np.concatenate([own[name].ravel() for name in (*results, *node.outputs)])

        return evaluate

    tick = max((int(call.fields.get("tick", 0)) for call in calls), default=0)
    with np.errstate(all="ignore"):
        matrix = _slopes(equations(tick + 1), point)
        if not np.isfinite(matrix).all():
            raise node.error("it has no finite slope here. Linearise at another state.")
        if count and any("tick" in call.fields for call in calls):
            later = _slopes(equations(tick + 2), point)
            if (np.abs(later - matrix) > 1e-4 * np.abs(matrix).max(axis=0)).any():
                raise node.error("its equations change from tick to tick. Open the loop around it.")
    return Jacobian(matrix, count)


def _slopes(function: Callable[[Array], Array], point: Array) -> Array:
    """Take central differences. Where a long one agrees with a short one, it has more digits."""

    def difference(k: int, step: float) -> Any:
        nudge = step * np.eye(1, len(point), k)[0]
        return (function(point + nudge) - function(point - nudge)) / (2 * step)

    columns, size = [], np.abs(function(point))
    for k, value in enumerate(point):
        step = _NUDGE * (abs(value) + 1e-3)
        short = difference(k, step)
        try:
            long = difference(k, step / _NUDGE)
        except Exception:  # so far away, a user's kernel may well fail
            long = short
        rounding = 1e-15 * size / step + 1e-10 * np.abs(short)
        columns.append(np.where(np.abs(long - short) <= rounding, long, short))
    return np.transpose(columns)
