"""Paths as users give them, and writing a file so that nobody sees half of it."""

import os
import re
import shutil
import sys
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Any, BinaryIO

PathLike = str | os.PathLike[str]
STAGED = re.compile(r"\.[0-9a-f]{32}\.(partial|lock)")


def absolute(path: PathLike) -> Path:
    return Path(os.path.realpath(os.path.expanduser(path)))


def save_to_disk(file: IO[Any]) -> None:
    """On macOS, fsync leaves the data in the drive's own cache, which a power cut empties."""
    file.flush()
    if sys.platform == "darwin":
        import fcntl

        with suppress(OSError):  # some file systems have only fsync
            fcntl.fcntl(file.fileno(), fcntl.F_FULLFSYNC)
            return
    os.fsync(file.fileno())


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once it is whole and on disk."""
    with staging(path.parent) as partial:
        with open(partial, "xb") as file:
            yield file
            save_to_disk(file)
        partial.replace(path)


@contextmanager
def staging(folder: Path) -> Iterator[Path]:
    """A hidden name in the folder, for a file or folder that is moved away once it is whole.

    It is locked meanwhile. What a killed process left is known by its free lock, and cleared.
    """
    clear_leftovers(folder)
    partial = folder / f".{uuid.uuid4().hex}.partial"
    with ExitStack() as stack:
        stack.callback(_remove, partial)
        with suppress(OSError):  # where nothing can be locked, nothing is cleared either
            stack.enter_context(_lock_of(partial).acquire(timeout=10))
        yield partial


def clear_leftovers(folder: Path) -> None:
    with suppress(OSError):
        for name in filter(STAGED.fullmatch, os.listdir(folder)):
            with suppress(OSError):
                _lock_of(folder / name).acquire(timeout=0).lock.release()
                _remove((folder / name).with_suffix(".partial"))


def _lock_of(partial: Path) -> Any:
    from filelock import FileLock

    return FileLock(partial.with_suffix(".lock"))


def _remove(partial: Path) -> None:
    shutil.rmtree(partial, ignore_errors=True)
    for path in (partial, partial.with_suffix(".lock")):
        with suppress(OSError):
            path.unlink()
