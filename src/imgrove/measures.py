"""The measures of a clustering in Lai's thesis, section 3.4."""

from typing import Any

import numpy as np
from scipy.special import entr
from sklearn import metrics

from imgrove.algorithms.numerics.distances import squared_distances, squared_norms
from imgrove.algorithms.numerics.summaries import summarise
from imgrove.algorithms.numerics.units import Units
from imgrove.base import checks
from imgrove.base.arrays import Floats, Ints, blocks
from imgrove.base.errors import InputError

MAX_PAIRED = 4096  # measures over all pairs take a random sample of so many vectors


def internal_measures(
    X: Any, labels: Any, *, beta: float = 0.5, sigma: float = 0.125**0.5, seed: int = 0
) -> dict[str, float]:
    """Equations 3.19 to 3.31, under Euclidean distance. What is undefined is NaN.

    Args:
        X: (n, d) vectors.
        labels: (n,) their clusters, as numbers or text.
        beta: The weight of compactness, against the Gaussian separation, in the overall quality.
        sigma: The width of the Gaussian separation.
        seed: Fixes the sample for the measures over all pairs.
    """
    beta, seed = checks.fraction(beta, "beta"), checks.whole_number(seed, "seed")
    if not checks.weight(sigma, "sigma"):
        raise InputError("sigma must be more than 0.")
    units = Units.of(given := checks.matrix(X))
    points = units.applied(given)
    cluster_of = _numbered(labels, len(points))
    clusters = summarise(points, cluster_of, k := int(cluster_of.max()) + 1)
    whole = clusters.pooled(np.zeros(k, int), 1)
    parts = blocks(*points.shape)
    reach = sum(
        np.sqrt(squared_norms(points[p] - clusters.means[cluster_of[p]])).sum() for p in parts
    )
    gaps = units.scale * np.sqrt(squared_distances(clusters.means, clusters.means), dtype=float)
    np.fill_diagonal(gaps, 0)
    a, b = np.triu_indices(k, 1)
    pairs = clusters.counts[a] * clusters.counts[b]

    rows = np.random.default_rng(seed).permutation(len(points))[:MAX_PAIRED]
    first, second = np.triu_indices(len(rows), 1)
    between = np.sqrt(squared_distances(points[rows], points[rows]), dtype=float)
    np.fill_diagonal(between, 0)
    p, q = (
        units.scale * between[first, second],
        gaps[cluster_of[rows[first]], cluster_of[rows[second]]],
    )
    silhouette = np.nan
    if 1 < len(np.unique(cluster_of[rows])) < len(rows):
        silhouette = metrics.silhouette_score(between, cluster_of[rows], metric="precomputed")
    compactness = _ratio(np.sqrt(clusters.variances).mean(), np.sqrt(whole.variances[0]))
    gaussian = _ratio(np.exp(-((gaps[a, b] / sigma) ** 2) / 2).sum(), len(a))
    hubert = _ratio(p @ q, len(p))
    return {
        "homogeneity": units.scale * _ratio(reach, len(points)),
        "compactness": compactness,
        "separation": _ratio(pairs @ gaps[a, b], pairs.sum()),
        "gaussian_separation": gaussian,
        "overall_quality": beta * compactness + (1 - beta) * gaussian,
        "silhouette": float(silhouette),
        "hubert": hubert,
        "normalised_hubert": _ratio(hubert - p.mean() * q.mean(), p.std() * q.std())
        if len(p)
        else np.nan,
    }


def external_measures(classes: Any, labels: Any, *, beta: float = 0.5) -> dict[str, float]:
    """Equations 3.32 to 3.62.

    Args:
        classes: (n,) the true classes, as numbers or text.
        labels: (n,) the clusters.
        beta: The weight of cluster entropy, against class entropy.
    """
    beta, truth = checks.fraction(beta, "beta"), _numbered(classes)
    cluster_of = _numbered(labels, len(truth))
    table = metrics.cluster.contingency_matrix(truth, cluster_of)
    class_sizes, cluster_sizes = table.sum(axis=1, keepdims=True), table.sum(axis=0)
    cluster_entropy = entr(table / cluster_sizes).sum(axis=0) @ cluster_sizes / len(cluster_of)
    class_entropy = entr(table / class_sizes).sum(axis=1) @ class_sizes[:, 0] / len(cluster_of)
    best_f = (2 * table / (class_sizes + cluster_sizes)).max(axis=1)
    (neither, only_cluster), (only_class, both) = (
        metrics.cluster.pair_confusion_matrix(truth, cluster_of) / 2
    )
    margins: Floats = np.array([both, neither])[:, None] + [only_class, only_cluster]
    return {
        "purity": _ratio(table.max(axis=0).sum(), len(cluster_of)),
        "entropy": _ratio(cluster_entropy, np.log(len(table))),
        "overall_entropy": float(beta * cluster_entropy + (1 - beta) * class_entropy),
        "f_measure": _ratio(best_f @ class_sizes[:, 0], len(cluster_of)),
        "v_measure": float(metrics.v_measure_score(truth, cluster_of)),
        "gamma": _ratio(both * neither - only_class * only_cluster, np.sqrt(margins.prod())),
        "rand": float(metrics.rand_score(truth, cluster_of)),
        "jaccard": _ratio(both, both + only_class + only_cluster),
        "fowlkes_mallows": float(metrics.fowlkes_mallows_score(truth, cluster_of)),
        "mirkin": float(2 * (only_class + only_cluster)),
    }


def _numbered(labels: Any, rows: int | None = None) -> Ints:
    try:
        names, numbers = np.unique(array := np.asarray(labels), return_inverse=True)
        missing = any(name is None or name != name for name in names.tolist())
    except (TypeError, ValueError):
        missing = True
    if missing:
        raise InputError("Labels must be all numbers or all text, with none missing.")
    if array.shape != (rows := rows or array.size,) or not rows:
        raise InputError(f"Expected one label for each of {rows} rows, not {array.shape}.")
    return numbers


def _ratio(above: Any, below: Any) -> float:
    return float(above / below) if below else np.nan
