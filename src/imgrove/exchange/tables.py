"""Writes a data frame as CSV or Parquet."""

from pathlib import Path
from typing import Any

import pandas as pd

from imgrove.metadata.joining import valid_unicode

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")  # a spreadsheet would run such a cell


def to_cell(value: Any, prefix: str = "'") -> Any:
    risky = isinstance(value, str) and value.lstrip("' ").startswith(FORMULA_STARTS)
    return prefix + value if risky else value


def from_cell(value: Any) -> Any:
    escaped = isinstance(value, str) and value[:1] == "'" and to_cell(value[1:]) == value
    return value[1:] if escaped else value


def write_csv(table: pd.DataFrame, target: Path) -> int:
    safe = _with_texts(table, lambda value, title: to_cell(value, "./" if title == "path" else "'"))
    flags = {title: int for title in table if table[title].dtype == bool}
    with open(target, "x", newline="", encoding="utf-8", errors="surrogateescape") as file:
        safe.astype(flags).to_csv(file, index=False, lineterminator="\r\n")
    return len(table)


def write_parquet(table: pd.DataFrame, target: Path) -> int:
    with open(target, "xb") as file:
        _with_texts(table, lambda value, _: valid_unicode(value)).to_parquet(file, index=False)
    return len(table)


def _with_texts(table: pd.DataFrame, change: Any) -> pd.DataFrame:
    texts = {
        title: pd.Series(
            [change(v, title) if isinstance(v, str) else v for v in table[title]],
            table.index,
            object,
        )
        for title in table
        if table[title].dtype.kind == "O"
    }
    return table.assign(**texts)
