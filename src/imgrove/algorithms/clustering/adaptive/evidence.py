"""What a model is fitted to: the judged images, and a bounded sample of the others."""

from typing import NamedTuple

import numpy as np

from imgrove.algorithms.clustering.feedback import Feedback
from imgrove.algorithms.codes import Codes
from imgrove.algorithms.numerics.summaries import members_of
from imgrove.base.arrays import Bools, Floats, Ints, thinned

SAMPLE, MIN_PER_CLUSTER = 16384, 32
MAX_EXAMPLES_PER_CLUSTER = 2048
BARRED = -1e30  # the score of a cluster that an image may not join


class Labelled(NamedTuple):
    images: Ints
    points: Floats
    clusters: Ints  # positions in Evidence.ids
    weights: Floats  # how many images each stands for


class Evidence(NamedTuple):
    ids: Ints  # (k,) the clusters that have images, ascending
    examples: Labelled
    seen: Bools  # which examples a person looked at; the rest are anchors
    sample: Labelled
    rejected: Ints  # images that were excluded from somewhere and placed nowhere
    rejected_points: Floats
    exclusions: tuple[Ints, Ints]  # images, and positions in `ids`

    @classmethod
    def gather(cls, codes: Codes, labels: Ints, feedback: Feedback) -> "Evidence":
        size = int(labels.max()) + 1
        examples, homes = feedback.examples()
        held = labels[examples] == homes  # an anchor that has left its cluster was a stray
        examples, homes = examples[held], homes[held]
        others = labels.copy()
        others[examples] = -1
        members = members_of(others, size)
        given = [examples[rows] for rows in members_of(homes, size)]
        ids = np.flatnonzero([len(a) + len(b) for a, b in zip(members, given, strict=True)])

        def labelled(groups: list[Ints], most: int) -> Labelled:
            chosen = [thinned(groups[cluster], most) for cluster in ids]
            counts = np.array([len(rows) for rows in chosen])
            weights = np.array([len(groups[cluster]) for cluster in ids]) / counts.clip(1)
            images, clusters = np.concatenate(chosen), np.repeat(np.arange(len(ids)), counts)
            return Labelled(images, codes.positions(images), clusters, weights[clusters])

        images, barred = feedback.exclusions()
        live = np.isin(barred, ids)
        rejected = np.unique(images)
        chosen = labelled(given, MAX_EXAMPLES_PER_CLUSTER)
        return cls(
            ids=ids.astype(np.int32),
            examples=chosen,
            seen=~np.isin(chosen.images, list(feedback.anchors)),
            sample=labelled(members, max(MIN_PER_CLUSTER, SAMPLE // len(ids))),
            rejected=rejected,
            rejected_points=codes.positions(rejected),
            exclusions=(images[live], np.searchsorted(ids, barred[live])),
        )

    @property
    def clusters(self) -> int:
        return len(self.ids)

    def bar(self, scores: Floats, images: Ints, owners: Ints | None = None) -> None:
        """Rule out excluded pairs in `scores`, whose columns are clusters or have `owners`."""
        excluded, clusters = self.exclusions
        pairs, order = np.flatnonzero(np.isin(excluded, images)), np.argsort(images)
        rows = order[np.searchsorted(images, excluded[pairs], sorter=order)]
        owners = np.arange(self.clusters) if owners is None else owners
        which, columns = np.nonzero(clusters[pairs, None] == owners)
        scores[rows[which], columns] = BARRED
