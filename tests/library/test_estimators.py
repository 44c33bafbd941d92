import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.metrics import v_measure_score
from sklearn.utils.estimator_checks import check_estimator

from imgrove.estimators import ConstrainedClustering, TreeClustering

from helpers import blobs, two_factors

ESTIMATORS = [
    TreeClustering(3, random_state=0),
    ConstrainedClustering(3, random_state=0),
    ConstrainedClustering(3, n_entries=40, random_state=0),
]


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_they_keep_scikit_learns_conventions(estimator):
    check_estimator(estimator, on_skip=None)
    vectors, classes = blobs(classes=3)
    fitted = pickle.loads(pickle.dumps(clone(estimator).fit(vectors)))
    assert v_measure_score(classes, fitted.predict(vectors)) == pytest.approx(1)
    with pytest.raises(ValueError, match="NaN"):
        clone(estimator).fit(np.where(vectors > 2, np.nan, vectors))


def test_batches_of_any_size_and_order_fit_in_bounded_memory():
    vectors, classes = blobs(6000, 6)
    estimator, sizes = TreeClustering(6, n_entries=50, random_state=0), []
    for batch in np.split(vectors[np.argsort(classes)], [1, 3, *range(100, 6000, 500)]):
        assert len(estimator.partial_fit(batch).labels_) == len(batch)
        estimator = pickle.loads(saved := pickle.dumps(estimator))
        sizes.append(len(saved))
    assert estimator.tree_.entries.counts.sum() == 6000
    assert max(sizes[4:]) < 1.2 * sizes[4]
    assert v_measure_score(classes, estimator.predict(vectors)) == pytest.approx(1)


@pytest.mark.parametrize("entries", [None, 200])
def test_links_choose_between_two_ways_to_cluster(entries):
    vectors, loud, _ = two_factors(800)
    pairs = np.random.default_rng(0).integers(800, size=(600, 2))
    for wanted in (loud % 2, loud // 2):
        same = wanted[pairs[:, 0]] == wanted[pairs[:, 1]]
        estimator = ConstrainedClustering(2, n_entries=entries, n_init=20, random_state=0)
        labels = estimator.fit_predict(vectors, must_link=pairs[same], cannot_link=pairs[~same])
        assert v_measure_score(wanted, labels) == pytest.approx(1)


@pytest.mark.parametrize(
    ("links", "message"),
    [
        ({"must_link": [(0, 20)]}, "must_link holds 20"),
        ({"cannot_link": [(0, -1)]}, "cannot_link must be a whole number"),
        ({"must_link": [(0, np.nan)]}, "whole number"),
        ({"must_link": [(0, 1, 2)]}, "list of pairs"),
        ({"must_link": 3}, "list of pairs"),
        ({"cannot_link": [(4, 4)]}, r"\(4, 4\)"),
        ({"must_link": [(0, 1), (1, 2)], "cannot_link": [(2, 0)]}, r"\(2, 0\)"),
    ],
)
def test_bad_links_are_refused(links, message):
    with pytest.raises(ValueError, match=message):
        ConstrainedClustering(2).fit(np.eye(20), **links)


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
@pytest.mark.parametrize("outlier", [99999, -1e12])
def test_an_outlier_leaves_the_other_rows_their_clusters(estimator, outlier):
    vectors, classes = blobs(classes=3)
    vectors[0, 0], classes[0] = outlier, 3
    fitted = clone(estimator).set_params(n_clusters=4).fit(vectors)
    assert v_measure_score(classes, fitted.labels_) == pytest.approx(1)
    np.testing.assert_array_equal(fitted.predict(vectors), fitted.labels_)


@pytest.mark.parametrize(("scale", "offset"), [(1, 1e9), (1e-25, 0)])
def test_data_may_lie_far_from_zero_or_be_tiny(scale, offset):
    vectors, classes = blobs(classes=3)
    moved, streamed = vectors.astype(float) * scale + offset, clone(ESTIMATORS[0])
    for batch in np.split(moved, [1, 50]):
        streamed.partial_fit(batch)
    for fitted in (streamed, *(clone(estimator).fit(moved) for estimator in ESTIMATORS)):
        labels = fitted.predict(moved)
        assert v_measure_score(classes, labels) == pytest.approx(1)
        means = [vectors[labels == cluster].mean(axis=0) for cluster in range(3)]
        np.testing.assert_allclose((fitted.cluster_centers_ - offset) / scale, means, atol=1e-4)
