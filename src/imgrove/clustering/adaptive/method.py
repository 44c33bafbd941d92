"""The rounds of the adaptive method, and its choice of what to show."""

import numpy as np

from imgrove.arrays import Bools, Floats, Ints
from imgrove.clustering.adaptive.assignment import assign
from imgrove.clustering.adaptive.codes import Codes
from imgrove.clustering.adaptive.evidence import BARRED, Evidence
from imgrove.clustering.adaptive.mixture import Mixture, fit_mixture
from imgrove.clustering.adaptive.seeding import accompany_new_clusters, reseed, spent_clusters
from imgrove.clustering.feedback import UNASSIGNED, Feedback
from imgrove.clustering.first import first_clusters
from imgrove.clustering.outline import tally, thinned
from imgrove.clustering.protocol import Collection
from imgrove.numerics.distances import blocks, nearest_centre, squared_distances
from imgrove.numerics.kmeans import lloyd
from imgrove.numerics.summaries import summarise

FIRST_SAMPLE = 32768
EXACT_IMAGES = 16384  # up to here, every image is scored against every cluster
CANDIDATES = 2048  # the most images of a cluster that a card is chosen from
VP, TD, POOL = 3, 10, 2


class Adaptive:
    def __init__(self, collection: Collection, *, seed: int) -> None:
        self._collection, self._seed = collection, seed
        self._latest: tuple[Ints, Feedback, Evidence, Mixture] | None = None

    @property
    def _codes(self) -> Codes:
        return self._collection.derived("codes", Codes, lambda old: Codes.of(self._collection, old))

    def start(self, k: int | None) -> Ints:
        """Clusters are found among the entries, then polished on single images."""
        codes, rng = self._codes, np.random.default_rng(self._seed)
        size = min(codes.images, max(FIRST_SAMPLE, 4 * (k or 0)))
        sample = codes.positions(np.sort(rng.choice(codes.images, size, replace=False)))
        points, weights = codes.entry_means, np.bincount(codes.entry_of).astype(float)
        if len(sample) <= 4096 or 4 * (k or 0) > len(points):
            points, weights = sample, np.ones(len(sample))
        found = first_clusters(points, weights, k, rng)
        centres = summarise(points, found, int(found.max()) + 1, weights).means
        found = lloyd(sample, np.ones(len(sample)), centres, iterations=15)
        centres = summarise(sample, found, int(found.max()) + 1).means
        parts = blocks(codes.images, 4 * centres.shape[1])
        return np.concatenate([nearest_centre(codes.positions(part), centres) for part in parts])

    def regroup(self, labels: Ints, feedback: Feedback) -> Ints:
        codes, labels = self._codes, labels.copy()
        if spent := spent_clusters(labels, feedback):
            orphans = np.flatnonzero(np.isin(labels, spent))
            labels[orphans] = UNASSIGNED
            reseed(codes, labels, feedback, spent)
        accompany_new_clusters(codes, labels, feedback)
        if labels.max() == UNASSIGNED:
            return labels
        evidence = Evidence.gather(codes, labels, feedback)
        mixture = fit_mixture(evidence, refine=True)
        if codes.images > EXACT_IMAGES:
            index_of = np.full(evidence.ids[-1] + 2, -1, np.int32)
            index_of[evidence.ids] = np.arange(evidence.clusters)
            labels = evidence.ids[assign(codes, mixture, index_of[labels])]
            rest = np.unique(evidence.exclusions[0])
        else:
            rest = np.arange(codes.images)
        labels[rest] = self._best(rest, evidence, mixture)
        return labels

    def place(self, labels: Ints, feedback: Feedback) -> Ints:
        arrivals = np.arange(len(labels), self._codes.images)
        return self._best(arrivals, *self._model(labels, feedback))

    def positions(self, images: Ints) -> Floats:
        return self._codes.positions(images)

    def confidence(self, labels: Ints, feedback: Feedback) -> Floats:
        """The model's probability for each image's cluster."""
        evidence, mixture = self._model(labels, feedback)
        result = np.empty(len(labels), np.float32)
        for part in blocks(len(labels), max(len(mixture.owners), 1024)):
            chances = mixture.chances(
                self._scores(np.arange(part.start, part.stop), evidence, mixture)
            )
            own = np.searchsorted(evidence.ids, labels[part]).clip(max=evidence.clusters - 1)
            result[part] = chances[np.arange(len(own)), own]
        return result

    def priorities(self, labels: Ints, feedback: Feedback, fresh: Bools) -> Floats:
        """The number of images likely to be wrong, discounted as a cluster gains examples."""
        evidence, mixture = self._model(labels, feedback)
        sample, k = evidence.sample, evidence.clusters
        rows = thinned(np.arange(len(sample.images)), max(4096, 16 * k))
        chances = mixture.chances(self._scores(sample.images[rows], evidence, mixture))
        own = sample.clusters[rows]
        wrong = np.bincount(own, 1 - chances[np.arange(len(rows)), own], k)
        doubt = (wrong + 0.5) / (np.bincount(own, minlength=k) + 1)
        known = np.bincount(evidence.examples.clusters, minlength=k)
        doubt[known == 0] = np.maximum(doubt[known == 0], U0)
        worth = tally(labels, fresh)
        shown = tally(labels)[evidence.ids] - worth[evidence.ids]
        worth[evidence.ids] *= doubt / (1 + shown / TD) ** VP
        return worth

    def choose(
        self, labels: Ints, feedback: Feedback, cluster: int, candidates: Ints, count: int
    ) -> Ints:
        """A varied few of the closest calls; or, until it has examples, of the whole cluster."""
        evidence, mixture = self._model(labels, feedback)
        candidates = thinned(candidates, max(CANDIDATES, count))
        own = int(np.searchsorted(evidence.ids, cluster))
        scores = self._scores(candidates, evidence, mixture)
        margins = scores[:, own].copy()
        scores[:, own] = BARRED
        margins -= scores.max(axis=1)
        order = np.argsort(margins, kind="stable")
        if (evidence.examples.clusters == own).any():
            pool = order[: int(POOL * count)]
        else:
            pool = thinned(order, 12 * count)
        chosen = pool[
            _representatives(self.positions(candidates[pool]) @ mixture.metric.whitening, count)
        ]
        return candidates[chosen[np.argsort(-margins[chosen], kind="stable")]]

    def _model(self, labels: Ints, feedback: Feedback) -> tuple[Evidence, Mixture]:
        if not (self._latest and self._latest[0] is labels and self._latest[1] is feedback):
            evidence = Evidence.gather(self._codes, labels, feedback)
            self._latest = labels, feedback, evidence, fit_mixture(evidence, refine=False)
        return self._latest[2:]

    def _scores(self, images: Ints, evidence: Evidence, mixture: Mixture) -> Floats:
        scores = mixture.scores(self.positions(images))
        evidence.bar(scores, images)
        return scores

    def _best(self, images: Ints, evidence: Evidence, mixture: Mixture) -> Ints:
        best = np.empty(len(images), np.int32)
        for part in blocks(len(images), max(len(mixture.owners), 1024)):
            best[part] = evidence.ids[self._scores(images[part], evidence, mixture).argmax(axis=1)]
        return best


U0 = 0.5


def _representatives(points: Floats, count: int) -> Ints:
    """Rows that together lie closest to all the points, picked greedily. Copies come last."""
    gaps = squared_distances(points, points)
    covered, chosen = np.full(len(points), gaps.max() + 1), []
    for _ in range(min(count, len(points))):
        costs = np.minimum(gaps, covered).sum(axis=1)
        costs[chosen] = np.inf
        chosen.append(int(costs.argmin()))
        covered = np.minimum(covered, gaps[chosen[-1]])
    return np.array(chosen, np.int64)
