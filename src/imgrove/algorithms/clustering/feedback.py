"""What the person has decided, round by round, and what that adds up to."""

import re
from collections import Counter
from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any, NamedTuple

import numpy as np

from imgrove.algorithms.clustering.moves import KeptMoves
from imgrove.base.arrays import Bools, Ints

UNASSIGNED = -1  # the label of an image that no cluster may take
LINEAGE = " > "  # between a name and the next below it, in a table
CONTRADICTION = 3  # so many exclusions from a cluster in one round outdate its anchors
BY_LABELS, BY_FOLDER = "its labels", "its folder"  # the sources of conflicts that are no people


def join_lineage(names: list[str]) -> str | None:
    """A > that stands alone within a name is doubled, and so told from one between names."""
    return LINEAGE.join(re.sub(r"(?<!\S)(>+)(?!\S)", r">\1", name) for name in names) or None


def split_lineage(text: str) -> list[str]:
    return [re.sub(r"(?<!\S)>(>+)(?!\S)", r"\1", name) for name in text.split(LINEAGE)]


class Kind(StrEnum):
    CONFIRMED = "confirmed"  # looked at, and belongs
    ACCEPTED = "accepted"  # taken in bulk, unseen
    EXCLUDED = "excluded"  # looked at, and does not belong
    HINT = "hint"  # imported, and possibly wrong


class Record(NamedTuple):
    image: int
    cluster: int
    kind: Kind


class Decisions(NamedTuple):
    """One round's input, applied in the order of these fields."""

    # (kept, absorbed, images whose exclusion from either the merge overrules)
    merges: tuple[tuple[int, int, list[int]], ...] = ()
    # (cluster, images): typical members of a cluster that was merged or split. Nobody looked
    # at them, so they bind nothing, but they tell a method what the person wants it to hold.
    anchors: tuple[tuple[int, list[int]], ...] = ()
    records: tuple[Record, ...] = ()
    skipped: tuple[tuple[int, list[int]], ...] = ()  # (cluster, images shown but not judged)
    names: tuple[tuple[int, str], ...] = ()
    junk: tuple[tuple[int, bool], ...] = ()
    answers: tuple[tuple[int, int, bool], ...] = ()  # (image, image, whether they go together)
    parents: tuple[tuple[str, str], ...] = ()  # (name, the name above it, or "")
    conflicts: tuple[tuple[int, str, str], ...] = ()  # (image, who says otherwise, and what)

    def renumbered(self, ids: Ints) -> "Decisions":
        """With image i as ids[i]. What is said of an image that becomes -1 is left out."""

        def kept(images: list[int]) -> list[int]:
            return [image for image in ids[images].tolist() if image >= 0]

        judged = ids[[record.image for record in self.records]].tolist()
        records = zip(judged, self.records, strict=True)
        answers = [
            (int(ids[first]), int(ids[second]), same) for first, second, same in self.answers
        ]
        conflicts = [(int(ids[image]), source, claim) for image, source, claim in self.conflicts]
        return self._replace(
            merges=tuple(
                (stays, absorbed, kept(images)) for stays, absorbed, images in self.merges
            ),
            anchors=tuple((cluster, kept(images)) for cluster, images in self.anchors),
            records=tuple(
                Record(image, old.cluster, old.kind) for image, old in records if image >= 0
            ),
            skipped=tuple((cluster, kept(images)) for cluster, images in self.skipped),
            answers=tuple(answer for answer in answers if min(answer[:2]) >= 0),
            conflicts=tuple(conflict for conflict in conflicts if conflict[0] >= 0),
        )

    def verdicts(self) -> dict[int, tuple[list[int], list[int]]]:
        """For each cluster, the images that belong to it and those that do not."""
        verdicts: dict[int, tuple[list[int], list[int]]] = {}
        for image, cluster, kind in self.records:
            if kind is not Kind.HINT:
                positives, negatives = verdicts.setdefault(cluster, ([], []))
                (negatives if kind is Kind.EXCLUDED else positives).append(image)
        return verdicts


@dataclass
class Feedback:
    """All decisions in force. Where two conflict, the later one has won."""

    history: list[Decisions] = field(default_factory=list)
    pinned: dict[int, int] = field(default_factory=dict)  # image -> its cluster
    excluded: dict[int, frozenset[int]] = field(default_factory=dict)  # image -> clusters
    accepted: set[int] = field(default_factory=set)  # pinned, but never looked at
    anchors: dict[int, int] = field(default_factory=dict)
    hints: dict[int, int] = field(default_factory=dict)  # each holds until the image is judged
    conflicts: dict[int, tuple[str, str]] = field(default_factory=dict)  # until judged again
    parents: dict[str, str] = field(default_factory=dict)  # between names
    shaped: set[int] = field(default_factory=set)  # clusters that have ever had anchors
    skipped: set[int] = field(default_factory=set)
    names: dict[int, str] = field(default_factory=dict)
    junk: set[int] = field(default_factory=set)
    results: list[KeptMoves] = field(default_factory=list)  # of each finished round

    def copy(self) -> "Feedback":
        return replace(self, **{name: copy(value) for name, value in vars(self).items()})

    def after(self, decisions: Decisions) -> "Feedback":
        later = self.copy()
        later.apply(decisions)
        return later

    def apply(self, decisions: Decisions) -> None:
        self.history.append(decisions)
        for merge in decisions.merges:
            self._merge(*merge)
        exclusions = Counter(
            cluster for _, cluster, kind in decisions.records if kind is Kind.EXCLUDED
        )
        self.anchors = {
            image: cluster
            for image, cluster in self.anchors.items()
            if exclusions[cluster] < CONTRADICTION
        }
        for cluster, images in decisions.anchors:
            self.shaped.add(cluster)
            self.anchors.update(dict.fromkeys(images, cluster))
        for record in decisions.records:
            self._record(*record)
        for _, images in decisions.skipped:
            self.skipped.update(images)
        self.conflicts.update({image: (who, claim) for image, who, claim in decisions.conflicts})
        self.parents = _updated(self.parents, decisions.parents)
        self.names = _updated(self.names, decisions.names)
        for cluster, is_junk in decisions.junk:
            if is_junk:
                self.junk.add(cluster)
            else:
                self.junk.discard(cluster)

    def pins(self) -> tuple[Ints, Ints]:
        """The pinned images, and the cluster of each."""
        return _columns(self.pinned)

    def examples(self) -> tuple[Ints, Ints]:
        """The pinned images, the hinted and the anchors, and the cluster of each."""
        return _columns(self.anchors | self.hints | self.pinned)

    def held(self) -> tuple[Ints, Ints]:
        """The images that no method may move, and the cluster of each."""
        return _columns(self.hints | self.pinned if self.hints else self.pinned)

    def confirmed(self) -> Ints:
        return np.fromiter(self.pinned.keys() - self.accepted, np.int64)

    def is_confirmed(self, image: int) -> bool:
        return image in self.pinned and image not in self.accepted

    def by_cluster(self) -> tuple[dict[int, int], dict[int, frozenset[int]]]:
        """For methods that link images: each one's cluster, and those that it may not join."""
        return self.anchors | self.pinned, self.excluded

    def by_pairs(self) -> Iterator[tuple[int, int, bool]]:
        """And the pairs that do or do not go together, the latest first."""
        for decisions in reversed(self.history):
            yield from decisions.answers

    def lineage(self, cluster: int) -> list[str]:
        """Its name, after those above it."""
        names = [self.names[cluster]] if cluster in self.names else []
        while names and (parent := self.parents.get(names[0])) and parent not in names:
            names.insert(0, parent)
        return names

    def exclusions(self) -> tuple[Ints, Ints]:
        """Pairs of an image that has no pin and a cluster that it may not join."""
        pairs = [
            (image, cluster)
            for image, clusters in self.excluded.items()
            if image not in self.pinned
            for cluster in clusters
        ]
        images, clusters = np.array(pairs, np.int64).reshape(-1, 2).T
        return images, clusters

    def judged(self, images: int) -> Bools:
        judged = np.zeros(images, bool)
        judged[[*self.pinned, *self.excluded]] = True
        return judged

    def claimed(self) -> set[int]:
        """Clusters that mean something to the person."""
        return {
            *self.pinned.values(),
            *self.anchors.values(),
            *self.shaped,
            *self.names,
            *self.junk,
        }

    def _record(self, image: int, cluster: int, kind: Kind) -> None:
        barred = self.excluded.get(image, frozenset())
        if kind is Kind.HINT:
            if cluster not in barred and image not in self.pinned:
                self.hints[image] = cluster
            if self.conflicts.get(image, ("",))[0] in (BY_LABELS, BY_FOLDER):
                del self.conflicts[image]
            return
        self.conflicts.pop(image, None)
        if kind is Kind.EXCLUDED:
            self.excluded[image] = barred | {cluster}
            for placed in (self.pinned, self.anchors, self.hints):
                if placed.get(image) == cluster:
                    del placed[image]
        else:
            self.pinned[image] = cluster
            self.anchors.pop(image, None)
            self.hints.pop(image, None)
            self._bar(image, barred - {cluster})
        if kind is Kind.ACCEPTED:
            self.accepted.add(image)
        elif kind is Kind.CONFIRMED or image not in self.pinned:
            self.accepted.discard(image)

    def _merge(self, kept: int, absorbed: int, overruled: list[int]) -> None:
        for placed in (self.pinned, self.anchors, self.hints):
            placed.update({image: kept for image, was in placed.items() if was == absorbed})
        for image, barred in list(self.excluded.items()):
            if absorbed in barred:
                self.excluded[image] = barred - {absorbed} | {kept}
        for image in overruled:
            self._bar(image, self.excluded.get(image, frozenset()) - {kept})
        if name := self.names.pop(absorbed, None):
            self.names.setdefault(kept, name)
        self.junk.discard(absorbed)

    def _bar(self, image: int, clusters: frozenset[int]) -> None:
        if clusters:
            self.excluded[image] = clusters
        else:
            self.excluded.pop(image, None)


def _updated(texts: dict[Any, str], changes: tuple[tuple[Any, str], ...]) -> dict[Any, str]:
    """An empty text takes the entry away."""
    return {key: text for key, text in (texts | dict(changes)).items() if text}


def _columns(placed: dict[int, int]) -> tuple[Ints, Ints]:
    return np.fromiter(placed, np.int64), np.fromiter(placed.values(), np.int64)
