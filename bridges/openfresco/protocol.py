"""The messages of OpenFresco's protocol, as OpenSees's GenericClient and Adapter have them.

The client opens with eleven int32, its `Sizes`. Each later message is one frame of float64. The
first cell of a client's frame is a `Command`, and only a request gets a frame in reply.
"""

from __future__ import annotations

import math
import os
import select
import socket
import struct
import sys
import time
from collections.abc import Mapping
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from ...support.checks import Array
from ...support.errors import SimulationError

QUANTITIES = ("displacement", "velocity", "acceleration", "force", "time")
USUAL_FRAME = 256  # cells
MOST_FRAME = 2**22  # which holds the stiffness of 2048 degrees of freedom
AWAKE = 2e-4  # s, for which a side looks for the next frame before it sleeps
MOST_WAIT = 1e6  # s. Sockets refuse a timeout that is far longer

# OpenSees holds a frame back until the last is acknowledged (Nagle's algorithm), and a receiver
# delays that by 40 ms unless it replies, or is told not to. Only Linux can be told.
_QUICK_ACK = getattr(socket, "TCP_QUICKACK", None)


class Command(IntEnum):
    TRIAL = 3
    COMMIT = 5
    MEASURED = 6
    DISPLACEMENT = 7
    VELOCITY = 8
    ACCELERATION = 9
    FORCE = 10
    TIME = 11
    INITIAL_STIFFNESS = 12
    STIFFNESS = 13
    DAMPING = 14
    MASS = 15
    QUIT = 99


class LinkError(SimulationError):
    """The other side has gone, has fallen silent, or does not keep to the protocol."""


class NeverSpoke(LinkError):
    """The other side left without a byte, as one does that only looks whether a port is open."""


class Sizes(NamedTuple):
    """The cells that each quantity takes in a trial and in a reply, and those of a whole frame."""

    commanded: Mapping[str, int]
    measured: Mapping[str, int]
    frame: int

    def numbers(self) -> list[int]:
        sides = self.commanded, self.measured
        return [side.get(name, 0) for side in sides for name in QUANTITIES] + [self.frame]


def places(sizes: Mapping[str, int], first: int) -> dict[str, slice]:
    """Return where each quantity that is present lies in a frame."""
    found = {}
    for name in QUANTITIES:
        if size := sizes.get(name, 0):
            found[name] = slice(first, first + size)
            first += size
    return found


def _limit_waits(connection: socket.socket, seconds: float) -> None:
    """Python's own timeout polls before each call, which is a fifth of a step on loopback."""
    if sys.platform != "linux":
        connection.settimeout(seconds)
        return
    connection.setblocking(True)
    timeval = struct.pack("ll", *divmod(math.ceil(seconds * 1e6), 10**6))
    for option in (socket.SO_RCVTIMEO, socket.SO_SNDTIMEO):
        connection.setsockopt(socket.SOL_SOCKET, option, timeval)


class Channel:
    """A connection that carries whole messages. `peer` names the other side in errors."""

    def __init__(self, connection: socket.socket, peer: str, timeout: float) -> None:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        _limit_waits(connection, timeout)
        self._connection, self._peer, self._timeout = connection, peer, timeout
        self._heard = False
        if sys.platform == "linux":
            self._poll = select.poll()
            self._poll.register(connection, select.POLLIN)
        self._owes_ack = False

    def close(self) -> None:
        self._connection.close()

    def send_sizes(self, sizes: Sizes) -> None:
        self.send(np.array(sizes.numbers(), np.int32))

    def receive_sizes(self) -> Sizes:
        numbers = np.empty(2 * len(QUANTITIES) + 1, np.int32)
        self.receive(numbers)
        *counts, frame = numbers.tolist()
        commanded, measured = counts[: len(QUANTITIES)], counts[len(QUANTITIES) :]
        if min(counts) < 0 or not max(1 + sum(commanded), sum(measured)) <= frame <= MOST_FRAME:
            raise LinkError(
                f"{self._peer} opened with {numbers.tolist()}, which are not the sizes of "
                f"OpenFresco's protocol, with a frame of at most {MOST_FRAME:,} numbers. Connect a "
                "genericClient element over plain TCP, without -ssl or -udp."
            )
        sides = (dict(zip(QUANTITIES, side, strict=True)) for side in (commanded, measured))
        return Sizes(next(sides), next(sides), frame)

    def send(self, message: Array | np.ndarray) -> None:
        try:
            self._connection.sendall(message.data)
            self._owes_ack = False
        except OSError as error:
            raise self._broken(error) from None

    def receive(self, message: Array | np.ndarray) -> None:
        """Fill `message` with the next one."""
        missing = message.data.cast("B")
        while missing:
            try:
                if self._owes_ack and _QUICK_ACK is not None:
                    self._connection.setsockopt(socket.IPPROTO_TCP, _QUICK_ACK, 1)
                count = self._read_into(missing)
            except OSError as error:
                raise self._broken(error, message.nbytes - len(missing)) from None
            if not count:
                raise self._broken(None, message.nbytes - len(missing))
            self._heard = self._owes_ack = True
            missing = missing[count:]

    def _read_into(self, missing: memoryview) -> int:
        """Stay awake for a moment first, since to be woken takes longer than most replies do."""
        if sys.platform == "linux":
            until = time.perf_counter() + AWAKE
            while not self._poll.poll(0) and time.perf_counter() < until:
                os.sched_yield()  # the other side may need this very core
        return self._connection.recv_into(missing)

    def _broken(self, error: OSError | None, received: int = 0) -> LinkError:
        within = f", {received} bytes into a message" if received else ""
        if isinstance(error, TimeoutError | BlockingIOError):
            return LinkError(
                f"{self._peer} was silent for {self._timeout:g} s{within}. If it needs longer, "
                "raise the timeout."
            )
        reason = f" ({error.strerror})" if error else ""
        return (LinkError if self._heard else NeverSpoke)(
            f"{self._peer} dropped the link{within}{reason}. Its own messages may say why."
        )
