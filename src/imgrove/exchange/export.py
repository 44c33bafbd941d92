"""Writes files' rows as a table, as vectors, or as folders. Nothing is ever overwritten."""

import os
import shutil
import uuid
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from imgrove.contents import Contents
from imgrove.errors import InputError
from imgrove.exchange.folders import PLACERS, write_folders
from imgrove.exchange.tables import write_csv, write_parquet
from imgrove.numerics.distances import blocks

FORMAT_OF_SUFFIX = {".csv": "csv", ".parquet": "parquet", ".npy": "vectors"}
FORMATS = (*FORMAT_OF_SUFFIX.values(), "folders")


def format_of(target: Path, format: str | None) -> str:
    format = format or FORMAT_OF_SUFFIX.get(target.suffix.lower(), "folders")
    if format not in FORMATS:
        raise InputError(f"Unknown export format {format!r}. Choose from: {', '.join(FORMATS)}.")
    return format


def export_files(
    contents: Contents,
    table: pd.DataFrame,
    target: Path,
    format: str,
    *,
    using: str | None = None,
    link: str = "copy",
    originals: bool = False,
) -> int:
    """Returns how many rows it wrote."""
    if link not in PLACERS:
        raise InputError(f"Unknown link {link!r}. Choose from: {', '.join(PLACERS)}.")
    if format == "folders":
        return _staged(
            partial(write_folders, contents, table, link, originals), target, folder=True
        )
    if format == "vectors":
        return _export_vectors(contents, table, target, contents.space_name(using))
    return export_table(table, target, format)


def export_table(table: pd.DataFrame, target: Path, format: str) -> int:
    if format not in ("csv", "parquet"):
        raise InputError(f"A table is written as .csv or .parquet, not as {target.name}.")
    return _staged(partial(write_csv if format == "csv" else write_parquet, table), target)


def _export_vectors(contents: Contents, table: pd.DataFrame, target: Path, using: str) -> int:
    """Parquet with a column `vector`, or else an array, with its rows' table beside it as CSV."""
    collection = contents.collection(using)
    table = table[~table["id"].isin(collection.lacking)]
    ids, beside = table["id"].to_numpy(), target.with_suffix(".csv")
    if target.suffix.lower() == ".parquet":
        return export_table(table.assign(vector=list(collection.vectors[ids])), target, "parquet")

    def write(path: Path) -> int:
        shape = len(ids), collection.vectors.shape[1]
        with open(path, "xb") as file:
            np.lib.format.write_array_header_1_0(
                file, {"descr": "<f4", "fortran_order": False, "shape": shape}
            )
            for part in blocks(*shape):
                file.write(collection.vectors[ids[part]].astype("<f4").tobytes())
        return export_table(table, beside, "csv")

    if beside == target:
        raise InputError("Vectors are written as .npy or .parquet.")
    return _staged(write, target)


def _staged(write: Callable[[Path], int], target: Path, *, folder: bool = False) -> int:
    # Staged in the nearest folder that exists: on the right disk, and with nothing to clean up.
    base = next(path for path in (target, *target.parents) if os.path.isdir(path))
    staging = base / f".{uuid.uuid4().hex}.partial"
    try:
        if os.path.lexists(target) and (not folder or base != target or any(target.iterdir())):
            raise InputError(f"{target} already exists, and an export never overwrites.")
        staging.mkdir()
        written = write(staging / "export")
        if base == target:  # it may be somebody's working directory, so it stays
            for item in (staging / "export").iterdir():
                item.rename(target / item.name)
        else:
            target.parent.mkdir(parents=True, exist_ok=True)
            (staging / "export").rename(target)
    except OSError as error:
        raise InputError(f"Cannot export to {target}: {error}") from error
    finally:
        shutil.rmtree(staging, ignore_errors=True)
    return written
