"""Writes files' rows as a table, as vectors, or as folders. Nothing is ever overwritten."""

import os
import re
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from imgrove.base import checks
from imgrove.base.arrays import blocks
from imgrove.base.errors import InputError
from imgrove.base.files import STAGED, staging
from imgrove.exchange.folders import PLACERS, write_folders
from imgrove.exchange.metadata.columns import rows_of
from imgrove.exchange.table_writer import WRITERS
from imgrove.store.contents import Contents

FORMAT_OF_SUFFIX = {f".{format}": format for format in WRITERS} | {".npy": "vectors"}
FORMATS = (*FORMAT_OF_SUFFIX.values(), "folders")
FILE_ENDING = re.compile(r"\.(?!v\d+$)\d?[a-z][a-z\d]{0,10}")  # but not the ending of sorted.v2


class ExportOptions(NamedTuple):
    format: str | None = None
    using: str | None = None  # for vectors
    link: str = "copy"  # these two for folders
    originals: bool = False


def format_of(target: Path, format: str | None) -> str:
    suffix = target.suffix.lower()
    if format is None and suffix not in FORMAT_OF_SUFFIX:
        if FILE_ENDING.fullmatch(suffix) and not os.path.isdir(target):
            raise InputError(
                f"imgrove writes no {suffix} files, only {', '.join(FORMAT_OF_SUFFIX)} and "
                f"folders. For a folder called {target.name}, give the format folders."
            )
        return "folders"
    if (format := format or FORMAT_OF_SUFFIX.get(suffix, "folders")) not in FORMATS:
        raise InputError(f"Unknown export format {format!r}. Choose from: {', '.join(FORMATS)}.")
    return format


def export_images(
    contents: Contents,
    files: pd.DataFrame,
    ids: Iterable[int] | None,
    target: Path,
    options: ExportOptions,
) -> int:
    """Those of `files` that hold these images, or all."""
    if ids is not None:
        if not (images := checks.image_ids(ids, len(contents))):
            raise InputError("There are no images to export.")
        files = rows_of(files, images)
    path_first = sorted(files.columns, key=lambda column: column != "path")
    return export_files(contents, files[path_first], target, options)


def export_files(
    contents: Contents,
    table: pd.DataFrame,
    target: Path,
    options: ExportOptions,
    classes: pd.DataFrame | None = None,
) -> int:
    """Returns how many rows it wrote. `classes` are as for `write_folders`."""
    format = format_of(target, options.format)
    if options.link not in PLACERS:
        raise InputError(f"Unknown link {options.link!r}. Choose from: {', '.join(PLACERS)}.")
    if format == "folders":
        write = partial(write_folders, contents, table, classes, options.link, options.originals)
        _staged(write, target, folder=True)
        return len(table)
    if format == "vectors":
        return _export_vectors(contents, table, target, contents.space_name(options.using))
    return export_table(table, target, format)


def export_table(table: pd.DataFrame, target: Path, format: str) -> int:
    if format not in WRITERS:
        endings = ", ".join(f".{format}" for format in WRITERS)
        raise InputError(f"A table is written as one of {endings}, not as {target.name}.")
    _staged(partial(WRITERS[format], table), target)
    return len(table)


def _export_vectors(contents: Contents, table: pd.DataFrame, target: Path, using: str) -> int:
    """Parquet with a column `vector`, or else an array, with its rows' table beside it as CSV."""
    table = table[~table["id"].isin(contents.collection(using).lacking)]
    ids, vectors, suffix = table["id"].to_numpy(), contents.vectors(using), target.suffix.lower()
    if suffix == ".parquet":
        return export_table(table.assign(vector=list(vectors[ids])), target, "parquet")
    if suffix != ".npy" and FILE_ENDING.fullmatch(suffix):
        raise InputError("Vectors are written as .npy or .parquet.")

    def write(path: Path) -> None:
        shape = len(ids), vectors.shape[1]
        header = {"descr": vectors.dtype.str, "fortran_order": False, "shape": shape}
        with open(path, "xb") as file:
            np.lib.format.write_array_header_1_0(file, header)
            for part in blocks(*shape):
                file.write(vectors[ids[part]].tobytes())
        export_table(table, target.with_suffix(".csv"), "csv")

    _staged(write, target)
    return len(table)


def _staged(write: Callable[[Path], None], target: Path, *, folder: bool = False) -> None:
    # Staged in the nearest folder that exists: on the right disk, and with nothing to clean up.
    base = next(path for path in (target, *target.parents) if os.path.isdir(path))
    try:
        with staging(base) as hidden:
            is_free = folder and base == target and all(map(STAGED.fullmatch, os.listdir(base)))
            if os.path.lexists(target) and not is_free:
                raise InputError(f"{target} already exists, and an export never overwrites.")
            hidden.mkdir()
            write(hidden / "export")
            if base == target:  # it may be somebody's working directory, so it stays
                for item in (hidden / "export").iterdir():
                    item.rename(target / item.name)
            else:
                target.parent.mkdir(parents=True, exist_ok=True)
                (hidden / "export").rename(target)
    except OSError as error:
        raise InputError(f"Cannot export to {target}: {error}") from error
