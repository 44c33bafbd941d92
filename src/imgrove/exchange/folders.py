"""Writes files into one folder for each cluster, as loaders of image data sets expect."""

import json
import os
import shutil
import unicodedata
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any, NamedTuple, cast

import pandas as pd
from pathvalidate import sanitize_filename

from imgrove.base.errors import InputError, UnreadableImageError
from imgrove.exchange.metadata.columns import to_stored
from imgrove.images.decoder import opened
from imgrove.images.formats.tiff import TiffReader
from imgrove.images.scan import EXPORT_MARKER
from imgrove.images.sources import Reader, digest
from imgrove.store.catalogue import FileRow
from imgrove.store.contents import Contents

Row = dict[str, Any]

PLACERS: dict[str, Any] = {"copy": shutil.copy2, "hard": os.link, "symbolic": os.symlink}
# The formats that loaders read, and the endings by which they find each.
LOADABLE = {
    "JPEG": (".jpg", ".jpeg"),
    "MPO": (".jpg", ".jpeg"),
    "PNG": (".png",),
    "BMP": (".bmp",),
    "PPM": (".ppm", ".pgm"),
    "TIFF": (".tif", ".tiff"),
    "WEBP": (".webp",),
}
LOSSY = ("HEIF", "AVIF", "JPEG2000", "JPEG XL", "RAW")
MAX_CONVERTED_SIDE = 4096
ABOUT_FILES = ("confirmed", "accepted", "original", "conflict")
ABOUT_CLUSTERS = ("cluster", "name", "junk", "lineage")


class _Place(NamedTuple):
    folder: Path
    names: "PortableNames"


def write_folders(
    contents: Contents,
    table: pd.DataFrame,
    classes: pd.DataFrame | None,
    link: str,
    originals: bool,
    target: Path,
) -> None:
    """Into a subfolder for each row of `classes`, even one that gets no file; or else into one.

    Unless `originals`, what the loaders cannot read is converted: a page, a HEIC, a RAW.
    """
    if not contents.folder:
        raise InputError("This library was made from vectors, so it has no files. Export a CSV.")
    by_file = _by_file(contents, _rows(table, ("id", "path", "page", "cluster", *ABOUT_FILES)))
    target.mkdir()
    notes: dict[str, dict[str, Any]] = {"clusters": {}, "files": {}}
    places, folder_names = {None: _Place(target, PortableNames())}, PortableNames()
    for about in [] if classes is None else _rows(classes, ABOUT_CLUSTERS):
        default = "unassigned" if about["cluster"] < 0 else f"cluster-{about['cluster']}"
        name = folder_names.take(about["name"] or default, "", default)
        places[about["cluster"]] = _Place(target / name, PortableNames())
        notes["clusters"][name] = about
        (target / name).mkdir()
    for path, pages in by_file.items():
        source = contents.folder / path
        try:
            with opened(source) as reader:
                for file, row in pages:
                    place = places[row.get("cluster")]
                    written = _write(reader, source, file, place, link, originals)
                    image = contents.store.catalogue.image(row["id"])
                    assert image
                    content = digest(written) if written else image.digest
                    notes["files"][content.hex()] = _note(row, image.digest)
        except UnreadableImageError as error:
            raise InputError(f"Cannot export {source}: {error}.") from error
    (target / EXPORT_MARKER).write_text(json.dumps(notes))


def _rows(table: pd.DataFrame, titles: tuple[str, ...]) -> list[Row]:
    columns = to_stored(table[[title for title in titles if title in table]])
    return [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]


def _by_file(contents: Contents, rows: list[Row]) -> dict[str, list[tuple[FileRow, Row]]]:
    """Each row's file as it is now. Other content must not be filed under an image's cluster."""
    folder, found = cast(Path, contents.folder), defaultdict(list)
    present = [file for file in contents.store.catalogue.files() if file.present]
    at_place = {(file.path, file.page, file.image): file for file in present}
    of_image = {file.image: file for file in present}
    for row in rows:
        # A snapshot's path may be old.
        file = at_place.get((row["path"], row["page"], row["id"])) or of_image.get(row["id"])
        if not file:
            raise InputError(
                f"{folder / row['path']} has gone. Bring it back, or leave it out with a filter."
            )
        if not file.is_unchanged(folder):
            raise InputError(
                f"{folder / file.path} has gone or changed since it was indexed. "
                "Index the folder again."
            )
        found[file.path].append((file, row))
    return found


def _write(
    reader: Reader, source: Path, file: FileRow, place: _Place, link: str, originals: bool
) -> Path | None:
    """By what the file is, whatever it is called. Returns the new file if it has another digest."""
    is_page = len(reader.pages) > 1
    stem = f"{source.stem}-page-{file.page + 1}" if is_page else source.stem

    def named(suffix: str) -> Path:
        return place.folder / place.names.take(stem, suffix, "image")

    if not is_page and (originals or file.paired):
        PLACERS[link](source.resolve(), written := named(source.suffix))
        return written if file.paired else None
    if not is_page and _is_loadable(reader):
        endings = LOADABLE[reader.format]
        suffix = source.suffix if source.suffix.lower() in endings else endings[0]
        PLACERS[link](source.resolve(), named(suffix))
        return None
    if originals:
        with open(written := named(source.suffix), "xb") as page:
            cast(TiffReader, reader).write_page(file.page, page)
    else:
        written = named(".jpg" if reader.format in LOSSY else ".png")
        reader.picture(file.page, MAX_CONVERTED_SIDE).pixels.save(written, quality=95)
    return written


def _is_loadable(reader: Reader) -> bool:
    if reader.format not in LOADABLE or reader.is_deep():
        return False
    return not isinstance(reader, TiffReader) or reader.opens_in_pillow()


def _note(row: Row, image_digest: bytes) -> Row:
    """What the marker keeps about one file, so that the folders can be imported again."""
    note = {"digest": image_digest.hex()} | {key: row[key] for key in ABOUT_FILES if row.get(key)}
    return note | ({"cluster": row["cluster"]} if "cluster" in row else {})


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
