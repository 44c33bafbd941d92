"""Progress on stderr, with the rate and the time left."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, TypeVar

Progress = Callable[[int, int], None]  # called with (done, total)
Item = TypeVar("Item")


def counted(items: Iterable[Item] | None, doing: str, unit: str, **options: Any) -> Any:
    """A tqdm bar. In a log it is drawn only now and then."""
    from tqdm import tqdm

    seconds = 0.2 if sys.stderr.isatty() else 10
    return tqdm(items, doing, unit=f" {unit}", mininterval=seconds, **options)


@contextmanager
def indexing_bar() -> Iterator[Progress]:
    """It starts with the first file, since loading a model is no part of the rate."""
    with ExitStack() as stack:
        bar = None

        def show(done: int, total: int) -> None:
            nonlocal bar
            if bar is None:
                bar = stack.enter_context(counted(None, "Indexing", "files", total=total))
            bar.update(done - bar.n)
            if done == total:
                bar.close()

        yield show
