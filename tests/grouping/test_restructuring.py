from itertools import pairwise

import numpy as np
import pytest
from sklearn.metrics import homogeneity_score, v_measure_score

from imgrove import Library

from helpers import blobs, members, traits, two_factors

VECTORS, TRUTH = blobs(1200, 6)


def confirm_a_card(grouping, cluster):
    grouping.correct(belongs={cluster: grouping.card(cluster, 5).images})


@pytest.mark.parametrize(("a", "b"), [(0, 1), (0, 5), (2, 3), (4, 1)])
@pytest.mark.parametrize("width", [2, 100])
def test_a_merge_outlasts_later_rounds(a, b, width):
    vectors, _ = blobs(1200, 6, width, spread=0.03 * width**0.8, seed=3)
    grouping = Library.from_vectors(vectors).cluster(6)
    grouping.merge(a, b)
    merged = grouping.labels()
    for cluster in sorted(set(merged) - {a})[:3]:
        confirm_a_card(grouping, cluster)
    assert b not in merged
    assert np.mean(grouping.labels() == merged) > 0.99


def test_a_mixed_cluster_is_suggested_split_and_stays_split(method):
    grouping = Library.from_vectors(VECTORS).cluster(5, method)
    ((action, (cluster,), _),) = grouping.suggestions()
    assert action == "split"
    assert grouping.split(cluster) == 5
    confirm_a_card(grouping, 0)
    assert v_measure_score(TRUTH, grouping.labels()) == pytest.approx(1)
    assert grouping.suggestions() == []


def test_a_halved_class_is_suggested_merged_unless_told_apart(method):
    grouping = Library.from_vectors(VECTORS).cluster(7, method)
    ((action, pair, _),) = grouping.suggestions()
    assert action == "merge"
    grouping.merge(*pair)
    assert v_measure_score(TRUTH, grouping.labels()) == pytest.approx(1)
    grouping.undo()
    for cluster, name in zip(pair, "ab", strict=True):
        grouping.rename(cluster, name)
    assert grouping.suggestions() == []


def test_examples_choose_the_cut_over_a_louder_one(method):
    vectors, _, quiet = two_factors()
    grouping = Library.from_vectors(vectors).cluster(1, method)
    new = grouping.split(0, np.flatnonzero(quiet == 2)[:12])
    assert np.mean((grouping.labels() == new) == (quiet == 2)) > 0.97


def test_splitting_drawn_shapes_by_examples_of_a_colour(shapes):
    colour, _ = traits(shapes)
    grouping = shapes.cluster(1)
    new = grouping.split(0, np.flatnonzero(colour == 0)[:8])
    assert np.mean((grouping.labels() == new) == (colour == 0)) > 0.9


@pytest.mark.parametrize("examples", [1, 4])
def test_a_new_cluster_draws_in_its_kind(method, examples):
    grouping = Library.from_vectors(VECTORS).cluster(5, method)
    mixed = max(grouping.clusters(), key=lambda cluster: cluster.size).id
    kind = np.flatnonzero(TRUTH[members(grouping, mixed)[0]] == TRUTH)
    assert members(grouping, grouping.create(kind[:examples])) == kind.tolist()


def test_levels_nest_and_are_one_round_each(method):
    grouping = Library.from_vectors(VECTORS).cluster(3, method)
    assert grouping.levels() == [1, 3, 6, 12]
    levels = [grouping.level(k) for k in (1, 2, 3, 6, 12)]
    assert [len(set(labels)) for labels in levels] == [1, 2, 3, 6, 12]
    for coarse, fine in pairwise(levels):
        assert homogeneity_score(coarse, fine) == pytest.approx(1)
    assert v_measure_score(TRUTH, levels[3]) == pytest.approx(1)
    assert grouping.rounds == 0
    for k in (12, 2):
        preview = grouping.level(k)
        grouping.set_level(k)
        np.testing.assert_array_equal(grouping.labels(), preview)
    assert grouping.rounds == 2


def test_junk_is_not_reviewed_or_merged_away(method):
    grouping = Library.from_vectors(VECTORS).cluster(6, method)
    junk = members(grouping, 2)
    grouping.set_aside(2)
    assert {card.cluster for card in grouping.review()} == {0, 1, 3, 4, 5}
    grouping.set_level(1)
    assert members(grouping, 2) == junk
    grouping.set_aside(2, junk=False)
    assert 2 in {card.cluster for card in grouping.review()}


def test_an_outlier_as_the_example_leaves_alone():
    vectors, _ = blobs(300, 1)
    vectors[0] += 2
    grouping = Library.from_vectors(vectors).cluster(1)
    assert members(grouping, grouping.split(0, [0])) == [0]
