"""Finds the image files under a folder without reading them."""

import os
import stat
from collections import Counter
from pathlib import Path
from typing import NamedTuple

RAW_EXTENSIONS = frozenset(
    {".3fr", ".arw", ".cr2", ".cr3", ".crw", ".dng", ".erf", ".iiq", ".kdc", ".mef", ".mos"}
    | {".mrw", ".nef", ".nrw", ".orf", ".pef", ".raf", ".rw2", ".rwl", ".sr2", ".srw", ".x3f"}
)
JPEG_EXTENSIONS = (".jpg", ".jpeg", ".jpe", ".jfif")
EXTENSIONS = RAW_EXTENSIONS.union(
    JPEG_EXTENSIONS,
    (".mpo", ".png", ".webp", ".avif", ".heic", ".heif", ".hif", ".tif", ".tiff", ".bmp", ".gif"),
    (".pbm", ".pgm", ".ppm", ".pnm", ".jp2", ".jxl"),
)
EXPORT_MARKER, STORE_MARKER = ".imgrove-export", ".imgrove-store"  # their folders are not scanned
# What systems and storage boxes keep for themselves: thumbnails, bins and snapshots.
SYSTEM_FOLDERS = frozenset(
    {"@eadir", "@tmp", "@sharebin", "@sharesnap", "@synoresource", "#recycle", "#snapshot"}
    | {"@recycle", "@recently-snapshot", "@transcode", "@__thumb", "~snapshot", "~snapsht"}
    | {"$recycle.bin", "@synologydrive", "system volume information", "lost+found"}
    | {"__macosx", "network trash folder", "temporary items", "__pycache__"}
)
OLD_BINS = ("RECYCLER", "RECYCLED")  # only in capitals, since a class may have such a name
SYSTEM_ENDINGS = (  # the previews of Lightroom, Photos and Aperture
    ".lrdata",
    ".photoslibrary/resources",
    ".aplibrary/thumbnails",
    ".aplibrary/previews",
)


class FoundFile(NamedTuple):
    path: str  # relative to the folder, with forward slashes
    size: int
    modified: int  # nanoseconds


class Scan(NamedTuple):
    files: list[tuple[str, int, int]]  # as in FoundFile, but quicker to make; in a fixed order
    problems: dict[str, str]  # what could not be listed, and why
    ignored: Counter[str]  # other files, by extension
    twins: dict[str, FoundFile]  # for a RAW file, the JPEG of the same name


def is_raw(path: Path) -> bool:
    return path.suffix.lower() in RAW_EXTENSIONS


def scan(folder: Path) -> Scan:
    """Links are followed, and hidden names and systems' own folders are skipped."""
    found = Scan([], {}, Counter(), {})
    pending: list[tuple[str, frozenset[str]]] = [("", frozenset())]
    while pending:
        prefix, ancestors = pending.pop()
        directory = os.path.realpath(folder / prefix)
        if directory in ancestors:
            found.problems[prefix] = "a link to a folder that contains it"
            continue
        try:
            with os.scandir(directory) as listing:
                items = {item.name: item for item in listing}
        except OSError as error:
            found.problems[prefix] = str(error.strerror)
            continue
        if not (prefix and (EXPORT_MARKER in items or STORE_MARKER in items)):
            subfolders = _list(items, prefix, found)
            pending += [(path, ancestors | {directory}) for path in reversed(subfolders)]
    return found


def _list(items: dict[str, os.DirEntry[str]], prefix: str, found: Scan) -> list[str]:
    subfolders, first, has_raw = [], len(found.files), False
    for name in sorted(items):
        if name[0] == ".":
            continue
        item, extension = items[name], name[name.rfind(".") :].lower()
        try:
            if extension in EXTENSIONS and stat.S_ISREG((status := item.stat()).st_mode):
                found.files.append((prefix + name, status.st_size, status.st_mtime_ns))
                has_raw = has_raw or extension in RAW_EXTENSIONS
            elif item.is_dir():
                if not _is_system_folder(Path(item.path)):
                    subfolders.append(f"{prefix}{name}/")
            elif extension in EXTENSIONS:
                found.problems[prefix + name] = "not a regular file"
            elif item.is_symlink() and not os.path.exists(item):
                found.problems[prefix + name] = "a link to nothing"
            else:
                found.ignored[extension if "." in name else "(none)"] += 1
        except OSError as error:
            found.problems[prefix + name] = str(error.strerror)
    if has_raw:
        named = [(*os.path.splitext(file[0].lower()), file) for file in found.files[first:]]
        jpegs = {stem: FoundFile(*file) for stem, end, file in named if end in JPEG_EXTENSIONS}
        raws = [(stem, file[0]) for stem, end, file in named if end in RAW_EXTENSIONS]
        found.twins.update({path: jpegs[stem] for stem, path in raws if stem in jpegs})
    return subfolders


def _is_system_folder(folder: Path) -> bool:
    if folder.name in OLD_BINS or folder.name.lower() in SYSTEM_FOLDERS:
        return True
    return folder.as_posix().lower().endswith(SYSTEM_ENDINGS)
