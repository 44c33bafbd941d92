"""Using every core."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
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


def in_order(
    job: Callable[[Item], Result],
    items: Iterable[Item],
    executor: Executor | None = None,
    ahead: int = 0,
) -> Generator[Result, None, None]:
    """Like `Executor.map`, by default on all cores, but with only `ahead` jobs under way."""
    pool, ahead = executor or ThreadPoolExecutor(core_count()), ahead or 8 * core_count()
    running: deque[Future[Result]] = deque()
    with threadpool_limits(1):  # a job's own threads would only compete with the other jobs
        try:
            for item in items:
                running.append(pool.submit(job, item))
                if len(running) > ahead:
                    yield running.popleft().result()
            while running:
                yield running.popleft().result()
        finally:
            for future in running:
                future.cancel()
            if not executor:
                pool.shutdown()
