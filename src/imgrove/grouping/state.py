"""A grouping at one moment, and what decisions would make of it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from imgrove.algorithms.clustering.feedback import UNASSIGNED, Decisions, Feedback, Kind, Record
from imgrove.algorithms.clustering.novelty import are_novel
from imgrove.algorithms.clustering.obedience import enforce, obey
from imgrove.algorithms.clustering.protocol import GroupingMethod
from imgrove.algorithms.clustering.restructurer import Change, Restructurer
from imgrove.algorithms.collection import Collection, Likeness
from imgrove.base import checks
from imgrove.base.arrays import Bools, Floats, Ints
from imgrove.base.errors import InputError

MAX_CLUSTERS = 4096


def with_arrivals(labels: Ints, feedback: Feedback, method: GroupingMethod, wanted: Bools) -> Ints:
    """The `wanted` images without a label get one, but no stranger is forced into a known kind."""
    waiting = np.flatnonzero(wanted & (labels == UNASSIGNED) & ~feedback.judged(len(labels)))
    if not len(waiting) or labels.max() == UNASSIGNED:
        return labels
    placed = method.place(labels, feedback, waiting)
    in_known_kinds = np.flatnonzero(np.isin(placed, list(feedback.claimed())))
    if len(in_known_kinds):
        is_stranger = are_novel(method.positions, labels, waiting[in_known_kinds])
        placed[in_known_kinds[is_stranger]] = UNASSIGNED
    labels = labels.copy()
    labels[waiting] = placed
    return labels


@dataclass(frozen=True, kw_only=True)
class State:
    version: int  # how many rounds the journal had
    using: str
    collection: Collection
    method: GroupingMethod
    labels: Ints
    feedback: Feedback
    clusters: frozenset[int]
    next_cluster: int
    absent: Ints
    members: Bools  # the images that it covers
    settled: Ints  # the labels as the journal has them

    @property
    def restructurer(self) -> Restructurer:
        return Restructurer(self.method.positions, self.labels, self.feedback)

    def visible_labels(self) -> Ints:
        labels = self.labels.copy()
        labels[self.absent] = UNASSIGNED
        return labels

    @cached_property
    def confidence(self) -> Floats:
        assigned = self.labels != UNASSIGNED
        if not assigned.any():
            return np.zeros(len(assigned), np.float32)
        confidence = self.method.confidence(self.labels, self.feedback)
        confidence[list(self.feedback.conflicts)] = 0
        confidence[self.feedback.confirmed()] = 1
        return confidence * assigned

    def likeness(self, collection: Collection) -> Likeness | None:
        """What it has learned, which holds only in its own feature space."""
        if collection is not self.collection:
            return None
        return self.method.likeness(self.labels, self.feedback)

    def follows(self, earlier: "State", *, within: int) -> bool:
        """Whether it is of the same images, and at most so many rounds later."""
        return (
            self.collection is earlier.collection and 0 <= self.version - earlier.version <= within
        )

    def cluster(self, value: int) -> int:
        """A checked cluster id."""
        if (cluster := checks.whole_number(value, "A cluster id")) not in self.clusters:
            raise InputError(f"There is no cluster {cluster}. Was it merged, or undone?")
        return cluster

    def is_in(self, cluster: int) -> Bools:
        return self.labels == self.cluster(cluster)

    def new_cluster(self, *, after: int = 0) -> int:
        """The id for a new cluster, `after` so many others of the same round."""
        if len(self.clusters) + after >= MAX_CLUSTERS:
            raise InputError(f"A grouping holds at most {MAX_CLUSTERS:,} clusters.")
        return self.next_cluster + after

    def images(self, values: Any) -> list[int]:
        """Checked image ids."""
        images = checks.image_ids(values, len(self.labels))
        if not (inside := self.members[images]).all():
            raise InputError(
                f"Image {images[inside.argmin()]} is no part of this grouping: its filter leaves "
                "it out, or it has no vector."
            )
        return images

    def moves_to(self, cluster: int, images: list[int]) -> tuple[Record, ...]:
        leaving = [image for image in images if self.labels[image] not in (cluster, UNASSIGNED)]
        exclusions = [Record(image, int(self.labels[image]), Kind.EXCLUDED) for image in leaving]
        confirmations = [Record(image, cluster, Kind.CONFIRMED) for image in images]
        return tuple(exclusions + confirmations)

    def relearned(self, decisions: Decisions) -> Change:
        """Apply the decisions, and let the method re-sort everything else."""
        feedback = self.feedback.after(decisions)
        labels = np.where(self.members, enforce(self.labels, feedback), UNASSIGNED)
        if labels.max() != UNASSIGNED:
            labels = self.method.regroup(labels, feedback)
        return Change(self.obeyed(labels, feedback), decisions)

    def obeyed(self, labels: Ints, feedback: Feedback) -> Ints:
        """Images that fitted no cluster stay out, unless judged."""
        waiting = (self.labels == UNASSIGNED) & ~feedback.judged(len(labels))
        return obey(labels, feedback, self.method.positions, waiting | ~self.members)

    def with_labels(self, labels: Ints) -> "State":
        return replace(self, labels=np.where(self.members, labels, UNASSIGNED))

    def journalled(self, labels: Ints) -> Ints:
        """An image that the grouping does not cover for now keeps its label for later."""
        return np.where(self.members, labels, self.settled)
