"""Keeps an executor's workers busy, with few runs waiting, and outlives the death of a worker."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Mapping
from concurrent import futures
from typing import Any

from shakeloop.diagrams.sweeps.job import Job, Outcome
from shakeloop.errors import ParameterError, ShakeloopError

Task = tuple[int, Mapping[str, Any]]
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_WAITING = 1024  # runs given to an executor whose size is not known


def outcomes(job: Job, tasks: Iterable[Task], executor: Any) -> Iterator[tuple[int, Outcome]]:
    """Yield each task's number and outcome, in the order in which they finish."""
    if isinstance(executor, str) and executor == "serial":
        yield from ((number, job(case)) for number, case in tasks)
    elif executor is None:
        yield from _on_all_cores(job, iter(tasks))
    elif hasattr(executor, "get_executor") or isinstance(executor, futures.Executor):
        if not isinstance(executor, futures.Executor):  # Dask's client
            executor = executor.get_executor(pure=False)
        try:
            yield from _through(executor, job, iter(tasks), _WAITING, {})
        except futures.BrokenExecutor as error:
            raise ShakeloopError(f"The executor broke down: {error} Start a new one.") from None
    else:
        raise ParameterError(
            "executor must be None for all cores, 'serial', an executor of concurrent.futures or "
            f"a Dask client, not {executor!r:.60}."
        )


def _on_all_cores(job: Job, tasks: Iterator[Task]) -> Iterator[tuple[int, Outcome]]:
    import loky  # unlike the standard pool, it takes lambdas and needs no __main__ guard

    def pool() -> Any:
        return loky.get_reusable_executor(loky.cpu_count(), env=_ONE_THREAD)

    while True:
        pending: dict[Any, Task] = {}
        try:
            yield from _through(pool(), job, tasks, 3 * loky.cpu_count(), pending)
            return
        except futures.BrokenExecutor:
            for task in pending.values():  # one by one, to find which was to blame
                try:
                    yield from _through(pool(), job, iter([task]), 1, {})
                except futures.BrokenExecutor as error:
                    yield task[0], Outcome({}, f"Its worker died. {error}".splitlines()[0])


def _through(
    executor: Any, job: Job, tasks: Iterator[Task], room: int, pending: dict[Any, Task]
) -> Iterator[tuple[int, Outcome]]:
    try:
        while True:
            for task in itertools.islice(tasks, room - len(pending)):
                pending[None] = task  # so that it is not lost if the executor has just broken
                pending[executor.submit(job, task[1])] = pending[None]
                del pending[None]
            if not pending:
                return
            for future in futures.wait(pending, return_when=futures.FIRST_COMPLETED).done:
                error = future.exception()
                if isinstance(error, futures.BrokenExecutor):
                    raise error
                failed = Outcome({}, f"The executor could not run it: {error!r}")
                yield pending.pop(future)[0], failed if error else future.result()
    finally:
        for future in filter(None, pending):
            future.cancel()
