"""Finds the image files under a folder without reading them."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

EXTENSIONS = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".webp", ".avif", ".heic", ".heif", ".hif"}
    | {".tif", ".tiff", ".bmp", ".gif", ".pbm", ".pgm", ".ppm", ".pnm", ".jp2"}
)
EXPORT_MARKER = ".imgrove-export"  # a folder that holds this file is not scanned


class FoundFile(NamedTuple):
    path: str  # relative to the folder, with forward slashes
    size: int = -1
    modified: int = -1  # nanoseconds
    problem: str | None = None


def scan(folder: Path) -> Iterator[FoundFile]:
    """Image files in a fixed order, and whatever could not be listed. Hidden names are skipped."""
    pending: list[tuple[str, frozenset[str]]] = [("", frozenset())]
    while pending:
        prefix, ancestors = pending.pop()
        directory = os.path.realpath(folder / prefix)
        if directory in ancestors:
            yield FoundFile(prefix, problem="a link to a folder that contains it")
            continue
        try:
            with os.scandir(directory) as listing:
                items = sorted(listing, key=lambda item: item.name)
        except OSError as error:
            yield FoundFile(prefix, problem=error.strerror)
            continue
        if prefix and any(item.name == EXPORT_MARKER for item in items):
            continue
        subfolders = []
        for item in items:
            if item.name.startswith("."):
                continue
            path = prefix + item.name
            try:
                if item.is_dir():
                    subfolders.append((path + "/", ancestors | {directory}))
                elif os.path.splitext(item.name)[1].lower() in EXTENSIONS:
                    status = item.stat()
                    problem = None if item.is_file() else "not a regular file"
                    yield FoundFile(path, status.st_size, status.st_mtime_ns, problem)
            except OSError as error:
                yield FoundFile(path, problem=error.strerror)
        pending.extend(reversed(subfolders))
