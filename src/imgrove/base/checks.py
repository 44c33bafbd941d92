"""Checks on the arguments of the public API."""

import inspect
import math
import operator
import unicodedata
from collections.abc import Iterable
from numbers import Real
from typing import Any

import numpy as np

from imgrove.base.arrays import Floats, blocks
from imgrove.base.errors import InputError

MAX_NAME_LENGTH = 200
MAX_MAGNITUDE = 1e15  # squared distances must fit in float32


def whole_number(value: Any, what: str, least: int = 0) -> int:
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or value < least:
        raise InputError(f"{what} must be a whole number from {least} up, not {value!r}.")
    return operator.index(value)


def image_id(value: Any, images: int) -> int:
    if (image := whole_number(value, "An image id")) >= images:
        raise InputError(f"There is no image {image}: the library holds {images:,}, from id 0.")
    return image


def image_ids(values: Any, images: int) -> list[int]:
    """Without repeats, in their order."""
    return list(dict.fromkeys(listed_ids(values, images)))


def listed_ids(values: Any, images: int) -> list[int]:
    if not isinstance(values, Iterable):
        raise InputError(f"Expected a list of image ids, not {values!r}.")
    return [image_id(value, images) for value in values]


def linked_pairs(
    together: Any, apart: Any, rows: int, names: tuple[str, str]
) -> tuple[tuple[int, int, bool], ...]:
    """Two lists of pairs as one of (row, row, whether together)."""
    links = []
    for pairs, what, same in zip((together, apart), names, (True, False), strict=True):
        for pair in pairs if isinstance(pairs, Iterable) else [pairs]:
            if not isinstance(pair, Iterable) or len(ends := list(pair)) != 2:
                raise InputError(f"{what} must be a list of pairs, but holds {pair!r}.")
            a, b = (whole_number(end, f"Each number in {what}") for end in ends)
            if max(a, b) >= rows:
                raise InputError(f"{what} holds {max(a, b)}, but numbers end at {rows - 1}.")
            links.append((a, b, same))
    return tuple(links)


def box(value: Any) -> tuple[float, float, float, float]:
    """A region that lies within an image, and holds something."""
    given = list(value) if isinstance(value, Iterable) else []
    if len(given) != 4 or not all(isinstance(side, Real) and math.isfinite(side) for side in given):
        raise InputError(f"A region is four numbers, x, y, width and height, not {value!r}.")
    x, y, width, height = map(float, given)
    if min(width, height) <= 0:
        raise InputError(f"The region is empty: its width is {width:g} and its height {height:g}.")
    if min(x, y) < 0 or max(x + width, y + height) > 1 + 1e-6:
        raise InputError(
            f"The region {x:g},{y:g},{width:g},{height:g} reaches outside the image. "
            "Give x, y, width and height as fractions of it, from 0 to 1."
        )
    return x, y, width, height


def weight(value: Any, what: str) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) < np.inf:
        raise InputError(f"{what} must be 0 or more, not {value!r}.")
    return float(value)


def fraction(value: Any, what: str) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) <= 1:
        raise InputError(f"{what} must be from 0 to 1, not {value!r}.")
    return float(value)


def name(value: Any, what: str, longest: int = MAX_NAME_LENGTH) -> str:
    if not isinstance(value, str) or not 0 < len(value.strip()) <= longest:
        raise InputError(f"{what} must be text of 1 to {longest} characters.")
    if any(character < " " or "\ud800" <= character <= "\udfff" for character in value):
        raise InputError(f"{what} must be one line of valid Unicode, not {value!r}.")
    return value.strip()


def label(value: Any, what: str) -> str:
    """A cluster's name. Its letters are composed, so that one word has one spelling."""
    return unicodedata.normalize("NFC", name(value, what))


def options(given: dict[str, Any], make: Any, method: str) -> None:
    known = list(inspect.signature(make).parameters)[1:]
    if unknown := sorted(given.keys() - known):
        raise InputError(f"Method {method!r} has no option {unknown[0]!r}.")


def vectors(values: Any) -> Floats:
    """(n, d) float32, copied only if need be."""
    return np.ascontiguousarray(matrix(values), np.float32)


def matrix(values: Any) -> Floats:
    """(n, d) finite numbers, in the precision that they came in."""
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise InputError(f"Vectors must form an (n, d) array: {error}") from error
    if array.dtype.kind not in "biuf":
        raise InputError(f"Vectors must be real numbers, not of type {array.dtype}.")
    if array.ndim != 2 or array.size == 0:
        raise InputError(f"Vectors must form a non-empty (n, d) array, not shape {array.shape}.")
    for rows in blocks(len(array), 4 * array.shape[1]):  # read from memory once, for both extremes
        part = array[rows]
        if not (float(part.min()) > -MAX_MAGNITUDE and float(part.max()) < MAX_MAGNITUDE):
            row = rows.start + int(
                (~(np.abs(part, dtype=float) < MAX_MAGNITUDE)).any(axis=1).argmax()
            )
            raise InputError(
                f"Vector {row} holds NaN, infinity or a value beyond {MAX_MAGNITUDE:g}."
            )
    return array
