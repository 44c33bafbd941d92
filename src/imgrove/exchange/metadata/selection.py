"""The images that a filter selects."""

import json
from typing import Any

import numpy as np

from imgrove.base.arrays import Bools
from imgrove.store.contents import Contents

KEPT_FILTERS = 8


def selected(contents: Contents, where: Any) -> Bools:
    """(n,) whether any of an image's files passes. Without a filter, pandas is not even loaded."""
    if where is None:
        return np.ones(len(contents), bool)
    from imgrove.exchange.metadata.columns import files_table
    from imgrove.exchange.metadata.filters import matching_files

    kept, key = contents.kept("filters", dict[str, Bools]), repr(storable(where))
    if key not in kept:
        if len(kept) == KEPT_FILTERS:
            kept.clear()
        table, passes = files_table(contents), np.zeros(len(contents), bool)
        passes[table["id"].to_numpy()[matching_files(table, where)]] = True
        kept[key] = passes
    return kept[key].copy()


def storable(where: Any) -> Any:
    def plain(value: Any) -> Any:
        return (
            list(value)
            if isinstance(value, set | range)
            else getattr(value, "tolist", value.__str__)()
        )

    return json.loads(json.dumps(where, default=plain, skipkeys=True))
