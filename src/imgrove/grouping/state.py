"""A grouping at one moment, and the changes that decisions make to it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from imgrove import checks
from imgrove.arrays import Bools, Floats, Ints
from imgrove.clustering.constrained.neighbourhoods import Neighbourhoods
from imgrove.clustering.feedback import UNASSIGNED, Decisions, Feedback, Kind, Record
from imgrove.clustering.novelty import are_novel
from imgrove.clustering.obedience import enforce, obey
from imgrove.clustering.protocol import Collection, GroupingMethod
from imgrove.clustering.restructuring import Change, Restructurer
from imgrove.errors import InputError

NAMING_ANCHORS = 8


def with_arrivals(labels: Ints, feedback: Feedback, method: GroupingMethod, wanted: Bools) -> Ints:
    """The `wanted` images without a label get one, but no stranger is forced into a known kind."""
    waiting = np.flatnonzero(wanted & (labels == UNASSIGNED) & ~feedback.judged(len(labels)))
    if len(waiting) and labels.max() != UNASSIGNED:
        placed = method.place(labels, feedback, waiting)
        doubtful = np.flatnonzero(np.isin(placed, list(feedback.claimed())))
        if len(doubtful):
            placed[doubtful[are_novel(method.positions, labels, waiting[doubtful])]] = UNASSIGNED
        labels = labels.copy()
        labels[waiting] = placed
    return labels


@dataclass(frozen=True)
class State:
    version: int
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

    def cluster(self, value: int) -> int:
        """A checked cluster id."""
        if (cluster := checks.whole_number(value, "A cluster id")) not in self.clusters:
            raise InputError(f"There is no cluster {cluster}. Was it merged, or undone?")
        return cluster

    def images(self, values: Any) -> list[int]:
        """Checked image ids."""
        images = checks.image_ids(values, len(self.labels))
        if not (inside := self.members[images]).all():
            raise InputError(
                f"Image {images[inside.argmin()]} is no part of this grouping: its filter leaves "
                "it out, or it has no vector."
            )
        return images

    def best_among(self, namesakes: list[int], image: int) -> int:
        """Of clusters that share a name: the one that the image is in, or else fits best."""
        if len(namesakes) == 1 or self.labels[image] in namesakes:
            return namesakes[0] if len(namesakes) == 1 else int(self.labels[image])
        clusters, fits = self.method.affinities(self.labels, self.feedback, np.array([image]))
        fit_of = dict(zip(clusters.tolist(), fits[0].tolist(), strict=True))
        barred = self.feedback.excluded.get(image, ())
        return max(namesakes, key=lambda c: (c not in barred, fit_of.get(c, -np.inf)))

    def moves_to(self, cluster: int, images: list[int]) -> tuple[Record, ...]:
        leaving = [image for image in images if self.labels[image] not in (cluster, UNASSIGNED)]
        return (
            *(Record(image, int(self.labels[image]), Kind.EXCLUDED) for image in leaving),
            *(Record(image, cluster, Kind.CONFIRMED) for image in images),
        )

    def records(
        self, belongs: Mapping[int, Iterable[int]], excluded: Mapping[int, Iterable[int]]
    ) -> tuple[Record, ...]:
        """One round's judgements, checked. A round that contradicts itself is refused."""
        homes: dict[int, int] = {}
        records: list[Record] = []
        for cluster, images in self.checked(belongs):
            for image in images:
                if homes.setdefault(image, cluster) != cluster:
                    raise InputError(
                        f"Image {image} cannot belong to both cluster {homes[image]} and {cluster}."
                    )
            records += self.moves_to(cluster, images)
        for cluster, images in self.checked(excluded):
            if both := [image for image in images if homes.get(image) == cluster]:
                raise InputError(
                    f"Image {both[0]} cannot both belong to cluster {cluster} and be excluded."
                )
            records += [Record(image, cluster, Kind.EXCLUDED) for image in images]
        return tuple(dict.fromkeys(records))

    def answers(self, same: Any, different: Any) -> tuple[tuple[int, int, bool], ...]:
        """Answers about pairs, checked. None may contradict another, or a judgement."""
        answers = checks.linked_pairs(same, different, len(self.labels), ("same", "different"))
        decisions = Decisions(answers=answers)
        self.images([image for answer in answers for image in answer[:2]])
        if wrong := Neighbourhoods.infer(self.feedback.after(decisions)).contradicted(answers):
            raise InputError(
                f"The answer about images {wrong[0]} and {wrong[1]} contradicts another answer, "
                "or where they were put. Move one of them instead."
            )
        return answers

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

    def marked(self, cluster: int, decisions: Decisions) -> Change:
        """Decisions about a whole cluster, with anchors so that it keeps to what it holds."""
        if cluster not in self.feedback.examples()[1]:
            members = np.flatnonzero(self.labels == cluster)
            anchors = self.restructurer.anchors(members, NAMING_ANCHORS)
            decisions = decisions._replace(anchors=((cluster, anchors),))
        return Change(self.labels, decisions)

    def checked(self, judgements: Mapping[int, Iterable[int]]) -> list[tuple[int, list[int]]]:
        if not isinstance(judgements, Mapping):
            raise InputError("Judgements are a dictionary from a cluster id to image ids.")
        return [(self.cluster(c), self.images(ids)) for c, ids in judgements.items()]
