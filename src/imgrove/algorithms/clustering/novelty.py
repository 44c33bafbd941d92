"""Which newly placed images are unlike every cluster, and the kinds that they form."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from imgrove.algorithms.collection import Positions
from imgrove.algorithms.numerics.distances import squared_distances
from imgrove.algorithms.numerics.metric import learn_metric
from imgrove.algorithms.numerics.summaries import summarise
from imgrove.base.arrays import Bools, Floats, Ints, blocks, thinned

STRANGE_SHARE = 0.03  # of the known images, that would be thought novel if they arrived now
LEAST_NOVELTY = 2  # in usual deviations
CALIBRATION, FITTED, FOLDS = 2048, 16_384, 4
LEAST_KNOWN = 40  # with fewer, nothing can be told
MAX_STRAYS, LEAST_KIND = 4096, 5


@dataclass(frozen=True)
class Projected:
    """Positions from a fitted projection, which hides what is new in an image that it never saw."""

    positions: Positions
    plain: Positions  # involve no fit
    refitted: Callable[[Ints], Positions]  # by a projection that treats these images alike

    def __call__(self, images: Ints) -> Floats:
        return self.positions(images)


def novelties(positions: Positions, labels: Ints, images: Ints) -> tuple[Floats, Floats]:
    """How unlike every cluster `images` are, and likewise some labelled ones that were held out.

    It is the larger of two scores, each in its usual deviations. One adds both signs at the
    method's positions. The other is the angle at the plain ones, which needs fewer examples.
    """
    labelled, plain = np.flatnonzero(labels >= 0), positions
    if isinstance(positions, Projected):
        plain, positions = positions.plain, positions.refitted(np.union1d(labelled, images))
    known = np.random.default_rng(0).permutation(labelled)[: CALIBRATION + FITTED]
    signs = _signs(positions, labels, known, images)
    angles = (signs if plain is positions else _signs(plain, labels, known, images))[:, 0]

    def standard(values: Floats) -> Floats:
        usual = values[len(images) :]
        return (values - usual.mean(axis=0)) / usual.std(axis=0).clip(1e-6)

    scores = np.maximum(standard(standard(signs).sum(axis=1)), standard(angles))
    return scores[: len(images)], scores[len(images) :]


def _signs(positions: Positions, labels: Ints, known: Ints, images: Ints) -> Floats:
    """(any, 2) the signs of `images`, and after them those of held-out `known` images."""
    points, size = positions(known), min(CALIBRATION, len(known) // FOLDS)
    found = []
    # A small library is held out in turns, or one odd image would set the threshold.
    for start in range(0, min(CALIBRATION, FOLDS * size), size):
        held = slice(start, start + size)
        signs = _learn_signs(np.delete(points, held, axis=0), np.delete(labels[known], held))
        if not start:
            found += [signs(positions(images[part])) for part in blocks(len(images), 1024)]
        found.append(signs(points[held]))
    return np.concatenate(found)


def _learn_signs(points: Floats, labels: Ints) -> Callable[[Floats], Floats]:
    """Two signs of novelty, under a distance learned from the labels.

    They are the angle to the closest centre, and the distance to it for that cluster's width.
    """
    _, places = np.unique(labels, return_inverse=True)
    whitening = learn_metric(points, places, max(float(points.var(axis=0).mean()), 1e-12)).whitening
    classes = summarise(points @ whitening, places, places.max() + 1)
    origin = np.average(classes.means, axis=0, weights=classes.counts).astype(np.float32)
    # A small cluster's width leans on the average.
    widths = (classes.scatters + 5 * classes.scatters.sum() / len(places)) / (classes.counts + 4)

    def signs(others: Floats) -> Floats:
        whitened = others @ whitening
        gaps = squared_distances(whitened, classes.means)
        cosines = _unit(whitened - origin) @ _unit(classes.means - origin).T
        reach = gaps.min(axis=1) / widths[gaps.argmin(axis=1)].clip(1e-12)
        return np.c_[-cosines.max(axis=1), reach]

    return signs


def _unit(rows: Floats) -> Floats:
    return rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(1e-12)


def are_novel(positions: Positions, labels: Ints, images: Ints) -> Bools:
    if np.count_nonzero(labels >= 0) < LEAST_KNOWN:
        return np.zeros(len(images), bool)
    scores, usual = novelties(positions, labels, images)
    return scores > max(float(np.quantile(usual, 1 - STRANGE_SHARE)), LEAST_NOVELTY)


def kinds_among(positions: Positions, strays: Ints) -> list[Ints]:
    """Dense groups, the largest first, each with its most central images first."""
    from sklearn.cluster import HDBSCAN

    if len(strays := thinned(strays, MAX_STRAYS)) < LEAST_KIND:
        return []
    points = positions(strays)
    gaps = np.sqrt(squared_distances(points, points), dtype=float)
    finder = HDBSCAN(LEAST_KIND, min_samples=3, metric="precomputed", copy=True)
    symmetric = (gaps + gaps.T) / 2
    found = finder.fit_predict(symmetric)
    if found.max() < 0:  # all may be of one kind
        found = finder.set_params(allow_single_cluster=True).fit_predict(symmetric)
        # That marks only the densest few. Others belong if they lie within the width of those.
        if (core := found == 0).any():
            found[gaps[core].min(axis=0) <= gaps[np.ix_(core, core)].max()] = 0
    groups = [np.flatnonzero(found == kind) for kind in range(found.max() + 1)]
    ranked = [strays[rows[gaps[np.ix_(rows, rows)].sum(axis=1).argsort()]] for rows in groups]
    return sorted(ranked, key=len, reverse=True)
