"""`where=`: a condition on the columns of the files. It is parsed, and never run as code."""

import ast
import keyword
import operator
import re
import unicodedata
from collections.abc import Mapping
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from imgrove.base.arrays import Bools
from imgrove.base.errors import InputError
from imgrove.exchange.metadata.columns import as_numbers, column_in, column_name
from imgrove.exchange.metadata.keys import NUMBER, plain_key

MAX_LENGTH = 100_000
COMPARISONS = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
PERIODS = {4: "Y", 7: "M", 10: "D"}  # by the length of a date
OTHER_DATE = re.compile(r"\d{1,2}[./ -]\w{1,9}[./ -]\d{2,4}\b|\d{4}[./]\d\d?[./]\d")
DATE, TIME = re.compile(r"\d{4}(-\d\d){0,2}"), re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:")
NUMERAL = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?")
EXAMPLE = """site == 'Bay 2' and depth >= 10 and extension in ['jpg', 'png']"""
# Text in quotes, a column in backticks, or a word.
TOKEN = re.compile(r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|`([^`]*)`|([^\s'"`<>=!(),\[\]{}]+)""")
GRAMMAR = ("and", "or", "not", "in", "is", "None", "True", "False")


def filtered(table: pd.DataFrame, where: Any) -> pd.DataFrame:
    """A new table of the rows that pass, or with None of all."""
    rows = table if where is None else table[matching_files(table, where)]
    return rows.reset_index(drop=True)


def matching_files(table: pd.DataFrame, where: Any) -> Bools:
    """`where` is a condition as text, or a dictionary from columns to a value or a list of them."""
    if isinstance(where, Mapping):
        tests = [_among(_column(table, name), _listed(value)) for name, value in where.items()]
        return reduce(operator.and_, tests, np.ones(len(table), bool))
    if not isinstance(where, str) or len(where) > MAX_LENGTH:
        raise InputError(f"A filter is a dictionary, or text of up to {MAX_LENGTH:,} characters.")
    try:
        return _condition(table, _parsed(where))
    except InputError:
        raise
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError) as error:
        reason = getattr(error, "msg", "it is no comparison of a column with a value")
        raise InputError(
            f"Cannot read the filter: {reason}. Write it like this: {EXAMPLE}"
        ) from error


def _parsed(where: str) -> ast.expr:
    """A column may have a name that Python's grammar does not allow, such as class or 16s."""
    columns: dict[str, str] = {}

    def stand_in(token: re.Match[str]) -> str:
        quoted, word = token.groups()
        if word and word not in GRAMMAR and not NUMBER.fullmatch(word):
            is_awkward = keyword.iskeyword(word) or not (word.isidentifier() and word.isascii())
            quoted = word if is_awkward and column_name(word) == word.casefold() else None
        if quoted is None:
            return token[0]
        columns[name := f"__{len(columns)}"] = quoted
        return f" {name} "

    text = TOKEN.sub(stand_in, unicodedata.normalize("NFC", where))
    tree = ast.parse(text.strip(), mode="eval").body
    for node in ast.walk(tree):
        if isinstance(node, ast.Name):
            node.id = columns.get(node.id, node.id)
    return tree


def _condition(table: pd.DataFrame, node: ast.expr) -> Bools:
    match node:
        case ast.BoolOp(op, values):
            join = operator.and_ if isinstance(op, ast.And) else operator.or_
            return reduce(join, (_condition(table, value) for value in values))
        case ast.UnaryOp(ast.Not(), operand):
            return ~_condition(table, operand)
        case ast.Name(name):
            return _among(_column(table, name), [True])
        case ast.Compare(first, ops, rest):
            sides = [_operand(table, side) for side in (first, *rest)]
            return reduce(operator.and_, map(_compare, sides, ops, sides[1:]))
    raise ValueError


def _operand(table: pd.DataFrame, node: ast.expr) -> Any:
    return _column(table, node.id) if isinstance(node, ast.Name) else ast.literal_eval(node)


def _compare(left: Any, op: ast.cmpop, right: Any) -> Bools:
    column, value = (left, right) if isinstance(left, pd.Series) else (right, left)
    if not isinstance(column, pd.Series):
        raise ValueError
    if isinstance(op, ast.In | ast.NotIn):
        if column is right and isinstance(value, str):
            cells = _composed(column)
            found = np.array([isinstance(cell, str) and value in cell for cell in cells], bool)
        elif column is left and isinstance(value, list | tuple | set):
            found = _among(column, [*value])
        else:
            raise ValueError
        return found ^ isinstance(op, ast.NotIn)
    if isinstance(op, ast.Eq | ast.NotEq | ast.Is | ast.IsNot) and not isinstance(value, pd.Series):
        return _among(column, [value]) ^ isinstance(op, ast.NotEq | ast.IsNot)
    if type(op) not in COMPARISONS or value is None:
        raise ValueError
    is_on_the_left, column = column is left, _comparable(column, [value])
    if isinstance(value, pd.Series):
        value = _comparable(value, [column])
    known = column.notna() & (value.notna() if isinstance(value, pd.Series) else True)
    if isinstance(value, pd.Series):
        sides = column[known], value[known]
    else:
        sides = _by_date(column[known], value) or (column[known], _like(column, value))
    result = np.zeros(len(column), bool)
    result[known] = COMPARISONS[type(op)](*(sides if is_on_the_left else sides[::-1]))
    return result


def _among(column: pd.Series, values: list[Any]) -> Bools:
    column = _comparable(column, values)
    values = [unicodedata.normalize("NFC", v) if isinstance(v, str) else v for v in values]
    found, plain = column.isna() & any(value is None for value in values), []
    # Tables may disagree on a column's type, and then its numbers have become text.
    numerals = not all(isinstance(value, str | None) for value in values) and any(
        isinstance(cell, str) and NUMERAL.fullmatch(cell) for cell in column.unique()
    )
    for value in values:
        if dates := _by_date(column, value):
            found |= dates[0] == dates[1]
        elif value is not None:
            plain.append(plain_key(value) if numerals else _like(column, value))
    return (found | column.isin(plain)).to_numpy(bool)


def _comparable(column: pd.Series, values: list[Any]) -> pd.Series:
    """As numbers for numbers, and composed for text that has letters with two spellings."""
    given = [value for value in values if value is not None]
    if given and all(map(_is_numeric, given)):
        return as_numbers(column)
    is_plain = all(isinstance(value, str) and value.isascii() for value in given)
    return column if is_plain else _composed(column)


def _is_numeric(value: Any) -> bool:
    if isinstance(value, pd.Series):
        return as_numbers(value).dtype.kind in "iuf"
    return isinstance(value, int | float | np.number)


def _composed(column: pd.Series) -> pd.Series:
    if column.dtype.kind != "O":
        return column
    cells = [unicodedata.normalize("NFC", c) if isinstance(c, str) else c for c in column]
    return pd.Series(cells, column.index, object, column.name)


def _by_date(column: pd.Series, value: Any) -> tuple[pd.Series, Any] | None:
    """A date is the whole day, month or year, so times are cut down to it. Else None."""
    if isinstance(value, pd.Series) or not DATE.fullmatch(date := str(value)):
        return None
    if column.dtype.kind == "M":
        period = PERIODS[len(date)]
        return column.dt.to_period(period), _like(column, value).to_period(period)
    if column.dtype.kind != "O":  # a number such as 1000 is spelt like a year
        return None
    cells = [cell for cell in column.unique() if isinstance(cell, str)]
    other = next(filter(OTHER_DATE.match, cells), None)
    if other and len(date) > 4:
        raise InputError(
            f"{column.name} holds dates such as {other!r}. Write them as 2024-05-31 in the table."
        )
    if any(map(TIME.match, cells)):  # as an added table holds its times
        return column.map(lambda cell: cell and cell[: len(date)]), date
    return None


def _like(column: pd.Series, value: Any) -> Any:
    """The value, if it is of the column's kind. Otherwise it would silently match nothing."""
    kind = pd.api.types.infer_dtype(column, skipna=True)
    if kind.startswith("datetime"):
        try:
            return pd.to_datetime(str(value), format="ISO8601").tz_localize(None)
        except ValueError:
            raise InputError(
                f"{column.name} holds times, such as '2024-05-31', not {value!r}."
            ) from None
    is_number = isinstance(value, int | float | np.number | np.bool_)
    if kind != "empty" and not (isinstance(value, str) if kind == "string" else is_number):
        holds = "text, which goes in quotes" if kind == "string" else "numbers"
        raise InputError(f"{column.name} holds {holds}, so it cannot be compared with {value!r}.")
    return value


def _listed(value: Any) -> list[Any]:
    many = isinstance(value, list | tuple | set | np.ndarray | pd.Series | range)
    return list(value) if many else [value]


def _column(table: pd.DataFrame, name: Any) -> pd.Series:
    return table[column_in(table, name, "; text goes in quotes")]
