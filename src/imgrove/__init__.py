"""Cluster a folder of images, correct a few, and have the rest re-sorted your way."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from imgrove.base.errors import DamagedStoreError, ImgroveError, InputError, StoreError

if TYPE_CHECKING:
    from imgrove import estimators, measures
    from imgrove.algorithms.clustering.accuracy import Estimate
    from imgrove.algorithms.clustering.restructurer import Suggestion
    from imgrove.exchange.attachments import AddedTable
    from imgrove.exchange.labels import Labels
    from imgrove.exchange.rows import JoinReport
    from imgrove.features.strokes.drawings import skeleton
    from imgrove.features.strokes.skeleton import Skeleton
    from imgrove.grouping.audit import Audit
    from imgrove.grouping.grouping import Grouping
    from imgrove.grouping.overview import Cluster, Conflict
    from imgrove.grouping.review import Card
    from imgrove.grouping.sharing.backups import Imported
    from imgrove.ingest.indexer import Unreadable, UpdateReport
    from imgrove.library import Library
    from imgrove.search.examples import Hit
    from imgrove.search.session import Search

__all__ = [
    "AddedTable",
    "Audit",
    "Card",
    "Cluster",
    "Conflict",
    "DamagedStoreError",
    "Estimate",
    "Grouping",
    "Hit",
    "ImgroveError",
    "Imported",
    "InputError",
    "JoinReport",
    "Labels",
    "Library",
    "Search",
    "Skeleton",
    "StoreError",
    "Suggestion",
    "Unreadable",
    "UpdateReport",
    "estimators",
    "measures",
    "skeleton",
]
_HOMES = {
    "AddedTable": "exchange.attachments",
    "Audit": "grouping.audit",
    "Card": "grouping.review",
    "Cluster": "grouping.overview",
    "Conflict": "grouping.overview",
    "Estimate": "algorithms.clustering.accuracy",
    "Grouping": "grouping.grouping",
    "Hit": "search.examples",
    "Imported": "grouping.sharing.backups",
    "JoinReport": "exchange.rows",
    "Labels": "exchange.labels",
    "Library": "library",
    "Search": "search.session",
    "Skeleton": "features.strokes.skeleton",
    "Suggestion": "algorithms.clustering.restructurer",
    "Unreadable": "ingest.indexer",
    "UpdateReport": "ingest.indexer",
    "skeleton": "features.strokes.drawings",
}

# These libraries report home unless told before they start. Any use of imgrove, on a worker too,
# comes through here first.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"


def __getattr__(name: str) -> Any:
    """Import on first use, so that `imgrove --help` does not wait for NumPy and Numba."""
    if name in _HOMES:
        return getattr(import_module(f"imgrove.{_HOMES[name]}"), name)
    if name in __all__:
        return import_module(f"imgrove.{name}")
    raise AttributeError(f"module 'imgrove' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
