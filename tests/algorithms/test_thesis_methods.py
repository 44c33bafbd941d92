import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans

from imgrove import Library
from imgrove.algorithms.clustering.cluster_level import best_mapping, tied_centres
from imgrove.algorithms.clustering.constrained.hmrf import start_from_neighbourhoods
from imgrove.algorithms.clustering.constrained.neighbourhoods import Neighbourhoods
from imgrove.algorithms.clustering.feedback import Feedback
from imgrove.algorithms.numerics.partition import Partition

from helpers import blobs

seeds = st.integers(0, 10**6)


@given(seeds)
def test_a_partition_skips_work_without_changing_the_result(seed):
    rng, (points, _) = np.random.default_rng(seed), blobs(200, 5, 3, spread=1, seed=seed)
    weights, centres = rng.integers(1, 9, 200).astype(float), points[:6]
    partition = Partition(points, weights, centres)
    for _ in range(8):
        labels, gaps = partition.nearest(centres), cdist(points, centres)
        np.testing.assert_allclose(gaps[np.arange(200), labels], gaps.min(axis=1), atol=1e-3)
        labels[rng.integers(200, size=5)] = 0
        counts, centres = partition.means(labels)
        for cluster in np.flatnonzero(counts):
            mean = np.average(points, axis=0, weights=weights * (labels == cluster))
            np.testing.assert_allclose(centres[cluster], mean, atol=1e-4)


def test_rocchio_is_kmeans_from_the_moved_centres():
    vectors, _ = blobs(300, 4, width=2, spread=1)
    grouping = Library.from_vectors(vectors).cluster(6, "rocchio")
    labels = grouping.labels()
    members = np.flatnonzero(labels == 0)
    good, bad = np.split(members[np.argsort(vectors[members, 0])][[0, 1, 2, -2, -1]], [3])
    grouping.correct(belongs={0: good}, excluded={0: bad})
    labels[bad] = -1
    centres = np.array([vectors[labels == cluster].mean(axis=0) for cluster in range(6)])
    centres[0] = (centres[0] + 0.75 * vectors[good].mean(0) - 0.15 * vectors[bad].mean(0)) / 1.6
    expected = KMeans(6, init=centres, tol=0).fit_predict(vectors)
    free = np.setdiff1d(np.arange(300), [*good, *bad])
    np.testing.assert_array_equal(grouping.labels()[free], expected[free])


@given(seeds)
def test_tied_centres_are_where_cyclic_updates_end(seed):
    rng = np.random.default_rng(seed)
    counts, means = rng.integers(1, 20, 5).astype(float), rng.normal(size=(5, 3))
    (a, b), ties = rng.integers(5, size=(2, 12)), rng.random(12)
    centres = means.copy()
    for j in list(range(5)) * 100:
        pulls = [
            (t, v)
            for t, x, y in zip(ties, a, b, strict=True)
            for u, v in ((x, y), (y, x))
            if u == j != v
        ]
        total = counts[j] * means[j] + sum(tie * centres[other] for tie, other in pulls)
        centres[j] = total / (counts[j] + sum(tie for tie, _ in pulls))
    np.testing.assert_allclose(tied_centres(counts, means, a, b, ties), centres, atol=1e-4)


def test_feedback_follows_its_centre_and_fades_as_the_centres_move():
    then = np.array([[0, 0], [10, 0], [0, 10]], np.float32)
    mapping, relevance = best_mapping(then, then[[2, 0, 1]] + np.float32([1, 0]), 2.0)
    assert mapping.tolist() == [1, 2, 0]
    assert np.isclose(relevance, np.exp(-3 / 2))


def test_cluster_level_feedback_draws_neighbours_along_at_any_scale():
    results = []
    for scale in (1, 1000):
        vectors = np.linspace(0, scale, 200)[:, None]
        grouping = Library.from_vectors(vectors).cluster(2, "cluster-level")
        left = grouping.labels()[0]
        grouping.correct(belongs={left: range(100, 140, 2)})
        results.append(np.flatnonzero(grouping.labels()[1::2] == left).max() * 2 + 1)
    assert results[0] == results[1] > 104


def test_hmrf_starts_from_large_and_distant_neighbourhoods():
    vectors = np.array([0, 0, 0, 0, 1, 1, 1, 9, 9, 50], np.float32)[:, None]
    pinned = dict(enumerate([0, 0, 0, 0, 1, 1, 1, 2, 2]))
    sets = Neighbourhoods.infer(Feedback(pinned=pinned))
    labels, centres = np.zeros(10, int), np.float32([[7], [2]])
    labels, chosen = start_from_neighbourhoods(vectors, labels, centres, sets)
    assert chosen.ravel().tolist() == [9, 0]
    assert labels[[0, 7]].tolist() == [1, 0]
    kept = start_from_neighbourhoods(vectors, labels, np.float32([[0], [2], [7], [40]]), sets)[1]
    assert kept.ravel().tolist() == [0, 1, 9, 40]
