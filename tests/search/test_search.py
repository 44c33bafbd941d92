import numpy as np
import pytest
from PIL import Image
from scipy.spatial.distance import cdist
from scipy.special import softmax

from imgrove import Library
from imgrove.algorithms.collection import Collection
from imgrove.algorithms.ranking import METHODS
from imgrove.algorithms.ranking.exploration import Compete, Explore
from imgrove.algorithms.ranking.protocol import Marks, Space
from imgrove.base.errors import InputError
from imgrove.demo import draw_shape
from imgrove.experiments.exploration import play

from helpers import blobs, members, traits, two_factors

VECTORS, TRUTH = blobs(300)
NONE = np.empty(0, int)


def found(library, wanted, query, rounds=10, **options):
    shown = np.concatenate(play(library.search([int(query)], **options), wanted, rounds))
    return shown[wanted[shown]]


def space_of(vectors):
    return Space(Collection(vectors.astype(np.float32)), [vectors[:0]])


@pytest.mark.parametrize("name", METHODS)
def test_every_image_comes_once_and_the_seed_fixes_the_order(name):
    library = Library.from_vectors(VECTORS)
    runs = [
        play(library.search([3, VECTORS[9] + 0.1], method=name), TRUTH[3] == TRUTH, 16)
        for _ in "ab"
    ]
    assert runs[0] == runs[1]
    assert sorted(i for images in runs[0] for i in images) == sorted(set(range(300)) - {3})
    assert [len(images) for images in runs[0]] == [20] * 14 + [19, 0]


@pytest.mark.parametrize("images", [2000, 20_000])
def test_marks_teach_a_quiet_factor(images):
    vectors, loud, quiet = two_factors(images)
    library = Library.from_vectors(vectors)
    search = library.search([0])
    search.mark(*(np.flatnonzero((quiet[:60] == quiet[0]) == same) for same in (True, False)))
    hits = [hit.id for hit in search.next(images // 5)]
    assert np.mean(quiet[hits] == quiet[0]) > 0.95
    assert len(set(loud[hits])) == 4


def test_it_finds_far_off_modes():
    vectors, truth = blobs(1800, 30, 32)
    library, others = (
        Library.from_vectors(vectors),
        dict.fromkeys(["adaptive", "rocchio", "compete"], 0),
    )
    for first in range(0, 30, 3):
        wanted, query = truth // 3 == first // 3, np.flatnonzero(truth == first)[0]
        for name in others:
            others[name] += (truth[found(library, wanted, query, method=name)] != first).sum()
    assert others["adaptive"] > 1.5 * max(others["rocchio"], others["compete"])


def test_rocchio_moves_the_query():
    search = Library.from_vectors(VECTORS).search([0], method="rocchio")
    search.mark([1], [2, 3])
    query = 2 * VECTORS[:2].mean(axis=0) - VECTORS[2:4].mean(axis=0)
    assert [hit.id for hit in search.next(9)] == (
        cdist([query], VECTORS[4:])[0].argsort()[:9] + 4
    ).tolist()


def test_fusion_and_weights_follow_the_paper():
    rng = np.random.default_rng(0)
    spaces = [rng.dirichlet(np.ones(6), 30) for _ in range(2)]
    method, hidden = Explore([space_of(x) for x in spaces], seed=0), np.zeros(30, bool)

    def fused(image, query):
        s = np.array(
            [[1 - abs(x[image] - x[q]).sum() / 2 for q in query if q != image] for x in spaces]
        )
        return (s**2).sum(axis=1) / s.sum(axis=1)

    method.rank(Marks([0], [0, 9], [], 1), hidden, NONE, 5)
    weights = method.weights
    _, scores = method.rank(Marks([0], [0, 1, 3], [2], 1), hidden, NONE, 5)  # 9 was taken back
    for image, target in [(1, 1), (2, 0), (3, 1)]:
        s = fused(image, [0, 1, 3])
        weights = np.maximum(0, weights + 0.1 * (target - weights @ s) * s)
    np.testing.assert_allclose(
        scores[4:], [weights @ fused(i, [0, 1, 3]) for i in range(4, 30)], 1e-5
    )


def test_competition_favours_the_telling_space():
    method = Compete([space_of(VECTORS), space_of(blobs(300, 1, seed=5)[0])], seed=0)
    same = TRUTH[0] == TRUTH
    marks = Marks([0], np.flatnonzero(same).tolist(), np.flatnonzero(~same)[:50].tolist(), 1)
    method.rank(marks, np.zeros(300, bool), NONE, 5)
    assert method.weights[0] > 0.5 > method.weights[1]


def test_draws_are_boltzmann_and_cool():
    scores, marks = np.array([0.1, 0.2, 0.4]), Marks([], [], [], 1)
    steady = Explore([space_of(VECTORS)], seed=0, temperature=1, cooling=1)
    draws = [steady.draw(marks, NONE, scores, 1)[0] for _ in range(4000)]
    np.testing.assert_allclose(
        np.bincount(draws) / 4000, softmax(scores / scores.std()), atol=0.025
    )
    cooling = Explore([space_of(VECTORS)], seed=0)
    assert {cooling.draw(marks, NONE, scores, 1)[0] for _ in range(60)} >= {2}
    assert {cooling.draw(marks, NONE, scores, 1)[0] for _ in range(60)} == {2}


@pytest.mark.parametrize("name", METHODS)
def test_an_outside_file_in_several_spaces(shapes, tmp_path, name):
    shapes.update(["colour", "texture", "cooccurrence"])
    draw_shape("star", "red", np.random.default_rng(999)).save(tmp_path / "query.png")
    options = {"temperature": 0} if name == "explore" else {}
    search = shapes.search([tmp_path / "query.png"], method=name, using=shapes.features, **options)
    assert all("red-star" in shapes.paths(hit.id)[0].name for hit in search.next(5))


def test_histograms_see_what_they_are_named_for(shapes):
    shapes.update(["colour", "texture", "cooccurrence"])
    colour, shape = traits(shapes)
    for name, trait, least in [
        ("colour", colour, 0.9),
        ("cooccurrence", colour, 0.8),
        ("texture", shape, 0.4),
    ]:
        np.testing.assert_allclose(shapes.vectors(name).sum(axis=1), 1, 1e-5)
        hits = [shapes.nearest(i, 1, name, measure="manhattan")[0].id for i in shapes.ids]
        assert np.mean(trait[hits] == trait) > least, name


def test_results_become_a_cluster_or_an_export(shapes, tmp_path):
    colour, _ = traits(shapes)
    grouping, search = shapes.cluster(4), shapes.search(shapes.paths(0)[0])
    play(search, colour == colour[0], 3)
    assert search.relevant()[0] == 0
    assert set(search.relevant()) <= set(members(grouping, grouping.create(search.relevant())))
    assert (
        shapes.export(search.relevant(), tmp_path / "found")
        == len(list(tmp_path.glob("found/*.png")))
        > 20
    )


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda library: library.search([]), "query is empty"),
        (lambda library: library.search(text=" "), "text query must be"),
        (lambda library: library.search(text="cat"), "--features siglip2"),
        (lambda library: library.search(["nowhere.png"]), "nowhere.png: No such file"),
        (lambda library: library.search([__file__]), "not an image"),
        (lambda library: library.search([[1.0, 2.0]]), "length 384"),
        (lambda library: library.search([0], method="guess"), "rocchio"),
        (lambda library: library.search([0], cooling=1), "no option"),
        (lambda library: library.search([0]).mark([1], [1]), "both"),
        (lambda library: library.search([0], method="explore", cooling="a"), "from 0 to 1"),
        (lambda library: library.export([], "none.csv"), "no images"),
        (lambda library: library.cluster(classes=["a", "b"]), "--features siglip2"),
    ],
)
def test_bad_queries_name_the_cause(shapes, call, message):
    with pytest.raises(InputError, match=message):
        call(shapes)


def test_images_whose_files_have_gone(folder, tmp_path):
    library = Library.open(folder)
    library.update()
    search, away = library.search(library.vectors()[0]), tmp_path / "away.png"
    library.paths(1)[0].rename(away)
    Image.open(away).rotate(180).save(folder / "twin.bmp")
    library.update(["colour"])
    assert {hit.id for hit in search.next(99)} == set(range(16)) - {1}
    assert library.nearest(away, 1, "colour") == [(16, pytest.approx(1, abs=0.01), None)]
    with pytest.raises(InputError, match="no colour vector"):
        library.search([1], using="colour")
