import numpy as np
import pytest
from sklearn.metrics import roc_auc_score, v_measure_score

from imgrove import Library
from imgrove.algorithms.clustering.adaptive import method as adaptive

from helpers import blobs, members, traits, two_factors
from simulators.person import Person


def teach(grouping, truth, rounds, images=21, **options):
    person = Person(truth, **options)
    for _ in range(rounds):
        grouping.correct(*person.judge(grouping.review(images=images)))
    return person


def test_two_groupings_of_one_library_learn_two_meanings(shapes):
    colour, shape = traits(shapes)
    by_colour, by_shape = (shapes.cluster(4, name=name) for name in ("colour", "shape"))
    assert v_measure_score(colour, by_colour.labels()) < 0.3
    teach(by_colour, colour, 3, images=8)
    teach(by_shape, shape, 3, images=8)
    assert len(by_colour.confirmed()) <= len(shapes) / 2
    assert v_measure_score(colour, shapes.grouping("colour").labels()) > 0.9
    assert v_measure_score(shape, shapes.grouping("shape").labels()) > 0.95


@pytest.mark.parametrize("seed", range(3))
def test_it_learns_a_quiet_factor_that_a_fixed_distance_cannot(seed):
    vectors, _, quiet = two_factors(seed=seed)
    library, scores = Library.from_vectors(vectors), {}
    for method in ("adaptive", "constrained"):
        teach(grouping := library.cluster(4, method, name=method), quiet, 3)
        scores[method] = v_measure_score(quiet, grouping.labels())
    assert scores["adaptive"] > 0.95
    assert scores["constrained"] < 0.6


def test_it_learns_from_a_person_who_never_moves_an_image():
    vectors, _, quiet = two_factors()
    teach(grouping := Library.from_vectors(vectors).cluster(4), quiet, 6, moves=False)
    assert v_measure_score(quiet, grouping.labels()) > 0.9


def test_exclusions_alone_move_similar_images():
    vectors, truth = blobs(900, 3, spread=0.5)
    vectors[truth == 2] += 0.45 * (vectors[truth == 0] + vectors[truth == 1]).mean(axis=0)
    vectors[truth == 2] -= vectors[truth == 2].mean(axis=0) - vectors[truth < 2].mean(axis=0)
    grouping = Library.from_vectors(vectors).cluster(2)
    middle = np.flatnonzero(truth == 2)
    host = np.bincount(grouping.labels()[middle]).argmax()
    grouping.correct(excluded={host: np.intersect1d(middle, members(grouping, host))[:20]})
    assert np.mean(grouping.labels()[middle] == host) < 0.1


def test_classes_that_no_straight_line_separates():
    rng = np.random.default_rng(0)
    corners = rng.integers(2, size=(2000, 2))
    truth = corners[:, 0] ^ corners[:, 1]
    grouping = Library.from_vectors(corners + 0.1 * rng.normal(size=(2000, 2))).cluster(2)
    teach(grouping, truth, 4)
    assert v_measure_score(truth, grouping.labels()) > 0.97


def test_untouched_clusters_live_on():
    vectors, _ = blobs(1200, 8)
    grouping = Library.from_vectors(vectors).cluster(8)
    before = grouping.labels()
    for cluster in (0, 1, 0):
        grouping.correct(belongs={cluster: grouping.card(cluster).images})
    np.testing.assert_array_equal(grouping.labels(), before)


def test_a_redundant_cluster_is_seeded_again_on_a_missed_class():
    # k-means cuts the long class in two, and lumps the two small ones.
    rng = np.random.default_rng(0)
    truth = np.repeat([0, 1, 2], [900, 150, 150])
    vectors = 0.15 * rng.normal(size=(1200, 12))
    vectors[:, 0] += np.where(truth == 0, rng.uniform(-3, 3, 1200), 0)
    vectors[:, 1] += 4 * (truth > 0)
    vectors[:, 2] += 1.5 * (truth == 2)
    grouping = Library.from_vectors(vectors).cluster(3)
    assert v_measure_score(truth, grouping.labels()) < 0.7
    teach(grouping, truth, 3)
    assert v_measure_score(truth, grouping.labels()) > 0.97


def test_review_asks_about_what_is_wrong_and_varies_its_cards():
    base, truth = blobs(1000, 4, spread=1.4)
    vectors, truth = np.repeat(base, 3, axis=0), np.repeat(truth, 3)  # every image thrice
    person = teach(grouping := Library.from_vectors(vectors).cluster(4), truth, 2)
    right, cards = person.agrees(grouping.labels()), grouping.review(images=10)
    shown = np.concatenate([card.images for card in cards])
    assert np.mean(~right[shown]) > 2 * np.mean(~right)
    assert len(set(shown // 3)) > 0.65 * len(shown)


def test_confidence_ranks_and_counts_the_mistakes():
    vectors, truth = blobs(4000, 5, spread=1.5)
    person = teach(grouping := Library.from_vectors(vectors).cluster(5), truth, 5)
    right, confidence = person.agrees(grouping.labels()), grouping.confidence()
    assert roc_auc_score(right, confidence) > 0.8
    assert confidence.mean() == pytest.approx(right.mean(), abs=0.08)
    assert (confidence[grouping.confirmed()] == 1).all()


def test_going_through_entries_gives_the_labels_of_scoring_everything(monkeypatch):
    vectors, truth = blobs(12_000, 40, spread=0.9)
    library, results = Library.from_vectors(vectors), []
    for limit in (0, 10**6):
        monkeypatch.setattr(adaptive, "EXACT_IMAGES", limit)
        teach(grouping := library.cluster(40, name=str(limit)), truth, 1)
        results.append(grouping.labels())
    assert np.mean(results[0] != results[1]) < 0.002


@pytest.mark.parametrize(("scale", "offset"), [(1e-6, 0), (1e6, 0), (1, 1e4)])
def test_units_do_not_matter(scale, offset):
    vectors, _, quiet = two_factors()
    teach(grouping := Library.from_vectors(vectors * scale + offset).cluster(4), quiet, 3)
    assert v_measure_score(quiet, grouping.labels()) > 0.95


def test_one_wild_vector_does_not_blur_the_rest():
    vectors, truth = blobs(3000, 5)
    vectors[7] = 1e4
    labels = Library.from_vectors(vectors).cluster(6).labels()
    assert v_measure_score(truth, labels) > 0.9


@pytest.mark.parametrize("k", [2, 4, 8])
def test_names_and_levels_do_not_slow_later_corrections(shapes, k):
    colour, _ = traits(shapes)
    grouping = shapes.cluster(k)
    grouping.set_level(4)
    for cluster in grouping.clusters():
        grouping.rename(cluster.id, f"kind {cluster.id}")
    teach(grouping, colour, 3, images=8)
    assert v_measure_score(colour, grouping.labels()) > 0.9
