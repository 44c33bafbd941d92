"""What the text of a table's cells means: nothing, a number, or a code that looks like one."""

import re
from itertools import compress
from typing import Any

from imgrove.exchange.metadata.keys import NUMBER

COMMA_NUMBER = re.compile(r"[+-]?(\d+|[1-9]\d{0,2}([. ]\d{3})+)(,\d+)?", re.ASCII)
GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([, ]\d{3})+\.\d+", re.ASCII)
THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}", re.ASCII)  # may be either
KEYBOARD = str.maketrans("０１２３４５６７８９．，＋－−\xa0\u202f\u2009", "0123456789.,+--   ")
TO_POINT = str.maketrans(",", ".", ". ")
BARE_EXPONENT = re.compile(r"\d+[eE]\d+", re.ASCII)  # programs write 2E+03, so 2E3 is a well's name
TWO_CAPITALS = re.compile(r"[A-Z]{2}")
BLANKS = frozenset({"", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "<NA>", "\\N"})
# What a spreadsheet's formula leaves when it fails, in any language: #REF!, #WERT!, #NOM?
ERROR = re.compile(r"#(N/[ADB]|NV|[¡¿]?[A-ZÀ-ÞА-Я/]+0?[!?])")


def is_error(cell: Any) -> bool:
    return isinstance(cell, str) and bool(ERROR.fullmatch(cell))


def without_missing(cells: list[Any]) -> list[Any]:
    """None for what programs write for no value. Among codes such as EU and ZA, NA is one too."""
    texts = {cell for cell in cells if isinstance(cell, str)}
    missing = {*filter(_is_missing, texts)}
    given = texts - missing
    are_codes = bool(given) and all(map(TWO_CAPITALS.fullmatch, given))
    missing -= {"NA"} if are_codes else set()
    return [None if isinstance(cell, str) and cell in missing else cell for cell in cells]


def typed(cells: list[Any]) -> list[Any]:
    """Numbers, if all the cells that hold something are, and no spelling would be lost."""
    cells = without_missing(cells)
    given = {cell for cell in cells if cell is not None}
    if not all(isinstance(cell, str) for cell in given):
        return cells
    numeral_of = {cell: _ungrouped(_plain_signs(cell)) for cell in given}
    numerals = {*numeral_of.values()}
    if not all(map(NUMBER.fullmatch, numerals)) or _may_be_codes(numerals):
        return cells
    kind = int if all(numeral.lstrip("+-").isdigit() for numeral in numerals) else float
    return [None if cell is None else kind(numeral_of[cell]) for cell in cells]


def with_decimal_points(columns: list[list[Any]]) -> list[list[Any]]:
    """A table that writes 0,5 anywhere also means 1200 by 1.200."""
    given = [
        {_plain_signs(cell) for cell in cells if cell and not _is_missing(cell)}
        for cells in columns
    ]
    with_commas = [all(map(COMMA_NUMBER.fullmatch, cells)) for cells in given]
    numerals = (cell for cells in compress(given, with_commas) for cell in cells)
    if not any("," in cell and not THOUSANDS.fullmatch(cell) for cell in numerals):
        return columns
    # Beside a column with 0.5, one that has no comma itself keeps its points.
    others = (cells for cells, fits in zip(given, with_commas, strict=True) if not fits)
    if any(all(map(NUMBER.fullmatch, cells)) and "." in "".join(cells) for cells in others):
        with_commas = [
            fits and any("," in cell for cell in cells)
            for cells, fits in zip(given, with_commas, strict=True)
        ]
    return [
        [cell and _plain_signs(cell).translate(TO_POINT) for cell in cells] if is_number else cells
        for cells, is_number in zip(columns, with_commas, strict=True)
    ]


def _plain_signs(cell: str) -> str:
    """Typeset minus signs and spaces, and full-width digits, as a keyboard has them."""
    return cell if cell.isascii() else cell.translate(KEYBOARD)


def _ungrouped(cell: str) -> str:
    """Only where the marks can be nothing else: 1,200 may be 1.2, but 1,200.5 is plain."""
    return re.sub("[, ]", "", cell) if GROUPED.fullmatch(cell) else cell


def _is_missing(cell: str) -> bool:
    return cell in BLANKS or is_error(cell)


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
