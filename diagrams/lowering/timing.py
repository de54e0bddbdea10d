"""Works out what each block depends on at an instant, and when it runs."""

from __future__ import annotations

from collections.abc import Hashable

from ...blocks import roles
from ...blocks.fields import Guard
from ...solvers.clocks import Clock
from ...solvers.kernels.attributes import ANY_NAME, attributes_used
from .nodes import CONSTANT, CONTINUOUS, HELD, Habits, Node, Timing
from .widths import Flow

_NEEDS_TICKS = frozenset({"tick", "stream"})


def read_kernels(nodes: list[Node]) -> None:
    """Find each node's kernels, its continuous states, and the feedthrough of each output."""
    first_of: dict[Hashable, Node] = {}  # nodes that are alike, and so need one reading
    read: dict[Hashable, frozenset[str]] = {}
    for node in nodes:
        block = node.block
        node.kernels = dict(block.kernels())
        if node.only_logged:  # it must not end a solver's step
            node.kernels = {k: v for k, v in node.kernels.items() if k not in roles.ENDS_STEPS}
        likeness = (node.kind, node.declared, node.named, *node.kernels.items(), *vars(block))
        if (first := first_of.setdefault(likeness, node)) is node:
            for kernel in node.kernels.values():
                if (kernel, node.kind) not in read:
                    read[kernel, node.kind] = attributes_used(kernel, node.kind)
            _read(node, {role: read[kernel, node.kind] for role, kernel in node.kernels.items()})
        else:
            node.uses, node.habits = first.uses, first.habits
            node.continuous_states = first.continuous_states
        node.clock, node.breakpoints = block.clock(), block.breakpoints()
        _check_clock(node)
        _find_feedthrough(node)


def _read(node: Node, uses: dict[str, frozenset[str]]) -> None:
    own = vars(node.block)
    for role, names in uses.items():
        if ANY_NAME in names:
            uses[role] |= {*node.fields, *own, *(f"{x}_dot" for x in node.states)}
    node.uses = uses
    derived = uses.get("derivative", frozenset())
    node.continuous_states = [name for name in node.states if f"{name}_dot" in derived]
    named = frozenset().union(*uses.values())
    wants_dt = "dt" in named and not hasattr(node.kind, "dt") and "dt" not in own
    wants_dt &= not node.plays(("derivative", "commit"))
    node.habits = Habits(
        reads_time=any("t" in uses[role] for role in uses if role not in roles.OUTSIDE_TIME),
        counts_ticks=not named.isdisjoint(_NEEDS_TICKS),
        takes_steps=node.plays(roles.NEEDS_CLOCK) or wants_dt,
        remembers=node.plays(roles.REMEMBERS),
    )
    _check_kernels(node)


def _find_feedthrough(node: Node) -> None:
    mentioned = node.uses.get("step") or node.uses.get("output", frozenset())
    inferred = tuple(filter(mentioned.__contains__, node.inputs))
    stated = "output" in node.kernels and node.vouches("feedthrough", "output")
    for port in node.outputs or [""]:  # "" stands for a sink's call
        declared = node.block.feedthrough(port) if port and stated else None
        if declared and (unknown := set(declared) - node.inputs.keys()):
            raise node.error(f"the feedthrough of {port!r} names no input: {sorted(unknown)}.")
        node.feedthrough[port] = inferred if declared is None else tuple(declared)


def _check_kernels(node: Node) -> None:
    given = node.kernels.keys()
    if "step" in given and given & {"output", "update", "derivative"}:
        raise node.error("step() replaces output() and update(). Define one or the other.")
    if node.outputs and given.isdisjoint(roles.SETS_OUTPUTS) and node.named:
        raise node.error("it has outputs, so it needs an output() or step() method that sets them.")
    if "derivative" in given and not node.continuous_states:
        raise node.error("derivative() must set self.x_dot for some State named x.")
    if given & {"crossing", "on_crossing"} and not (has(node, Guard) and "crossing" in given):
        raise node.error("a crossing needs a Guard field, and a crossing() method that sets it.")


def _check_clock(node: Node) -> None:
    if "derivative" in node.kernels and (node.clock or node.triggered):
        raise node.error(
            "it has continuous states, so it takes no rate or trigger. Sample its output with "
            "a ZeroOrderHold."
        )
    if node.clock and node.triggered:
        raise node.error("a trigger is its clock, so it takes no rate. Remove one of them.")


def has(node: Node, kind: type) -> bool:
    return any(isinstance(declared, kind) for declared in node.fields.values())


def output_is_gated(node: Node) -> bool:
    """Outputs that follow from frozen states need no gate, so they may decide their own enable."""
    of_states = node.continuous_states and not any(node.feedthrough.values())
    return node.gate is not None and not (of_states and not node.habits.reads_time)


def is_wire(node: Node) -> bool:
    return node.block.only_selects and node.gate is None and "u" in node.sources


def infer_timing(nodes: list[Node], flow: Flow | None = None) -> None:
    """Pass clocks downstream. A block with no memory runs when its inputs change."""
    for node in nodes:
        counts_ticks = node.habits.counts_ticks and node.breakpoints is None
        node.sampled = node.habits.takes_steps or counts_ticks or node.clock is not None

    def visit(node: Node) -> bool:
        before, node.timing = node.timing, node.clock or _inherited(node)
        return node.timing is not before and node.timing != before

    (flow or Flow(nodes)).settle(visit)
    for node in nodes:
        if node.sampled and not node.triggered and not isinstance(node.timing, Clock):
            raise node.error(
                "it is sampled, but its inputs do not come from one clock that it could take. "
                "Give it a rate."
            )
        if node.declared.has_alarm and isinstance(node.timing, Clock):
            raise node.error("a sampled block cannot set an Alarm. Remove its rate.")


def _inherited(node: Node) -> Timing | Clock:
    if node.triggered:
        return HELD
    given = {wire.node.timing for wire in node.sources.values()}
    given.discard(CONSTANT)
    inputs_hold = CONTINUOUS not in given
    timing: Timing | Clock = HELD if inputs_hold else CONTINUOUS
    if len(given) <= 1:
        timing = given.pop() if given else CONSTANT
    if node.sampled:
        return timing
    if node.continuous_states or node.breakpoints or node.habits.reads_time:
        timing = CONTINUOUS
    inputs_hold &= not node.was_traced
    holds = node.block.holds(inputs_hold) and node.vouches("holds", "output")
    if not node.block.inherits_clock or (timing is CONTINUOUS and holds):
        return HELD if holds else CONTINUOUS
    remembers = node.gate is not None or node.habits.remembers
    return HELD if timing is CONSTANT and remembers else timing
