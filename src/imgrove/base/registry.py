"""Looks a method or a feature space up by name, and only then imports it."""

from pkgutil import resolve_name
from typing import Any

from imgrove.base.errors import InputError


def look_up(table: dict[str, str], name: str, what: str) -> Any:
    if name not in table:
        raise InputError(f"Unknown {what} {name!r}. Choose from: {', '.join(table)}.")
    return resolve_name(table[name])
