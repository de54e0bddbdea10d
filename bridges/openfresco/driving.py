"""Starts a diagram as a specimen, with a drive in place of its inputs."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from typing import Any

from ...blocks.signals import Port
from ...diagrams.diagram import Diagram
from ...diagrams.lowering.ordering import downstream
from ...diagrams.lowering.plan import Plan
from ...diagrams.stored_options import options_for
from ...solvers.clocks import Clock, exact
from ...support import checks
from ...support.errors import DiagramError
from .rewinding import Drive, Rewindable

MOTIONS = ("displacement", "velocity", "acceleration")
MATRICES = ("stiffness", "damping", "mass")
USUAL_STEP = 0.01  # s, for a diagram with no clock and no step of its own
# The client decides when a test ends. So the run is as long as these limits on its logs allow.
MOST_ROWS, MOST_LOGGED = 10**7, 5 * 10**7  # the latter in numbers, which take no memory until used


def start(diagram: Diagram, given: Mapping[str, Any]) -> tuple[Rewindable, list[str], int]:
    """Return the run, the names of the motions that it reads, and its degrees of freedom."""
    if not isinstance(diagram, Diagram):
        raise DiagramError(f"Only a diagram can be served, not a {type(diagram).__name__}.")
    if "displacement" not in diagram._inputs or "force" not in diagram._outputs:
        raise DiagramError(
            'A specimen needs an input and an output, as from d.input("displacement") and '
            f"d.output(force=...). This diagram has the inputs {list(diagram._inputs)} and the "
            f"outputs {list(diagram._outputs)}."
        )
    for name in given:
        known = ("until", "step", "solver", "rtol", "atol", "seed", "parameters", "inputs")
        checks.choice("each option of a served run", name, (*known, "compiled", "fuse"))
    motions = [name for name in MOTIONS if name in diagram._inputs]
    options = options_for(diagram, given)
    step = options.pop("step", None)
    options["fuse"] = bool(options.get("fuse"))  # left to choose, it might compile in mid-test

    # A run of no length tells the widths and the clocks.
    brief: dict[str, Any] = options | {"until": 0, "step": step or USUAL_STEP}
    look = Diagram.start(diagram, **brief)
    analysis = look._plan.analysis
    size = _degrees_of_freedom(look._plan, motions)
    if unfed := look._unfed - {*motions}:
        raise DiagramError(
            f"The link feeds only {', '.join(MOTIONS)}. Give the input {min(unfed)!r} a default."
        )
    periods = [
        schedule.period
        for node in analysis.nodes
        for schedule in (node.clock, node.breakpoints)
        if isinstance(schedule, Clock) and len(schedule.offsets) == 1
    ]
    step = step or min(periods, default=USUAL_STEP)
    columns = 1 + sum(wire.width for wire in analysis.netlist.logs.values())
    rows = min(MOST_ROWS, MOST_LOGGED // columns)
    until = rows * min([*periods, exact(step)])
    if given.get("until") is not None:  # the last instant of a run has no updates, so add one
        until = exact(checks.positive("until (s)", given["until"])) + exact(step)

    driven, name = _with_drive(diagram, motions, size)
    run = Rewindable(
        driven, dataclasses.replace(look._options, until=until, step=step), look._given, False
    )
    run.drive = name
    run.feed(**{k: v for k, v in (options.get("inputs") or {}).items() if k not in motions})
    return run, motions, size


def _degrees_of_freedom(plan: Plan, motions: list[str]) -> int:
    netlist = plan.analysis.netlist
    size = netlist.externals["displacement"].widths["y"]
    widths = {name: netlist.externals[name].widths["y"] for name in motions}
    for name, width in (widths | {"force": netlist.logs["force"].width}).items():
        if width != size:
            raise DiagramError(
                f"{name} has width {width}, and displacement has width {size}. Each needs one "
                'channel for each degree of freedom, as from d.input("displacement", width).'
            )
    return size


def _with_drive(diagram: Diagram, motions: list[str], size: int) -> tuple[Diagram, str]:
    """Return a copy in which the inputs for motions are ordinary blocks, fed by a `Drive`."""
    driven = diagram._snapshot()
    for name in driven._outputs:  # which are read through their logs
        driven._logs.pop(name, None)
    ports = [driven._inputs.pop(name) for name in motions]
    drive = Diagram.add(driven, Drive(size * len(motions)))
    for k, (name, port) in enumerate(zip(motions, ports, strict=True)):
        Diagram.add(driven, port, driven._free_name(name, driven._placements))
        Diagram.connect(driven, drive[k * size : (k + 1) * size], Port(port, "u"))
    return driven, driven._names[drive]


def sampling_clock(run: Rewindable) -> Clock | None:
    """Return the slowest clock through which the force follows the motion at the same instant."""
    plan = run._plan
    moved = downstream([plan.named[run.drive]], plan.analysis.order)
    clocks, pending = [], [plan.analysis.netlist.logs["force"]]
    while pending:
        if (wire := pending.pop()) in moved:
            moved.remove(wire)
            pending += wire.node.wires(wire.node.feedthrough[wire.port])
            clocks += [wire.node.timing] if isinstance(wire.node.timing, Clock) else []
    return max(clocks, key=lambda clock: clock.period, default=None)


def irreversible_block(run: Rewindable) -> str:
    """Return a block that may act outside the run, so that no move of it can be taken back."""
    plan = run._plan
    opened = [node for node in plan.nodes if node.touches_world]
    return next(
        (node.label for node in [*opened, *plan.rigs] if node in opened or node.is_users), ""
    )
