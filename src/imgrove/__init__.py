"""Cluster a folder of images, correct a few, and have the rest re-sorted your way."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from imgrove.errors import ImgroveError

if TYPE_CHECKING:
    from imgrove.grouping.editing import Grouping
    from imgrove.library import Library
    from imgrove.skeletons import skeleton

__all__ = ["Grouping", "ImgroveError", "Library", "skeleton"]
_HOMES = {"Grouping": "grouping.editing", "Library": "library", "skeleton": "skeletons"}

# These libraries report home unless told before they start. Any use of imgrove, on a worker too,
# comes through here first.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"


def __getattr__(name: str) -> Any:
    """Import on first use, so that `imgrove --help` does not wait for NumPy and Numba."""
    if name in _HOMES:
        return getattr(import_module(f"imgrove.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'imgrove' has no attribute {name!r}")
