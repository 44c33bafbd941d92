"""Using every core."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from threadpoolctl import threadpool_limits

Item = TypeVar("Item")
Result = TypeVar("Result")


def core_count() -> int:
    """The cores that this process may use, which on a shared machine is fewer than it has."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def on_all_cores(job: Callable[[slice], object], rows: int) -> None:
    """Call `job` on slices that cover `rows`. It must release the interpreter lock to gain."""
    step = rows // (4 * core_count()) + 1
    with ThreadPoolExecutor(core_count()) as pool:
        list(pool.map(job, [slice(start, start + step) for start in range(0, rows, step)]))


def in_order(job: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Like `Executor.map` on all cores, but with only a few results in memory at a time."""
    pool = ThreadPoolExecutor(core_count())
    running: deque[Future[Result]] = deque()
    with threadpool_limits(1):  # a job's own threads would only compete with the other jobs
        try:
            for item in items:
                running.append(pool.submit(job, item))
                if len(running) > 16 * core_count():
                    yield running.popleft().result()
            while running:
                yield running.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)
