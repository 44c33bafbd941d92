"""Writes a grouping or some images as a table, or as copies. Nothing is overwritten."""

import csv
import os
import shutil
import unicodedata
import uuid
from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial as bind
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
    writers = {"csv": _write_csv, "folders": _write_folders}
    return _staged(
        {f: bind(write, contents, state) for f, write in writers.items()}, target, format
    )


def export_images(contents: Contents, images: list[int], target: Path, format: str | None) -> int:
    place = {image: index for index, image in enumerate(images)}
    files = [pair for pair in _files(contents, len(contents)) if pair[1] in place]
    files.sort(key=lambda pair: place[pair[1]])

    def table(path: Path) -> int:
        return _write_table(path, ["path", "id"], ([_as_text(f.path, "./"), i] for f, i in files))

    def folder(path: Path) -> int:
        sources = [_unchanged(contents, file) for file, _ in files]
        _start_folder(path)
        _copy(sources, path)
        return len(sources)

    return _staged({"csv": table, "folders": folder}, target, format)


def _staged(writers: dict[str, Callable[[Path], int]], target: Path, format: str | None) -> int:
    format = format or ("csv" if target.suffix.lower() == ".csv" else "folders")
    if format not in writers:
        raise InputError(f"Unknown export format {format!r}. Choose from: {', '.join(writers)}.")
    # Staged in the nearest folder that exists: on the right disk, and with nothing to clean up.
    base = next(folder for folder in (target, *target.parents) if os.path.isdir(folder))
    partial = base / f".{uuid.uuid4().hex}.partial"
    try:
        if target.exists() and (format != "folders" or base != target or any(target.iterdir())):
            raise InputError(f"{target} already exists, and an export never overwrites.")
        partial.mkdir()
        written = writers[format](partial / "export")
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


def _files(contents: Contents, images: int) -> list[tuple[FileRow, int]]:
    """Each file, with its image. Imported vectors have no path."""
    if contents.folder is None:
        return [(FileRow("", 0, 0, None, None), image) for image in range(images)]
    rows = contents.store.catalogue.files()
    return [(r, r.image) for r in rows if r.present and r.image is not None and r.image < images]


def _unchanged(contents: Contents, file: FileRow) -> Path:
    """The file's path. Other content must not be filed under this image's cluster."""
    if contents.folder is None:
        raise InputError("This library was made from vectors, so it has no files. Export a CSV.")
    path = contents.folder / file.path
    status = path.stat() if path.exists() else None
    if not status or (status.st_size, status.st_mtime_ns) != (file.size, file.modified):
        raise InputError(
            f"{path} has gone or changed since it was indexed. Index the folder again."
        )
    return path


def _write_csv(contents: Contents, state: State, target: Path) -> int:
    feedback, labels, confidence = (
        state.feedback,
        state.labels.tolist(),
        state.confidence().tolist(),
    )
    rows = (
        [
            _as_text(file.path, "./"),
            labels[image],
            _as_text(feedback.names.get(labels[image], ""), "'"),
            int(image in feedback.pinned),
            f"{confidence[image]:.3f}",
            int(labels[image] in feedback.junk),
            image,
        ]
        for file, image in _files(contents, len(labels))
    )
    return _write_table(
        target, ["path", "cluster", "name", "confirmed", "confidence", "junk", "id"], rows
    )


def _write_table(target: Path, header: list[str], rows: Iterable[list]) -> int:
    with open(target, "x", newline="", encoding="utf-8", errors="surrogateescape") as table:
        writer = csv.writer(table)
        writer.writerow(header)
        return sum(1 for _ in map(writer.writerow, rows))


def _as_text(cell: str, prefix: str) -> str:
    return prefix + cell if cell.startswith(FORMULA_STARTS) else cell


def _write_folders(contents: Contents, state: State, target: Path) -> int:
    by_cluster: dict[int, list[Path]] = {}
    for file, image in _files(contents, len(state.labels)):
        if (cluster := int(state.labels[image])) not in state.feedback.junk:
            by_cluster.setdefault(cluster, []).append(_unchanged(contents, file))
    _start_folder(target)
    names = _PortableNames()
    for cluster, sources in sorted(by_cluster.items()):
        default = "unassigned" if cluster == UNASSIGNED else f"cluster-{cluster}"
        folder = target / names.take(state.feedback.names.get(cluster, default), "", default)
        folder.mkdir()
        _copy(sources, folder)
    return sum(map(len, by_cluster.values()))


def _start_folder(target: Path) -> None:
    target.mkdir()
    (target / EXPORT_MARKER).touch()


def _copy(sources: list[Path], folder: Path) -> None:
    names = _PortableNames()
    for source in sources:
        shutil.copy2(source, folder / names.take(source.stem, source.suffix, "image"))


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
