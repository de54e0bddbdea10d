"""Brings a compiled run back to Python in time for progress and Ctrl-C, however slow its steps.

Python handles a signal only between its own instructions. So a thread asks each run to return at
its next instant. If a single step takes long, the loops inside it call back instead.
"""

from __future__ import annotations

# `signal` wraps this, and its search of an enum for each handler is a third of a short advance.
import _signal
import ctypes
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from types import FrameType
from typing import Any, Self

import numpy as np

BEAT = 0.05  # s between returns to Python
GRACE = 0.4  # s after Ctrl-C, in which a step may still end so that the run can be resumed
LONG_STEP = 2.0  # s, after which a step is reported
_IDLE_BEATS = 20  # after which the thread ends

_lock = threading.Lock()
_watches: set[Watch] = set()
_thread: threading.Thread | None = None
_here = threading.local()


class Watch:
    """Watches over a run in this thread, and turns Ctrl-C into a request that it can grant safely.

    `flag` is the cell that asks the run to return. `report` is told of a step that takes long,
    with the key of the kernel and the place of the loop.
    """

    def __init__(self, flag: np.ndarray, report: Callable[[int, int], None]) -> None:
        self.flag = flag
        self.raised: BaseException | None = None  # why a loop was broken off
        self._report: Callable[[int, int], None] | None = report
        self._returned = time.perf_counter()
        self._pressed: float | None = None
        self._handler: Any = None

    def __enter__(self) -> Self:
        global _thread
        self._outer, _here.watch = current(), self  # a Python block may run a diagram itself
        in_main = threading.current_thread() is threading.main_thread()
        if in_main and callable(_signal.getsignal(signal.SIGINT)):
            self._handler = _signal.signal(signal.SIGINT, self._press)
        with _lock:
            _watches.add(self)
            if _thread is None:
                _thread = threading.Thread(target=_beat, name="shakeloop watchdog", daemon=True)
                _thread.start()
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        with _lock:
            _watches.discard(self)
        _here.watch, self._report = self._outer, None  # or the thread would keep the run alive
        if self._handler is not None:
            _signal.signal(signal.SIGINT, self._handler)
        if kind is None:
            self.returned()

    def returned(self) -> None:
        """Note that the run is between steps, and let a waiting Ctrl-C take its course."""
        self.flag[...] = 0
        self._returned = time.perf_counter()
        if self._pressed is not None:
            self._pass_on(None)

    def _pass_on(self, frame: FrameType | None) -> None:
        self._pressed = None
        self._handler(signal.SIGINT, frame)

    def _press(self, number: int, frame: FrameType | None) -> None:
        self.flag[...] = 1
        if self._pressed is None:
            self._pressed = time.perf_counter()
        elif frame and not _would_be_lost(frame):  # a Python block is slow, or hangs
            self._pass_on(frame)

    @property
    def _overdue(self) -> bool:
        return self._pressed is not None and time.perf_counter() - self._pressed > GRACE

    def _nudge(self) -> None:
        """Ask the run to return. This is called from the watchdog's thread."""
        self.flag[...] = 1
        if time.perf_counter() - self._returned > 2 * BEAT:
            LINE[0] = 1
        if self._overdue:  # press again, for the sake of a Python block
            if sys.platform == "win32":
                signal.raise_signal(signal.SIGINT)
            else:
                signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)

    def _in_loop(self, kernel: int, place: int) -> None:
        if self._overdue:
            self._pass_on(None)
        if self._report and time.perf_counter() - self._returned > LONG_STEP:
            report, self._report = self._report, None
            report(kernel, place)


def current() -> Watch | None:
    """Return the watch over the run in this thread."""
    return getattr(_here, "watch", None)


def _would_be_lost(frame: FrameType) -> bool:
    """ctypes drops what a callback raises, and our own steps should not be left half done."""
    module = str(frame.f_globals.get("__name__"))
    return module.startswith(("shakeloop.solvers", "shakeloop.diagrams"))


def _beat() -> None:
    global _thread
    idle = 0
    while True:
        time.sleep(BEAT)
        with _lock:
            idle = 0 if _watches else idle + 1
            if idle > _IDLE_BEATS:
                _thread = None
                return
            for watch in _watches:
                watch._nudge()


def _forget_thread() -> None:
    """A forked process has only the thread that forked."""
    global _lock, _thread
    _lock, _thread = threading.Lock(), None
    _watches.clear()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_forget_thread)


@ctypes.CFUNCTYPE(None, ctypes.c_int64, ctypes.c_int64, ctypes.POINTER(ctypes.c_int64))
def _answer(kernel: int, place: int, carry_on: Any) -> None:
    LINE[0] = 0
    if watch := current():
        try:
            watch._in_loop(kernel, place)
        except BaseException as error:
            watch.raised = error
            return
    carry_on[0] = 1


# What compiled loops look at: a flag, and the function to call while that is set.
LINE = np.array([0, ctypes.cast(_answer, ctypes.c_void_p).value], np.int64)
