import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster.hierarchy import cut_tree, linkage
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score, silhouette_samples

from imgrove.algorithms.clustering.hierarchy import ward_levels
from imgrove.algorithms.clustering.outline import silhouettes
from imgrove.algorithms.numerics.bisection import bisect
from imgrove.algorithms.numerics.distances import nearest_centre, squared_distances
from imgrove.algorithms.numerics.kmeans import kmeans
from imgrove.algorithms.numerics.metric import learn_metric, left_out_distances
from imgrove.algorithms.numerics.summaries import Summaries, summarise

from helpers import blobs

seeds = st.integers(0, 10**6)


@given(seeds, st.sampled_from([0, 1e4]))
def test_distances_and_summaries_match_their_definitions_even_far_from_zero(seed, offset):
    rng = np.random.default_rng(seed)
    points = (rng.normal(size=(50, 5)) + offset).astype(np.float32)
    exact = cdist(points, points[:6], "sqeuclidean")
    np.testing.assert_allclose(squared_distances(points, points[:6]), exact, atol=1e-3)
    chosen = exact[np.arange(50), nearest_centre(points, points[:6])]
    np.testing.assert_allclose(chosen, exact.min(axis=1), atol=0.02)

    labels = rng.permutation(np.arange(50) % 6)
    pooled = summarise(points, labels, 6).pooled(np.arange(6) // 2, 3)
    for group, (count, mean, scatter) in enumerate(zip(*pooled, strict=True)):
        rows = points[labels // 2 == group].astype(float)
        assert count == len(rows)
        np.testing.assert_allclose(mean, rows.mean(axis=0), atol=2e-3)
        assert scatter == pytest.approx(rows.var(axis=0).sum() * count, rel=1e-3)


@given(seeds)
def test_silhouettes_match_scikit_learn(seed):
    points, labels = blobs(30, 4, spread=1, seed=seed)
    labels[0] = 4  # a cluster of one
    expected = silhouette_samples(points, labels, metric="sqeuclidean")
    np.testing.assert_allclose(
        silhouettes(points, labels, summarise(points, labels, 5)), expected, atol=1e-4
    )


@given(seeds)
def test_weighted_ward_matches_scipy_on_repeated_points(seed):
    rng = np.random.default_rng(seed)
    points, counts = rng.normal(size=(9, 3)).astype(np.float32), rng.integers(1, 5, 9)
    tree = linkage(np.repeat(points, counts, axis=0), "ward")
    levels = list(ward_levels(Summaries(counts.astype(float), points, np.zeros(9))))
    for k, parents in zip(range(8, 0, -1), levels, strict=True):
        assert adjusted_rand_score(cut_tree(tree, k).ravel(), np.repeat(parents, counts)) == 1


def test_kmeans_follows_the_weights():
    points, rng = np.array([[0], [1], [3]], np.float32), np.random.default_rng(0)
    assert len(set(kmeans(points, 2, rng, restarts=9)[:2])) == 1
    assert len(set(kmeans(points, 2, rng, weights=np.array([99, 99, 1.0]), restarts=9)[:2])) == 2


@given(seeds)
def test_bisect_finds_two_groups_and_their_share(seed):
    points, truth = blobs(40, 2, seed=seed)
    sides, share = bisect(points)
    assert adjusted_rand_score(truth, sides) == 1
    within = summarise(points, truth, 2).scatters.sum()
    assert share == pytest.approx(1 - within / points.var(axis=0).sum() / 40, abs=1e-4)


@given(seeds)
def test_left_out_distances_match_refitting(seed):
    points, classes = blobs(24, 3, width=5, spread=1, seed=seed)

    def fit(rows):
        groups = summarise(points[rows], classes[rows], 3)
        residuals = points[rows] - groups.means[classes[rows]]
        return groups, (residuals.T @ residuals + 4 * np.eye(5)) / 25

    groups, covariance = fit(np.arange(24))
    whitening = np.linalg.cholesky(np.linalg.inv(covariance))
    whitened = groups._replace(means=groups.means @ whitening)
    quick = left_out_distances(points @ whitening, classes, whitened, 25)
    for row in range(24):
        rest, covariance = fit(np.delete(np.arange(24), row))
        slow = cdist(points[[row]], rest.means, "mahalanobis", VI=np.linalg.inv(covariance))
        np.testing.assert_allclose(quick[row], slow[0] ** 2, rtol=1e-3)


def test_the_metric_discounts_what_varies_within_classes():
    rng = np.random.default_rng(0)
    classes = np.arange(200) % 2
    points = np.column_stack([classes + 0.1 * rng.normal(size=200), 10 * rng.normal(size=200)])
    telling, idle = np.linalg.norm(learn_metric(points.astype("f"), classes, 1).whitening, axis=1)
    assert telling > 30 * idle
