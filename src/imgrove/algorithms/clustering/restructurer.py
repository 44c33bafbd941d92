"""Merges, splits and levels as changes to labels, and which of them to suggest."""

import heapq
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from imgrove.algorithms.clustering.division import natural_halves, separation
from imgrove.algorithms.clustering.feedback import Decisions, Feedback, Kind, Record
from imgrove.algorithms.clustering.hierarchy import ward_levels
from imgrove.algorithms.clustering.outline import Outline
from imgrove.algorithms.collection import Positions
from imgrove.algorithms.numerics.distances import squared_distances, squared_norms
from imgrove.algorithms.numerics.summaries import members_of
from imgrove.base.arrays import Ints, thinned

ANCHORS = 16
MERGE_BELOW, SPLIT_ABOVE = 3.3, 5.0  # separations, in deviations


class Suggestion(NamedTuple):
    """A merge or a split that the images' own gaps speak for."""

    action: str  # "merge" or "split"
    clusters: tuple[int, ...]  # the arguments for that action
    separation: float


class Change(NamedTuple):
    labels: Ints
    decisions: Decisions
    created: tuple[int, ...] = ()


class Restructurer(NamedTuple):
    positions: Positions
    labels: Ints
    feedback: Feedback

    def anchors(self, members: Ints, count: int = ANCHORS) -> list[int]:
        """Unjudged images, spread over the more central half of `members`."""
        sample = thinned(members[~self.feedback.judged(len(self.labels))[members]], 16 * count)
        if not len(sample):
            return []
        points = self.positions(sample)
        central = sample[np.argsort(squared_norms(points - points.mean(axis=0)), kind="stable")]
        return thinned(central[: max(count, len(central) // 2)], count).tolist()

    def merged(self, pairs: list[tuple[int, int]]) -> Change:
        """Each pair is (kept, absorbed). No cluster is both."""
        labels, excluded = self.labels.copy(), np.fromiter(self.feedback.excluded, np.int64)
        homes = {kept: kept for kept, _ in pairs} | {absorbed: kept for kept, absorbed in pairs}
        anchors = []
        for cluster, home in homes.items():
            members = np.flatnonzero(self.labels == cluster)
            labels[members] = home
            anchors.append((home, self.anchors(members)))
        merges = [
            (kept, absorbed, excluded[labels[excluded] == kept].tolist())
            for kept, absorbed in pairs
        ]
        return Change(labels, Decisions(merges=tuple(merges), anchors=tuple(anchors)))

    def divided(self, parts: list[tuple[int, int, Ints]]) -> Change:
        """Each part is (its cluster, its new cluster, its images)."""
        labels = self.labels.copy()
        for _, new, images in parts:
            labels[images] = new
        touched = dict.fromkeys(cluster for old, new, _ in parts for cluster in (old, new))
        anchors = {cluster: self.anchors(np.flatnonzero(labels == cluster)) for cluster in touched}
        for image, was in self.feedback.anchors.items():
            if self.labels[image] == was != labels[image]:
                anchors[int(labels[image])].append(image)
        created = tuple(new for _, new, _ in parts)
        hinted = [
            image for image, was in self.feedback.hints.items() if labels[image] not in (was, -1)
        ]
        records = tuple(Record(image, int(labels[image]), Kind.HINT) for image in hinted)
        return Change(labels, Decisions(anchors=tuple(anchors.items()), records=records), created)

    def leaving_half(self, members: Ints) -> Ints:
        """The half with fewer pinned images, or else the smaller, without its pinned images."""
        sides = natural_halves(self.positions, members)
        pinned = np.isin(members, self.feedback.pins()[0])
        leaving = min(sides, ~sides, key=lambda half: ((half & pinned).sum(), half.sum()))
        return members[leaving & ~pinned]

    def level(self, k: int, next_cluster: int) -> Change:
        """As near to k clusters as can be, nested in the present ones or holding them."""
        outline = Outline.of(self.positions, self.labels)
        surplus = len(outline.ids) - k
        if surplus <= 0:
            return self.divided(list(islice(self._splits(next_cluster), -surplus)))
        live = np.flatnonzero(~np.isin(outline.ids, list(self.feedback.junk)))
        ids, parents = outline.ids[live].tolist(), np.arange(len(live))
        if len(live) > 1:
            *_, parents = islice(ward_levels(outline.clusters.take(live)), surplus)
        return self.merged(
            [(ids[parent], ids[place]) for place, parent in enumerate(parents) if parent != place]
        )

    def suggestions(self, count: int) -> list[Suggestion]:
        """Up to `count` merges, the least separated first, then up to `count` splits."""
        outline = Outline.of(self.positions, self.labels)
        samples = dict(zip(outline.ids.tolist(), outline.samples, strict=True))
        merges = []
        for a, b in self._mergeable(outline):
            sides = np.repeat([True, False], [len(samples[a]), len(samples[b])])
            points = self.positions(np.concatenate([samples[a], samples[b]]))
            if (apart := separation(points, sides)) < MERGE_BELOW:
                merges.append(Suggestion("merge", (a, b), apart))
        splits = [
            Suggestion("split", (cluster,), apart)
            for cluster, rows in samples.items()
            if cluster not in self.feedback.junk
            and (apart := separation(self.positions(rows))) > SPLIT_ABOVE
            and len(self.leaving_half(rows)) > len(rows) / 20
        ]
        merges.sort(key=lambda suggestion: suggestion.separation)
        splits.sort(key=lambda suggestion: -suggestion.separation)
        return merges[:count] + splits[:count]

    def _mergeable(self, outline: Outline) -> list[tuple[int, int]]:
        """Nearest neighbours, the larger first, unless the person has told them apart."""
        feedback, ids = self.feedback, outline.ids.tolist()
        if len(ids) < 2:
            return []
        gaps = squared_distances(outline.clusters.means, outline.clusters.means)
        np.fill_diagonal(gaps, np.inf)
        distinguished = {
            frozenset((feedback.pinned[image], cluster))
            for image in feedback.excluded.keys() & feedback.pinned.keys()
            for cluster in feedback.excluded[image]
        }
        claimed, pairs = feedback.claimed(), set()
        sizes = outline.clusters.counts
        for neighbours in enumerate(gaps.argmin(axis=1).tolist()):
            larger, smaller = sorted(neighbours, key=lambda place: (-sizes[place], place))
            pair = {ids[larger], ids[smaller]}
            names = {feedback.names[cluster] for cluster in pair if cluster in feedback.names}
            told_apart = len(names) == 2 or (pair <= claimed and pair in distinguished)
            if not told_apart and not pair & feedback.junk:
                pairs.add((ids[larger], ids[smaller]))
        return sorted(pairs)

    def _splits(self, next_cluster: int) -> Iterator[tuple[int, int, Ints]]:
        """Halve the cluster with the most scatter, again and again."""
        queue: list[tuple[float, int, Ints]] = []

        def enqueue(cluster: int, members: Ints) -> None:
            if len(members) > 1 and cluster not in self.feedback.junk:
                scatter = self.positions(thinned(members, 512)).var(axis=0).sum() * len(members)
                heapq.heappush(queue, (-float(scatter), cluster, members))

        for cluster, members in enumerate(members_of(self.labels, int(self.labels.max()) + 1)):
            enqueue(cluster, members)
        while queue:
            _, cluster, members = heapq.heappop(queue)
            if len(leaving := self.leaving_half(members)):
                yield cluster, next_cluster, leaving
                enqueue(cluster, np.setdiff1d(members, leaving))
                enqueue(next_cluster, leaving)
                next_cluster += 1
