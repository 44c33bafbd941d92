"""The adaptive method on the grouping protocol."""

from functools import partial

import numpy as np

from imgrove.algorithms.clustering.adaptive.assignment import assign
from imgrove.algorithms.clustering.adaptive.cards import cluster_worth, telling_rows
from imgrove.algorithms.clustering.adaptive.evidence import Evidence
from imgrove.algorithms.clustering.adaptive.fit import describe, learn
from imgrove.algorithms.clustering.adaptive.mixture import Mixture
from imgrove.algorithms.clustering.adaptive.seeds import (
    accompany_new_clusters,
    reseed,
    spent_clusters,
)
from imgrove.algorithms.clustering.feedback import UNASSIGNED, Feedback
from imgrove.algorithms.clustering.first_clusters import first_clusters
from imgrove.algorithms.clustering.novelty import Projected
from imgrove.algorithms.clustering.outline import tally
from imgrove.algorithms.codes import Codes, codes_of, refitted
from imgrove.algorithms.collection import Collection, Likeness, Positions
from imgrove.algorithms.numerics.distances import nearest_centre
from imgrove.algorithms.numerics.kmeans import centres_of, lloyd
from imgrove.base.arrays import Bools, Floats, Ints, blocks, thinned
from imgrove.base.memo import Memo
from imgrove.base.threads import each

FIRST_SAMPLE = 32768
FEW_IMAGES = 4096  # up to here, the first clusters are found among the images themselves
EXACT_IMAGES = 32768  # up to here, every image is scored against every cluster
CANDIDATES = 2048  # the most images of a cluster that a card is chosen from


class Adaptive:
    def __init__(self, collection: Collection, *, seed: int) -> None:
        self._collection, self._seed = collection, seed
        self._described = Memo(partial(_describe, collection))

    def start(self, k: int | None) -> Ints:
        """Clusters are found among the entries, then polished on single images."""
        codes, rng = self._codes, np.random.default_rng(self._seed)
        rows = rng.choice(codes.images, min(codes.images, FIRST_SAMPLE), replace=False)
        sample = codes.positions(np.sort(rows))
        points, weights = codes.entry_means, np.bincount(codes.entry_of).astype(float)
        if len(sample) <= FEW_IMAGES or 4 * (k or 0) > len(points):
            points, weights = sample, np.ones(len(sample))
        centres = centres_of(points, first_clusters(points, weights, k, rng), weights)
        centres = centres_of(sample, lloyd(sample, np.ones(len(sample)), centres, iterations=15))
        parts = blocks(codes.images, 4 * centres.shape[1])
        return np.concatenate(
            each(lambda part: nearest_centre(codes.positions(part), centres), parts)
        )

    def regroup(self, labels: Ints, feedback: Feedback) -> Ints:
        codes, labels = self._codes, labels.copy()
        if spent := spent_clusters(labels, feedback):
            labels[np.isin(labels, spent)] = UNASSIGNED
            reseed(codes, labels, feedback, spent)
        accompany_new_clusters(codes, labels, feedback)
        evidence = Evidence.gather(codes, labels, feedback)
        mixture = learn(evidence)
        one_by_one = np.arange(codes.images)
        if codes.images > EXACT_IMAGES:
            index_of = np.full(evidence.ids[-1] + 2, UNASSIGNED, np.int32)
            index_of[evidence.ids] = np.arange(evidence.clusters)
            labels = evidence.ids[assign(codes, mixture, index_of[labels])]
            one_by_one = evidence.rejected
        labels[one_by_one] = self._best(one_by_one, evidence, mixture)
        return labels

    def place(self, labels: Ints, feedback: Feedback, images: Ints) -> Ints:
        evidence = Evidence.gather(self._codes, labels, feedback)
        return self._best(images, evidence, learn(evidence))

    def affinities(self, labels: Ints, feedback: Feedback, images: Ints) -> tuple[Ints, Floats]:
        evidence, mixture = self._described(labels, feedback)
        return evidence.ids, mixture.scores(self.positions(images))

    @property
    def positions(self) -> Positions:
        return Projected(
            positions=lambda images: self._codes.positions(images),
            plain=lambda images: self._collection.vectors[images],
            refitted=lambda images: refitted(self._collection, images),
        )

    def likeness(self, labels: Ints, feedback: Feedback) -> Likeness | None:
        """The learned distance, and beside it the chances of each cluster."""
        if not feedback.pinned:
            return None
        evidence, mixture = self._described(labels, feedback)
        whitening = mixture.metric.whitening
        whitening = whitening / np.linalg.norm(whitening) * np.float32(0.8)
        # Chances in a cluster that nobody has confirmed would only echo the first clustering.
        taught = np.unique(evidence.examples.clusters[evidence.seen])

        def embed(points: Floats) -> Floats:
            chances = mixture.chances(mixture.scores(points))[:, taught]
            return np.concatenate([points @ whitening, 0.6 * np.sqrt(chances)], axis=1)

        return embed

    def confidence(self, labels: Ints, feedback: Feedback) -> Floats:
        """The model's probability for each image's cluster."""
        evidence, mixture = self._described(labels, feedback)
        images = np.arange(len(labels))

        def own_chances(part: slice) -> Floats:
            chances = mixture.chances(self._scores(images[part], evidence, mixture))
            return chances[np.arange(len(chances)), np.searchsorted(evidence.ids, labels[part])]

        return np.concatenate(each(own_chances, _parts(images, mixture)), dtype=np.float32)

    def priorities(self, labels: Ints, feedback: Feedback, fresh: Bools) -> Floats:
        evidence, mixture = self._described(labels, feedback)
        worth, ids = tally(labels, fresh), evidence.ids
        worth[ids] = cluster_worth(evidence, mixture, tally(labels)[ids], worth[ids])
        return worth

    def choose(
        self, labels: Ints, feedback: Feedback, cluster: int, candidates: Ints, count: int
    ) -> Ints:
        evidence, mixture = self._described(labels, feedback)
        candidates = thinned(candidates, max(CANDIDATES, count))
        place, points = int(np.searchsorted(evidence.ids, cluster)), self.positions(candidates)
        has_examples = place in evidence.examples.clusters
        return candidates[telling_rows(points, mixture, place, count, has_examples=has_examples)]

    @property
    def _codes(self) -> Codes:
        return codes_of(self._collection)

    def _scores(self, images: Ints, evidence: Evidence, mixture: Mixture) -> Floats:
        scores = mixture.scores(self.positions(images))
        evidence.bar(scores, images)
        return scores

    def _best(self, images: Ints, evidence: Evidence, mixture: Mixture) -> Ints:
        best = np.empty(len(images), np.int32)
        for part in _parts(images, mixture):
            best[part] = evidence.ids[self._scores(images[part], evidence, mixture).argmax(axis=1)]
        return best


def _describe(collection: Collection, labels: Ints, feedback: Feedback) -> tuple[Evidence, Mixture]:
    evidence = Evidence.gather(codes_of(collection), labels, feedback)
    return evidence, describe(evidence)


def _parts(images: Ints, mixture: Mixture) -> list[slice]:
    return list(blocks(len(images), max(len(mixture.owners), 1024)))
