"""Progress on stderr, with the rate and the time left."""

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from datetime import timedelta
from typing import TypeVar

Progress = Callable[[int, int], None]  # called with (done, total)
Item = TypeVar("Item")


class ProgressLine:
    """Rewrites one line on a terminal. In a log or a notebook, adds a line now and then."""

    def __init__(self, doing: str = "Indexing", unit: str = "files") -> None:
        self._doing, self._unit = doing, unit
        self._live = sys.stderr.isatty()
        self._started = self._shown = 0.0

    def __call__(self, done: int, total: int) -> None:
        now = time.monotonic()
        if done == 1:  # loading a model comes before this, and is no part of the rate
            self._started = self._shown = now
        if done < total and now - self._shown < (0.2 if self._live else 10):
            return
        self._shown = now
        line = f"{self._doing}: {done:,} of {total:,} {self._unit}"
        if now > self._started:
            rate = (done - 1) / (now - self._started)
            line += (
                f", {rate:,.1f} a second, {timedelta(seconds=round((total - done) / rate))} left"
            )
        end = "\r" if self._live and done < total else "\n"
        print(f"{line:76}" if self._live else line, end=end, file=sys.stderr, flush=True)


def counted(items: Sequence[Item], doing: str, unit: str) -> Iterator[Item]:
    """The items, with a line of progress as each is finished."""
    line = ProgressLine(doing, unit)
    for done, item in enumerate(items, 1):
        yield item
        line(done, len(items))
