"""Reads a table as people save it: delimited text, a workbook, Parquet, or a data frame."""

import csv
import io
import os
import unicodedata
import warnings
import zipfile
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from imgrove.base.errors import InputError
from imgrove.base.files import absolute
from imgrove.exchange.cells import with_decimal_points
from imgrove.exchange.metadata.columns import column_name, to_stored
from imgrove.exchange.metadata.keys import plain_key
from imgrove.exchange.table_writer import from_cell

Columns = dict[str, list[Any]]
Titled = list[tuple[Any, list[Any]]]  # each column's header, and its cells

DELIMITERS, TITLE_LINES, MAX_BYTES = ",;\t|", 30, 2 << 30
PARQUET, WORKBOOKS = (".parquet", ".pq"), (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
DOS_END = b"\x1a"
UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
# With more to choose from, a few Western letters are taken for those of a neighbouring code page.
CODE_PAGES = ("cp1252", "cp1251", "cp932")


def read_table(
    source: Any, key_headers: Sequence[str], *, has_numbers: bool = False
) -> tuple[str, Columns]:
    """The first of `key_headers` that the table has, and its columns under plain names.

    The cells of delimited text and of a workbook are text, or None if empty. Only if the table
    `has_numbers` do decimal commas become points: a label stays as it was written.
    """
    if not isinstance(source, str | os.PathLike):
        return _named(_frame_columns(source), key_headers, "The table")
    path = absolute(source)
    try:
        _check_size(path)
        if path.suffix.lower() in PARQUET:
            titled = _frame_columns(read_parquet(path).to_pandas())
        elif _is_workbook(path):
            titled = _workbook_columns(path, key_headers)
        else:
            titled = _text_columns(_text_of(path), key_headers, str(path), has_numbers)
    except (OSError, csv.Error, zipfile.BadZipFile) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot read {path}: {reason}.") from error
    return _named(titled, key_headers, str(path))


def read_parquet(path: Any) -> Any:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        with open(path, "rb") as file:
            return pq.read_table(file)
    except (OSError, pa.ArrowException) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot read {path}: {reason}") from error


def vector_columns(table: Any) -> list[str]:
    """The columns of a Parquet table that hold equally long lists of numbers."""
    import pyarrow as pa
    import pyarrow.compute as pc

    def holds_vectors(field: Any) -> bool:
        inner = getattr(field.type, "value_field", None)
        if inner is None or not (
            pa.types.is_floating(inner.type) or pa.types.is_integer(inner.type)
        ):
            return False
        return len(pc.list_value_length(table[field.name]).drop_null().unique()) == 1

    return [field.name for field in table.schema if holds_vectors(field)]


def _is_workbook(path: Path) -> bool:
    """Instruments write tab-separated text, and call it .xls."""
    if path.suffix.lower() != ".xls":
        return path.suffix.lower() in WORKBOOKS
    with path.open("rb") as file:
        return file.read(4) in WORKBOOK_STARTS


def _check_size(path: Path) -> None:
    size = path.stat().st_size
    if path.suffix.lower() in WORKBOOKS and zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            size = sum(item.file_size for item in archive.infolist())
    if size > MAX_BYTES:
        raise InputError(f"{path} is past the limit of {MAX_BYTES >> 30} GiB for a table.")


def _frame_columns(source: Any) -> Titled:
    import pandas as pd

    try:
        frame = pd.DataFrame(source)
    except (ValueError, TypeError) as error:
        raise InputError(
            "A table is a file, a data frame, or a dictionary of equally long lists."
        ) from error
    levels = [name for name in frame.index.names if name is not None and name not in frame]
    frame = frame.reset_index(levels) if levels else frame
    cells = to_stored(frame.set_axis(range(frame.shape[1]), axis=1))  # titles may repeat
    return list(zip(frame.columns, cells.values(), strict=True))


def _text_of(path: Path) -> str:
    import chardet

    content = path.read_bytes().removesuffix(DOS_END)
    encoding = chardet.detect(
        content,
        max_bytes=len(content) + 1,
        include_encodings=UNICODE + CODE_PAGES,
        no_match_encoding=None,
    )["encoding"]
    if encoding is None:
        raise InputError(
            f"{path} is no text in an encoding that can be told. Save it as CSV UTF-8, or as .xlsx."
        )
    if encoding.lower() not in UNICODE:
        warnings.warn(
            f"{path.name} was read as {encoding}. If its letters look wrong, save it as CSV UTF-8.",
            stacklevel=2,
        )
    return content.decode(encoding)


def _text_columns(text: str, key_headers: Sequence[str], name: str, has_numbers: bool) -> Titled:
    """The header is the row that names the key, under the delimiter that gives it most cells."""

    def rows(delimiter: str, *, strict: bool) -> Any:
        lines = io.StringIO(text, newline=None)
        return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)

    headers = {
        d: found for d in DELIMITERS if (found := _header(rows(d, strict=False), key_headers))
    }
    if not headers:
        raise _no_header(name, key_headers)
    delimiter = max(headers, key=lambda d: (sum(map(bool, headers[d][1])), -headers[d][0]))
    reader = rows(delimiter, strict=True)
    header = next(islice(reader, headers[delimiter][0], None))
    body = ((reader.line_num, [from_cell(cell.strip()) for cell in row]) for row in reader)
    columns = _columns_under(header, body, name)
    if has_numbers and delimiter != ",":
        columns = with_decimal_points(columns)
    return list(zip(header, columns, strict=True))


def _workbook_columns(path: Path, key_headers: Sequence[str]) -> Titled:
    """Of the one sheet that names the key."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        visible = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        merges = {"load_merged_cells": path.suffix.lower() != ".ods"}
        sheets = {title: _sheet_rows(book.get_sheet_by_name(title, **merges)) for title in visible}
    except CalamineError as error:
        raise InputError(f"Cannot read {path} as a workbook: {error}") from error
    headers = {
        title: found for title, rows in sheets.items() if (found := _header(rows, key_headers))
    }
    if not headers:
        raise _no_header(str(path), key_headers)
    if len(headers) > 1:
        raise InputError(
            f"{path} has a table on each of the sheets {', '.join(headers)}. "
            "Save the one that you mean as a file of its own."
        )
    ((title, (place, header)),) = headers.items()
    body = enumerate(sheets[title][place + 1 :], place + 2)
    return list(zip(header, _columns_under(header, body, str(path)), strict=True))


def _sheet_rows(sheet: Any) -> list[list[str]]:
    """As text, the way a CSV has it. Cells that are merged downwards all hold the value."""

    def text(cell: Any) -> str:
        return cell.isoformat() if hasattr(cell, "isoformat") else plain_key(cell)

    rows = [list(map(text, row)) for row in sheet.to_python(skip_empty_area=False)]
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    return rows


def _header(rows: Iterable[list[str]], key_headers: Sequence[str]) -> tuple[int, list[str]] | None:
    """Among the first rows, the fullest that names the key, and its place."""
    first = enumerate(islice(rows, TITLE_LINES))
    naming = [(place, row) for place, row in first if {*map(column_name, row)} & {*key_headers}]
    # The first cell does not count: above row numbers it is empty.
    return max(naming, key=lambda found: sum(map(bool, found[1][1:])), default=None)


def _no_header(name: str, key_headers: Sequence[str]) -> InputError:
    return InputError(
        f"{name} has no header row with a column called {' or '.join(key_headers[:3])}."
    )


def _columns_under(
    header: list[str], body: Iterable[tuple[int, list[str]]], name: str
) -> list[list[Any]]:
    """`body` has each row with its line's number."""
    rows, titles = [], [title.strip() for title in header]
    for line, cells in body:
        if any(cells[len(header) :]):
            raise InputError(f"Line {line} of {name} has more cells than its header.")
        if any(cells) and cells != titles:
            rows.append(cells + [""] * (len(header) - len(cells)))
    return [[row[place] or None for row in rows] for place in range(len(header))]


def _named(titled: Titled, key_headers: Sequence[str], name: str) -> tuple[str, Columns]:
    """A first column without a title holds row numbers. Any other that holds something is kept."""
    plain = Counter(column_name(title) for title, _ in titled)
    columns: Columns = {}
    for place, (title, cells) in enumerate(titled):
        heading = column_name(title, spelt=plain[column_name(title)] > 1)
        if not heading and (place == 0 or all(cell is None for cell in cells)):
            continue
        if (heading := heading or f"column_{place + 1}") in columns:
            raise InputError(f"{name} has two columns called {heading}.")
        columns[heading] = [_composed(cell) for cell in cells]
    if not (key := next((header for header in key_headers if header in columns), None)):
        raise InputError(f"{name} has no column called {' or '.join(key_headers[:3])}.")
    return key, columns


def _composed(cell: Any) -> Any:
    return unicodedata.normalize("NFC", cell) if isinstance(cell, str) else cell
