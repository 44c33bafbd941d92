import numpy as np
import pytest
from scipy.spatial.distance import cdist, jensenshannon
from scipy.stats import entropy

from imgrove import Library
from imgrove.algorithms import collection
from imgrove.algorithms.tree import pairs
from imgrove.algorithms.tree.cftree import CFTree
from imgrove.algorithms.tree.probes import EntryCodes
from imgrove.base.errors import InputError

from helpers import blobs, members, two_factors
from simulators.person import Person

VECTORS, _ = blobs()
HISTOGRAMS = np.random.default_rng(0).dirichlet(np.ones(8), 50)


def ids(hits):
    return [hit.id for hit in hits]


@pytest.mark.parametrize(("classes", "spread", "probes"), [(300, 0.5, True), (1, 1, False)])
def test_probing_keeps_its_recall_whatever_the_data(monkeypatch, classes, spread, probes):
    monkeypatch.setattr(collection, "EXACT_VALUES", 0)
    vectors, _ = blobs(30_000, classes, 64, spread)
    library = Library.from_vectors(vectors + 100)
    true = cdist(vectors[:60], vectors).argsort(axis=1)[:, 1:11]
    assert np.mean([np.isin(true[i], ids(library.nearest(i))) for i in range(60)]) >= 0.95
    assert (4 * EntryCodes.of(CFTree.load(vectors), vectors).budget <= 30_000) == probes


@pytest.mark.parametrize("exact_values", [0, 10**9])
def test_inside_outside_and_radius(monkeypatch, exact_values):
    monkeypatch.setattr(collection, "EXACT_VALUES", exact_values)
    vectors, _ = blobs(12_000, 40)
    library, gaps = Library.from_vectors(vectors), cdist(vectors[[5]], vectors)[0]
    grouping = library.cluster(40)
    own, order = grouping.labels()[5], gaps.argsort()[1:].tolist()
    near, far = set(members(grouping, own)), set(members(grouping, (own + 1) % 40))
    assert (
        ids(library.nearest(5, grouping="default", inside=(own + 1) % 40))
        == [i for i in order if i in far][:10]
    )
    assert (
        ids(library.nearest(5, grouping=grouping, outside=own))
        == [i for i in order if i not in near][:10]
    )
    assert ids(library.nearest(5, None, radius=1.3)) == [i for i in order if gaps[i] <= 1.3] != []


@pytest.mark.parametrize(
    ("measure", "formula"),
    [
        ("manhattan", lambda x, y: abs(x - y).sum()),
        ("euclidean", lambda x, y: ((x - y) ** 2).sum() ** 0.5),
        ("minkowski-3", lambda x, y: (abs(x - y) ** 3).sum() ** (1 / 3)),
        ("chebyshev", lambda x, y: abs(x - y).max()),
        ("canberra", lambda x, y: (abs(x - y) / (x + y)).sum()),
        ("cosine", lambda x, y: 1 - x @ y / (x @ x * (y @ y)) ** 0.5),
        ("kullback-leibler", entropy),
        ("jeffrey", lambda x, y: 2 * jensenshannon(x, y) ** 2),
        ("chi-square", lambda x, y: ((x - y) ** 2 / (x + y)).sum() / 2),
        ("kolmogorov-smirnov", lambda x, y: abs(x.cumsum() - y.cumsum()).max()),
    ],
)
def test_dissimilarities_follow_their_formulas(measure, formula):
    hits = Library.from_vectors(HISTOGRAMS).nearest(0, measure=measure)
    expected = sorted((formula(HISTOGRAMS[0], HISTOGRAMS[i]), i) for i in range(1, 50))[:10]
    assert ids(hits) == [i for _, i in expected]
    np.testing.assert_allclose([-hit.score for hit in hits], [d for d, _ in expected], rtol=2e-3)


def test_corrections_improve_search_on_images_never_judged():
    vectors, _, quiet = two_factors()
    vectors += 0.2 * np.random.default_rng(1).normal(size=vectors.shape)
    library, person = Library.from_vectors(vectors), Person(quiet)
    grouping = library.cluster(4)
    for _ in range(4):
        grouping.correct(*person.judge(grouping.review()))
    unjudged = np.setdiff1d(library.ids, grouping.confirmed())

    def precision(**options):
        hits = {
            i: np.intersect1d(ids(library.nearest(i, 150, **options)), unjudged)
            for i in unjudged[:40]
        }
        return np.mean([np.mean(quiet[found] == quiet[i]) for i, found in hits.items()])

    assert precision(grouping=grouping, learned=False) == precision()
    assert precision(grouping=grouping) > precision() + 0.2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"measure": "jeffrey"}, "for histograms"),
        ({"measure": "taxi"}, "manhattan"),
        ({"radius": -1}, "radius must"),
        ({"inside": 0}, "need a grouping"),
        ({"grouping": Library.from_vectors(VECTORS).cluster(2)}, "another library"),
    ],
)
def test_bad_options(options, message):
    (library := Library.from_vectors(VECTORS)).cluster(2)
    with pytest.raises(InputError, match=message):
        library.nearest(0, **options)


def test_close_pairs_through_the_tree(monkeypatch):
    monkeypatch.setattr(pairs, "POOL", 256)
    base, _ = blobs(2000, 20)
    vectors = np.vstack([base, base[:300] + np.float32(0.005)])
    found = pairs.close_pairs(vectors, CFTree.load(vectors), 3, 0.05)
    assert found.tolist() == [[i, 2000 + i] for i in range(300)]
