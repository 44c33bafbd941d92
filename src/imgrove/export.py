"""Writes a grouping out as a table, or as folders of copies. Nothing is overwritten."""

import csv
import os
import shutil
import unicodedata
import uuid
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from pathvalidate import sanitize_filename

from imgrove.clustering.feedback import UNASSIGNED
from imgrove.contents import Contents
from imgrove.errors import InputError
from imgrove.images.scan import EXPORT_MARKER
from imgrove.state import State
from imgrove.store.catalogue import FileRow

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")  # a spreadsheet would run such a cell


def export_grouping(contents: Contents, state: State, target: Path, format: str | None) -> int:
    format = format or ("csv" if target.suffix.lower() == ".csv" else "folders")
    if format not in WRITERS:
        raise InputError(f"Unknown export format {format!r}. Choose from: {', '.join(WRITERS)}.")
    # Staged in the nearest folder that exists: on the right disk, and with nothing to clean up.
    base = next(folder for folder in (target, *target.parents) if os.path.isdir(folder))
    partial = base / f".{uuid.uuid4().hex}.partial"
    try:
        if target.exists() and (format != "folders" or base != target or any(target.iterdir())):
            raise InputError(f"{target} already exists, and an export never overwrites.")
        partial.mkdir()
        written = WRITERS[format](contents, state, partial / "export")
        if base == target:  # it may be somebody's working directory, so it stays
            for item in (partial / "export").iterdir():
                item.rename(target / item.name)
        else:
            target.parent.mkdir(parents=True, exist_ok=True)
            (partial / "export").rename(target)
    except OSError as error:
        raise InputError(f"Cannot export to {target}: {error}") from error
    finally:
        shutil.rmtree(partial, ignore_errors=True)
    return written


def _files(contents: Contents, state: State) -> list[tuple[FileRow, int]]:
    """Each file, with its image. Imported vectors have no path."""
    images = len(state.labels)
    if contents.folder is None:
        return [(FileRow("", 0, 0, None, None), image) for image in range(images)]
    rows = contents.store.catalogue.files()
    return [(r, r.image) for r in rows if r.present and r.image is not None and r.image < images]


def _unchanged(folder: Path, file: FileRow) -> Path:
    """The file's path. Other content must not be filed under this image's cluster."""
    path = folder / file.path
    status = path.stat() if path.exists() else None
    if not status or (status.st_size, status.st_mtime_ns) != (file.size, file.modified):
        raise InputError(
            f"{path} has gone or changed since it was indexed. Index the folder again."
        )
    return path


def _write_csv(contents: Contents, state: State, target: Path) -> int:
    files, feedback = _files(contents, state), state.feedback
    labels, confidence = state.labels.tolist(), state.confidence().tolist()
    with open(target, "x", newline="", encoding="utf-8", errors="surrogateescape") as table:
        writer = csv.writer(table)
        writer.writerow(["path", "cluster", "name", "confirmed", "confidence", "junk", "id"])
        for file, image in files:
            cluster = labels[image]
            writer.writerow(
                [
                    _as_text(file.path, "./"),
                    cluster,
                    _as_text(feedback.names.get(cluster, ""), "'"),
                    int(image in feedback.pinned),
                    f"{confidence[image]:.3f}",
                    int(cluster in feedback.junk),
                    image,
                ]
            )
    return len(files)


def _as_text(cell: str, prefix: str) -> str:
    return prefix + cell if cell.startswith(FORMULA_STARTS) else cell


def _write_folders(contents: Contents, state: State, target: Path) -> int:
    if contents.folder is None:
        raise InputError("This library was made from vectors, so it has no files. Export a CSV.")
    by_cluster: dict[int, list[Path]] = {}
    for file, image in _files(contents, state):
        if (cluster := int(state.labels[image])) not in state.feedback.junk:
            by_cluster.setdefault(cluster, []).append(_unchanged(contents.folder, file))
    target.mkdir()
    (target / EXPORT_MARKER).touch()
    folder_names = _PortableNames()
    for cluster, paths in sorted(by_cluster.items()):
        default = "unassigned" if cluster == UNASSIGNED else f"cluster-{cluster}"
        folder = target / folder_names.take(state.feedback.names.get(cluster, default), "", default)
        folder.mkdir()
        file_names = _PortableNames()
        for source in paths:
            shutil.copy2(source, folder / file_names.take(source.stem, source.suffix, "image"))
    return sum(map(len, by_cluster.values()))


class _PortableNames:
    """Names that are valid and distinct on Linux, macOS and Windows."""

    def __init__(self) -> None:
        self._uses: Counter[str] = Counter()

    def take(self, stem: str, suffix: str, fallback: str) -> str:
        stem = stem.encode(errors="replace").decode()
        stem = sanitize_filename(stem, "_", "universal", max_len=200).strip(". ") or fallback
        name = stem + suffix
        first = key = self._key(name)
        while key in self._uses:
            self._uses[first] += 1
            name = f"{stem}-{self._uses[first]}{suffix}"
            key = self._key(name)
        self._uses[key] = 1
        return name

    @staticmethod
    def _key(name: str) -> str:
        return unicodedata.normalize("NFC", name).casefold()


WRITERS: dict[str, Callable[[Contents, State, Path], int]] = {
    "csv": _write_csv,
    "folders": _write_folders,
}
