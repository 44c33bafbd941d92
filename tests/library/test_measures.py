from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import euclidean
from scipy.stats import entropy
from sklearn.metrics import silhouette_score

from imgrove.base.errors import InputError
from imgrove.measures import external_measures, internal_measures

from helpers import blobs

seeds = st.integers(0, 10**6)
PAIRS = list(combinations(range(30), 2))


@given(seeds)
def test_internal_measures_follow_their_equations(seed):
    points, labels = blobs(30, 4, width=3, spread=0.6, seed=seed)
    groups = [points[labels == c] for c in range(4)]
    centres = [group.mean(axis=0) for group in groups]
    gaps = [
        (len(groups[a]) * len(groups[b]), euclidean(centres[a], centres[b]))
        for a, b in combinations(range(4), 2)
    ]
    p = np.array([euclidean(points[a], points[b]) for a, b in PAIRS])
    q = np.array([euclidean(centres[labels[a]], centres[labels[b]]) for a, b in PAIRS])
    compactness = np.mean([np.sqrt(g.var(axis=0).sum() / points.var(axis=0).sum()) for g in groups])
    gaussian = np.mean([np.exp(-(gap**2) / 0.25) for _, gap in gaps])
    expected = {
        "homogeneity": np.mean([euclidean(points[i], centres[labels[i]]) for i in range(30)]),
        "compactness": compactness,
        "separation": sum(w * gap for w, gap in gaps) / sum(w for w, _ in gaps),
        "gaussian_separation": gaussian,
        "overall_quality": 0.3 * compactness + 0.7 * gaussian,
        "silhouette": silhouette_score(points, labels),
        "hubert": np.mean(p * q),
        "normalised_hubert": np.corrcoef(p, q)[0, 1],
    }
    assert internal_measures(points, labels, beta=0.3) == pytest.approx(expected, abs=1e-4)


@given(seeds)
def test_external_measures_follow_their_equations(seed):
    rng = np.random.default_rng(seed)
    classes, labels = rng.permutation(30) % 3, rng.permutation(30) % 4
    table = np.array([[np.sum((classes == c) & (labels == k)) for k in range(4)] for c in range(3)])
    kin, mates = (np.array([v[a] == v[b] for a, b in PAIRS]) for v in (classes, labels))
    by_cluster = np.average(entropy(table), weights=table.sum(axis=0))
    by_class = np.mean(entropy(table, axis=1))
    pure, whole = 1 - by_cluster / np.log(3), 1 - by_class / entropy(table.sum(axis=0))
    precision, recall = table / table.sum(axis=0), table / 10
    expected = {
        "purity": table.max(axis=0).sum() / 30,
        "entropy": by_cluster / np.log(3),
        "overall_entropy": (by_cluster + by_class) / 2,
        "f_measure": (2 * precision * recall / (precision + recall + 1e-12)).max(axis=1).mean(),
        "v_measure": 2 * pure * whole / (pure + whole),
        "gamma": np.corrcoef(kin, mates)[0, 1],
        "rand": np.mean(kin == mates),
        "jaccard": np.sum(kin & mates) / np.sum(kin | mates),
        "fowlkes_mallows": np.sum(kin & mates) / np.sqrt(kin.sum() * mates.sum()),
        "mirkin": 2 * np.sum(kin != mates),
    }
    assert external_measures(list(map(str, classes)), labels) == pytest.approx(expected)


@pytest.mark.filterwarnings("error")
def test_what_is_undefined_is_nan_and_what_does_not_fit_is_refused():
    assert np.isnan(internal_measures(np.eye(3), [0, 0, 0])["separation"])
    assert np.isnan(internal_measures([[1.0]], [0])["hubert"])
    assert np.isnan(external_measures([0, 0], [1, 1])["gamma"])
    with pytest.raises(ValueError, match="one label for each of 3"):
        external_measures([0, 1, 2], [0, 1])


@pytest.mark.parametrize(("scale", "offset"), [(1, 1e9), (1e-25, 0)])
def test_internal_measures_follow_the_datas_place_and_size(scale, offset):
    points, labels = blobs(30, 4, width=3, spread=0.6)
    plain = internal_measures(points, labels, sigma=1)
    moved = internal_measures(points.astype(float) * scale + offset, labels, sigma=scale)
    powers = {"homogeneity": 1, "separation": 1, "hubert": 2}
    assert {k: v / scale ** powers.get(k, 0) for k, v in moved.items()} == pytest.approx(
        plain, rel=1e-3
    )


@pytest.mark.parametrize("bad", [[0, 1, None], [0, 1, np.nan], [0, [1, 2], 3], [0, 1], None])
def test_bad_labels_are_refused(bad):
    for arguments in ((bad, [0, 1, 1]), ([0, 1, 1], bad)):
        with pytest.raises(InputError):
            external_measures(*arguments)


def test_bad_parameters_are_refused():
    for name, value in (("sigma", 0), ("sigma", np.nan), ("beta", 7), ("seed", -1)):
        with pytest.raises(InputError, match=name):
            internal_measures(np.eye(3), [0, 1, 1], **{name: value})
    with pytest.raises(InputError, match="beta"):
        external_measures([0, 1], [0, 1], beta=-1)
