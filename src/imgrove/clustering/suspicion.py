"""Which labels are probably wrong, by models that never saw the image that they judge."""

from typing import NamedTuple

import numpy as np
from scipy.special import log_softmax

from imgrove.arrays import Bools, Floats, Ints
from imgrove.clustering.outline import Positions, thinned
from imgrove.numerics.distances import blocks, squared_distances
from imgrove.numerics.logistic import fit_noisy_logistic, with_constant
from imgrove.numerics.metric import learn_metric
from imgrove.numerics.summaries import summarise

MAX_FITTED = 24_000  # images in one fold's model
FEW_FOLDS, MANY_FOLDS, MANY_BELOW = 3, 8, 500_000  # images × classes
# Weights of the regression and the discriminant. The likeliest pair is taken.
BLENDS = ((1, 0), (1.5, 0), (3, 0), (1, 0.15), (1, 0.5), (0.5, 1), (2, 2))
DOUBT = 0.05  # a label so likely to be wrong is disputed, even if no other is likelier


class Suspects(NamedTuple):
    images: Ints  # the likeliest mistakes first
    chances: Floats  # that the label is wrong
    suggestions: Ints  # the likeliest label, which may be its own
    disputed: Bools


def suspects_among(positions: Positions, images: Ints, labels: Ints) -> Suspects:
    """Logistic regression that allows for wrong labels, blended with a linear discriminant."""
    ids, own = np.unique(labels, return_inverse=True)
    if len(ids) < 2 or len(images) < 2 * MANY_FOLDS:
        return Suspects(images, np.zeros(len(images)), labels, np.zeros(len(images), bool))
    folds = MANY_FOLDS if len(images) * len(ids) < MANY_BELOW else FEW_FOLDS
    fold_of = np.empty(len(images), int)
    fold_of[np.lexsort((np.random.default_rng(0).random(len(own)), own))] = (
        np.arange(len(own)) % folds
    )
    support, best = np.empty((len(BLENDS), len(own))), np.empty(len(own), int)
    for fold in range(folds):
        fitted, judged = (
            thinned(np.flatnonzero(fold_of != fold), MAX_FITTED),
            np.flatnonzero(fold_of == fold),
        )
        points = positions(images[fitted])
        weights = fit_noisy_logistic(with_constant(points), own[fitted], len(ids))
        metric = learn_metric(points, own[fitted], max(float(points.var(axis=0).mean()), 1e-12))
        classes = summarise(points @ metric.whitening, own[fitted], len(ids))
        for rows in (judged[part] for part in blocks(len(judged), max(len(ids), 512))):
            points, each = positions(images[rows]), np.arange(len(rows))
            regression = with_constant(points) @ weights
            gaps = squared_distances(points @ metric.whitening, classes.means)
            discriminant = np.log1p(classes.counts, dtype=np.float32) - gaps / (
                2 * metric.temperature
            )
            for place, (first, second) in enumerate(BLENDS):
                blend = first * regression + second * discriminant
                support[place, rows] = np.exp(
                    log_softmax(blend.clip(blend.max(axis=1, keepdims=True) - 60), axis=1)[
                        each, own[rows]
                    ]
                )
            best[rows] = (regression + 0.15 * discriminant).argmax(axis=1)
    # An image alone in its class has no support, whatever it is.
    testable = np.bincount(own)[own] > 1
    # With evenly spread mistakes assumed here too, a blend that learned habitual ones would win.
    habits = _shares_of_mistakes(best, own, len(ids))
    likeliest = max(support, key=lambda blend: _chances_of_error(blend, habits, testable)[0])
    _, chances = _chances_of_error(likeliest, 1 / (len(ids) - 1), testable)
    order = np.argsort(-chances, kind="stable")
    return Suspects(
        images[order],
        chances[order],
        ids[best[order]],
        (((best != own) & testable) | (chances > DOUBT))[order],
    )


def _shares_of_mistakes(best: Ints, own: Ints, classes: int) -> Floats:
    """How often the other disputed images of an image's likeliest class bear its label."""
    disputed, (_, pairs) = best != own, np.unique(best * classes + own, return_inverse=True)
    alike, all_told = np.bincount(pairs, disputed)[pairs], np.bincount(best, disputed)[best]
    return np.where(disputed, alike / (all_told + classes - 2).clip(1), 1 / (classes - 1))


def _chances_of_error(
    support: Floats, shares: Floats | float, testable: Ints
) -> tuple[float, Floats]:
    """The log-likelihood and each label's chance of being wrong, if it takes `shares` of errors."""
    rate = 0.1
    for _ in range(30):
        wrong, right = rate * (1 - support) * shares, (1 - rate) * support
        chances = wrong / (wrong + right) * testable
        rate = float(np.clip(chances.mean(), 0.02, 0.6))
    return float(np.log(wrong + right) @ testable), chances
