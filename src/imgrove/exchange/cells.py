"""What the text of a table's cells means: nothing, a number, or a code that looks like one."""

import re
from itertools import compress
from typing import Any

from imgrove.exchange.metadata.keys import NUMBER

COMMA_NUMBER = re.compile(r"[+-]?(\d+|[1-9]\d{0,2}(\.\d{3})+)(,\d+)?", re.ASCII)
THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}", re.ASCII)  # may be either
BARE_EXPONENT = re.compile(r"\d+[eE]\d+", re.ASCII)  # programs write 2E+03, so 2E3 is a well's name
TWO_CAPITALS = re.compile(r"[A-Z]{2}")
MISSING = frozenset(
    {"", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "<NA>", "\\N"}
    | {"#N/A", "#NV", "#N/D", "#N/B", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!"}
)


def without_missing(cells: list[Any]) -> list[Any]:
    """None for what programs write for no value. Among codes such as EU and ZA, NA is one too."""
    texts = {cell for cell in cells if isinstance(cell, str)}
    given = texts - MISSING
    are_codes = bool(given) and all(map(TWO_CAPITALS.fullmatch, given))
    missing = (texts & MISSING) - ({"NA"} if are_codes else set())
    return [None if isinstance(cell, str) and cell in missing else cell for cell in cells]


def typed(cells: list[Any]) -> list[Any]:
    """Numbers, if all the cells that hold something are, and no spelling would be lost."""
    cells = without_missing(cells)
    given = {cell for cell in cells if cell is not None}
    if not all(isinstance(cell, str) and NUMBER.fullmatch(cell) for cell in given):
        return cells
    if _may_be_codes(given):
        return cells
    kind = int if all(cell.lstrip("+-").isdigit() for cell in given) else float
    return [None if cell is None else kind(cell) for cell in cells]


def with_decimal_points(columns: list[list[Any]]) -> list[list[Any]]:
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


def _may_be_codes(numerals: set[str]) -> bool:
    """The zero of 1.10 is padding only if the others are padded alike, as 1.20 and 11.0 are."""
    if any(map(BARE_EXPONENT.fullmatch, numerals)):
        return True
    decimals = [cell.lstrip("+-") for cell in numerals if "." in cell and "e" not in cell.lower()]
    fractions = [cell.partition(".")[2] for cell in decimals]
    if not any(len(fraction) > 1 and fraction.endswith("0") for fraction in fractions):
        return False
    digits = {len(cell.replace(".", "").lstrip("0")) for cell in decimals if float(cell)}
    return len(set(map(len, fractions))) > 1 and len(digits) > 1
