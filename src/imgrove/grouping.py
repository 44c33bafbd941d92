"""A grouping: one way of sorting a library, and the person's corrections to it."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from imgrove import checks
from imgrove.arrays import Bools, Floats, Ints
from imgrove.audit import Audit, latest_estimate
from imgrove.clustering.accuracy import Estimate
from imgrove.clustering.division import like_examples
from imgrove.clustering.feedback import UNASSIGNED, Decisions, Record
from imgrove.clustering.outline import Outline, tally
from imgrove.clustering.protocol import Inquirer
from imgrove.clustering.restructuring import Change, Suggestion
from imgrove.contents import Contents
from imgrove.duplicates import redundant
from imgrove.errors import InputError
from imgrove.export import export_grouping
from imgrove.files import PathLike, absolute
from imgrove.review import Card, Reviewer
from imgrove.state import State, Tracker

MAX_CLUSTERS = 4096

Judgements = Mapping[int, Iterable[int]]  # cluster -> image ids
Pairs = Iterable[Iterable[int]]


class Cluster(NamedTuple):
    id: int
    name: str | None
    size: int  # images
    confirmed: int
    junk: bool
    prototype: int  # its most typical image
    position: tuple[float, float]  # on the principal plane of the clusters' centres


class Grouping:
    """Get one from `Library.cluster` or `Library.grouping`.

    Each change is one round: it is on disk when the call returns, and can be undone.
    """

    def __init__(self, contents: Contents, name: str) -> None:
        self._contents, self._tracker, self._reviewer = (
            contents,
            Tracker(contents, name),
            Reviewer(),
        )
        self.name, self.identity = name, self._tracker.uid
        self.method: str = self._tracker.settings["method"]
        self.using: str = self._tracker.settings["using"]

    def __repr__(self) -> str:
        return f"<Grouping {self.name!r} by {self.method}, after {self.rounds} rounds>"

    @property
    def rounds(self) -> int:
        """How many rounds are in force, and so can be undone."""
        return len(self._tracker.timeline().done) - 1

    @property
    def undone(self) -> int:
        """How many rounds can be redone."""
        return len(self._tracker.timeline().undone)

    def labels(self) -> Ints:
        """(n,) cluster ids in the order of `library.ids`; -1 if excluded from every cluster."""
        return self._tracker.state().labels.copy()

    def confidence(self) -> Floats:
        """(n,) from 0 to 1: how sure each label is. A confirmed image has 1."""
        return self._tracker.state().confidence()

    def confirmed(self) -> Ints:
        """The ids of the images that the person has put in, or confirmed in, their cluster."""
        return np.sort(self._tracker.timeline().feedback.pins()[0])

    def clusters(self) -> list[Cluster]:
        """The clusters that hold images, by id. Images whose files are gone are not counted."""
        state = self._tracker.state()
        labels, feedback, positions = state.visible_labels(), state.feedback, state.method.positions
        if labels.max() == UNASSIGNED:
            return []
        outline, pinned = Outline.of(positions, labels), np.zeros(len(labels))
        pinned[feedback.pins()[0]] = 1
        sizes, confirmed = tally(labels), tally(labels, pinned)
        return [
            Cluster(
                cluster,
                feedback.names.get(cluster),
                int(sizes[cluster]),
                int(confirmed[cluster]),
                cluster in feedback.junk,
                outline.prototype(positions, cluster),
                tuple(position),
            )
            for cluster, position in zip(
                outline.ids.tolist(), outline.plane().tolist(), strict=True
            )
        ]

    def review(self, clusters: int = 10, images: int = 21, *, collapse: bool = False) -> list[Card]:
        """What is most worth looking at next. An image left unjudged is not offered again."""
        clusters = checks.whole_number(clusters, "clusters", 1)
        images = checks.whole_number(images, "images", 1)
        state = self._tracker.state()
        return self._reviewer.review(state, clusters, images, self._not_to_show(state, collapse))

    def card(self, cluster: int, images: int = 21, *, collapse: bool = False) -> Card:
        """The unjudged images most worth looking at in one cluster."""
        state = self._tracker.state()
        images = checks.whole_number(images, "images", 1)
        return self._reviewer.card(
            state, state.cluster(cluster), images, self._not_to_show(state, collapse)
        )

    def correct(self, belongs: Judgements | None = None, excluded: Judgements | None = None) -> int:
        """Learn from one round of judgements, and return how many images changed cluster.

        An image that belongs elsewhere is moved, and excluded from where it was.
        """
        with self._tracker.editing() as state:
            records = state.records(belongs or {}, excluded or {})
            if not records:
                return 0
            decisions = Decisions(records=records, skipped=self._reviewer.skipped(records))
            moved = self._tracker.commit("correct", state.relearned(decisions))
        self._reviewer.forget()
        return moved

    def questions(self, count: int = 10) -> list[tuple[int, int]]:
        """Pairs of judged images that `constrained` or `hmrf` cannot relate. Others ask nothing."""
        state, count = self._tracker.state(), checks.whole_number(count, "count", 1)
        if not isinstance(state.method, Inquirer):
            return []
        pairs, absent = state.method.questions(state.labels, state.feedback), {*state.absent}
        return [pair for pair in pairs if absent.isdisjoint(pair)][:count]

    def answer(self, same: Pairs = (), different: Pairs = ()) -> int:
        """Say which pairs of images go together, and return how many images changed cluster."""
        with self._tracker.editing() as state:
            if not isinstance(state.method, Inquirer):
                raise InputError(f"Method {self.method!r} takes no answers about pairs.")
            if not (answers := state.answers(same, different)):
                return 0
            return self._tracker.commit("answer", state.relearned(Decisions(answers=answers)))

    def create(self, images: Iterable[int]) -> int:
        """Start a cluster from these images, draw in others like them, and return its id."""
        with self._tracker.editing() as state:
            new = self._new_cluster(state)
            records = state.moves_to(new, self._examples(state, images))
            change = state.relearned(Decisions(records=records))
            self._tracker.commit("create", change._replace(created=(new,)))
        return new

    def merge(self, a: int, b: int) -> None:
        """Put all of cluster b into a, which keeps its id, and its name if it has one."""
        with self._tracker.editing() as state:
            a, b = state.cluster(a), state.cluster(b)
            if a == b:
                raise InputError(f"Cannot merge cluster {a} with itself.")
            self._tracker.commit("merge", state.restructurer.merged([(a, b)]))

    def split(self, cluster: int, examples: Iterable[int] | None = None) -> int:
        """Move part of a cluster to a new one, and return its id. Confirmed images stay.

        The part is the natural half, or else `examples` and the members that are like them.
        """
        with self._tracker.editing() as state:
            cluster, new = state.cluster(cluster), self._new_cluster(state)
            members = np.flatnonzero(state.labels == cluster)
            records: tuple[Record, ...] = ()
            if examples is None:
                leaving = state.restructurer.leaving_half(members) if len(members) else members
            else:
                given = self._examples(state, examples)
                if outside := [image for image in given if state.labels[image] != cluster]:
                    raise InputError(f"Image {outside[0]} is not in cluster {cluster}.")
                alike = members[like_examples(state.method.positions, members, np.array(given))]
                leaving = np.union1d(np.setdiff1d(alike, state.feedback.pins()[0]), given)
                records = state.moves_to(new, given)
            if len(leaving) in (0, len(members)):
                raise InputError(
                    f"Cluster {cluster} has no part to split off: its images are too few, alike "
                    "or confirmed. Give some of them, but not all, as examples."
                )
            change = state.restructurer.divided([(cluster, new, leaving)])
            decisions = change.decisions._replace(records=records)
            self._tracker.commit("split", change._replace(decisions=decisions))
        return new

    def rename(self, cluster: int, name: str | None) -> None:
        """Name a cluster, or with None take its name away."""
        name = "" if name is None else checks.name(name, "A cluster's name")
        with self._tracker.editing() as state:
            cluster = state.cluster(cluster)
            self._tracker.commit(
                "rename", state.marked(cluster, Decisions(names=((cluster, name),)))
            )

    def set_aside(self, cluster: int, junk: bool = True) -> None:
        """Mark a cluster as junk, or no longer. Junk is left out of review and folder exports."""
        with self._tracker.editing() as state:
            cluster = state.cluster(cluster)
            decisions = Decisions(junk=((cluster, bool(junk)),))
            self._tracker.commit("set_aside", state.marked(cluster, decisions))

    def suggestions(self, count: int = 5) -> list[Suggestion]:
        """Up to `count` merges of clusters that run together, and splits of those that do not."""
        return self._tracker.state().restructurer.suggestions(checks.whole_number(count, "count"))

    def levels(self) -> list[int]:
        """Some numbers of clusters, coarser and finer than now, for `level` and `set_level`."""
        labels = self._tracker.state().labels
        now, most = np.count_nonzero(tally(labels)), min(len(labels), MAX_CLUSTERS)
        return sorted({int(np.clip(now * 2.0**step, 1, most)) for step in range(-2, 3)})

    def level(self, k: int) -> Ints:
        """(n,) the labels that `set_level(k)` would give. Nothing changes."""
        return self._level(self._tracker.state(), k).labels

    def set_level(self, k: int) -> None:
        """Merge the closest clusters, or split the widest, until there are k."""
        with self._tracker.editing() as state:
            change = self._level(state, k)
            if change.created or change.decisions.merges:
                self._tracker.commit("level", change)

    def undo(self) -> bool:
        """Take back the latest round. False if there is none."""
        return self._tracker.step("undo")

    def redo(self) -> bool:
        """Restore the round undone last. False if there is none."""
        return self._tracker.step("redo")

    def audit(self, images: int = 60) -> Audit:
        """Draw unconfirmed images at random. The answers estimate how much is right."""
        return Audit(self._tracker, checks.whole_number(images, "images", 1))

    def estimate(self) -> Estimate | None:
        """What the latest audit found, if there has been one."""
        return latest_estimate(self._tracker)

    def export(self, destination: PathLike, format: str | None = None) -> int:
        """Write a "csv" table or "folders" of copies, and return how many files it covers.

        The default is "csv" for a name that ends so. Nothing is ever overwritten.
        """
        target = absolute(destination)
        return export_grouping(self._contents, self._tracker.state(), target, format)

    def _not_to_show(self, state: State, collapse: bool) -> Bools:
        judged = state.feedback.judged(len(state.labels))
        return redundant(self._contents, np.flatnonzero(judged), judged) if collapse else judged

    def _level(self, state: State, k: int) -> Change:
        if checks.whole_number(k, "k", 1) > (most := min(len(state.labels), MAX_CLUSTERS)):
            raise InputError(f"This grouping can hold at most {most:,} clusters, not {k:,}.")
        return state.restructurer.level(int(k), state.next_cluster)

    def _new_cluster(self, state: State) -> int:
        if len(state.clusters) >= MAX_CLUSTERS:
            raise InputError(f"A grouping holds at most {MAX_CLUSTERS:,} clusters.")
        return state.next_cluster

    def _examples(self, state: State, images: Iterable[int]) -> list[int]:
        if not (ids := checks.image_ids(images, len(state.labels))):
            raise InputError("Give at least one image.")
        return ids
