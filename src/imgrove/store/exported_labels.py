"""The cluster ids in the latest exports, by which one is known when it comes back edited."""

import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

from imgrove.base.arrays import Ints
from imgrove.base.files import replacing

KEPT = 16


class ExportedLabels:
    """A cache: its loss, or a disk that cannot take it, stops no export."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def add(self, grouping: str, labels: Ints) -> None:
        """`grouping` is a uid, and `labels` has a cluster for each image."""
        with suppress(OSError):
            self._folder.mkdir(parents=True, exist_ok=True)
            with replacing(self._folder / f"{time.time_ns()}-{grouping}.npy") as file:
                np.save(file, labels.astype(np.int32), allow_pickle=False)
            for old in self._files()[:-KEPT]:
                old.unlink()

    def of_others(self, grouping: str) -> Iterator[Ints]:
        for path in self._files():
            if not path.stem.endswith(grouping):
                with suppress(OSError, ValueError, EOFError):
                    yield np.load(path)

    def _files(self) -> list[Path]:
        return sorted(self._folder.glob("[0-9]*.npy"))
