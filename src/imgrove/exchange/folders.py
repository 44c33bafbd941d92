"""Writes files into one folder for each cluster, as loaders of image data sets expect."""

import json
import os
import shutil
import unicodedata
from collections import Counter
from pathlib import Path
from typing import Any

import pandas as pd
from pathvalidate import sanitize_filename

from imgrove.contents import Contents
from imgrove.errors import InputError
from imgrove.images.decode import decode
from imgrove.images.opening import digest, read_file
from imgrove.images.scan import EXPORT_MARKER, JPEG_EXTENSIONS
from imgrove.metadata.columns import to_stored
from imgrove.store.catalogue import FileRow

PLACERS: dict[str, Any] = {"copy": shutil.copy2, "hard": os.link, "symbolic": os.symlink}
LOADABLE = (".jpg", ".jpeg", ".png", ".ppm", ".bmp", ".pgm", ".tif", ".tiff", ".webp")
LOSSLESS = (".gif", ".pbm", ".pnm", ".tif", ".tiff")
MAX_CONVERTED_SIDE = 4096
ABOUT_FILES, ABOUT_CLUSTERS = (
    ("cluster", "confirmed", "accepted", "original", "conflict"),
    ("cluster", "name", "junk", "lineage"),
)


def write_folders(
    contents: Contents, table: pd.DataFrame, link: str, originals: bool, target: Path
) -> int:
    """Into subfolders by the column `cluster`, if there is one.

    Unless `originals`, what the loaders cannot read is converted: a page, a HEIC, a RAW.
    """
    if not contents.folder:
        raise InputError("This library was made from vectors, so it has no files. Export a CSV.")
    known = {(file.path, file.page): file for file in contents.store.catalogue.files()}
    paged = {path for path, page in known if page}
    by_image = {file.image: file for file in known.values() if file.present}
    columns = to_stored(
        table[[c for c in table if c in ("id", "path", "page", *ABOUT_FILES, *ABOUT_CLUSTERS)]]
    )
    rows = [
        dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)
    ]
    files = []
    for row in rows:
        file = known.get((row["path"], row["page"]))
        if not (file and file.present and file.image == row["id"]):  # a snapshot's path is old
            file = by_image.get(row["id"])
        files.append(_unchanged(contents.folder, file, row))
    target.mkdir()
    notes: dict[str, dict[str, Any]] = {"clusters": {}, "files": {}}
    folder_names, folders, names = (
        PortableNames(),
        dict[int | None, str]({None: ""}),
        {"": PortableNames()},
    )
    for row, file in sorted(
        zip(rows, files, strict=True), key=lambda pair: pair[0].get("cluster", 0)
    ):
        cluster: Any = row.get("cluster")
        if cluster not in folders:
            default = "unassigned" if cluster < 0 else f"cluster-{cluster}"
            folders[cluster] = folder = folder_names.take(row["name"] or default, "", default)
            names[folder], notes["clusters"][folder] = (
                PortableNames(),
                {k: row.get(k) for k in ABOUT_CLUSTERS},
            )
            (target / folder).mkdir()
        source, folder = contents.folder / file.path, folders[cluster]
        suffix, as_is = _suffix(source, file, file.path in paged, originals)
        stem = f"{source.stem}-page-{file.page + 1}" if file.path in paged else source.stem
        written = target / folder / names[folder].take(stem, suffix, "image")
        if as_is:
            PLACERS[link](source.resolve(), written)
        else:
            decode(read_file(source), MAX_CONVERTED_SIDE, file.page).pixels.save(
                written, quality=95
            )
        image = contents.store.catalogue.image(row["id"])
        assert image
        content = digest(read_file(written)) if not as_is or file.twin else image.digest
        notes["files"][content.hex()] = {"digest": image.digest.hex()} | {
            k: row[k]
            for k in ABOUT_FILES
            if row.get(k) not in (None, False) or (k == "cluster" and k in row)
        }
    (target / EXPORT_MARKER).write_text(json.dumps(notes))
    return len(rows)


def _suffix(source: Path, file: FileRow, paged: bool, originals: bool) -> tuple[str, bool]:
    """The exported file's extension, and whether its bytes stay as they are."""
    suffix = source.suffix.lower()
    if not paged and (originals or file.twin or suffix in LOADABLE):
        return source.suffix, True
    if suffix in (*JPEG_EXTENSIONS, ".mpo"):
        return ".jpg", True
    return ".png" if suffix in LOSSLESS else ".jpg", False


def _unchanged(folder: Path, file: FileRow | None, row: dict[str, Any]) -> FileRow:
    """Other content must not be filed under this image's cluster."""
    path = folder / (file.path if file else row["path"])
    if not file:
        raise InputError(f"{path} has gone. Bring it back, or leave it out with a filter.")
    status = path.stat() if path.exists() else None
    if not (status and (status.st_size, status.st_mtime_ns, row["id"]) == file[1:4]):
        raise InputError(
            f"{path} has gone or changed since it was indexed. Index the folder again."
        )
    return file


class PortableNames:
    """Names that are valid and distinct on Linux, macOS and Windows."""

    def __init__(self) -> None:
        self._uses: Counter[str] = Counter()

    def take(self, stem: str, suffix: str, fallback: str) -> str:
        stem = stem.encode(errors="replace").decode()
        stem = sanitize_filename(stem, "_", "universal", max_len=200).strip(". ")
        stem = (
            "_" + stem.lstrip("_") if stem.startswith("__") else stem
        ) or fallback  # loaders skip __x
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
