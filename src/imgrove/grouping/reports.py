"""A grouping as tables: a row for each file, and counts."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from imgrove.algorithms.clustering.feedback import UNASSIGNED, Feedback, Kind, join_lineage
from imgrove.base import checks
from imgrove.base.errors import InputError
from imgrove.exchange.metadata.columns import (
    as_column,
    column_in,
    column_name,
    files_table,
    from_stored,
)
from imgrove.exchange.metadata.filters import filtered
from imgrove.grouping.tracker import Tracker

FIRST = ["path", "cluster", "name", "confirmed", "confidence", "junk", "id"]
PERIODS = {"year": "%Y", "month": "%Y-%m", "day": "%Y-%m-%d"}


def grouping_table(tracker: Tracker, where: Any = None, depth: int | None = None) -> pd.DataFrame:
    """The files that it covers, with its own columns first. A snapshot's are as they were."""
    if tracker.settings.frozen:
        table = from_stored(tracker.contents.store.tables.frozen(tracker.uid).columns)
    else:
        table = _live_table(tracker)
    table = filtered(table, where)
    if depth is None:
        return table
    return _rolled_up(table, tracker.timeline().feedback, checks.whole_number(depth, "depth", 1))


def counts_of(table: pd.DataFrame, by: str | Sequence[str] | None) -> pd.DataFrame:
    """A row for each cluster and combination of `by`. Copies are several files but one image."""
    if not isinstance(by, Iterable | None):
        raise InputError(f"by is the name of a column, or a list of them, not {by!r}.")
    asked = [] if by is None else [by] if isinstance(by, str) else list(by)
    table = _with_periods(table, {*map(column_name, asked)})
    about_clusters = [column for column in ("cluster", "name", "lineage") if column in table]
    keys = list(dict.fromkeys(about_clusters + [column_in(table, column) for column in asked]))
    # Grouped by numbers, as pandas would insist on valid Unicode.
    codes = np.transpose([pd.factorize(table[key].to_numpy(object), sort=True)[0] for key in keys])
    _, first_rows, group_of = np.unique(codes, axis=0, return_index=True, return_inverse=True)
    _, image_rows = np.unique(np.c_[group_of, table["id"].to_numpy()], axis=0, return_index=True)
    confirmed_rows = image_rows[table["confirmed"].to_numpy(bool)[image_rows]]
    counts = table.iloc[first_rows][keys].assign(
        images=np.bincount(group_of[image_rows], minlength=len(first_rows)),
        files=np.bincount(group_of, minlength=len(first_rows)),
        confirmed_images=np.bincount(group_of[confirmed_rows], minlength=len(first_rows)),
    )
    unassigned_last = np.argsort(counts["cluster"].to_numpy() == UNASSIGNED, kind="stable")
    return counts.iloc[unassigned_last].reset_index(drop=True)


def _live_table(tracker: Tracker) -> pd.DataFrame:
    state, files = tracker.state(), filtered(files_table(tracker.contents), tracker.settings.where)
    feedback, ids = state.feedback, files["id"].to_numpy()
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
    titles = dict.fromkeys([*FIRST, *columns, *files.columns])
    every = {"path": ""} | dict(files.items()) | columns
    return pd.DataFrame({title: every[title] for title in titles})


def _originals(tracker: Tracker) -> dict[int, str]:
    """The labels that the grouping started from."""
    start = tracker.timeline().done[0]
    if tracker.settings.from_export:
        return dict(start.originals)
    names = dict(start.decisions.names)
    given = {
        image: names[cluster]
        for image, cluster, kind in start.decisions.records
        if kind is not Kind.CONFIRMED and cluster in names
    }
    return given | {image: claim for image, _, claim in start.decisions.conflicts}


def _rolled_up(table: pd.DataFrame, feedback: Feedback, depth: int) -> pd.DataFrame:
    """Each cluster counts as its ancestor at that depth, under the first such cluster's id."""
    heads: dict[Any, int] = {}
    names, lineages, ids = {}, {}, {}
    for cluster in np.unique(table["cluster"]).tolist():
        lineage = feedback.lineage(cluster)[:depth]
        names[cluster] = lineage[-1] if lineage else None
        lineages[cluster] = join_lineage(lineage)
        family = lineages[cluster] or cluster, cluster in feedback.junk
        ids[cluster] = heads.setdefault(family, cluster)
    clusters = table["cluster"].tolist()
    return table.assign(
        cluster=np.array([ids[cluster] for cluster in clusters], int),
        name=as_column([names[cluster] for cluster in clusters]),
        lineage=as_column([lineages[cluster] for cluster in clusters]),
    )


def _with_periods(table: pd.DataFrame, asked: set[str]) -> pd.DataFrame:
    """`year`, `month` and `day` are those of the capture time, unless a table brought its own."""
    if "captured" not in table:
        return table
    wanted = [name for name in PERIODS if name in asked and name not in table]
    return table.assign(**{name: table["captured"].dt.strftime(PERIODS[name]) for name in wanted})
