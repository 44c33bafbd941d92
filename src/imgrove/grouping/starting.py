"""The first round of a grouping that starts from names, or from labels that exist."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence, Sized
from itertools import count, pairwise
from typing import Any

import numpy as np

from imgrove import checks
from imgrove.arrays import Ints
from imgrove.clustering.feedback import (
    BY_LABELS,
    UNASSIGNED,
    Decisions,
    Kind,
    Record,
    split_lineage,
)
from imgrove.clustering.restructuring import ANCHORS
from imgrove.contents import Contents
from imgrove.errors import InputError
from imgrove.queries import text_similarities


def class_names(classes: Sequence[str]) -> list[str]:
    is_list = isinstance(classes, Sized) and not isinstance(classes, str)
    names = [checks.label(name, "A class name") for name in classes] if is_list else []
    if not names or len(set(names)) < len(names):
        raise InputError("classes must be a list of different names.")
    return names


def start_from_names(contents: Contents, names: list[str]) -> tuple[Ints, Decisions]:
    """Each image joins the name that fits it best, and each cluster's best fits anchor it."""
    fits = text_similarities(contents, [f"This is a photo of {name}." for name in names])
    labels, anchors = fits.argmax(axis=1).astype(np.int32), []
    for cluster in range(len(names)):
        members = np.flatnonzero(labels == cluster)
        anchors.append((cluster, members[np.argsort(-fits[members, cluster])[:ANCHORS]].tolist()))
    return labels, Decisions(anchors=tuple(anchors), names=tuple(enumerate(names)))


def start_from_labels(
    images: int, given: Mapping[int, Iterable[str]], *, trust: bool
) -> tuple[Ints, Decisions]:
    """One cluster for each label. An image with several labels gets none, and is a conflict."""
    names = sorted({name for own in given.values() for name in own})
    clusters, kind = (
        {name: c for c, name in enumerate(names)},
        Kind.ACCEPTED if trust else Kind.HINT,
    )
    labels, records, conflicts = np.full(images, UNASSIGNED, np.int32), [], []
    for image, (name, *others) in given.items():
        labels[image] = clusters[name]
        if others:
            conflicts.append((image, BY_LABELS, ", ".join([name, *others])))
        else:
            records.append(Record(image, clusters[name], kind))
    return labels, Decisions(
        records=tuple(records), names=tuple(enumerate(names)), conflicts=tuple(conflicts)
    )


def start_from_export(images: int, columns: dict[str, list[Any]]) -> tuple[Ints, Decisions]:
    """The grouping that was exported. A row with a name but no cluster id joins that name's."""
    rows = [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]
    ids = [cluster_id(row.get("cluster")) for row in rows]
    named = {
        row["name"]: c
        for row, c in zip(rows, ids, strict=True)
        if row.get("name") and c is not None
    }
    unused = count(1 + max([cluster for cluster in ids if cluster is not None], default=-1))
    labels, records = np.full(images, UNASSIGNED, np.int32), dict[int, Record]()
    homes = defaultdict[int, dict[str, None]](dict)
    names, junk, parents = dict[int, str](), set(), dict[str, str]()
    # Where a label's images are now, if its cluster was renamed or merged.
    unjudged = Counter(
        (row.get("original"), cluster)
        for row, cluster in zip(rows, ids, strict=True)
        if not is_set(row.get("confirmed"))
    )
    hinted = dict(pair for pair, _ in reversed(unjudged.most_common())) | named
    disputes = {}
    for row, cluster in zip(rows, ids, strict=True):
        if cluster is None and row.get("name"):
            cluster = (
                named[row["name"]]
                if row["name"] in named
                else named.setdefault(row["name"], next(unused))
            )
        if cluster is None or cluster < 0 or (image := row["id"]) < 0:
            continue
        if (
            row.get("name")
            and names.setdefault(cluster, checks.label(row["name"], "A name")) != row["name"]
        ):
            raise InputError(
                f"Cluster {cluster} is called both {names[cluster]!r} and {row['name']!r}. "
                "To move a row to another name, empty its cluster."
            )
        labels[image], homes[image][names.get(cluster, f"cluster {cluster}")] = cluster, None
        kinds = [Kind(flag) for flag in ("confirmed", "accepted") if is_set(row.get(flag))]
        if row.get("conflict"):
            disputes[image] = str(row["conflict"])
        elif row.get("original") and hinted.get(row["original"]) == cluster:
            kinds.append(Kind.HINT)
        records |= {image: Record(image, cluster, kinds[0])} if kinds else {}
        junk |= {cluster} if is_set(row.get("junk")) else set()
        parents |= {b: a for a, b in pairwise(split_lineage(row.get("lineage") or ""))}
    conflicts = [(image, "the export", claim) for image, claim in disputes.items()] + [
        (image, BY_LABELS, ", ".join(own)) for image, own in homes.items() if len(own) > 1
    ]
    return labels, Decisions(
        records=tuple(record for record in records.values() if len(homes[record.image]) == 1),
        names=tuple(names.items()),
        junk=tuple((cluster, True) for cluster in junk),
        parents=tuple(parents.items()),
        conflicts=tuple(conflicts),
    )


def originals_in(columns: dict[str, list[Any]]) -> list[tuple[int, str]]:
    """Each image of an export, with the label that it had at first."""
    pairs = zip(columns["id"], columns.get("original", ()), strict=False)
    return [(image, str(label)) for image, label in pairs if image >= 0 and label]


def cluster_id(cell: Any) -> int | None:
    if cell is not None and not re.fullmatch(r"-1|\d{1,5}(\.0)?", str(cell)):
        raise InputError(f"A cluster id is a whole number below 100,000, not {cell!r}.")
    return None if cell is None else int(float(cell))


def is_set(cell: Any) -> bool:
    return str(cell).lower() in ("1", "1.0", "true", "yes", "y", "x", "wahr", "vrai")
