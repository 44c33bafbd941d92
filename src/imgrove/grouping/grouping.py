"""`Grouping`, the door to one way of sorting. It only hands each call to the part that does it."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from imgrove.algorithms.clustering.accuracy import Estimate
from imgrove.algorithms.clustering.restructurer import Suggestion
from imgrove.base import checks
from imgrove.base.arrays import Floats, Ints
from imgrove.base.errors import InputError
from imgrove.base.files import PathLike, absolute
from imgrove.grouping import audit, creation, judgements, overview, structure
from imgrove.grouping.audit import Audit
from imgrove.grouping.judgements import Judgements, Pairs
from imgrove.grouping.overview import Cluster, Conflict
from imgrove.grouping.review import Card, CardFilter, Dealer
from imgrove.grouping.state import State
from imgrove.grouping.suspects import SuspectFinder
from imgrove.grouping.tracker import Tracker
from imgrove.store.contents import Contents
from imgrove.store.journal import author

if TYPE_CHECKING:  # these need pandas, which is slow to import
    import pandas as pd

    from imgrove.exchange.labels import Labels


class Grouping:
    """One way of sorting a library, with a person's corrections to it.

    Get one from `Library.cluster` or `Library.grouping`. Each change is one round: it is on disk
    when the call returns, and can be undone.

    Attributes:
        name: What the library knows it by.
        identity: A random id, which tells it from an earlier grouping of that name.
        method: The grouping method.
        using: The feature space.
        frozen: Whether it is a snapshot, which never changes.
    """

    def __init__(self, contents: Contents, name: str) -> None:
        self.name = checks.name(name, "A grouping's name")
        self._tracker = tracker = Tracker(contents, self.name)
        self._suspects = SuspectFinder(tracker)
        self._dealer = Dealer(tracker, self._suspects)
        self.identity: str = tracker.uid
        self.method: str = tracker.settings.method
        self.using: str = tracker.settings.using
        self.frozen: bool = tracker.settings.frozen

    def __repr__(self) -> str:
        return f"<Grouping {self.name!r} by {self.method}, after {self.rounds} rounds>"

    # Looking

    def is_current(self) -> bool:
        """False once a new grouping has replaced it under the same name."""
        found = self._tracker.contents.store.journal.find(self.name)
        return found is not None and found.uid == self.identity

    def labels(self) -> Ints:
        """(n,) cluster ids in the order of `library.ids`; -1 for an image in no cluster."""
        return self._tracker.state().labels.copy()

    def confidence(self) -> Floats:
        """(n,) from 0 to 1: how sure each label is. A confirmed image has 1."""
        return self._tracker.state().confidence.copy()

    def confirmed(self) -> Ints:
        """The ids of the images that the person has put in, or confirmed in, their cluster."""
        return np.sort(self._tracker.timeline().feedback.confirmed())

    def accepted(self) -> Ints:
        """The ids of the images that were kept in their cluster without being looked at."""
        return np.sort(np.fromiter(self._tracker.timeline().feedback.accepted, np.int64))

    def judged(self) -> Ints:
        """The ids of the images that are confirmed, accepted, or excluded from some cluster."""
        timeline = self._tracker.timeline()
        return np.flatnonzero(timeline.feedback.judged(len(timeline.labels)))

    def clusters(self) -> list[Cluster]:
        """The clusters that hold images, by id. Images whose files are gone are not counted."""
        return overview.clusters(self._tracker.state())

    def members(self, cluster: int, order: str = "confidence", where: Any = None) -> Ints:
        """The ids of a cluster's images.

        Args:
            cluster: Its id, or -1 for the unassigned.
            order: "confidence" for the surest first, or a column of the files.
            where: Only images that pass this filter.
        """
        return overview.members(self._tracker, cluster, order, where)

    def typical(self, cluster: int, count: int = 5) -> list[int]:
        """`count` images that show what a `cluster` is: confirmed ones if it has enough."""
        return overview.typical(self._tracker.state(), cluster, count)

    def likeliest(self, ids: Iterable[int], count: int = 9) -> list[int]:
        """The `count` clusters that the images with these `ids`, taken together, fit best."""
        return overview.likeliest(self._tracker.state(), ids, count)

    def has_hints(self) -> bool:
        """Whether it started from labels that may be wrong, judged since or not."""
        return self._suspects.has_hints()

    def suspects(self, count: int | None = None) -> Ints:
        """Ids whose hint the other images dispute, or else `count` ids, likeliest wrong first."""
        return self._suspects.listed(count)

    def second_opinions(self) -> dict[int, tuple[int, float]]:
        """For each hinted image: the cluster that the others suggest, and the chance that its
        hint is wrong. The likeliest mistakes come first."""
        return self._suspects.second_opinions()

    def conflicts(self) -> list[Conflict]:
        """Images on which a colleague, or their own files, disagree. Judging one settles it."""
        return overview.conflicts(self._tracker.state())

    def unassigned(self) -> Ints:
        """The ids of its images that are unlike every cluster, or excluded from all."""
        return overview.unassigned(self._tracker.state())

    def new_kinds(self) -> list[list[int]]:
        """Groups of unassigned images that are alike, the largest first, to give to `create`."""
        return overview.new_kinds(self._tracker.state())

    def predict(self, ids: Iterable[int] | None = None) -> Ints:
        """Labels for these `ids`, or all, even those that a snapshot has not seen."""
        return overview.predicted(self._tracker.state(), ids)

    def table(self, where: Any = None, *, depth: int | None = None) -> "pd.DataFrame":
        """A row for each file, with its cluster and its metadata.

        Args:
            where: Only files that pass this filter, which may name the grouping's own columns.
            depth: Roll nested names up to this level.
        """
        from imgrove.grouping.reports import grouping_table

        return grouping_table(self._tracker, where, depth)

    def counts(
        self, by: str | Sequence[str] | None = None, where: Any = None, *, depth: int | None = None
    ) -> "pd.DataFrame":
        """The images, files and confirmed images in each cluster.

        Args:
            by: Columns to split the counts by; also "year", "month" or "day".
            where: Only files that pass this filter.
            depth: Roll nested names up to this level.
        """
        from imgrove.grouping.reports import counts_of

        return counts_of(self.table(where, depth=depth), by)

    def export(
        self,
        destination: PathLike,
        format: str | None = None,
        *,
        where: Any = None,
        confirmed: bool = False,
        min_confidence: float = 0,
        depth: int | None = None,
        link: str = "copy",
        originals: bool = False,
        using: str | None = None,
    ) -> int:
        """Write a table, vectors, or a folder for each cluster. Returns how many files it covers.

        Args:
            destination: A path that does not exist yet, or an empty folder.
            format: "csv", "tsv", "xlsx", "parquet", "vectors" or "folders". By default it
                follows the destination's ending.
            where: Only files that pass this filter.
            confirmed: Only confirmed images.
            min_confidence: Only images that are at least this sure.
            depth: Roll nested names up to this level.
            link: For folders: "copy", "hard" or "symbolic".
            originals: For folders, convert nothing that loaders cannot read.
            using: For vectors, the feature space. By default the grouping's.
        """
        from imgrove.exchange.export import ExportOptions
        from imgrove.grouping.exports import Choice, export_grouping

        choice = Choice(
            where=where, confirmed=confirmed, min_confidence=min_confidence, depth=depth
        )
        options = ExportOptions(
            format=format, using=using or self.using, link=link, originals=originals
        )
        return export_grouping(self._tracker, absolute(destination), choice, options)

    # Judging

    def review(
        self,
        clusters: int = 10,
        images: int = 21,
        *,
        where: Any = None,
        collapse: bool = False,
        besides: Iterable[int] | None = None,
    ) -> list[Card]:
        """What is most worth looking at next: conflicts, suspects, and then what teaches most.

        An image that was shown and left unjudged is not offered again.

        Args:
            clusters: The most cards to deal, one for each cluster.
            images: The most images on a card.
            where: Only images that pass this filter.
            collapse: Only one of each set of copies.
            besides: Ids to leave out. The cards then do not count as shown, so tell `correct`
                what was skipped.
        """
        return self._dealer.review(clusters, images, CardFilter(where, collapse, besides))

    def card(
        self,
        cluster: int,
        images: int = 21,
        *,
        where: Any = None,
        collapse: bool = False,
        besides: Iterable[int] | None = None,
    ) -> Card:
        """The unjudged images most worth looking at in one cluster. Skipped ones come last.

        Args:
            cluster: Its id.
            images: The most images on the card.
            where: Only images that pass this filter.
            collapse: Only one of each set of copies.
            besides: Ids to leave out. The card then does not count as shown.
        """
        return self._dealer.card(cluster, images, CardFilter(where, collapse, besides))

    def correct(
        self,
        belongs: Judgements | None = None,
        excluded: Judgements | None = None,
        *,
        skipped: Judgements | None = None,
    ) -> int:
        """Learn from one round of judgements, and return how many images changed cluster.

        Args:
            belongs: {cluster: ids}. An image that was elsewhere is also excluded from there.
            excluded: {cluster: ids} of images that do not belong to it.
            skipped: {cluster: ids} of images that were shown with `besides`, and not judged.
        """
        return judgements.correct(
            self._tracker, self._dealer, belongs or {}, excluded or {}, skipped or {}
        )

    def assign(self, labels: Mapping[int, str | int]) -> int:
        """Like `correct`, by names. Returns how many images changed cluster.

        Args:
            labels: {id: name}. A new name starts a cluster, and a cluster's id will do too.
        """
        return judgements.assign(self._tracker, labels)

    def read_corrections(self, source: Any, column: str | None = None) -> "Labels":
        """Read labels, whose `single()` is for `assign`.

        Args:
            source: A table or a folder. Of an export, only what a person changed is taken.
            column: The table's column that holds the labels, if that is not plain.
        """
        from imgrove.grouping.export_edits import read_corrections

        return read_corrections(self._tracker, source, column)

    def accept(self, cluster: int, ids: Iterable[int]) -> int:
        """Keep images in a cluster without looking at them. Returns how many it took.

        Args:
            cluster: Its id.
            ids: The images. Those that are confirmed, or excluded from it, are left.
        """
        return judgements.accept(self._tracker, cluster, ids)

    def questions(self, count: int = 10) -> list[tuple[int, int]]:
        """Up to `count` pairs of judged images that "constrained" or "hmrf" cannot relate."""
        return judgements.questions(self._tracker.state(), count)

    def answer(self, same: Pairs = (), different: Pairs = ()) -> int:
        """Say which pairs of ids are of the `same` kind, and which `different`.

        Returns how many images changed cluster.
        """
        return judgements.answer(self._tracker, same, different)

    def edited(self) -> list[tuple[int, int]]:
        """(old, new) images: a judged file's pixels changed, and are not yet judged anew."""
        return judgements.edited(self._tracker)

    def carry_over(self, ids: Iterable[int] | None = None) -> int:
        """Give the new images of `edited()`, or these `ids` of them, the old ones' decisions."""
        return judgements.carry_over(self._tracker, ids)

    def audit(self, images: int = 60, *, cluster: int | None = None, where: Any = None) -> Audit:
        """Draw unconfirmed images at random. The answers estimate how much is right.

        Args:
            images: How many.
            cluster: Only from this one.
            where: Only from those that pass this filter.
        """
        return audit.draw(self._tracker, images, cluster, where)

    def estimate(self) -> Estimate | None:
        """What the latest audit of the whole grouping found, if there has been one."""
        return next(reversed(self.estimates()), None)

    def estimates(self) -> list[Estimate]:
        """What each such audit found, the earliest first."""
        return audit.estimates(self._tracker)

    def undo(self) -> bool:
        """Take back your latest round. False if there is none."""
        return self._tracker.step("undo")

    def redo(self) -> bool:
        """Restore the round that you undid last. False if there is none."""
        return self._tracker.step("redo")

    @property
    def rounds(self) -> int:
        """How many of your rounds are in force, and so can be undone."""
        return 0 if self.frozen else len(self._tracker.timeline().undoable(author()))

    @property
    def undone(self) -> int:
        """How many rounds can be redone."""
        return len(self._tracker.timeline().redoable(author()))

    # Restructuring

    def create(self, ids: Iterable[int]) -> int:
        """Confirm these `ids` in a new cluster, draw in others like them, and return its id."""
        return structure.create(self._tracker, ids)

    def adopt(self, ids: Iterable[int]) -> int:
        """Start a cluster from the unassigned images with these `ids`, without confirming them."""
        return structure.adopt(self._tracker, ids)

    def merge(self, a: int, b: int) -> None:
        """Put all of cluster `b` into `a`, which keeps its id, and its name if it has one."""
        structure.merge(self._tracker, a, b)

    def split(self, a: int, examples: Iterable[int] | None = None) -> int:
        """Move part of a cluster to a new one, and return its id. Confirmed images stay.

        Args:
            a: The cluster.
            examples: Ids that go, with the members that are like them. By default, its natural
                half goes.
        """
        return structure.split(self._tracker, a, examples)

    def rename(self, a: int, name: str | None) -> None:
        """Give cluster `a` a `name`, or with None take its name away."""
        structure.rename(self._tracker, a, name)

    def set_aside(self, a: int, junk: bool = True) -> None:
        """Mark cluster `a` as `junk`, or no longer. Junk is left out of review and of folders."""
        structure.set_aside(self._tracker, a, junk)

    def set_parent(self, a: int, name: str | None) -> None:
        """Put the named cluster `a` under another `name`, or with None under none."""
        structure.set_parent(self._tracker, a, name)

    def set_taxonomy(self, source: Any) -> None:
        """Nest names, from a `source` that is {name: parent}, or a table."""
        structure.set_taxonomy(self._tracker, source)

    def suggestions(self, count: int = 5) -> list[Suggestion]:
        """Up to `count` merges of clusters that run together, and splits of those that do not."""
        return self._tracker.editable().restructurer.suggestions(
            checks.whole_number(count, "count")
        )

    def levels(self) -> list[int]:
        """Some numbers of clusters, coarser and finer than now, for `level` and `set_level`."""
        return structure.levels(self._tracker.state())

    def level(self, k: int) -> Ints:
        """(n,) the labels that `set_level` would give for `k` clusters. Nothing changes."""
        return structure.level(self._tracker.state(), k).labels

    def set_level(self, k: int) -> None:
        """Merge the closest clusters, or split the widest, until there are `k`."""
        structure.set_level(self._tracker, k)

    def snapshot(self, name: str) -> "Grouping":
        """A frozen copy called `name`, whose labels and counts never change."""
        creation.snapshot(self._tracker, name)
        return Grouping(self._tracker.contents, name)


def state_within(contents: Contents, grouping: Grouping | str | None) -> State | None:
    """A grouping as a library's search sees it. It may have come from another library object."""
    if grouping is None:
        return None
    if not isinstance(grouping, Grouping):
        grouping = Grouping(contents, grouping)
    elif grouping._tracker.contents is not contents:
        identity, grouping = grouping.identity, Grouping(contents, grouping.name)
        if grouping.identity != identity:
            raise InputError("That grouping belongs to another library.")
    return grouping._tracker.state()
