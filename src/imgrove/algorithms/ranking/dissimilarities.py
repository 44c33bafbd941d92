"""The dissimilarities of Lai's thesis, section 2.4.2."""

import re
from collections.abc import Callable
from functools import partial

import numpy as np

from imgrove.base.arrays import Floats, blocks
from imgrove.base.errors import InputError

Measure = Callable[[Floats, Floats], Floats]  # (d,) query, (n, d) points -> (n,)
SMOOTHING = 1e-6  # an empty bin would make a divergence infinite


def _from_scipy(query: Floats, points: Floats, metric: str, **options: float) -> Floats:
    from scipy.spatial.distance import cdist

    return cdist(query[None], points, metric, **options)[0]


def _kullback_leibler(query: Floats, points: Floats) -> Floats:
    from scipy.special import rel_entr

    return rel_entr(query + SMOOTHING, points + SMOOTHING).sum(axis=1)


def _jeffrey(query: Floats, points: Floats) -> Floats:
    from scipy.special import rel_entr

    middle = (query + points) / 2
    return (rel_entr(query, middle) + rel_entr(points, middle)).sum(axis=1)


def _chi_square(query: Floats, points: Floats) -> Floats:
    middle = (query + points) / 2
    return ((query - middle) ** 2 / middle.clip(1e-30)).sum(axis=1)


def _kolmogorov_smirnov(query: Floats, points: Floats) -> Floats:
    """A maximum, as the thesis's text says; its equation 2.49 prints a sum."""
    return np.abs(np.cumsum(points - query, axis=1)).max(axis=1)


GEOMETRIC: dict[str, Measure] = {
    "euclidean": partial(_from_scipy, metric="euclidean"),
    "manhattan": partial(_from_scipy, metric="cityblock"),
    "chebyshev": partial(_from_scipy, metric="chebyshev"),
    "canberra": partial(_from_scipy, metric="canberra"),
    "cosine": partial(_from_scipy, metric="cosine"),
}
FOR_HISTOGRAMS: dict[str, Measure] = {
    "kullback-leibler": _kullback_leibler,
    "jeffrey": _jeffrey,
    "chi-square": _chi_square,
    "kolmogorov-smirnov": _kolmogorov_smirnov,
}


def are_histograms(vectors: Floats) -> bool:
    """Judged on a sample. An image whose file was gone when the space was added is all zero."""
    sample = vectors[:: max(1, len(vectors) // 1024)]
    sums = sample.sum(axis=1)
    return bool(sample.min() >= 0 and sums.any() and np.allclose(sums[sums > 0], 1, atol=1e-3))


def dissimilarities(name: str, query: Floats, vectors: Floats) -> Floats:
    """(n,) from the query to every vector."""
    if order := re.fullmatch(r"minkowski-([1-9]\d?(\.\d+)?)", str(name)):
        measure: Measure = partial(_from_scipy, metric="minkowski", p=float(order[1]))
    elif name in GEOMETRIC:
        measure = GEOMETRIC[name]
    elif name not in FOR_HISTOGRAMS:
        names = ", ".join([*GEOMETRIC, "minkowski-P", *FOR_HISTOGRAMS])
        raise InputError(f"Unknown measure {name!r}. Choose from: {names}.")
    elif are_histograms(vectors) and are_histograms(query[None]):
        measure = FOR_HISTOGRAMS[name]
    else:
        raise InputError(
            f"The measure {name} is for histograms, whose values are not negative and sum to 1, "
            "such as the feature spaces colour, texture and cooccurrence."
        )
    parts = blocks(len(vectors), 4 * vectors.shape[1])
    values = np.concatenate([measure(query, vectors[part]) for part in parts])
    return np.where(np.isnan(values), np.inf, values)  # a zero vector has no angle
