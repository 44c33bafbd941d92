"""Reads a table as people save it: CSV or Parquet, or a data frame."""

import csv
import io
import os
import re
from collections import Counter
from collections.abc import Sequence
from itertools import compress, islice
from typing import Any

from imgrove.errors import InputError
from imgrove.exchange.tables import from_cell
from imgrove.files import absolute
from imgrove.metadata.columns import column_name, to_stored

Columns = dict[str, list[Any]]

DELIMITERS, TITLE_LINES, MAX_BYTES = ",;\t|", 30, 2 << 30
NUMBER = re.compile(r"[+-]?(0|[1-9]\d{0,14})?(\.\d+)?([eE][+-]?\d+)?(?<=\d)", re.ASCII)
COMMA_NUMBER = re.compile(r"[+-]?(\d+|[1-9]\d{0,2}(\.\d{3})+)(,\d+)?", re.ASCII)
THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}", re.ASCII)  # may be either
MISSING = ("", "NA", "N/A", "NaN", "nan", "NULL", "null", "#N/A")


def read_table(source: Any, key_headers: Sequence[str]) -> tuple[str, Columns]:
    """The first of `key_headers` that the table has, and its columns under plain names.

    The cells of a CSV are text, or None if empty.
    """
    if not isinstance(source, str | os.PathLike):
        import pandas as pd

        try:
            frame = pd.DataFrame(source)
        except (ValueError, TypeError) as error:
            raise InputError(
                "A table is a file, a data frame, or a dictionary of equally long lists."
            ) from error
        return _named(to_stored(frame).items(), key_headers, "The table")
    path = absolute(source)
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is past the limit of {MAX_BYTES >> 30} GiB for a table.")
        if path.suffix.lower() in (".parquet", ".pq"):
            return _named(to_stored(read_parquet(path).to_pandas()).items(), key_headers, str(path))
        text = path.read_text("utf-8-sig", "surrogateescape")
        if "\0" in text:
            raise InputError(f"{path} is no UTF-8 text. Save it as CSV UTF-8, or as Parquet.")
        return _named(_csv_columns(text, key_headers, str(path)), key_headers, str(path))
    except (OSError, csv.Error) as error:
        raise InputError(
            f"Cannot read {path}: {getattr(error, 'strerror', None) or error}."
        ) from error


def read_parquet(path: Any) -> Any:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        with open(path, "rb") as file:
            return pq.read_table(file)
    except (OSError, pa.ArrowException) as error:
        raise InputError(
            f"Cannot read {path}: {getattr(error, 'strerror', None) or error}"
        ) from error


def holds_vectors(path: Any) -> bool:
    return bool(list_columns(read_parquet(path)))


def list_columns(table: Any) -> list[str]:
    return [field.name for field in table.schema if hasattr(field.type, "value_field")]


def typed(cells: list[Any]) -> list[Any]:
    """Numbers, if all the cells that hold something are. A code such as 007 stays text."""
    given = [cell for cell in cells if cell is not None and cell not in MISSING]
    if not all(isinstance(cell, str) and NUMBER.fullmatch(cell) for cell in given):
        return cells
    kind = int if all(cell.lstrip("+-").isdigit() for cell in given) else float
    return [None if cell is None or cell in MISSING else kind(cell) for cell in cells]


def _csv_columns(text: str, key_headers: Sequence[str], name: str) -> list[tuple[str, list[Any]]]:
    """The header is the row that names the key, under the delimiter that gives it most cells."""
    options = []
    for delimiter in DELIMITERS:
        first = islice(
            csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True), TITLE_LINES
        )
        for number, row in enumerate(first):
            if {*map(column_name, row)} & {*key_headers}:
                options.append((sum(map(bool, row)), -number, -DELIMITERS.index(delimiter)))
    if not options:
        raise InputError(
            f"{name} has no header row with a column called {' or '.join(key_headers[:3])}."
        )
    _, before, best = (-value for value in max(options))
    reader = csv.reader(
        io.StringIO(text), delimiter=DELIMITERS[best], skipinitialspace=True, strict=True
    )
    header, rows = next(islice(reader, before, None)), []
    for row in reader:
        cells = [from_cell(cell.strip()) or None for cell in row]
        if any(cells[len(header) :]):
            raise InputError(f"Line {reader.line_num} of {name} has more cells than its header.")
        if any(cells) and row != header:
            rows.append(cells + [None] * (len(header) - len(cells)))
    columns = [[row[place] for row in rows] for place in range(len(header))]
    if DELIMITERS[best] != ",":
        columns = _with_decimal_points(columns)
    return list(zip(header, columns, strict=True))


def _with_decimal_points(columns: list[list[Any]]) -> list[list[Any]]:
    """A table that writes 0,5 anywhere also means 1200 by 1.200."""
    numeric = [
        all(COMMA_NUMBER.fullmatch(cell) for cell in cells if cell and cell not in MISSING)
        for cells in columns
    ]
    given = (cell for cells in compress(columns, numeric) for cell in cells if cell)
    if not any("," in cell and not THOUSANDS.fullmatch(cell) for cell in given):
        return columns
    return [
        [cell and cell.replace(".", "").replace(",", ".") for cell in cells] if is_number else cells
        for cells, is_number in zip(columns, numeric, strict=True)
    ]


def _named(columns: Any, key_headers: Sequence[str], name: str) -> tuple[str, Columns]:
    named = [(column_name(title), cells) for title, cells in columns if column_name(title)]
    if twice := [title for title, uses in Counter(title for title, _ in named).items() if uses > 1]:
        raise InputError(f"{name} has two columns called {twice[0]}.")
    if not (key := next((header for header in key_headers if header in dict(named)), None)):
        raise InputError(f"{name} has no column called {' or '.join(key_headers[:3])}.")
    return key, dict(named)
