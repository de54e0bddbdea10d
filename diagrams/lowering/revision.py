"""Gives a running plan new parameters in place, where they change numbers and nothing else.

The cost is then that of the changed blocks and their linear groups, and not of the whole diagram.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ...blocks.base import Block
from ...blocks.fields import State
from . import timing, widths
from .analysis import prepare
from .memory import shape_of
from .nodes import Node
from .plan import Plan


def revise(plan: Plan, blocks: Mapping[str, Block], modes: Mapping[str, Any], keep: bool) -> bool:
    """Tell whether the plan can take these blocks and modes. If so, and to `keep`, it does."""
    if not blocks.keys() <= plan.named.keys():  # a composite block has no node of its own
        return False
    before = {plan.named[name]: dict(vars(plan.named[name])) for name in blocks}
    try:
        if not all(_refit(plan, node, blocks[node.name], modes.get(node.name)) for node in before):
            return False
        calls = [(node, *each) for node in before for each in plan.binder.calls_of(node).items()]
        fields = {call: plan.binder.fields(node, role) for node, role, call in calls}
        if not all(plan.loop.fits(*each) for each in fields.items()):
            return False
        groups = list(plan.linear_groups)
        for k, (group, steps) in enumerate(zip(groups, plan.exact_steps, strict=True)):
            new = group if before.keys().isdisjoint(group.forms) else group.again(before)
            if new is None:
                return False
            if new is not group:
                groups[k] = new
                for old, fresh in zip(steps, plan.exact_step(new), strict=True):
                    if old.call.kernel is not fresh.call.kernel:
                        return False
                    fields[old.call] = dict(fresh.call.fields)
        if keep:
            for call, given in fields.items():
                plan.loop.rebind(call, given)
                plan.fusion.review(call)
            plan.linear_groups = groups
            before.clear()
        return True
    finally:
        for node, attributes in before.items():
            vars(node).update(attributes)


def _refit(plan: Plan, node: Node, block: Block, mode: Any) -> bool:
    """Put a block in a node, and tell whether the node keeps its place in the plan."""
    outline = _outline(node)
    node.hold(block)
    if list(node.fields) != list(outline[0]):
        return False
    node.uses, node.feedthrough, node.widths = {}, {}, dict(node.widths)
    timing.read_kernels([node])
    widths.size(node)
    if _outline(node) != outline:
        return False
    widths.check(node)
    node.setup = type(node.setup)(**vars(node.setup) | {"mode": mode})
    prepare(node)
    states = (name for name, kind in node.fields.items() if isinstance(kind, State))
    return all(shape_of(node, name) == plan.memory.view(node, name).shape for name in states)


def _outline(node: Node) -> tuple[Any, ...]:
    """Return all that the layout of a plan takes from a block."""
    block = node.block
    fields = {k: (type(kind), getattr(kind, "default", None)) for k, kind in node.fields.items()}
    when = (node.clock, node.breakpoints, block.holds(True), block.holds(False))
    return fields, when, node.kernels, node.uses, node.feedthrough, node.widths, block.compiled
