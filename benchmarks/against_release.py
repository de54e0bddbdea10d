"""Takes the processor time of the same jobs here and in an earlier release, turn and turn about.

Give it the Python of an environment in which that release is installed. A machine's speed wanders
from second to second, so each ratio is of two short turns, one just after the other.
"""

from __future__ import annotations

import argparse
import itertools
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial

import numpy as np
from engine_scaling import chain, linear, sampled

import shakeloop as sl
from shakeloop import benchmark

Turns = Iterator[float]  # the seconds of each


def seconds(job: Callable[[], object], times: int = 1) -> float:
    """Return a job's mean time, with that of freeing what it made."""
    started = time.process_time()
    for _ in range(times):
        job()
    return (time.process_time() - started) / times


def repeated(job: Callable[[], object], times: int) -> Turns:
    while True:
        yield seconds(job, times)


def perturbed(seed: int) -> sl.Diagram:
    return benchmark.diagram(4, plant=benchmark.perturbed_plant(seed))


def sweeps(runs: int) -> Turns:
    """Yield the time of a run, in sweeps that each have new plants."""
    for first in itertools.count(0, runs):
        cases = {"seed": range(first, first + runs)}
        sweep = partial(sl.sweep, perturbed, cases, benchmark.evaluate, executor="serial")
        yield seconds(sweep) / runs


def chain_steps(count: int) -> Turns:
    """Yield the time of a block and step."""
    run = chain(linear, count).start(1000, 0.001)
    while True:
        yield seconds(partial(run.advance, 2)) / count / 2000


def settings(name: str, value: float) -> Turns:
    """Yield what a change adds to an advance."""
    run = benchmark.diagram().start()
    values = (value * (1 + k / 1e6) for k in itertools.count())

    def change() -> None:
        run.set({name: next(values)})
        run.advance()

    while True:
        yield seconds(change, 50) - seconds(run.advance, 50)


JOBS: dict[str, Callable[[], Turns]] = {
    "benchmark": lambda: repeated(benchmark.diagram().run, 10),
    "a perturbed run": partial(sweeps, 50),  # 1,000 runs in 20 turns
    "preparing the benchmark": lambda: repeated(benchmark.diagram().start, 40),
    "preparing 1,000 sampled": lambda: repeated(partial(chain(sampled, 1000).start, 2, 0.001), 4),
    "preparing 1,000 linear": lambda: repeated(partial(chain(linear, 1000).start, 2, 0.001), 4),
    "chain of 1,000": partial(chain_steps, 1000),
    "chain of 10,000": partial(chain_steps, 10_000),
    "set a gain": partial(settings, "controller.pi.kp", 2.0),
    "set in a linear group": partial(settings, "actuator.a3", 3.3),
    "study 3": lambda: repeated(sl.reform.diagram(3).run, 1),
}
WARMING = 3  # turns that do not count


def in_turn(job: str, pythons: list[str], turns: int) -> np.ndarray:
    """Return a row of seconds for each turn, with a column for each Python."""

    def turn(worker: subprocess.Popen[str]) -> float:
        assert worker.stdout
        print(file=worker.stdin, flush=True)
        return float(worker.stdout.readline())

    start = partial(subprocess.Popen, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    with ExitStack() as stack:
        workers = [stack.enter_context(start([k, __file__, "this", job])) for k in pythons]
        return np.array([list(map(turn, workers)) for _ in range(WARMING + turns)])[WARMING:]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", help="of the release")
    parser.add_argument("jobs", nargs="*", default=list(JOBS), help="; ".join(JOBS))
    parser.add_argument("--turns", type=int, default=20)
    arguments = parser.parse_args()
    if arguments.python == "this":
        for _, taken in zip(sys.stdin, JOBS[arguments.jobs[0]](), strict=False):
            print(taken, flush=True)
        return
    print(f"{'medians':26}{'release, s':>12}{'now, s':>12}{'times as fast':>15}  its quartiles")
    for job in arguments.jobs:
        before, now = in_turn(job, [arguments.python, sys.executable], arguments.turns).T
        low, ratio, high = np.percentile(before / now, [25, 50, 75])
        times = f"{np.median(before):12.3g}{np.median(now):12.3g}"
        print(f"{job:26}{times}{ratio:15.2f}  {low:.2f} to {high:.2f}", flush=True)


if __name__ == "__main__":
    main()
