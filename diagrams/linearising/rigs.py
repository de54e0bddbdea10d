"""Keeps linearising, which sends trial inputs, from opening a block that may drive a rig."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from ...solvers.kernels.bytecode import assigns_to_self
from ...support.errors import ShakeloopWarning
from ..lowering.nodes import Node
from ..running.simulation import Simulation
from ..running.world import World

NEEDS_OPENING = (
    "it needs its open(), so it may drive a rig, and linearising would send it trial inputs. "
    "Put a model of it in its place."
)
_MAY_DRIVE = (
    "it has open() or close(), so it may drive a rig. Linearising does not open it, but runs its "
    "equations, and may give them trial inputs. If they move anything, put a model in its place."
)


@contextmanager
def with_rigs_unopened(run: Simulation) -> Iterator[None]:
    """Let a run open only models. A block with only `close` is closed after the last trial."""
    touching = [node for node in run._plan.nodes if node.touches_world]
    rigs = [node for node in touching if not node.block._opens_a_model]
    for node in rigs:
        if _needs_opening(node):
            raise node.error(NEEDS_OPENING)
    # The others are not refused, since such methods may be just the names of a script's own steps.
    for node in rigs:
        warnings.warn(str(node.error(_MAY_DRIVE)), ShakeloopWarning, stacklevel=6)
    run._world = World(run._steering, [node for node in touching if node.block._opens_a_model])
    parking = World(run._steering, [node for node in rigs if "open" not in node.kernels])
    parking.open()
    failure = None
    try:
        yield
    except Exception as cause:
        failure = cause
        raise
    finally:
        if error := parking.close(failure):
            raise error


def _needs_opening(node: Node) -> bool:
    """Tell whether its `open` gives it something, such as a link, or uses its ports or states."""
    if "open" not in node.kernels:
        return False
    uses_fields = not node.uses["open"].isdisjoint(node.fields)
    return uses_fields or assigns_to_self(node.kernels["open"].__code__)
