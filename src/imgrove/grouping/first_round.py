"""The first labels and decisions of a grouping that starts from names, or from given labels."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence, Sized
from itertools import count, pairwise
from typing import Any, NamedTuple

import numpy as np

from imgrove.algorithms.clustering.feedback import (
    BY_LABELS,
    UNASSIGNED,
    Decisions,
    Kind,
    Record,
    split_lineage,
)
from imgrove.algorithms.clustering.restructurer import ANCHORS
from imgrove.base import checks
from imgrove.base.arrays import Ints
from imgrove.base.errors import InputError
from imgrove.exchange.exported import ExportedRow, exported_rows
from imgrove.search.examples import text_similarities
from imgrove.store.contents import Contents


class Start(NamedTuple):
    labels: Ints
    decisions: Decisions


def from_names(contents: Contents, classes: Sequence[str]) -> Start:
    """Each image joins the name that fits it best, and each cluster's best fits anchor it."""
    is_list = isinstance(classes, Sized) and not isinstance(classes, str)
    names = [checks.label(name, "A class name") for name in classes] if is_list else []
    if not names or len(set(names)) < len(names):
        raise InputError("classes must be a list of different names.")
    fits = text_similarities(contents, [f"This is a photo of {name}." for name in names])
    labels, anchors = fits.argmax(axis=1).astype(np.int32), []
    for cluster in range(len(names)):
        members = np.flatnonzero(labels == cluster)
        best_first = members[np.argsort(-fits[members, cluster])]
        anchors.append((cluster, best_first[:ANCHORS].tolist()))
    return Start(labels, Decisions(anchors=tuple(anchors), names=tuple(enumerate(names))))


def from_labels(images: int, given: Mapping[int, Sequence[str]], *, trust: bool) -> Start:
    """One cluster for each label. An image with several labels is a conflict."""
    names = sorted({name for its_names in given.values() for name in its_names})
    cluster_of = {name: cluster for cluster, name in enumerate(names)}
    kind = Kind.ACCEPTED if trust else Kind.HINT
    labels, records, conflicts = np.full(images, UNASSIGNED, np.int32), [], []
    for image, its_names in given.items():
        labels[image] = cluster = cluster_of[its_names[0]]
        if len(its_names) > 1:
            conflicts.append((image, BY_LABELS, ", ".join(its_names)))
        else:
            records.append(Record(image, cluster, kind))
    decisions = Decisions(
        records=tuple(records), names=tuple(enumerate(names)), conflicts=tuple(conflicts)
    )
    return Start(labels, decisions)


def from_export(images: int, columns: dict[str, list[Any]]) -> Start:
    """The grouping that was exported."""
    every_row = exported_rows(columns)
    cluster_of_hint = _clusters_of_first_labels(every_row)
    rows = [
        (row, cluster) for row, cluster in _with_clusters(every_row) if min(row.image, cluster) >= 0
    ]
    names = _cluster_names(rows)
    labels, records = np.full(images, UNASSIGNED, np.int32), dict[int, Record]()
    homes = defaultdict[int, dict[str, None]](dict)  # an image's files may lie in several clusters
    for row, cluster in rows:
        labels[row.image] = cluster
        homes[row.image][names.get(cluster, f"cluster {cluster}")] = None
        is_hinted = not row.conflict and cluster_of_hint.get(row.original) == cluster
        if row.confirmed or row.accepted or is_hinted:
            kind = Kind.CONFIRMED if row.confirmed else Kind.ACCEPTED if row.accepted else Kind.HINT
            records[row.image] = Record(row.image, cluster, kind)
    disputes = {row.image: row.conflict for row, _ in rows if row.conflict}
    conflicts = [(image, "the export", claim) for image, claim in disputes.items()]
    conflicts += [
        (image, BY_LABELS, ", ".join(homes[image])) for image in homes if len(homes[image]) > 1
    ]
    lineages = dict.fromkeys(row.lineage or "" for row, _ in rows)
    parents = {name: parent for text in lineages for parent, name in pairwise(split_lineage(text))}
    decisions = Decisions(
        records=tuple(record for record in records.values() if len(homes[record.image]) == 1),
        names=tuple(names.items()),
        junk=tuple((cluster, True) for cluster in {cluster for row, cluster in rows if row.junk}),
        parents=tuple(parents.items()),
        conflicts=tuple(conflicts),
    )
    return Start(labels, decisions)


def originals_in(columns: dict[str, list[Any]]) -> list[tuple[int, str]]:
    """Each image of an export, with the label that it had at first."""
    pairs = zip(columns["id"], columns.get("original", ()), strict=False)
    return [(image, str(label)) for image, label in pairs if image >= 0 and label]


def _with_clusters(rows: list[ExportedRow]) -> list[tuple[ExportedRow, int]]:
    """A row with a name but no cluster id joins that name's cluster, or starts one."""
    cluster_of = _clusters_by_name(rows)
    unused = count(1 + max((row.cluster for row in rows if row.cluster is not None), default=-1))
    placed = []
    for row in rows:
        if row.cluster is not None:
            placed.append((row, row.cluster))
        elif row.name:
            if row.name not in cluster_of:
                cluster_of[row.name] = next(unused)
            placed.append((row, cluster_of[row.name]))
    return placed


def _clusters_by_name(rows: list[ExportedRow]) -> dict[str | None, int]:
    return {row.name: row.cluster for row in rows if row.name and row.cluster is not None}


def _clusters_of_first_labels(rows: list[ExportedRow]) -> dict[str | None, int | None]:
    """Where most of each label's unjudged images are now, if its cluster was renamed or merged."""
    unjudged = Counter(
        (row.original, row.cluster) for row in rows if row.original and not row.confirmed
    )
    commonest: dict[str | None, int | None] = dict(
        pair for pair, _ in reversed(unjudged.most_common())
    )
    return {**commonest, **_clusters_by_name(rows)}


def _cluster_names(rows: list[tuple[ExportedRow, int]]) -> dict[int, str]:
    names: dict[int, str] = {}
    for row, cluster in rows:
        if row.name and cluster not in names:
            names[cluster] = checks.label(row.name, "A name")
        elif row.name and names[cluster] != row.name:
            raise InputError(
                f"Cluster {cluster} is called both {names[cluster]!r} and {row.name!r}. "
                "To move a row to another name, empty its cluster."
            )
    return names
