"""Puts the engine's failures into words that name a block."""

from __future__ import annotations

import traceback

import numpy as np

from ...solvers.kernels import Call
from ...solvers.kernels.doubts import GENERATED
from ...solvers.kernels.primitives import Fault
from ...support.errors import ShakeloopError, SimulationError
from .memory import EXACT, GUARDS, ODE, Memory
from .nodes import Node
from .ordering import Evaluation, Loop, flattened

_NOT_USERS = ("shakeloop", "numpy", "scipy", "numba")


def at_block(node: Node, message: str) -> SimulationError:
    return SimulationError(f"In {node.label} ({node.line}), {message}", node.name)


def raised(node: Node | None, call: Call, cause: BaseException | None) -> SimulationError:
    """Describe what a kernel raised, with the innermost line of the user's own."""
    if node is None:
        return SimulationError("A signal's handler broke off a step.")
    if cause is None:
        return at_block(
            node, f"{call.kernel.__name__}() failed. Run with compiled=False to see why."
        )
    places = [
        f"{frame.f_code.co_filename}:{line}"
        for frame, line in traceback.walk_tb(cause.__traceback__)
        if str(frame.f_globals.get("__name__")).partition(".")[0] not in _NOT_USERS
        and frame.f_code.co_filename != GENERATED
    ]
    place = f" at {places[-1]}" if places else ""
    if isinstance(cause, ShakeloopError):
        return at_block(
            node, f"{place[1:]}, {cause}" if place and not isinstance(cause, Fault) else str(cause)
        )
    return at_block(node, f"{call.kernel.__name__}() raised {cause!r}{place}.")


def suspect_outputs(order: list[Evaluation | Loop]) -> list[tuple[str, Node, str]]:
    """Return each output as it is computed, since the first that is not finite is to blame."""
    return [("output", *wire) for step in flattened(order) for wire in step.wires() if wire.port]


def non_finite(memory: Memory, order: list[Evaluation | Loop]) -> SimulationError | None:
    """Blame a state if one is not finite, and otherwise the first such signal to be computed."""
    regions = [ODE, EXACT, *memory.ticked(of_states=True)]
    suspects = [("state", *key) for region in regions for key in memory.members[region]]
    suspects += suspect_outputs(order)
    for kind, node, name in suspects:
        values = memory.view(node, name)
        if not np.isfinite(values).all():
            value = values[~np.isfinite(values)][0]
            return at_block(
                node,
                f"{kind} {name!r} became {value}. Look for an unstable loop, a division by zero, "
                "or a function outside its domain.",
            )
    return None


def stalled(memory: Memory, order: list[Evaluation | Loop], index: int) -> SimulationError:
    node, name = memory.owner(ODE, index)
    return non_finite(memory, order) or at_block(
        node,
        f"no step is short enough to follow state {node.state_name(name)!r}. It may be growing "
        "without bound. If not, try solver='stiff' or a looser atol.",
    )


def chatter(memory: Memory, index: int) -> SimulationError:
    return at_block(
        memory.owner(GUARDS, index)[0],
        "crossings follow one another without time moving on. Give the switch some hysteresis, "
        "sample it, or smooth it.",
    )


def unsolved(loop: Loop) -> SimulationError:
    nodes = [evaluation.node for evaluation in loop.evaluations]
    node = next((node for node in nodes if node.named), nodes[0])
    return SimulationError(
        f"The algebraic loop {loop} ({node.line}) has no single solution that could be found. "
        "Change its gain, or break it with a state, a filter or a UnitDelay.",
        node.name,
    )
