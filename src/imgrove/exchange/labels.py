"""Existing labels, from folder names, a table, a dictionary or one of imgrove's own exports."""

import json
import os
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from imgrove.base import checks
from imgrove.base.errors import InputError, UnreadableImageError
from imgrove.base.files import absolute
from imgrove.exchange.cells import without_missing
from imgrove.exchange.metadata.columns import column_name, files_table
from imgrove.exchange.metadata.keys import RELATIVE_HEADERS, keyed, plain_key, valid_unicode
from imgrove.exchange.metadata.splits import roles_of
from imgrove.exchange.rows import images_of_rows, row_keys
from imgrove.exchange.table_reader import Columns, read_table
from imgrove.images.scan import EXPORT_MARKER, scan
from imgrove.images.sources import digest, read_file
from imgrove.store.contents import Contents

LABEL_HEADERS = ("label", "class", "category", "name", "cluster", "species")


@dataclass
class Labels:
    """Labels that were read for a library's images. Its `unmatched` rows fit none of them."""

    # Each image's names, in order. A correction may give the id of a cluster that has no name.
    given: dict[int, dict[str | int, None]] = field(default_factory=lambda: defaultdict(dict))
    unmatched: list[Any] = field(default_factory=list)
    # From an export of imgrove's own, which is a whole grouping: its columns, with the `id`s.
    exported: Columns | None = None
    column: str | None = None  # the table's, that they were read from
    library_column: str | None = None  # "folders" or a column, if the library has them itself

    def single(self) -> dict[int, str | int]:
        """{id: label}. An image that has two labels is refused."""
        for image, names in self.given.items():
            if len(names) > 1:
                raise InputError(
                    f"Image {image} is labelled both {' and '.join(map(repr, names))}."
                )
        return {image: next(iter(names)) for image, names in self.given.items()}

    def add(self, image: int | None, label: Any, source: Any) -> None:
        """Give an `image` a `label`, if that is not empty. `source` says where it stood."""
        if image is None or image < 0:
            self.unmatched.append(source)
        elif not _is_empty(label) and (text := plain_key(label)):
            self.given[image][checks.label(text, f"The label of {source}")] = None


def read_labels(
    contents: Contents, source: Any, column: str | None = None, *, as_export: bool = False
) -> Labels:
    """`source` is "folders", a column of the files, a mapping from ids, a folder, or a table.

    An export of imgrove's own is read whole, unless a `column` is given and not `as_export`.
    """
    labels = Labels()
    if isinstance(source, Mapping):
        for image, label in source.items():
            labels.add(checks.image_id(image, len(contents)), label, f"image {image}")
    elif isinstance(source, str) and (source == "folders" or source in files_table(contents)):
        table = files_table(contents)
        if source == "folders" and not contents.folder:
            raise InputError("This library was made from vectors, so it has no folders.")
        labels.library_column = source
        values = _classes_of(table["folder"]) if source == "folders" else keyed(table, source)
        for image, label in zip(table["id"], values, strict=True):
            labels.add(image, label, f"image {image}")
    elif isinstance(source, str | os.PathLike) and absolute(source).is_dir():
        _read_folders(contents, absolute(source), labels)
    else:
        _read_rows(contents, source, column, as_export, labels)
    if not (labels.given or labels.exported):
        example = f" It has, for one, {labels.unmatched[0]!r}." if labels.unmatched else ""
        raise InputError(f"That gives no label to any image of the library.{example}")
    return labels


def only_candidate(candidates: Columns) -> str | None:
    """The one of these columns that holds labels. Two that say different things are ambiguous."""
    filled = {title: without_missing(cells) for title, cells in candidates.items()}
    filled = {title: cells for title, cells in filled.items() if {*cells} - {None}}
    if len({tuple(cells) for cells in filled.values()}) > 1:
        raise InputError(
            f"Say which column holds the labels, with --column: {' or '.join(filled)} may."
        )
    return next(iter(filled), None)


def _is_empty(label: Any) -> bool:
    return pd.api.types.is_scalar(label) and pd.isna(label)


def _classes_of(folders: Iterable[str]) -> list[str]:
    folders = list(folders)
    names = {folder: valid_unicode(role.label) for folder, role in roles_of({*folders}).items()}
    return [names[folder] for folder in folders]


def _read_rows(
    contents: Contents, source: Any, column: str | None, as_export: bool, labels: Labels
) -> None:
    key, columns = read_table(source, row_keys(contents))
    images = images_of_rows(contents, key, columns).tolist()
    if (as_export or not column) and {"cluster", "confirmed"} <= columns.keys():
        labels.exported = dict(columns)
        labels.exported["id"] = images
        labels.unmatched = [path for path, i in zip(columns[key], images, strict=True) if i < 0]
        if max(images, default=-1) < 0:
            labels.exported = None
        return
    labels.column = _label_column({t: cells for t, cells in columns.items() if t != key}, column)
    cells = without_missing(columns[labels.column])
    for image, label, path in zip(images, cells, columns[key], strict=True):
        labels.add(image, label, path)


def _label_column(columns: Columns, chosen: str | None) -> str:
    listing = f"The table has: {', '.join(columns)}."
    if chosen is not None:
        for title in (column_name(chosen, spelt=True), column_name(chosen)):
            if title in columns:
                return title
        raise InputError(f"There is no column {chosen!r} to take the labels from. {listing}")
    if "name" in columns and (rivals := columns.keys() & {"suggestion", "claim"}):
        raise InputError(
            "Say which column holds the labels, with --column: name is what the images are "
            f"called now, and {min(rivals)} disputes that. {listing}"
        )
    others = [title for title in columns if title not in RELATIVE_HEADERS]
    likely = [title for title in others if title in LABEL_HEADERS or len(others) == 1]
    if not likely:
        raise InputError(f"Say which column holds the labels, with --column. {listing}")
    return only_candidate({title: columns[title] for title in likely}) or likely[0]


def _read_folders(contents: Contents, root: Path, labels: Labels) -> None:
    """Files are known by content. In an export, the marker says what each folder and file was."""
    marker, catalogue = root / EXPORT_MARKER, contents.store.catalogue
    try:
        notes = json.loads(marker.read_bytes() or b"{}") if marker.exists() else {}
    except ValueError as error:
        raise InputError(
            f"{marker} is damaged. Delete it to import the folders by name."
        ) from error
    clusters, files, rows = notes.get("clusters", {}), notes.get("files", {}), []
    paths = [path for path, _, _ in scan(root).files]
    folders = [path.rpartition("/")[0] for path in paths]
    # In an export, every folder is a class, whatever it is called.
    classes = list(map(valid_unicode, folders)) if clusters else _classes_of(folders)
    for path, folder, label in zip(paths, folders, classes, strict=True):
        try:
            identity = digest(read_file(root / path)).hex()
        except (OSError, UnreadableImageError):
            identity = ""
        facts = files.get(identity, {"digest": identity})
        image = catalogue.image_with(bytes.fromhex(facts["digest"]))
        labels.add(image, label, path)
        if image is not None and folder and clusters:
            stayed = clusters.get(folder, {}).get("cluster") == facts.get("cluster")
            # A file that was moved to another folder by hand has been judged.
            about_file = facts if stayed else {"confirmed": 1, "original": facts.get("original")}
            rows.append(
                about_file | clusters.get(folder, {"cluster": None, "name": label}) | {"id": image}
            )
    if rows:
        labels.exported = {
            title: [row.get(title) for row in rows] for title in {k for row in rows for k in row}
        }
