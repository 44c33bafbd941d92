"""Using every core."""

import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack
from typing import TypeVar

from threadpoolctl import threadpool_limits

Item = TypeVar("Item")
Result = TypeVar("Result")

FEW_JOBS = 8


class SharedSetting:
    """A setting of the whole process, in force while any thread is inside."""

    def __init__(self, setting: Callable[[], AbstractContextManager[object]]) -> None:
        self._setting, self._stack = setting, ExitStack()
        self._lock, self._inside = threading.Lock(), 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._inside:
                self._stack.enter_context(self._setting())
            self._inside += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._inside -= 1
            if not self._inside:
                self._stack.close()


# A job's own threads would only compete with the other jobs.
_single_threaded_libraries = SharedSetting(lambda: threadpool_limits(1))


def core_count() -> int:
    """The cores that this process may use, which on a shared machine is fewer than it has."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def on_all_cores(job: Callable[[slice], object], rows: int) -> None:
    """Call `job` on slices that cover `rows`. It must release the interpreter lock to gain."""
    step = rows // (4 * core_count()) + 1
    with ThreadPoolExecutor(core_count()) as pool:
        list(pool.map(job, [slice(start, start + step) for start in range(0, rows, step)]))


def each(job: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """On all cores, if there are enough items to repay that. A job may multiply matrices."""
    items = list(items)
    return list(in_order(job, items) if len(items) >= FEW_JOBS else map(job, items))


def in_order(
    job: Callable[[Item], Result],
    items: Iterable[Item],
    executor: Executor | None = None,
    ahead: int = 0,
) -> Generator[Result, None, None]:
    """Like `Executor.map`, by default on all cores, but with only `ahead` jobs under way."""
    pool, ahead = executor or ThreadPoolExecutor(core_count()), ahead or 8 * core_count()
    running: deque[Future[Result]] = deque()
    with _single_threaded_libraries:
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
