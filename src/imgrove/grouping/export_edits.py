"""Finds what a person has changed in an export, which may be older than the grouping."""

import warnings
from collections import Counter
from contextlib import suppress
from typing import Any

from imgrove.algorithms.clustering.feedback import UNASSIGNED, split_lineage
from imgrove.base.errors import InputError
from imgrove.exchange.cells import without_missing
from imgrove.exchange.exported import ExportedRow, exported_rows
from imgrove.exchange.labels import LABEL_HEADERS, Labels, only_candidate, read_labels
from imgrove.exchange.metadata.columns import GROUPING_COLUMNS, column_name, files_table
from imgrove.exchange.metadata.keys import keyed, plain_key
from imgrove.exchange.table_reader import Columns
from imgrove.grouping.export_origin import Exported, as_exported, is_another_groupings
from imgrove.grouping.timeline import Timeline
from imgrove.grouping.tracker import Tracker

FOREIGN_IDS = "cluster ids that seem to be another grouping's, unless you give --column cluster"
OUTDATED = (
    "That export shows the grouping as it once was, so nothing in it counts as an edit. "
    "To confirm every row under its name all the same, give --column name."
)


def read_corrections(tracker: Tracker, source: Any, column: str | None) -> Labels:
    by_ids = column is not None and column_name(column) == "cluster"
    given = read_labels(tracker.contents, source, column, as_export=by_ids)
    if not given.exported:
        return _with_cluster_ids(given, tracker.timeline()) if given.column == "cluster" else given
    columns = {
        title: [cell for cell, image in zip(cells, given.exported["id"], strict=True) if image >= 0]
        for title, cells in given.exported.items()
    }
    rows, state = exported_rows(columns), tracker.state()
    then = as_exported(tracker, state, rows)
    has_our_ids = by_ids or not is_another_groupings(tracker, then, rows)
    reader = _EditReader(then, tracker.timeline(), has_our_ids)
    added, unread = _other_columns(tracker, columns)
    title = None if by_ids else only_candidate({title: columns[title] for title in added})
    labels = without_missing(columns[title]) if title else [None] * len(rows)
    changed = Labels(unmatched=given.unmatched)
    for row, label in zip(rows, labels, strict=True):
        changed.add(row.image, label, f"image {row.image}")
        if label is None and (target := reader.target(row)) is not None:
            changed.given[row.image][target] = None
    changed.column = ", ".join([*([title] if title else []), *reader.edited]) or None
    left = [f"{count:,} {what}" for what, count in reader.ignored.items()]
    left += [
        f"the column {name}, unless it is given as --column" for name in unread if name != title
    ]
    if left and not changed.given:
        raise InputError(f"No label can be taken from that export. Not taken: {'; '.join(left)}.")
    if left:
        warnings.warn(f"Not taken from the export: {'; '.join(left)}.", stacklevel=3)
    if not changed.given and then.feedback is not state.feedback:
        warnings.warn(OUTDATED, stacklevel=3)
    return changed


def _with_cluster_ids(given: Labels, now: Timeline) -> Labels:
    """What is left of an export under `cluster` are ids, unless clusters have such names."""
    ids = {str(cluster): cluster for cluster in (*now.clusters, UNASSIGNED)}
    texts = {str(text) for labels in given.given.values() for text in labels}
    if not texts <= ids.keys() or texts & {*now.feedback.names.values()}:
        return given
    by_id = Labels(unmatched=given.unmatched, column=given.column)
    for image, labels in given.given.items():
        for cluster in {ids[str(text)] for text in labels} - {UNASSIGNED}:
            by_id.given[image][cluster] = None
    return by_id


class _EditReader:
    def __init__(self, then: Exported, now: Timeline, has_our_ids: bool) -> None:
        self._then, self._now, self._has_our_ids = then, now, has_our_ids
        self._confirmed = {*then.feedback.confirmed().tolist()}
        self.edited: dict[str, None] = {}  # the columns, in the order they were met
        self.ignored: Counter[str] = Counter()

    def target(self, row: ExportedRow) -> str | int | None:
        """The name or the cluster under which the row asks for its image to be confirmed."""
        was = int(self._then.labels[row.image])
        self._note_what_is_no_label(row, was)
        is_rolled_up = self._is_rolled_up(row, was)
        is_renamed = self._has_another_name(row, was) and not is_rolled_up
        is_moved = row.cluster not in (None, was) and not is_rolled_up
        if is_moved and self._has_our_ids:
            return self._moved(row, is_renamed)
        if is_renamed:
            self.edited["name"] = None
            return row.name
        if is_moved and row.name is None:
            self.ignored[FOREIGN_IDS] += 1
        elif (
            row.confirmed
            and not is_moved
            and row.image not in self._confirmed
            and was != UNASSIGNED
        ):
            self.edited["confirmed"] = None
            return self._today(was)
        return None

    def _moved(self, row: ExportedRow, is_renamed: bool) -> str | int | None:
        assert row.cluster is not None
        names = self._then.feedback.names
        if is_renamed and names.get(row.cluster) != row.name:
            if row.cluster in names and row.name in names.values():
                raise InputError(
                    f"The row of image {row.image} says both cluster {row.cluster}, which is "
                    f"{names[row.cluster]!r}, and {row.name!r}. Change only one of the two."
                )
            self.edited["name"] = None
            return row.name
        if row.cluster == UNASSIGNED:
            self.ignored["rows moved to cluster -1"] += 1
            return None
        self.edited["cluster"] = None
        return self._today(row.cluster)

    def _has_another_name(self, row: ExportedRow, was: int) -> bool:
        """Spreadsheets and data frames write a name such as 001 or 1.10 back as a number."""
        names = self._then.feedback.names
        if row.name in (None, names.get(was)):
            return False
        with suppress(ValueError):
            return row.name in names.values() or float(str(row.name)) != float(names.get(was, ""))
        return True

    def _today(self, cluster: int) -> str | int:
        """By its name, if that is its alone."""
        cluster, names = self._now.heir(cluster), self._now.feedback.names
        is_unique = [*names.values()].count(names.get(cluster, "")) == 1
        return names[cluster] if is_unique else cluster

    def _is_rolled_up(self, row: ExportedRow, was: int) -> bool:
        """An export with a depth gives a cluster an ancestor's name, and perhaps a sibling's id."""
        feedback = self._then.feedback
        if row.name is None or (row.lineage and split_lineage(row.lineage)[-1] != row.name):
            return False
        ours, stated = feedback.lineage(was), feedback.lineage(row.cluster or 0)
        return row.name in ours and row.name in stated and not ours[-1] == stated[-1] == row.name

    def _note_what_is_no_label(self, row: ExportedRow, was: int) -> None:
        feedback = self._then.feedback
        if row.cluster != was:
            return
        if row.image in self._confirmed and not row.confirmed:
            self.ignored["rows no longer marked confirmed"] += 1
        if row.junk not in (None, was in feedback.junk):
            self.ignored["changes under junk, which is said of a whole cluster"] += 1
        if row.accepted not in (None, row.image in feedback.accepted):
            self.ignored["changes under accepted"] += 1


def _other_columns(tracker: Tracker, columns: Columns) -> tuple[list[str], list[str]]:
    """The added columns that are called as labels are, and all that were added or edited."""
    files = files_table(tracker.contents)
    filled = [title for title, cells in columns.items() if any(cell is not None for cell in cells)]
    added = [
        title for title in filled if title not in (*files, *GROUPING_COLUMNS, "path", "digest")
    ]
    edited = []
    for title in {*LABEL_HEADERS} & {*filled} & {*files}:
        ours = {*zip(files["id"], map(plain_key, keyed(files, title)), strict=True)}
        if not {*zip(columns["id"], map(plain_key, columns[title]), strict=True)} <= ours:
            edited.append(title)
    return [title for title in added if title in LABEL_HEADERS], added + edited
