"""Matches the rows of a table to files, by path or by another key, however they are spelt."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

NAME_HEADERS = ("file", "filename", "file_name")
PATH_HEADERS = ("path", *NAME_HEADERS, "filepath", "file_path", "image", "image_path")
RELATIVE_HEADERS = ("relativepath", "relative_path")
FOLDER_HEADERS = ("directory", "dir", "folder", "subfolder")
NUMBER = re.compile(r"[+-]?(0|[1-9]\d{0,14})?(\.\d+)?([eE][+-]?\d+)?(?<=\d)", re.ASCII)


def valid_unicode(text: str) -> str:
    """Bytes of a name that are no UTF-8 become escapes such as \\xe9."""
    return text.encode(errors="surrogateescape").decode(errors="backslashreplace")


def plain_path(text: Any) -> str:
    text = unicodedata.normalize("NFC", valid_unicode(str(text))).replace("\\", "/").strip()
    return "/".join(part for part in text.split("/") if part not in ("", "."))


def plain_key(value: Any) -> str:
    whole = isinstance(value, float) and value.is_integer()
    return unicodedata.normalize("NFC", str(int(value) if whole else value).strip())


def keyed(table: "pd.DataFrame", key: str) -> list[Any]:
    return table[key].astype(object).where(table[key].notna(), None).tolist()


def matching_rows(wanted: Sequence[Any], given: Sequence[Any], key: str) -> list[int]:
    """For each wanted value, the place of its match among those given, or -1."""
    if key != "path":
        place = {plain_key(value): row for row, value in enumerate(given) if value is not None}
        return [-1 if value is None else place.get(plain_key(value), -1) for value in wanted]
    paths = list(map(plain_path, wanted))
    place = {path: row for row, path in enumerate(resolved_paths(paths, given)) if path}
    return [place.get(path, -1) for path in paths]


def row_paths(known: Sequence[str], columns: Mapping[str, list[Any]], key: str) -> list[Any]:
    """The cells under `key`, after their folders if another column has those, as in Timelapse."""
    names = columns[key]
    if relative := columns.keys() & RELATIVE_HEADERS:  # a bare name might be another camera's
        return list(map(_in_folder, columns[min(relative)], names))
    pairs = [(columns[header], names) for header in FOLDER_HEADERS if header in columns]
    if key == "path":  # which some programs take to mean the folder
        pairs += [(names, columns[header]) for header in NAME_HEADERS if header in columns]
    for folders, files in pairs:
        paths = list(map(_in_folder, folders, files))
        joined = [path for path, name in zip(paths, names, strict=True) if path != name]
        if any(path and "/" in path for path in resolved_paths(known, joined)):
            is_needed = files is names or not any(resolved_paths(known, names))
            return paths if is_needed else names
    return names


def _in_folder(folder: Any, name: Any) -> Any:
    if not (folder and name) or "/" in plain_path(name):
        return name
    is_whole_path = plain_path(folder).rpartition("/")[2] == plain_path(name)
    return folder if is_whole_path else f"{plain_key(folder)}/{name}"


def resolved_paths(known: Sequence[str], given: Sequence[Any]) -> list[str | None]:
    """The known plain path that each given one means.

    That is the longest one that it ends with, so absolute paths and those of another machine
    work; or else the only one that ends with it, so bare names do.
    """
    exact, paths = set(known), [plain_path(value) if value else "" for value in given]
    found = [path if path in exact else None for path in paths]
    if all(found):
        return found
    endings = {ending: path for path in exact for ending in _endings(path)[1:]}
    uses = Counter(ending for path in exact for ending in _endings(path)[1:])
    # Only the prefix that most rows share is dropped, or b/x.jpg would be taken for x.jpg.
    cuts = [next((e for e in _endings(path) if e in exact), None) for path in paths]
    prefixes = Counter(path.removesuffix(cut) for path, cut in zip(paths, cuts, strict=True) if cut)
    usual = prefixes.most_common(1)[0][0] if prefixes else ""
    for row, path in enumerate(paths):
        if found[row] is None and path.startswith(usual) and path.removeprefix(usual) in exact:
            found[row] = path.removeprefix(usual)
        elif found[row] is None and uses[path] == 1:
            found[row] = endings[path]
    return found


def _endings(path: str) -> list[str]:
    parts = path.split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]
