"""`where=`: a condition on the columns of the files. It is parsed, and never run as code."""

import ast
import operator
from collections.abc import Mapping
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from imgrove.arrays import Bools
from imgrove.errors import InputError

MAX_LENGTH = 100_000
COMPARISONS = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
EXAMPLE = """site == 'Bay 2' and depth >= 10 and extension in ['jpg', 'png']"""


def matching_files(table: pd.DataFrame, where: Any) -> Bools:
    """`where` is a condition as text, or a dictionary from columns to a value or a list of them."""
    if isinstance(where, Mapping):
        tests = [_among(_column(table, name), _listed(value)) for name, value in where.items()]
        return reduce(operator.and_, tests, np.ones(len(table), bool))
    if not isinstance(where, str) or len(where) > MAX_LENGTH:
        raise InputError(f"A filter is a dictionary, or text of up to {MAX_LENGTH:,} characters.")
    try:
        return _condition(table, ast.parse(where.strip(), mode="eval").body)
    except InputError:
        raise
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError) as error:
        reason = getattr(error, "msg", "it is no comparison of a column with a value")
        raise InputError(
            f"Cannot read the filter: {reason}. Write it like this: {EXAMPLE}"
        ) from error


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
            found = np.array([isinstance(cell, str) and value in cell for cell in column], bool)
        elif column is left and isinstance(value, list | tuple | set):
            found = _among(column, [*value])
        else:
            raise ValueError
        return found ^ isinstance(op, ast.NotIn)
    if isinstance(op, ast.Eq | ast.NotEq | ast.Is | ast.IsNot) and not isinstance(value, pd.Series):
        return _among(column, [value]) ^ isinstance(op, ast.NotEq | ast.IsNot)
    if type(op) not in COMPARISONS or value is None:
        raise ValueError
    known = column.notna() & (value.notna() if isinstance(value, pd.Series) else True)
    value = value[known] if isinstance(value, pd.Series) else _like(column, value)
    result, sides = np.zeros(len(column), bool), (column[known], value)
    result[known] = COMPARISONS[type(op)](*(sides if column is left else sides[::-1]))
    return result


def _among(column: pd.Series, values: list[Any]) -> Bools:
    found = column.isin([_like(column, value) for value in values if value is not None])
    return (found | (column.isna() & any(value is None for value in values))).to_numpy(bool)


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
    return list(value) if isinstance(value, list | tuple | set | np.ndarray | range) else [value]


def _column(table: pd.DataFrame, name: Any) -> pd.Series:
    if (key := str(name).casefold()) not in table:
        raise InputError(
            f"There is no column {name!r}; text goes in quotes. "
            f"The columns: {', '.join(table.columns)}."
        )
    return table[key]
