"""Which newly placed images are unlike every cluster, and the kinds that they form."""

import numpy as np

from imgrove.arrays import Bools, Floats, Ints
from imgrove.clustering.outline import Positions, thinned
from imgrove.numerics.distances import blocks, squared_distances
from imgrove.numerics.metric import learn_metric
from imgrove.numerics.summaries import summarise

STRANGE_SHARE = 0.03  # of the known images, that would be thought novel if they arrived now
CALIBRATION, FITTED = 2048, 16_384
LEAST_KNOWN = 40  # with fewer, nothing can be told
MAX_STRAYS, LEAST_KIND = 4096, 5


def novelties(positions: Positions, labels: Ints, images: Ints) -> tuple[Floats, Floats]:
    """How unlike every cluster `images` are, and likewise some labelled ones that were held out.

    Under a distance learned from the labels, two signs are added, each in its usual deviations:
    the angle to the closest centre, and the distance to it for that cluster's width.
    """
    known = np.random.default_rng(0).permutation(np.flatnonzero(labels >= 0))
    held, fitted = np.split(known[: CALIBRATION + FITTED], [min(CALIBRATION, len(known) // 4)])
    points, own = positions(fitted), np.unique(labels[fitted], return_inverse=True)[1]
    whitening = learn_metric(points, own, max(float(points.var(axis=0).mean()), 1e-12)).whitening
    classes = summarise(points @ whitening, own, own.max() + 1)
    origin = np.average(classes.means, axis=0, weights=classes.counts).astype(np.float32)
    # A small cluster's width leans on the average.
    widths = (classes.scatters + 5 * classes.scatters.sum() / len(own)) / (classes.counts + 4)

    def signs(rows: Ints) -> Floats:
        whitened = positions(rows) @ whitening
        gaps = squared_distances(whitened, classes.means)
        cosines = _unit(whitened - origin) @ _unit(classes.means - origin).T
        return np.c_[
            -cosines.max(axis=1), gaps.min(axis=1) / widths[gaps.argmin(axis=1)].clip(1e-12)
        ]

    usual = signs(held)
    found = np.concatenate([signs(images[part]) for part in blocks(len(images), 1024)])
    scales = 1 / usual.std(axis=0).clip(1e-6)
    return found @ scales, usual @ scales


def _unit(rows: Floats) -> Floats:
    return rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(1e-12)


def are_novel(positions: Positions, labels: Ints, images: Ints) -> Bools:
    if np.count_nonzero(labels >= 0) < LEAST_KNOWN:
        return np.zeros(len(images), bool)
    own, usual = novelties(positions, labels, images)
    return own > max(np.quantile(usual, 1 - STRANGE_SHARE), usual.mean() + 2 * usual.std())


def kinds_among(positions: Positions, strays: Ints) -> list[Ints]:
    """Dense groups, the largest first, each with its most central images first."""
    from sklearn.cluster import HDBSCAN

    if len(strays := thinned(strays, MAX_STRAYS)) < LEAST_KIND:
        return []
    points = positions(strays)
    gaps = np.sqrt(squared_distances(points, points), dtype=float)
    finder = HDBSCAN(LEAST_KIND, min_samples=3, metric="precomputed", copy=True)
    found = finder.fit_predict((gaps + gaps.T) / 2)
    if found.max() < 0:  # all may be of one kind
        found = finder.set_params(allow_single_cluster=True).fit_predict((gaps + gaps.T) / 2)
    groups = [np.flatnonzero(found == kind) for kind in range(found.max() + 1)]
    ranked = [strays[rows[gaps[np.ix_(rows, rows)].sum(axis=1).argsort()]] for rows in groups]
    return sorted(ranked, key=len, reverse=True)
