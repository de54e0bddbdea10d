"""Finds the parameters that an export can leave to be changed: those read as they are.

Each is tried with other values, near and far. It is tunable if that changes nothing but copies of
itself. The far ones find a threshold in a block's `prepare`.
"""

from __future__ import annotations

import dataclasses
import math
import warnings
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from ....blocks import reference
from ....blocks.base import Block
from ....blocks.parameters import read_only
from ....diagrams.lowering.nodes import Node
from ....diagrams.lowering.plan import Plan
from ....diagrams.lowering.revision import revise
from ....diagrams.wiring import changes
from ....solvers.fusion.image import places
from ....solvers.kernels import Call
from ....support.errors import ParameterError
from .unit import Variable, indices

MOST_ELEMENTS = 64  # of a parameter; a longer one is a table
_FAR = (0.1, 10, 1e-3, 1e3, 1e-12, 1e12)  # factors on a value, which are tried with either sign
_Field = tuple[Call, str]
_Value = float | np.ndarray


class _Tunable(NamedTuple):
    name: str
    path: changes.Path
    value: _Value
    other: _Value  # a value that it can take too
    fields: set[_Field]  # which hold it
    takes_zero: bool


def tunables(plan: Plan) -> list[Variable]:
    """Return each tunable number. The plan is left as it was, but with new arrays of parameters."""
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        found = [(node, each) for node in plan.nodes if node.named for each in _of(plan, node)]
    return [variable for node, each in found for variable in _variables(plan, node, each)]


def _of(plan: Plan, node: Node) -> list[_Tunable]:
    found = [each for number in _numbers(node) if (each := _tried(plan, node, *number))]
    if len(found) > 1:
        try:  # a product of two that are zero changes only if both do
            changed = _changed_by(plan, node, {each.path: each.other for each in found})
        except ParameterError:
            return found
        if changed is None or changed.keys() != set().union(*(each.fields for each in found)):
            return []
    return found


def _numbers(node: Node) -> Iterator[tuple[str, changes.Path, _Value]]:
    block = node.block
    paths = {
        **{field.name: (field.name,) for field in dataclasses.fields(block)},
        **block.aliases(),
    }
    initial = (getattr(kind, "initial", None) for kind in node.fields.values())
    fixed = {"rate", "offset", *(name for name in initial if isinstance(name, str))}
    for name, path in paths.items():
        value: Any = block
        for key in path:
            value = value.get(key) if isinstance(value, Mapping) else getattr(value, key, None)
        if value is None:  # a function's argument, which has been left at its default
            value = node.prepared.get(f"parameter_{name}")
        if isinstance(value, list | tuple) and all(type(each) in (int, float) for each in value):
            value = np.array(value, float)
        is_array = isinstance(value, np.ndarray | np.floating) and value.dtype == float
        if not (is_array or type(value) in (int, float)) or name in fixed:
            continue
        if 0 < np.size(value) <= MOST_ELEMENTS and np.isfinite(np.asarray(value, float)).all():
            yield name, path, value


def _tried(plan: Plan, node: Node, name: str, path: changes.Path, value: _Value) -> _Tunable | None:
    """Return a parameter with the fields that hold it, unless anything else depends on it."""
    before, found = _held(plan, node), None
    size = value + (value == 0)
    near = (1.25 * value + 0.0625, 0.75 * value - 0.03125 * (value == 0))
    for other in (*near, *(sign * k * size for k in _FAR for sign in (1, -1)), 0.0 * size):
        if _same(other, value):
            continue
        try:
            changed = _changed_by(plan, node, {path: other})
        except ParameterError:  # it is out of range
            continue
        only_copies = changed and all(
            isinstance(key[0], Call) and _is(before[key], value) and _is(new, other)
            for key, new in changed.items()
        )
        if changed and only_copies and (not found or found.fields == changed.keys()):
            found = found or _Tunable(name, path, value, other, set(changed), True)
        elif found and not np.any(other):  # a delay of zero, say, is another kind of block
            if changed is None and _loses_feedthrough(node, _with(node, {path: other})):
                return found
            return found._replace(takes_zero=False) if np.size(value) == 1 else None
        else:
            return None
    return found


def _loses_feedthrough(node: Node, block: Block) -> bool:
    """Tell whether a block waits for fewer inputs, as with no gain. Its order then holds."""
    old, new = (
        {(port, name) for port in node.outputs for name in each.feedthrough(port) or ()}
        for each in (node.block, block)
    )
    return new < old


def _with(node: Node, values: Mapping[changes.Path, _Value]) -> Block:
    wanted = [(changes.Target(node.name, path, False, node.block), v) for path, v in values.items()]
    try:
        return changes.changed(wanted, running={})[node.name]
    except Exception as error:  # a user's `check` may raise anything
        raise ParameterError(str(error)) from None


def _changed_by(
    plan: Plan, node: Node, values: Mapping[changes.Path, _Value]
) -> dict[Any, Any] | None:
    """Return the fields that new parameters change, or None if they change more than fields."""
    block, groups, before = node.block, plan.linear_groups, _held(plan, node)
    new = {node.name: _with(node, values)}
    try:
        if not revise(plan, new, plan.analysis.modes, keep=True):
            return None
    except Exception:  # whatever the block raises, it has worked something out from them
        return None
    after, regrouped = _held(plan, node), plan.linear_groups != groups
    revise(plan, {node.name: block}, plan.analysis.modes, keep=True)
    if regrouped or after.keys() != before.keys():
        return None
    return {key: after[key] for key in before if not _same(before[key], after[key])}


def _held(plan: Plan, node: Node) -> dict[tuple[Any, str], Any]:
    """Return the fields of a block's calls, and the initial values that it has prepared."""
    calls = [call for call in plan.binder.calls_of(node).values() if call in plan.loop.links]
    held = {(call, name): value for call in calls for name, value in call.fields.items()}
    return held | {(None, k): v for k, v in node.prepared.items() if k in node.fields}


def _same(a: Any, b: Any) -> bool:
    return bool(np.array_equal(a, b, equal_nan=True) if isinstance(a, np.ndarray) else a == b)


def _is(field: Any, value: _Value) -> bool:
    """Tell whether a field is a parameter itself, or one number repeated for each channel."""
    fits = np.size(value) == 1 or np.shape(field) == np.shape(value)
    return np.asarray(field).dtype == float and fits and bool(np.all(field == value))


def _variables(plan: Plan, node: Node, tunable: _Tunable) -> Iterator[Variable]:
    arrays, links = [], plan.loop.links
    for call, field in sorted(tunable.fields, key=lambda key: (links[key[0]].start, key[1])):
        held, place = call.fields[field], dict(places(links[call]))[field]
        if isinstance(held, np.ndarray):  # a copy of the block may have the same array
            plan.loop.rebind(call, {**call.fields, field: (own := read_only(held.copy()))})
            arrays.append(own.reshape(-1))
        else:
            arrays.append(plan.loop.arena[place : place + 1])
    starts = np.ravel(tunable.value).astype(float).tolist()
    unit, low, high = _stated(node, tunable.name)
    if not tunable.takes_zero:
        least = math.ulp(0)
        low, high = (max(low, least), high) if starts[0] > 0 else (low, min(high, -least))
    for k, index in enumerate(indices(np.shape(tunable.value))):
        if index:
            cells = tuple(array[k : k + 1] for array in arrays)
        else:
            cells = tuple(array[i : i + 1] for array in arrays for i in range(len(array)))
        yield Variable(f"{node.name}.{tunable.name}", index, unit, cells, starts[k], low, high)


def _stated(node: Node, name: str) -> tuple[str, float, float]:
    """Return the unit and the range that a block's help gives for a parameter."""
    for parameter in reference.describe(node.kind).parameters:
        if parameter.name == name and (limits := parameter.range):
            low, high = float(limits.low), float(limits.high)
            if not limits.ends_allowed:
                low = math.nextafter(low, high) if math.isfinite(low) else low
                high = math.nextafter(high, low) if math.isfinite(high) else high
            return parameter.unit, low, high
        if parameter.name == name:
            return parameter.unit, -math.inf, math.inf
    return "", -math.inf, math.inf
