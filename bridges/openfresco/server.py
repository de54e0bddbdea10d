"""Serves a diagram as the specimen of another program's analysis."""

from __future__ import annotations

import contextlib
import math
import socket
from collections.abc import Callable, Mapping

import numpy as np

from ...diagrams.diagram import Diagram
from ...results.result import Result
from ...support import checks
from ...support.errors import Interrupted, ParameterError, ShakeloopError, SimulationError
from .protocol import MOST_WAIT, Channel, Command, LinkError, NeverSpoke, Sizes, places
from .specimen import Specimen

_QUANTITIES: dict[float, str] = {
    Command.DISPLACEMENT: "displacement",
    Command.VELOCITY: "velocity",
    Command.ACCELERATION: "acceleration",
    Command.FORCE: "force",
    Command.TIME: "time",
}
_MATRICES: dict[float, str] = {
    Command.STIFFNESS: "stiffness",
    Command.DAMPING: "damping",
    Command.MASS: "mass",
}
_LOOK = 0.25  # s between looks for Ctrl-C, which does not end a wait on Windows


def serve(
    diagram: Diagram,
    port: int,
    *,
    host: str = "127.0.0.1",
    timeout: float = 600.0,
    static: bool = False,
    listening: Callable[[int], object] | None = None,
    **options: object,
) -> Result:
    """Offer a diagram as the specimen of an OpenSees model, by OpenFresco's protocol.

    It serves one client, such as a `genericClient` element, until that quits. The diagram needs an
    input `displacement` and an output `force`, with a channel for each degree of freedom. Inputs
    named `velocity` and `acceleration` get the client's own.

    Each trial is run from the last committed step, at a steady speed, so an integrator may iterate.
    The stiffness is found by differences, unless there is an output `stiffness`. The client itself
    adds the forces of outputs `damping` and `mass`. Each of these three is a diagonal, or a whole
    matrix row after row.

    The protocol has no authentication and no encryption.

    Parameters
    ----------
    diagram
        The specimen.
    port : from 0 to 65535
        The TCP port to listen on. With 0, a free one is chosen.
    host
        The address to listen on. By default only programs on this computer can connect. Give
        another only on a network where anyone may command the specimen.
    timeout : s, above 0
        How long the client may be silent, once it has connected.
    static
        Whether to ignore the client's times, which in a static analysis are load factors. Each step
        then takes the specimen one tick or `step`.
    listening
        A function that is called with the port, once a client can connect.
    **options
        Any of `until`, `step`, `solver`, `rtol`, `atol`, `seed`, `parameters`, `inputs`,
        `compiled` and `fuse`, which `Diagram.start` describes. An `until` that the diagram stores
        is not used. `step` is 0.01 s if the diagram has no clock.

    Returns
    -------
    Result
        The diagram's logs, and `displacement` and `force` at each committed step. If the link or
        the specimen fails, the `SimulationError` has them as its `result`.

    Examples
    --------
    >>> import threading
    >>> spring = sl.Diagram()
    >>> spring.output(force=100 * spring.input("displacement"))
    >>> def connect(port):
    ...     test = sl.OpenFrescoClient(port, rate=1), blocks.Ramp()
    ...     threading.Thread(target=sl.response, args=test, kwargs={"until": 2}).start()
    >>> sl.serve(spring, 0, listening=connect)["force"].values
    array([  0., 100., 200.])
    """
    checks.whole("port", port, 0, 65535)
    timeout = min(checks.positive("timeout (s)", timeout), MOST_WAIT)
    with _listen(host, port) as listener:
        specimen = Specimen(diagram, options, static)
        try:
            if listening:
                listening(listener.getsockname()[1])
            channel, sizes = _accept(listener, timeout)
            listener.close()  # a second client is then refused, and not left to wait
            with contextlib.closing(channel), specimen.run.watched():
                _Session(specimen, channel, sizes).answer()
        except SimulationError as error:
            result = specimen.result()
            place = f"After {specimen.steps} steps, at t = {result.end_time:.9g} s"
            raise SimulationError(f"{place}: {error}", error.block, result.end_time, result) from (
                error.__cause__
            )
        except KeyboardInterrupt:
            message = f"Interrupted after {specimen.steps} steps. Its .result has the logs."
            raise Interrupted(message, specimen.result()) from None
        except BaseException:
            specimen.run.close()
            raise
    return specimen.result()


def _listen(host: str, port: int) -> socket.socket:
    if not isinstance(host, str) or not host:  # to the system, "" means every interface
        raise ParameterError(f'host must be an address, such as "127.0.0.1", not {host!r}.')
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except (OSError, TypeError) as error:
        raise ShakeloopError(
            f"Nothing can listen on port {port} of {host}: {error}. Choose another port, or an "
            "address that this computer has."
        ) from None


def _accept(listener: socket.socket, timeout: float) -> tuple[Channel, Sizes]:
    listener.settimeout(_LOOK)
    while True:
        with contextlib.suppress(TimeoutError, NeverSpoke), contextlib.ExitStack() as unless_kept:
            connection = unless_kept.enter_context(listener.accept()[0])
            channel = Channel(connection, "The client", timeout)
            sizes = channel.receive_sizes()
            unless_kept.pop_all()
            return channel, sizes


class _Session:
    def __init__(self, specimen: Specimen, channel: Channel, sizes: Sizes) -> None:
        _check_sizes(sizes, specimen)
        self._specimen, self._channel = specimen, channel
        self._commanded, self._measured = places(sizes.commanded, 1), places(sizes.measured, 0)
        self._trial_end = 1 + sum(sizes.commanded.values())
        self._request, self._reply = np.zeros((2, sizes.frame))
        self._trial: Mapping[str, np.ndarray] = {}
        self._untimed = 0  # trials from a client that sends no time

    def answer(self) -> None:
        actions: dict[float, Callable[[], None]] = {
            Command.TRIAL: self._take_trial,
            Command.COMMIT: self._specimen.commit,
        }
        while True:
            self._channel.receive(self._request)
            command = self._request.item(0)
            if command in actions:
                actions[command]()
            elif command == Command.QUIT:
                break
            else:
                self._reply.fill(0)
                self._fill_reply(command)
                self._channel.send(self._reply)
        if self._untimed:
            self._specimen.commit()

    def _take_trial(self) -> None:
        cells = self._request[: self._trial_end].copy()
        self._trial = {name: cells[at] for name, at in self._commanded.items()}
        for name, values in self._trial.items():
            if not all(map(math.isfinite, values.tolist())):
                raise LinkError(
                    f"The client sent the {name} {values.tolist()}. Its analysis may be unstable."
                )
        if "time" in self._trial:
            self._specimen.set_trial(self._trial, float(self._trial["time"][0]))
        else:  # like the client of an adapter element, it never commits: each trial is a step
            self._specimen.commit()
            self._specimen.set_trial(self._trial, -self._untimed)  # a time that never moves on
            self._untimed += 1

    def _fill_reply(self, command: float) -> None:
        if command in _MATRICES:
            self._put(self._specimen.matrix(_MATRICES[command]))
        elif command in _QUANTITIES or command == Command.MEASURED:
            for name, at in self._measured.items():
                self._reply[at] = self._quantity(name)
            wanted = _QUANTITIES.get(command)
            if wanted and wanted not in self._measured:
                self._put(np.atleast_1d(self._quantity(wanted)))
        elif command == Command.INITIAL_STIFFNESS:
            self._put(self._specimen.initial_stiffness())
        else:
            raise LinkError(
                f"The client sent a frame that begins with {command:g}, which is no command of "
                "OpenFresco's protocol. Its frames may not be of the size that it announced."
            )

    def _quantity(self, name: str) -> np.ndarray | float:
        """The specimen follows its commands exactly, so they are also what is measured."""
        return self._specimen.force() if name == "force" else self._trial.get(name, 0.0)

    def _put(self, values: np.ndarray) -> None:
        if values.size > len(self._reply):
            raise LinkError(
                f"The client asked for {values.size} numbers, and its frames hold only "
                f"{len(self._reply)}. Give it a larger -dataSize."
            )
        self._reply[: values.size] = values.ravel("F")  # OpenSees keeps a matrix by columns


def _check_sizes(sizes: Sizes, specimen: Specimen) -> None:
    size = specimen.size
    if sizes.commanded["force"]:
        raise LinkError("The client commands forces, and a served specimen takes displacements.")
    for name in specimen.motions:
        if not sizes.commanded[name]:
            raise LinkError(f"The diagram has an input {name!r}, and the client sends none.")
    for side in (sizes.commanded, sizes.measured):
        for name, count in side.items():
            if count not in (0, size) and (name, count) != ("time", 1):
                raise LinkError(
                    f"The client's {name} has {count} degrees of freedom, and the diagram's has "
                    f"{size}. Change the element's -dof, or the width of the diagram's input."
                )
