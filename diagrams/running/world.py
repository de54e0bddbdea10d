"""Opens the blocks that touch the world before a run's first instant, and closes them after it."""

from __future__ import annotations

import warnings
import weakref

from ...solvers.kernels.interpreter import View
from ...support.errors import ShakeloopWarning, SimulationError
from ..lowering import faults
from ..lowering.nodes import Node
from .steering import Steering


class World:
    """Calls each block's `open` once and then its `close` once, in the opposite order.

    A run that is dropped half way is closed when it is collected, or else when Python exits.
    """

    def __init__(self, steering: Steering, nodes: list[Node]) -> None:
        self._steering = steering
        self._waiting = [node.name for node in nodes if node.touches_world]
        self.is_touched = bool(self._waiting)
        self._opened: list[str] = []
        if self.is_touched:
            weakref.finalize(self, _close_dropped, steering, self._opened)

    def open(self) -> None:
        """Open the blocks that are not open yet. One whose `open` raises is never closed."""
        while self._waiting:
            name = self._waiting.pop(0)
            _call(self._steering, name, "open")
            self._opened.append(name)

    def close(self, failure: BaseException | None) -> SimulationError | None:
        """Close every open block, whatever the others do.

        If any of them fails, return one error that tells of all, after the run's own `failure`.
        """
        self._waiting.clear()
        errors = _close(self._steering, self._opened)
        if not errors:
            return None
        told = [failure, *errors] if failure else errors
        error = SimulationError("\n".join(map(str, told)), errors[0].block)
        error.__cause__ = errors[0].__cause__
        return error


def _call(steering: Steering, name: str, role: str) -> None:
    node = steering.plan.named[name]
    if role in node.kernels:
        call = steering.plan.binder.call(node, role)
        try:
            call.kernel(View(call.fields, opening=role == "open"))
        except Exception as cause:
            raise faults.raised(node, call, cause) from cause


def _close(steering: Steering, opened: list[str]) -> list[SimulationError]:
    errors: list[SimulationError] = []
    try:
        while opened:
            try:
                _call(steering, opened.pop(), "close")
            except SimulationError as error:
                errors.append(error)
    finally:
        if opened:  # Ctrl-C broke one off, and the other actuators must still be parked
            _close(steering, opened)
    return errors


def _close_dropped(steering: Steering, opened: list[str]) -> None:
    for error in _close(steering, opened):
        warnings.warn(str(error), ShakeloopWarning, stacklevel=1)
