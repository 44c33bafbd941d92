"""Cluster a folder of images, correct a few, and have the rest re-sorted your way."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from imgrove.errors import ImgroveError

if TYPE_CHECKING:
    from imgrove.grouping import Grouping
    from imgrove.library import Library

__all__ = ["Grouping", "ImgroveError", "Library"]


def __getattr__(name: str) -> Any:
    """Import on first use, so that `imgrove --help` does not wait for NumPy and Numba."""
    if name in ("Grouping", "Library"):
        return getattr(import_module(f"imgrove.{name.lower()}"), name)
    raise AttributeError(f"module 'imgrove' has no attribute {name!r}")
