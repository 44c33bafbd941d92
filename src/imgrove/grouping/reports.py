"""A grouping as tables: a row for each file, and counts."""

import warnings
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from imgrove.clustering.feedback import UNASSIGNED, Feedback, Kind, join_lineage
from imgrove.errors import InputError
from imgrove.grouping.tracker import Tracker
from imgrove.metadata.columns import (
    OWN,
    as_column,
    column_in,
    column_name,
    files_table,
    from_stored,
)
from imgrove.metadata.filters import matching_files

FIRST = ["path", "cluster", "name", "confirmed", "confidence", "junk", "id"]


def grouping_table(tracker: Tracker, where: Any = None, depth: int | None = None) -> pd.DataFrame:
    """The files that it covers, with its own columns first. A snapshot's are as they were."""
    if tracker.frozen:
        table = from_stored(tracker.contents.store.tables.frozen(tracker.uid).columns)
    else:
        table = _live_table(tracker)
    table = table if where is None else table[matching_files(table, where)].reset_index(drop=True)
    return table if depth is None else _rolled_up(table, tracker.timeline().feedback, depth)


def _live_table(tracker: Tracker) -> pd.DataFrame:
    state, table = tracker.state(), files_table(tracker.contents)
    if (where := tracker.settings.get("where")) is not None:
        table = table[matching_files(table, where)]
    table, feedback = table.reset_index(drop=True), state.feedback
    ids = table["id"].to_numpy()
    labels = state.labels[ids].tolist()
    columns: dict[str, Any] = {
        "cluster": np.array(labels, int),
        "name": as_column(list(map(feedback.names.get, labels))),
        "confirmed": np.isin(ids, feedback.confirmed()),
        "confidence": state.confidence[ids].astype(float).round(3),
        "junk": np.isin(labels, list(feedback.junk)),
        "accepted": np.isin(ids, list(feedback.accepted)),
    }
    if originals := _originals(tracker):
        columns["original"] = as_column(list(map(originals.get, ids.tolist())))
    if claims := {image: claim for image, (_, claim) in feedback.conflicts.items()}:
        columns["conflict"] = as_column(list(map(claims.get, ids.tolist())))
    if feedback.parents:
        lineages = {cluster: join_lineage(feedback.lineage(cluster)) for cluster in {*labels}}
        columns["lineage"] = as_column([lineages[cluster] for cluster in labels])
    titles = dict.fromkeys([*FIRST, *columns, *table.columns])
    every = {"path": ""} | dict(table.items()) | columns
    return pd.DataFrame({title: every[title] for title in titles})


def _originals(tracker: Tracker) -> dict[int, str]:
    """The labels that the grouping started from."""
    if tracker.settings.get("imported"):
        return dict(tracker.timeline().done[0].originals)
    start = tracker.timeline().done[0].decisions
    names = dict(start.names)
    given = {
        i: names[c] for i, c, kind in start.records if kind is not Kind.CONFIRMED and c in names
    }
    return given | {image: claim for image, _, claim in start.conflicts}


def for_export(table: pd.DataFrame) -> pd.DataFrame:
    """Without what can be read off the files."""
    paged = "page" in table and table["page"].any()
    return table[[c for c in table if c in FIRST or c not in OWN or (paged and c == "page")]]


def classes_for(chosen: pd.DataFrame, whole: pd.DataFrame, where: Any) -> pd.DataFrame:
    """A row for each cluster that gets a folder when the `chosen` rows of `whole` are exported.

    Loaders number the folders that they find, so one split needs those of the others too.
    """
    splits = chosen["split"].unique() if "split" in chosen else []
    wanted = chosen
    if len(splits) == 1 and splits[0] is not None and where is not None:
        others = whole[whole["split"].notna() & (whole["split"] != splits[0])]
        would_pass = matching_files(others.assign(split=splits[0]), where)
        is_whole_split = len(chosen) == np.count_nonzero(whole["split"] == splits[0])
        if not would_pass.any() and is_whole_split:  # it was chosen by its path, say
            would_pass = others["cluster"] >= 0
        wanted = pd.concat([chosen, others[would_pass]])
    classes = wanted.drop_duplicates("cluster").sort_values("cluster")
    if len(empty := classes[~classes["cluster"].isin(chosen["cluster"])]):
        names = [
            name or f"cluster {c}" for c, name in zip(empty["cluster"], empty["name"], strict=True)
        ]
        warnings.warn(
            f"These classes have no file in {splits[0]}: {', '.join(names)}. Each has an empty "
            "folder, so that all splits number their classes alike; torchvision then needs "
            "allow_empty=True.",
            stacklevel=3,
        )
    return classes


def _rolled_up(table: pd.DataFrame, feedback: Feedback, depth: int) -> pd.DataFrame:
    """Each cluster counts as its ancestor at that depth, under the first such cluster's id."""
    heads: dict[Any, int] = {}
    names, lineages, ids = {}, {}, {}
    for cluster in np.unique(table["cluster"]).tolist():
        lineage = feedback.lineage(cluster)[:depth]
        names[cluster], lineages[cluster] = (
            lineage[-1] if lineage else None,
            join_lineage(lineage),
        )
        ids[cluster] = heads.setdefault(
            (lineages[cluster] or cluster, cluster in feedback.junk), cluster
        )
    clusters = table["cluster"].tolist()
    return table.assign(
        cluster=np.array([ids[c] for c in clusters], int),
        name=as_column([names[c] for c in clusters]),
        lineage=as_column([lineages[c] for c in clusters]),
    )


def counts_of(table: pd.DataFrame, by: str | Sequence[str] | None) -> pd.DataFrame:
    """A row for each cluster and combination of `by`. Copies are several files but one image."""
    if not isinstance(by, Iterable | None):
        raise InputError(f"by is the name of a column, or a list of them, not {by!r}.")
    columns = list(map(column_name, [by] if isinstance(by, str) else [] if by is None else by))
    table = _with_periods(table, columns)
    columns = [column_in(table, column) for column in columns]
    keys = list(
        dict.fromkeys(["cluster", "name", *(["lineage"] if "lineage" in table else []), *columns])
    )
    # Grouped by numbers, as pandas would insist on valid Unicode.
    codes = [pd.factorize(table[key].to_numpy(object), sort=True)[0] for key in keys]
    _, first, group = np.unique(np.transpose(codes), axis=0, return_index=True, return_inverse=True)
    ids = table["id"].to_numpy()
    distinct = np.unique(np.c_[group, ids], axis=0, return_index=True)[1]
    confirmed = table["confirmed"].to_numpy(bool)[distinct]
    counts = table.iloc[first][keys].assign(
        images=np.bincount(group[distinct], minlength=len(first)),
        files=np.bincount(group, minlength=len(first)),
        confirmed_images=np.bincount(group[distinct][confirmed], minlength=len(first)),
    )
    order = np.argsort(counts["cluster"].to_numpy() == UNASSIGNED, kind="stable")
    return counts.iloc[order].reset_index(drop=True)


def _with_periods(table: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    """`year`, `month` and `day` are those of the capture time, unless a table brought its own."""
    periods = {"year": "%Y", "month": "%Y-%m", "day": "%Y-%m-%d"}
    for name in periods.keys() & {*columns} - {*table.columns} if "captured" in table else ():
        table = table.assign(**{name: table["captured"].dt.strftime(periods[name])})
    return table
