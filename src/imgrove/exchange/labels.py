"""Existing labels, from folder names, a table, a dictionary or one of imgrove's own exports."""

import json
import os
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from imgrove import checks
from imgrove.contents import Contents
from imgrove.errors import InputError, UnreadableImageError
from imgrove.exchange.importing import images_of_rows, row_keys
from imgrove.exchange.reading import Columns, read_table
from imgrove.files import absolute
from imgrove.images.opening import digest, read_file
from imgrove.images.scan import EXPORT_MARKER, scan
from imgrove.metadata.columns import SPLITS, column_name, files_table
from imgrove.metadata.joining import keyed, plain_key, valid_unicode

LABEL_HEADERS = ("label", "class", "category", "name", "cluster", "species")


@dataclass
class Labels:
    given: dict[int, dict[str, None]] = field(default_factory=lambda: defaultdict(dict))  # in order
    unmatched: list[Any] = field(default_factory=list)
    # From an export of imgrove's own, which is a whole grouping: its columns, with the `id`s.
    exported: Columns | None = None

    def single(self) -> dict[int, str]:
        """Refuses an image that has two labels."""
        for image, names in self.given.items():
            if len(names) > 1:
                raise InputError(
                    f"Image {image} is labelled both {' and '.join(map(repr, names))}."
                )
        return {image: next(iter(names)) for image, names in self.given.items()}

    def add(self, image: int | None, label: Any, source: Any) -> None:
        if image is None or image < 0:
            self.unmatched.append(source)
        elif label is not None and label == label and (text := plain_key(label)):
            self.given[image][checks.name(text, f"The label of {source}")] = None


def read_labels(contents: Contents, source: Any, column: str | None = None) -> Labels:
    """`source` is "folders", a column of the files, a mapping from ids, a folder, or a table."""
    labels = Labels()
    if isinstance(source, Mapping):
        for image, label in source.items():
            labels.add(checks.image_id(image, len(contents)), label, f"image {image}")
    elif isinstance(source, str) and (source == "folders" or source in files_table(contents)):
        table = files_table(contents)
        if source == "folders" and not contents.folder:
            raise InputError("This library was made from vectors, so it has no folders.")
        values = map(_class_of, table["folder"]) if source == "folders" else keyed(table, source)
        for image, label in zip(table["id"], values, strict=True):
            labels.add(image, label, f"image {image}")
    elif isinstance(source, str | os.PathLike) and absolute(source).is_dir():
        _read_folders(contents, absolute(source), labels)
    else:
        _read_rows(contents, source, column, labels)
    if not (labels.given or labels.exported):
        example = f" It has, for one, {labels.unmatched[0]!r}." if labels.unmatched else ""
        raise InputError(f"That gives no label to any image of the library.{example}")
    return labels


def _class_of(folder: str) -> str:
    """In train/cat and test/cat, the class is cat."""
    return valid_unicode("/".join(p for p in folder.split("/") if p.lower() not in SPLITS))


def _read_rows(contents: Contents, source: Any, column: str | None, labels: Labels) -> None:
    key, columns = read_table(source, row_keys(contents))
    images = images_of_rows(contents, key, columns).tolist()
    if not column and {"cluster", "confirmed"} <= columns.keys():
        labels.exported = dict(columns)
        labels.exported["id"] = images
        labels.unmatched = [path for path, i in zip(columns[key], images, strict=True) if i < 0]
        if max(images, default=-1) < 0:
            labels.exported = None
        return
    others = [title for title in columns if title != key]
    if (
        not column
        and "name" in others
        and (rival := next((t for t in ("suggestion", "claim") if t in others), None))
    ):
        raise InputError(
            f"Say which column holds the labels: name is what the images are called now, and "
            f"{rival} disputes that. The table has: {', '.join(others)}."
        )
    titles = [column_name(column)] if column else [*LABEL_HEADERS, *others[: len(others) == 1]]
    if not (title := next((title for title in titles if title in others), None)):
        raise InputError(f"Say which column holds the labels. The table has: {', '.join(others)}.")
    for image, label, path in zip(images, columns[title], columns[key], strict=True):
        labels.add(image, label, path)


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
    for path, _, _ in scan(root).files:
        folder = path.rpartition("/")[0]
        try:
            identity = digest(read_file(root / path)).hex()
        except (OSError, UnreadableImageError):
            identity = ""
        facts = files.get(identity, {"digest": identity})
        image = catalogue.image_with(bytes.fromhex(facts["digest"]))
        labels.add(image, _class_of(folder), path)
        if image is not None and folder and clusters:
            stayed = clusters.get(folder, {}).get("cluster") == facts.get("cluster")
            # A file that was moved to another folder by hand has been judged.
            own = facts if stayed else {"confirmed": 1, "original": facts.get("original")}
            rows.append(
                own
                | clusters.get(folder, {"cluster": None, "name": _class_of(folder)})
                | {"id": image}
            )
    if rows:
        labels.exported = {
            title: [row.get(title) for row in rows] for title in {k for row in rows for k in row}
        }
