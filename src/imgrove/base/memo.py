"""Remembers one result, for as long as it is asked for with the very same objects."""

from collections.abc import Callable
from typing import Generic, TypeVar

Result = TypeVar("Result")


class Memo(Generic[Result]):
    """For arrays and the like, which are never changed but cost too much to compare."""

    def __init__(self, make: Callable[..., Result]) -> None:
        self._make = make
        self._latest: tuple[tuple[object, ...], Result] | None = None

    def __call__(self, *arguments: object) -> Result:
        if self._latest:
            known, result = self._latest
            if all(old is new for old, new in zip(known, arguments, strict=True)):
                return result
        result = self._make(*arguments)
        self._latest = arguments, result
        return result
