"""The time that a step of OpenSees takes with its specimen behind `shakeloop serve`.

The peer is a bare server for a spring, in a few lines of Python: what the protocol itself costs.
Each figure is the least of several runs: the client's wall clock, and the server's processor time.
"""

import importlib.util
import json
import multiprocessing
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

import shakeloop as sl
from shakeloop import blocks

FRAME = Path(__file__).parents[1] / "tests" / "bridges" / "opensees_frame.py"
STIFFNESS, STEPS, REPEATS = 2.6e6, 2000, 7
INTEGRATORS = {
    "explicit Newmark": {"integrator": ["NewmarkExplicit", 0.5], "algorithm": "Linear"},
    "Newmark with Newton": {"integrator": ["Newmark", 0.5, 0.25]},
}


def bare(listening) -> None:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listening(listener.getsockname()[1])
        link = listener.accept()[0]
    link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    reply = np.zeros(np.frombuffer(link.recv(44, socket.MSG_WAITALL), np.int32)[-1])
    while True:
        link.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)
        command, value = np.frombuffer(link.recv(reply.nbytes, socket.MSG_WAITALL))[:2]
        if command == 99:
            return
        if command == 3:
            displacement = value
        elif command != 5:
            reply[0] = STIFFNESS * (displacement if command == 10 else command in (12, 13))
            link.sendall(reply)


def ours(listening, block) -> None:
    d = sl.Diagram()
    d.connect(d.input("displacement"), getattr(d.add(block), block.input_names()[0]))
    d.output(force=block)
    sl.serve(d, 0, listening=listening)


def timed(server, news, *arguments) -> None:
    """Serve, and send out the port, and then the processor time from there on."""
    started = []

    def listening(port: int) -> None:
        started.append(time.process_time())
        news.put(port)

    server(listening, *arguments)
    news.put(time.process_time() - started[0])


def measure(server, *arguments, **settings) -> tuple[np.ndarray, float]:
    """Return both times of a step in ms, and the error against the undivided model."""
    wheel = importlib.util.find_spec("openseespylinux")
    environment = os.environ | {"LD_LIBRARY_PATH": str(Path(wheel.origin).with_name("lib"))}
    seconds = []
    for _ in range(REPEATS):
        news = multiprocessing.Queue()
        multiprocessing.Process(target=timed, args=(server, news, *arguments), daemon=True).start()
        given = json.dumps({"port": news.get(timeout=120), "dt": 0.005, "steps": STEPS, **settings})
        command = [sys.executable, FRAME, given]
        ran = subprocess.run(command, env=environment, capture_output=True, check=True, timeout=120)
        found = json.loads(ran.stdout)
        seconds.append([found["divided seconds"], news.get(timeout=120)])
    error = np.abs(np.subtract(found["divided"], found["whole"])).max()
    return 1000 * np.min(seconds, axis=0) / STEPS, error / np.abs(found["whole"]).max()


if __name__ == "__main__":
    law = sl.structures.Bilinear(STIFFNESS, yield_force=4e3, hardening=0.05)
    servers = {
        "bare": (bare,),
        "elastic": (ours, blocks.Gain(STIFFNESS)),
        "yielding": (ours, blocks.RestoringForce(law, rate=200)),
    }
    for integrator, settings in INTEGRATORS.items():
        print(f"{integrator}: ms a step by the wall clock, ms in the server, error over the peak")
        for name, server in servers.items():
            (wall, own), error = measure(*server, yielding=name == "yielding", **settings)
            print(f"  {name:9}{wall:6.2f}{own:6.2f}{error:8.0e}")
