import sqlite3

import numpy as np
import pytest
from sklearn.metrics import v_measure_score

from imgrove import Library
from imgrove.base.errors import InputError, StoreError
from imgrove.demo import draw_collection

from helpers import blobs, members, traits
from simulators.person import Person

VECTORS, TRUTH = blobs(spread=0.8)


@pytest.fixture
def library(tmp_path):
    return Library.from_vectors(VECTORS, tmp_path / "store")


@pytest.fixture
def grouping(library, method):
    return library.cluster(6, method)


def test_the_first_clustering_is_good_and_seeded(library, grouping, method):
    assert v_measure_score(TRUTH, grouping.labels()) > 0.9
    np.testing.assert_array_equal(library.cluster(6, method, "again").labels(), grouping.labels())


@pytest.mark.parametrize(("classes", "width"), [(2, 16), (3, 2), (7, 16), (20, 200)])
def test_without_k_it_finds_the_number(method, classes, width):
    vectors, _ = blobs(1500, classes, width, spread=0.08 * width**0.5, seed=3)
    assert len(Library.from_vectors(vectors).cluster(method=method).clusters()) == classes


@pytest.mark.parametrize("k", [None, 1, 3])
def test_identical_vectors_form_one_cluster(method, k):
    grouping = Library.from_vectors(np.full((50, 4), 0.3)).cluster(k, method)
    assert set(grouping.labels()) == {0}
    grouping.correct(belongs={0: grouping.review()[0].images})
    new = grouping.create([49])
    assert grouping.labels()[49] == new
    assert np.isfinite(grouping.confidence()).all()


def test_one_image(method):
    library = Library.from_vectors([[1.0, 2.0]])
    grouping = library.cluster(method=method)
    assert grouping.review() == [(0, [0])]
    assert library.nearest(0) == []
    grouping.correct(excluded={0: [0]})
    assert (grouping.labels().tolist(), grouping.clusters(), grouping.review()) == ([-1], [], [])
    assert grouping.suggestions() == []
    grouping.correct(belongs={0: [0]})
    assert grouping.labels().tolist() == [0]


def test_as_many_clusters_as_images_but_no_more(library, method):
    assert len(set(library.cluster(600, method).labels())) == 600
    with pytest.raises(InputError, match="601 clusters from 600 images"):
        library.cluster(601, method)


def test_a_reopened_grouping_carries_on_exactly(library, grouping):
    person = Person(TRUTH)
    for _ in range(2):
        grouping.correct(*person.judge(grouping.review(3)))
    reopened = Library.load(library.store).grouping()
    cards = grouping.review(3)
    assert reopened.review(3) == cards
    grouping.correct(*person.judge(cards))
    labels = grouping.labels()
    reopened.undo()
    reopened.correct(*person.judge(cards))
    np.testing.assert_array_equal(grouping.labels(), labels)


def test_a_round_is_in_the_journal_when_it_returns(library, grouping, monkeypatch):
    monkeypatch.setenv("IMGROVE_AUTHOR", "tester")
    was = int(grouping.labels()[7])
    grouping.correct(belongs={(was + 1) % 6: [7]})
    rows = sqlite3.connect(library.store / "library.sqlite").execute(
        "SELECT author, image, cluster, kind FROM records JOIN rounds ON uid = round"
    )
    assert list(rows) == [("tester", 7, was, "excluded"), ("tester", 7, (was + 1) % 6, "confirmed")]


def test_a_round_that_cannot_be_written_changes_nothing(library, grouping):
    before = grouping.labels()
    with sqlite3.connect(library.store / "library.sqlite") as other:
        other.execute(
            "CREATE TRIGGER t BEFORE INSERT ON records BEGIN SELECT RAISE(FAIL, 'full'); END"
        )
    with pytest.raises(StoreError, match="full"):
        grouping.correct(belongs={0: range(50)})
    assert grouping.rounds == 0
    np.testing.assert_array_equal(grouping.labels(), before)


def test_corrections_are_never_overwritten(library, grouping):
    replacement = library.cluster(3)
    with pytest.raises(StoreError, match="replaced"):
        grouping.correct(belongs={0: [0]})
    replacement.rename(0, "kept")
    with pytest.raises(StoreError, match="has corrections"):
        library.cluster(4)
    assert library.grouping().clusters()[0].name == "kept"


def test_review_offers_each_image_once_even_across_restarts(library, grouping):
    seen = []
    while cards := grouping.review(clusters=4, images=30):
        labels = grouping.labels()
        assert len(cards) <= 4
        for cluster, images in cards:
            assert 0 < len(images) <= 30
            assert (labels[images] == cluster).all()
            seen += images
        grouping.correct(belongs={cards[0].cluster: cards[0].images[:2]})
        grouping = library.grouping()
    assert sorted(seen) == list(range(600))
    assert len(grouping.card(0).images) == 21  # skipped images can still be asked for


def test_asking_again_moves_on(grouping):
    first, second = ({i for card in grouping.review() for i in card.images} for _ in range(2))
    assert len(first) == len(second) == 6 * 21
    assert not first & second


def test_new_images_join_without_disturbing_anything(folder, method):
    draw_collection(folder, copies=3)
    library = Library.open(folder)
    library.update()
    grouping = library.cluster(4, method)
    grouping.correct(*Person(traits(library)[1]).judge(grouping.review(images=5)))
    grouping.rename(2, "kept")
    before = grouping.labels()
    for copies in (4, 7):  # inserted into the tree, and then enough to rebuild it
        draw_collection(folder, copies)
        library.update()
        np.testing.assert_array_equal(grouping.labels()[:48], before)
        placed = grouping.labels() >= 0
        assert placed.mean() > 0.9
        assert v_measure_score(traits(library)[1][placed], grouping.labels()[placed]) > 0.9
    np.testing.assert_array_equal(Library.open(folder).grouping().labels(), grouping.labels())
    new = grouping.create([100])
    grouping.undo()
    assert new not in grouping.labels()
    assert len(grouping.labels()) == 112
    assert grouping.clusters()[2].name == "kept"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda g: g.correct(belongs={9: [0]}), "no cluster 9"),
        (lambda g: g.correct(belongs={0: [600]}), "no image 600"),
        (lambda g: g.correct(belongs={0: [-1]}), "whole number"),
        (lambda g: g.correct(belongs={0: [1.5]}), "whole number"),
        (lambda g: g.correct(belongs={0: TRUTH == 0}), "whole number"),
        (lambda g: g.correct(belongs={0: 5}), "list of image ids"),
        (lambda g: g.correct(belongs=[5]), "dictionary"),
        (lambda g: g.correct(belongs={0: [5], 1: [5]}), "both cluster 0 and 1"),
        (lambda g: g.correct(belongs={0: [5]}, excluded={0: [5]}), "cannot both"),
        (lambda g: g.merge(1, 1), "itself"),
        (lambda g: g.create([]), "at least one"),
        (lambda g: g.split(0, members(g, 1)), "not in cluster 0"),
        (lambda g: g.split(0, members(g, 0)), "no part"),
        (lambda g: g.rename(0, " "), "1 to 200"),
        (lambda g: g.review(images=0), "from 1 up"),
        (lambda g: g.set_level(601), "at most 600"),
    ],
)
def test_bad_arguments_name_the_cause_and_change_nothing(library, call, message):
    grouping = library.cluster(6)
    with pytest.raises(InputError, match=message):
        call(grouping)
    assert grouping.rounds == 0
