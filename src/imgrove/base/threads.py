"""Using every core."""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack
from functools import lru_cache
from itertools import pairwise
from typing import TypeVar

from threadpoolctl import ThreadpoolController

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


@lru_cache(maxsize=1)
def _thread_pools(modules: int) -> ThreadpoolController:
    """Finding them takes milliseconds, and only an import can bring another."""
    return ThreadpoolController()


# A job's own threads would only compete with the other jobs.
_single_threaded_libraries = SharedSetting(lambda: _thread_pools(len(sys.modules)).limit(limits=1))


def core_count() -> int:
    """The cores that this process may use, which on a shared machine is fewer than it has."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def shares(rows: int) -> list[slice]:
    """Slices that cover `rows`, and are enough to keep every core busy."""
    count = max(FEW_JOBS, 4 * core_count())
    ends = [rows * share // count for share in range(count + 1)]
    return [slice(start, stop) for start, stop in pairwise(ends)]


def each(job: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """On all cores, if there are enough items. A job must release the interpreter lock."""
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
