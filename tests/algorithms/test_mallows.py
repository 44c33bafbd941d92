import numpy as np
import ot
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from imgrove.algorithms.numerics.mallows import Matching, WeightedSets, bounds, mallows
from imgrove.algorithms.ranking.set_matches import SetIndex

seeds, orders = st.integers(0, 10**6), st.sampled_from([1, 1.5, 2, 3])


def random_sets(rng, count, most, width=2, coarse=False):
    """Coarse sets are full of ties: few places, and few weights, zero among them."""
    points = rng.normal(size=(count, most, width)) + 2 * rng.normal(size=(count, 1, width))
    weights = rng.integers(3, size=(count, most)) if coarse else rng.random((count, most)) ** 4
    weights[np.arange(count), rng.integers(most, size=count)] = 1
    return WeightedSets(np.float32(points.round() if coarse else points), weights)


def by_pot(query, sets, order, capacity=1):
    distances = []
    for points, shares in zip(sets.points, sets.shares(), strict=True):
        costs = np.vstack([cdist(query.points[0], points) ** order, np.zeros(len(points))])
        distances.append(ot.emd2(np.r_[query.shares()[0], capacity - 1], shares * capacity, costs))
    return np.array(distances) ** (1 / order)


@given(
    seeds, orders, st.integers(1, 14), st.integers(1, 14), st.booleans(), st.sampled_from([1, 1, 3])
)
def test_distances_are_exact(seed, order, own, most, coarse, capacity):
    rng = np.random.default_rng(seed)
    query, sets = random_sets(rng, 1, own, coarse=coarse), random_sets(rng, 12, most, coarse=coarse)
    expected, received = by_pot(query, sets, order, capacity), np.zeros((12, most))
    found = mallows(query, sets, order, capacity=capacity, received=received)
    np.testing.assert_allclose(found, expected, rtol=1e-5, atol=1e-4)
    np.testing.assert_allclose(received.sum(axis=1), 1)
    assert (received <= capacity * sets.shares() + 1e-9).all()
    limit = np.median(found) * (1 + 1e-9)
    limited = mallows(query, sets, order, capacity=capacity, limits=np.full(12, limit))
    assert ((limited == found) | ((limited == np.inf) & (found > limit))).all()
    assert mallows(query, query, order) == pytest.approx(0, abs=1e-4)


@given(seeds, orders, st.integers(1, 6), st.booleans())
def test_bounds_enclose_the_distance(seed, order, most, coarse):
    sets = random_sets(np.random.default_rng(seed), 40, most, coarse=coarse)
    distances = mallows(WeightedSets(sets.points[:1], sets.weights[:1]), sets, order)
    lower, upper = bounds(sets.moments(order)[0], sets.moments(order), order)
    assert (lower <= distances).all()
    assert (distances <= upper).all()


def test_an_empty_set_is_infinitely_far():
    sets = WeightedSets(np.zeros((2, 3, 2)), np.array([[1, 0, 0], [0, 0, 0]]))
    assert mallows(WeightedSets(sets.points[:1], sets.weights[:1]), sets).tolist() == [0, np.inf]


@given(seeds, orders, st.sampled_from([(1,), (0.7, 0.3)]), st.booleans(), st.integers(1, 30))
def test_skipping_does_not_change_the_best_matches(seed, order, shares, coarse, k):
    rng = np.random.default_rng(seed)
    kinds = [random_sets(rng, 300, 4, coarse=coarse) for _ in shares]
    query, hidden = [random_sets(rng, 1, 5, coarse=coarse) for _ in shares], rng.random(300) < 0.3

    def take(rows):
        return [WeightedSets(sets.points[rows], sets.weights[rows]) for sets in kinds]

    index = SetIndex(take, np.arange(300), Matching(order, shares, capacity=4))
    each = np.array([mallows(own, sets, order) for own, sets in zip(query, kinds, strict=True)])
    if len(shares) > 1:
        each = (each - each.min(axis=1, keepdims=True)) / np.ptp(each, axis=1, keepdims=True)
    partial = mallows(query[0], kinds[0], order, capacity=4)
    for search, everything in [(index.nearest, shares @ each), (index.containing, partial)]:
        rows, distances, *_ = search(query, k, hidden)
        np.testing.assert_allclose(distances, np.sort(everything[~hidden])[:k], atol=1e-7)
        np.testing.assert_allclose(distances, everything[rows], atol=1e-7)
        assert len(set(rows)) == k
        assert not hidden[rows].any()


def test_most_of_a_collection_is_never_read():
    sets, read = random_sets(np.random.default_rng(0), 20_000, 6, width=4), []

    def take(rows):
        read.append(len(rows))
        return [WeightedSets(sets.points[rows], sets.weights[rows])] * 2

    index = SetIndex(take, np.arange(20_000), Matching(1, (0.5, 0.5)))
    for _ in range(2):
        read.clear()
        assert index.nearest(take([7]), 10, np.zeros(20_000, bool))[0][0] == 7
    assert sum(read) < 2000
