"""Ties a table's rows to images, so that they stay with them when files move."""

from collections import defaultdict

import pandas as pd

from imgrove.exchange.metadata.keys import keyed, matching_rows
from imgrove.store.tables import StoredTable

PLACES = ("path", "folder", "file", "stem")  # the keys that a move changes
Edits = list[tuple[int, int]]


def bound(table: StoredTable, files: pd.DataFrame, edits: Edits) -> StoredTable:
    """With the files that have arrived, or been edited, since. A path's row is taken only once."""
    if table.key not in PLACES:
        return table
    ties = defaultdict[int, list[tuple[int, str]]](list)
    for image, row, key in table.bound:
        ties[image].append((row, key))
    for old, new in edits:
        if old in ties:
            ties.setdefault(new, list(ties[old]))
    taken, known = {row for _, row, _ in table.bound}, set(ties)
    by_path, given = table.key == "path", table.columns[table.key]
    if not by_path or len(taken) < len(given):
        keys = keyed(files, table.key)
        rows = matching_rows(keys, given, table.key)
        for image, row, key in zip(files["id"].tolist(), rows, keys, strict=True):
            if row >= 0 and (row not in taken if by_path else image not in known):
                ties[image].append((row, key))
    return table._replace(bound=[(image, *tie) for image, met in ties.items() for tie in met])


def rows_for(table: StoredTable, files: pd.DataFrame, edits: Edits) -> list[int]:
    """Each file's row, or -1. Identical files may have different rows."""
    if table.key not in files:
        return [-1] * len(files)
    keys, ties = keyed(files, table.key), bound(table, files, edits).bound
    places = list(zip(files["id"].tolist(), keys, strict=True))
    there, stayed = set(places), {(image, key): row for image, row, key in ties}
    moved = {image: row for image, row, key in ties if (image, key) not in there}
    tied = [stayed.get(place, moved.get(place[0], -1)) for place in places]
    if table.key == "path":
        return tied
    matched = matching_rows(keys, table.columns[table.key], table.key)
    # A folder's row is about whatever lies in it now; a name's is about the image that had it.
    first, second = (matched, tied) if table.key == "folder" else (tied, matched)
    return [a if a >= 0 else b for a, b in zip(first, second, strict=True)]
