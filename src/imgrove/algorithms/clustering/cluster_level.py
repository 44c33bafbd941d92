"""Method `cluster-level`: the assignment feedback of Dubey et al., as in Lai's section 4.2.

An image was put in a cluster while the centres stood somewhere. That counts for as much as the
centres still stand there (its relevance), and breaking it costs the squared distance between
the image's centre and the centre that its cluster has become.
"""

from functools import cached_property

import numpy as np
from scipy.optimize import linear_sum_assignment

from imgrove.algorithms.clustering.feedback import Feedback
from imgrove.algorithms.clustering.fixed_distance import MAX_ITERATIONS, FixedDistance
from imgrove.algorithms.clustering.outline import Outline
from imgrove.algorithms.clustering.replay import Replay
from imgrove.algorithms.collection import Collection
from imgrove.algorithms.numerics.distances import squared_distances
from imgrove.algorithms.numerics.partition import Partition
from imgrove.algorithms.numerics.summaries import summarise
from imgrove.base.arrays import Floats, Ints


def best_mapping(then: Floats, now: Floats, unit: float) -> tuple[Ints, float]:
    """What each earlier centre has become, or -1, and the relevance (equation 4.5)."""
    gaps = squared_distances(then, now)
    rows, columns = linear_sum_assignment(gaps)
    mapping = np.full(len(then), -1)
    mapping[rows] = columns
    return mapping, float(np.exp(-gaps[rows, columns].sum() / unit))


def tied_centres(counts: Floats, means: Floats, a: Ints, b: Ints, ties: Floats) -> Floats:
    """The centres that minimise the distortion plus each tie times |centre a - centre b|².

    This is where the cyclic updates of equation 4.10 end, once that is divided by its weights.
    """
    pulls = np.zeros((len(counts),) * 2)
    np.add.at(pulls, (a, b), ties)
    pulls += pulls.T
    counts = counts.clip(1e-6)  # an empty cluster without ties stays where it is
    system = np.diag(counts + pulls.sum(axis=1)) - pulls
    return np.linalg.solve(system, counts[:, None] * means).astype(np.float32)


class ClusterLevel(FixedDistance):
    def __init__(self, collection: Collection, *, seed: int) -> None:
        super().__init__(collection, seed=seed)
        self._replay: Replay | None = None
        self._centres: list[Floats] = []  # as the person saw them, in each round
        self._wishes: dict[int, tuple[int, int]] = {}  # image -> its round, and its centre then

    def _recluster(self, places: Ints, outline: Outline, feedback: Feedback) -> Ints:
        self._catch_up(feedback)
        images = np.array([image for image in self._wishes if image in feedback.pinned], int)
        rounds, chosen = np.array([self._wishes[i] for i in images], int).reshape(-1, 2).T
        partition = Partition(self._vectors, np.ones(len(places)), outline.clusters.means)
        centres = partition.means(places)[1]
        targets, relevance = np.zeros(len(images), int), np.zeros(len(images))
        for iteration in range(MAX_ITERATIONS):
            for round_ in np.unique(rounds):
                given = rounds == round_
                mapping, worth = best_mapping(self._centres[round_], centres, self._variance)
                targets[given] = mapping[chosen[given]]
                relevance[given] = worth * (targets[given] >= 0)
            costs = squared_distances(centres, centres)[targets] * relevance[:, None]
            costs += squared_distances(self._vectors[images], centres)
            previous, places = places, partition.nearest(centres)
            places[images] = costs.argmin(axis=1)  # equation 4.11
            centres = tied_centres(*partition.means(places), places[images], targets, relevance)
            if iteration and np.array_equal(places, previous):
                break
        return places

    def _catch_up(self, feedback: Feedback) -> None:
        if not (self._replay and self._replay.leads_to(feedback)):
            self._replay, self._centres, self._wishes = Replay(feedback), [], {}
        for moment in self._replay.new_rounds(feedback):
            if not any(positives for positives, _ in moment.decisions.verdicts().values()):
                continue
            seen = Outline.of(self.positions, moment.seen())
            places = {cluster: place for place, cluster in enumerate(seen.ids.tolist())}
            for cluster, (positives, _) in moment.decisions.verdicts().items():
                if cluster in places:
                    self._wishes |= dict.fromkeys(positives, (len(self._centres), places[cluster]))
            self._centres.append(seen.clusters.means)

    @cached_property
    def _variance(self) -> float:
        """The unit of squared distance, without which relevance would depend on the scale."""
        whole = summarise(self._vectors, np.zeros(len(self._vectors), int), 1)
        return float(whole.variances[0]) or 1.0
