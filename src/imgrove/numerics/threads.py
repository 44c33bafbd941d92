"""Using every core."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor


def core_count() -> int:
    """The cores that this process may use, which on a shared machine is fewer than it has."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def on_all_cores(job: Callable[[slice], object], rows: int) -> None:
    """Call `job` on slices that cover `rows`. It must release the interpreter lock to gain."""
    step = rows // (4 * core_count()) + 1
    with ThreadPoolExecutor(core_count()) as pool:
        list(pool.map(job, [slice(start, start + step) for start in range(0, rows, step)]))
