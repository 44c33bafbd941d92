"""Chooses the rows, and the folders, of a grouping's export."""

import warnings
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from imgrove.algorithms.clustering.feedback import UNASSIGNED
from imgrove.base import checks
from imgrove.exchange.export import ExportOptions, export_files, format_of
from imgrove.exchange.metadata.columns import OWN
from imgrove.exchange.metadata.filters import filtered, matching_files
from imgrove.grouping.reports import FIRST, grouping_table
from imgrove.grouping.tracker import Tracker


class Choice(NamedTuple):
    where: Any
    confirmed: bool
    min_confidence: float
    depth: int | None


def export_grouping(tracker: Tracker, target: Path, choice: Choice, options: ExportOptions) -> int:
    least_confidence = checks.fraction(choice.min_confidence, "min_confidence")
    as_folders = format_of(target, options.format) == "folders"
    whole = grouping_table(tracker, depth=choice.depth)
    wanted = (whole["confidence"] >= least_confidence) & (
        whole["confirmed"] | (not choice.confirmed)
    )
    if as_folders:
        wanted &= ~whole["junk"].astype(bool)
    passing = wanted if choice.where is None else wanted & matching_files(whole, choice.where)
    chosen = whole[passing]
    if chosen.empty:
        warnings.warn(
            "No file passes the filter and the options, so the export is empty.", stacklevel=3
        )
    if as_folders:
        classes = _classes_for(chosen, whole[wanted], choice.where)
        rows = export_files(tracker.contents, chosen, target, options, classes)
    else:
        rows = export_files(tracker.contents, _without_file_facts(chosen), target, options)
    _note_labels(tracker, whole)
    return rows


def _note_labels(tracker: Tracker, table: pd.DataFrame) -> None:
    labels = np.full(len(tracker.contents), UNASSIGNED)
    labels[table["id"].to_numpy(int)] = table["cluster"]
    tracker.contents.store.exported_labels.add(tracker.uid, labels)


def _without_file_facts(table: pd.DataFrame) -> pd.DataFrame:
    """What can be read off the files is left out."""
    kept = {*FIRST, "page"} if "page" in table and table["page"].any() else {*FIRST}
    return table[[column for column in table if column in kept or column not in OWN]]


def _classes_for(chosen: pd.DataFrame, whole: pd.DataFrame, where: Any) -> pd.DataFrame:
    """A row for each cluster that gets a folder when the `chosen` rows of `whole` are exported.

    Loaders number the folders that they find, so one split needs those of the others too.
    """
    splits = chosen["split"].unique().tolist() if "split" in chosen else []
    if not splits or None in splits or where is None:
        return _one_of_each(chosen)
    others = whole[whole["split"].notna() & ~whole["split"].isin(splits)]
    counterparts = filtered(others.assign(split=splits[0]), where)
    is_whole_split = len(chosen) == np.count_nonzero(whole["split"].isin(splits))
    if counterparts.empty and is_whole_split:  # it was chosen by its path, say
        counterparts = others[others["cluster"] >= 0]
    classes = _one_of_each(pd.concat([chosen, counterparts]))
    empty = classes[~classes["cluster"].isin(chosen["cluster"])]
    if names := [row.name or f"cluster {row.cluster}" for row in empty.itertuples()]:
        warnings.warn(
            f"These classes have no file in {' or '.join(splits)}: {', '.join(names)}. Each has "
            "an empty folder, so that all splits number their classes alike; torchvision then "
            "needs allow_empty=True.",
            stacklevel=4,
        )
    return classes


def _one_of_each(table: pd.DataFrame) -> pd.DataFrame:
    return table.drop_duplicates("cluster").sort_values("cluster")
