"""Writes a data frame as delimited text, a workbook or Parquet."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from imgrove.base.errors import InputError
from imgrove.exchange.metadata.columns import to_stored
from imgrove.exchange.metadata.keys import valid_unicode

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")  # a spreadsheet would run such a cell
MAX_SHEET_ROWS, MAX_CELL_LENGTH = 1_048_575, 32_767  # Excel's, below the header


def to_cell(value: Any, prefix: str = "'") -> Any:
    risky = isinstance(value, str) and value.lstrip("' ").startswith(FORMULA_STARTS)
    return prefix + value if risky else value


def from_cell(value: Any) -> Any:
    escaped = isinstance(value, str) and value[:1] == "'" and to_cell(value[1:]) == value
    return value[1:] if escaped else value


def write_text(delimiter: str, table: pd.DataFrame, target: Path) -> None:
    def safe(text: str, title: str) -> str:
        return to_cell(valid_unicode(text), "./" if title == "path" else "'")

    with open(target, "x", newline="", encoding="utf-8") as file:
        cells = _with_texts(_flags_as_numbers(table), safe)
        cells.to_csv(file, sep=delimiter, index=False, lineterminator="\r\n")


def write_parquet(table: pd.DataFrame, target: Path) -> None:
    with open(target, "xb") as file:
        _with_texts(table, lambda text, _: valid_unicode(text)).to_parquet(file, index=False)


def write_workbook(table: pd.DataFrame, target: Path) -> None:
    """Text is written as text, so no cell is ever a formula or a link."""
    import xlsxwriter

    if len(table) > MAX_SHEET_ROWS:
        raise InputError(
            f"A sheet holds {MAX_SHEET_ROWS:,} rows, not {len(table):,}. Write a .csv."
        )
    columns = to_stored(_flags_as_numbers(table))
    options = {"constant_memory": True, "nan_inf_to_errors": True, "tmpdir": target.parent}
    with open(target, "xb") as file, xlsxwriter.Workbook(file, options) as book:
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        for row, cells in enumerate([columns, *zip(*columns.values(), strict=True)]):
            for column, cell in enumerate(cells):
                if isinstance(cell, str) and len(cell) > MAX_CELL_LENGTH:
                    raise InputError(f"Row {row} has more text than a cell holds. Write a .csv.")
                if isinstance(cell, str):
                    sheet.write_string(row, column, valid_unicode(cell))
                elif cell is not None:
                    sheet.write(row, column, cell)


WRITERS: dict[str, Callable[[pd.DataFrame, Path], None]] = {
    "csv": partial(write_text, ","),
    "tsv": partial(write_text, "\t"),
    "xlsx": write_workbook,
    "parquet": write_parquet,
}


def _flags_as_numbers(table: pd.DataFrame) -> pd.DataFrame:
    return table.astype({title: int for title in table if table[title].dtype == bool})


def _with_texts(table: pd.DataFrame, change: Callable[[str, str], str]) -> pd.DataFrame:
    def changed(title: str) -> pd.Series:
        cells = [change(cell, title) if isinstance(cell, str) else cell for cell in table[title]]
        return pd.Series(cells, table.index, object)

    return pd.DataFrame(
        {
            title: changed(title) if table[title].dtype.kind == "O" else table[title]
            for title in table
        }
    )
