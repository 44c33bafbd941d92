"""Indexing in the background, while the page is in use."""

import threading
from collections.abc import Callable
from typing import Any

from imgrove.base.errors import ImgroveError, InputError
from imgrove.base.progress import indexing_bar
from imgrove.library import Library


class _StoppedError(Exception):
    pass


class Work:
    """One job at a time. It has a library object of its own, so the page never waits for it."""

    def __init__(self, library: Library) -> None:
        self._library, self._stopping = library, False
        self._thread: threading.Thread | None = None
        self.status: dict[str, Any] = {"doing": None, "done": 0, "total": 0, "error": None}
        self.fatal: Exception | None = None  # what left the page with nothing to show
        self.reviewed = False  # whether the person has begun to look at images to judge them

    def start(
        self,
        update: Callable[..., object],
        cluster: Callable[[Library], None] | None = None,
        sample: int = 0,
        on_failure: Callable[[], None] = lambda: None,
    ) -> None:
        """With a `sample`, so many files are clustered first. Unused, that is done again on all."""
        if self.status["doing"]:
            raise InputError("Indexing is already under way.")
        self.status = {"doing": "indexing", "done": 0, "total": 0, "error": None}
        self._thread = threading.Thread(
            target=self._run, args=[update, cluster, sample, on_failure], daemon=True
        )
        self._thread.start()

    def stop(self) -> None:
        """Gives an update a moment to save what it has read."""
        self._stopping = True
        if self._thread:
            self._thread.join(5)

    def _run(
        self,
        update: Callable[..., object],
        cluster: Callable[[Library], None] | None,
        sample: int,
        on_failure: Callable[[], None],
    ) -> None:
        early = False

        def progress(done: int, total: int) -> None:
            nonlocal early
            if self._stopping:
                raise _StoppedError
            show(done, total)
            self.status |= {"done": done, "total": total}
            if cluster and done == sample < total and len(library) > sample / 2:
                cluster(library)
                early = True

        try:
            library = Library.load(self._library.store) if self._library.folder else self._library
            if library.folder and (cluster or library.folder.is_dir()):
                with indexing_bar() as show:
                    update(library, progress=progress, first=sample)
            if cluster and not (early and self.reviewed):
                self.status |= {"doing": "clustering"}
                cluster(library)
        except _StoppedError:
            pass
        except Exception as error:
            self.status |= {"error": str(error)}
            if cluster and not early:
                self.fatal = error
                on_failure()
            elif not isinstance(error, ImgroveError | OSError):
                raise
        finally:
            self.status |= {"doing": None}
