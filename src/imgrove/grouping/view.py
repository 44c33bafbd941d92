"""What can be asked of a grouping without changing it."""

import warnings
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from imgrove import checks
from imgrove.arrays import Floats, Ints
from imgrove.clustering.accuracy import Estimate
from imgrove.clustering.feedback import UNASSIGNED, Kind
from imgrove.clustering.novelty import kinds_among
from imgrove.clustering.outline import Outline, tally, thinned
from imgrove.clustering.suspicion import Suspects, suspects_among
from imgrove.contents import Contents
from imgrove.errors import InputError
from imgrove.files import PathLike, absolute
from imgrove.grouping.audit import estimates
from imgrove.grouping.state import with_arrivals
from imgrove.grouping.tracker import Tracker
from imgrove.metadata.selection import selected
from imgrove.numerics.distances import squared_norms
from imgrove.store.journal import author

if TYPE_CHECKING:
    import pandas as pd

    from imgrove.exchange.labels import Labels


NO_HINTS = (
    "There are no hints to suspect: the grouping did not start from labels, or they were trusted. "
    "Cluster with --hints, and without --trust."
)


class Cluster(NamedTuple):
    id: int
    name: str | None
    size: int  # images
    confirmed: int
    junk: bool
    prototype: int  # its most typical image
    position: tuple[float, float]  # on the principal plane of the clusters' centres
    parent: str | None  # the name above its own
    accepted: int


class Conflict(NamedTuple):
    image: int
    cluster: int  # where it is here
    source: str  # a colleague, or "its labels" if its identical files have different ones
    claim: str


class GroupingView:
    def __init__(self, contents: Contents, name: str) -> None:
        self._contents, self._tracker = contents, Tracker(contents, name)
        self.name, self.identity, self.frozen = name, self._tracker.uid, self._tracker.frozen
        self.method: str = self._tracker.settings["method"]
        self.using: str = self._tracker.settings["using"]
        self._suspicion: tuple[Any, int, Suspects] | None = None

    def __repr__(self) -> str:
        return f"<Grouping {self.name!r} by {self.method}, after {self.rounds} rounds>"

    @property
    def rounds(self) -> int:
        """How many of your rounds are in force, and so can be undone."""
        return 0 if self.frozen else len(self._tracker.timeline().undoable(author()))

    @property
    def undone(self) -> int:
        """How many rounds can be redone."""
        return len(self._tracker.timeline().redoable(author()))

    def is_current(self) -> bool:
        """False once a new grouping has replaced it under the same name."""
        found = self._contents.store.journal.find(self.name)
        return bool(found and found[0] == self.identity)

    def labels(self) -> Ints:
        """(n,) cluster ids in the order of `library.ids`; -1 for an image in no cluster."""
        return self._tracker.state().labels.copy()

    def confidence(self) -> Floats:
        """(n,) from 0 to 1: how sure each label is. A confirmed image has 1."""
        return self._tracker.state().confidence.copy()

    def confirmed(self) -> Ints:
        """The ids of the images that the person has put in, or confirmed in, their cluster."""
        return np.sort(self._tracker.timeline().feedback.confirmed())

    def clusters(self) -> list[Cluster]:
        """The clusters that hold images, by id. Images whose files are gone are not counted."""
        state = self._tracker.state()
        labels, feedback, positions = state.visible_labels(), state.feedback, state.method.positions
        if labels.max() == UNASSIGNED:
            return []
        outline, sizes = Outline.of(positions, labels), tally(labels)
        confirmed, accepted = (
            np.bincount(labels[images] + 1, minlength=len(sizes) + 1)[1:]
            for images in (feedback.confirmed(), list(feedback.accepted))
        )
        return [
            Cluster(
                cluster,
                feedback.names.get(cluster),
                int(sizes[cluster]),
                int(confirmed[cluster]),
                cluster in feedback.junk,
                prototype,
                tuple(position),
                feedback.parents.get(feedback.names.get(cluster, "")),
                int(accepted[cluster]),
            )
            for cluster, prototype, position in zip(
                outline.ids.tolist(),
                outline.prototypes(positions),
                outline.plane().tolist(),
                strict=True,
            )
        ]

    def members(self, cluster: int, order: str = "confidence", where: Any = None) -> Ints:
        """A cluster's images, or with -1 the unassigned: the surest first, or by a column."""
        state = self._tracker.state()
        shown = selected(self._contents, where) & state.members
        shown &= state.labels == (UNASSIGNED if cluster == UNASSIGNED else state.cluster(cluster))
        shown[state.absent] = False
        if order == "confidence":
            images = np.flatnonzero(shown)
            return images[np.argsort(-state.confidence[images], kind="stable")]
        from imgrove.metadata.columns import sorted_images

        return (images := sorted_images(self._contents, order))[shown[images]]

    def typical(self, cluster: int, count: int = 5) -> list[int]:
        """Images that show what a cluster is: confirmed ones if it has enough, central first."""
        state, count = self._tracker.state(), checks.whole_number(count, "count", 1)
        images = np.flatnonzero(state.visible_labels() == state.cluster(cluster))
        confirmed = np.intersect1d(images, state.feedback.confirmed())
        if not len(images := thinned(confirmed if len(confirmed) >= count else images, 256)):
            return []
        points = state.method.positions(images)
        return images[squared_norms(points - points.mean(axis=0)).argsort()[:count]].tolist()

    def likeliest(self, ids: Iterable[int], count: int = 9) -> list[int]:
        """The clusters that these images, taken together, fit best."""
        state, count = self._tracker.state(), checks.whole_number(count, "count", 1)
        if not (images := state.images(ids)) or state.labels.max() == UNASSIGNED:
            return []
        clusters, fits = state.method.affinities(
            state.labels, state.feedback, thinned(np.array(images), 256)
        )
        return clusters[np.argsort(-fits.mean(axis=0), kind="stable")[:count]].tolist()

    def suspects(self, count: int | None = None) -> Ints:
        """Ids whose hint the other images dispute, or else `count` ids, likeliest wrong first."""
        if not self.has_hints():
            warnings.warn(NO_HINTS, stacklevel=2)
        images, *_, disputed = self._suspects()
        return images[disputed] if count is None else images[: checks.whole_number(count, "count")]

    def has_hints(self) -> bool:
        """Whether it started from labels that may be wrong, judged since or not."""
        start = self._tracker.timeline().done[0].decisions
        return any(record.kind is Kind.HINT for record in start.records)

    def second_opinions(self) -> dict[int, tuple[int, float]]:
        """For each image that has a hint: where the others suggest it belongs, and the chance
        that its hint is wrong. The likeliest mistakes come first."""
        images, chances, clusters, _ = (own.tolist() for own in self._suspects())
        return dict(zip(images, zip(clusters, chances, strict=True), strict=True))

    def conflicts(self) -> list[Conflict]:
        """Images on which a colleague, or their own files, disagree. Judging one settles it."""
        state = self._tracker.state()
        return [
            Conflict(i, int(state.labels[i]), *own) for i, own in state.feedback.conflicts.items()
        ]

    def read_corrections(self, source: Any, column: str | None = None) -> "Labels":
        """Labels for `assign`. From an export, only what a person has edited or added."""
        from imgrove.grouping.revisions import read_corrections

        return read_corrections(self._tracker, source, column)

    def unassigned(self) -> Ints:
        """The ids of its images that are unlike every cluster, or excluded from all."""
        state = self._tracker.state()
        return np.setdiff1d(np.flatnonzero(state.members & (state.labels < 0)), state.absent)

    def new_kinds(self) -> list[list[int]]:
        """Groups of unassigned images that are alike, the largest first, to give to `create`."""
        found = kinds_among(self._tracker.state().method.positions, self.unassigned())
        return [images.tolist() for images in found]

    def predict(self, ids: Iterable[int] | None = None) -> Ints:
        """Labels for these images, or all, that a snapshot has not seen too. Nothing changes."""
        state = self._tracker.state()
        labels = with_arrivals(state.labels, state.feedback, state.method, state.members)
        if ids is None:
            return labels.copy()
        return labels[[checks.image_id(image, len(labels)) for image in ids]]

    def estimate(self) -> Estimate | None:
        """What the latest audit of the whole grouping found, if there has been one."""
        return next(reversed(self.estimates()), None)

    def estimates(self) -> list[Estimate]:
        """What each such audit found, the earliest first."""
        return estimates(self._tracker)

    def table(self, where: Any = None, *, depth: int | None = None) -> "pd.DataFrame":
        """A row for each file, with its cluster and metadata. `depth` rolls nested names up."""
        from imgrove.grouping.reports import grouping_table

        depth = depth if depth is None else checks.whole_number(depth, "depth", 1)
        return grouping_table(self._tracker, where, depth)

    def counts(
        self, by: str | Sequence[str] | None = None, where: Any = None, *, depth: int | None = None
    ) -> "pd.DataFrame":
        """Images and files in each cluster, split by these columns."""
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
        """Write a table, "vectors" or "folders", and return how many files it covers.

        The default follows the name's ending. Nothing is ever overwritten.
        """
        from imgrove.exchange.export import export_files, format_of
        from imgrove.grouping.reports import classes_for, for_export

        format = format_of(target := absolute(destination), format)
        if (least := checks.weight(min_confidence, "min_confidence")) > 1:
            raise InputError(f"min_confidence is from 0 to 1, not {least:g}.")

        def exported(table: "pd.DataFrame") -> "pd.DataFrame":
            table = table[(table["confidence"] >= least) & (table["confirmed"] | (not confirmed))]
            return table[~table["junk"].astype(bool)] if format == "folders" else for_export(table)

        table, classes = exported(self.table(where, depth=depth)), None
        if table.empty:
            warnings.warn(
                "No file passes the filter and the options, so the export is empty.", stacklevel=2
            )
        if format == "folders":
            whole = table if where is None else exported(self.table(depth=depth))
            classes = classes_for(table, whole, where)
        options: dict[str, Any] = {"link": link, "originals": originals, "classes": classes}
        using = using or self.using
        return export_files(self._contents, table, target, format, using=using, **options)

    def _suspects(self, *, stale_rounds: int = 0) -> Suspects:
        """Among the hinted images that are there, and not yet judged."""
        state, latest = self._tracker.state(), self._suspicion
        hinted = np.zeros(len(state.labels), bool)
        hinted[list(state.feedback.hints)] = True
        hinted &= state.visible_labels() != UNASSIGNED
        if not hinted.any():
            return Suspects(np.empty(0, int), np.empty(0), np.empty(0, int), np.empty(0, bool))
        if not (
            latest
            and latest[0] is state.collection
            and 0 <= state.version - latest[1] <= stale_rounds
        ):
            held = state.feedback.held()[0]
            held = np.sort(held[state.labels[held] != UNASSIGNED])
            found = suspects_among(state.method.positions, held, state.labels[held])
            latest = self._suspicion = state.collection, state.version, found
        return Suspects(*(own[hinted[latest[2].images]] for own in latest[2]))
