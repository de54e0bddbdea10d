"""The block that commands a specimen elsewhere."""

from __future__ import annotations

import contextlib
import math
import socket
from typing import ClassVar, Literal

import numpy as np

from ...blocks.base import Block
from ...blocks.fields import Input, Output, State
from ...support import checks
from ...support.checks import Array
from ...support.errors import ParameterError
from .protocol import MOST_WAIT, USUAL_FRAME, Channel, Command, LinkError, Sizes, places


class OpenFrescoClient(Block):
    """A specimen in a laboratory or another program, commanded by OpenFresco's protocol.

    At each tick the block sends its inputs as a trial, and waits for the force. The server may be
    one that takes OpenSees's `genericClient` element, as `sl.serve` does, or OpenSees's `adapter`
    element, for which each tick is a step of its analysis.

    It connects when the run begins, and tells the server to quit however the run ends. A specimen
    is moved once a tick, so the block cannot be part of an algebraic loop. The protocol has no
    authentication and no encryption.

    Parameters
    ----------
    port : from 1 to 65535
        The server's TCP port.
    host
        The server's address.
    server : one of "element", "adapter"
        What kind of server it is. An adapter is sent only displacements, and no commits.
    timeout : s, above 0
        How long to wait for the connection, and for each answer.
    rate : Hz, above 0
        The steps a second. Left out, it is the rate of the inputs.

    Ports
    -----
    displacement : input, m
        For each degree of freedom.
    velocity : input, m/s
        If left open, it is that of the last move.
    acceleration : input, m/s²
        If left open, it is the rate at which the velocity changed in the last step.
    force : output, N
        The specimen's restoring force. Any damping and mass that the server states apart from that
        are not added.

    Examples
    --------
    >>> d = sl.Diagram()
    >>> specimen = d.add(sl.OpenFrescoClient(8090, rate=100))
    >>> d.connect(d.add(blocks.Sine(amplitude=0.01)), specimen.displacement)
    >>> d.log(force=specimen.force)  # nothing is connected until the diagram runs
    """

    port: int
    host: str = "127.0.0.1"
    server: Literal["element", "adapter"] = "element"
    timeout: float = 60.0
    acts_outside: ClassVar[bool] = True
    displacement = Input()
    velocity = Input(default=math.nan)
    acceleration = Input(default=math.nan)
    force = Output(unit="N")
    last = State((2, None))  # the displacement and the velocity
    started = State(1)

    def check(self) -> None:
        checks.whole("port", self.port, 1, 65535)
        checks.choice("server", self.server, ["element", "adapter"])
        checks.positive("timeout", self.timeout)
        if not isinstance(self.host, str) or not self.host:
            raise ParameterError(f'host must be an address such as "127.0.0.1", not {self.host!r}.')

    def open(self) -> None:
        adapter = self.server == "adapter"
        self.link = _Link(self.host, self.port, self.timeout, len(self.displacement), adapter)

    def step(self) -> None:
        rate = self.started[0] / self.dt if self.dt else 0.0  # a triggered block has no period
        velocity = _given_or(self.velocity, (self.displacement - self.last[0]) * rate)
        acceleration = _given_or(self.acceleration, (velocity - self.last[1]) * rate)
        self.force = self.link.exchange(self.t, self.displacement, velocity, acceleration)
        self.last = self.displacement, velocity
        self.started = 1

    def close(self) -> None:
        self.link.close()


def _given_or(given: Array, otherwise: Array) -> Array:
    return otherwise if math.isnan(given[0]) else given


class _Link:
    """A trial is committed only when the next comes, since a paused run may take a tick again."""

    def __init__(self, host: str, port: int, timeout: float, size: int, adapter: bool) -> None:
        if adapter:  # it takes no size but that of its nodes, and always measures the displacement
            commanded, measured = {"displacement": size}, {"displacement": size, "force": size}
        else:
            commanded = {"displacement": size, "velocity": size, "acceleration": size, "time": 1}
            measured = {"force": size}
        sizes = Sizes(commanded, measured, max(USUAL_FRAME, 2 + 3 * size, size**2))
        self._commanded, self._force = places(commanded, 1), places(measured, 0)["force"]
        self._adapter = adapter
        self._frames, self._reply = np.zeros((3, sizes.frame)), np.zeros(sizes.frame)
        self._frames[:, 0] = Command.COMMIT, Command.TRIAL, Command.FORCE
        self._answered: float | None = None  # the time of a trial that is yet to be committed

        peer, timeout = f"the server on port {port} of {host}", min(timeout, MOST_WAIT)
        try:
            connection = socket.create_connection((host, port), timeout)
        except (OSError, UnicodeError) as error:
            raise LinkError(
                f"{peer} cannot be reached: {error}. Start it first, and check the port."
            ) from None
        self._channel = Channel(connection, peer, timeout)
        self._channel.send_sizes(sizes)

    def exchange(
        self, time: float, displacement: Array, velocity: Array, acceleration: Array
    ) -> Array:
        trial = {"displacement": displacement, "velocity": velocity, "acceleration": acceleration}
        for name, at in self._commanded.items():
            self._frames[1, at] = trial.get(name, time)
        if not np.isfinite(self._frames[1]).all():
            raise LinkError("the motion is not finite, and was not sent. The loop may be unstable.")
        if self._adapter and time == self._answered:
            raise LinkError("an adapter cannot take a step again. Feed the run before you read it.")
        commits = not self._adapter and self._answered not in (None, time)
        self._answered = None
        self._channel.send(self._frames if commits else self._frames[1:])
        self._channel.receive(self._reply)
        if not np.isfinite(force := self._reply[self._force]).all():
            raise LinkError(f"the server answered with the force {force.tolist()}.")
        self._answered = time
        return force

    def close(self) -> None:
        self._frames[1, 0] = Command.QUIT
        commits = not self._adapter and self._answered is not None
        with contextlib.closing(self._channel), contextlib.suppress(LinkError):  # it may have gone
            self._channel.send(self._frames[:2] if commits else self._frames[1])
