"""Which labels are probably wrong, by models that never saw the image that they judge."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import log_softmax

from imgrove.algorithms.collection import Positions
from imgrove.algorithms.numerics.distances import squared_distances
from imgrove.algorithms.numerics.logistic import fit_noisy_logistic, with_constant
from imgrove.algorithms.numerics.metric import learn_metric
from imgrove.algorithms.numerics.summaries import summarise
from imgrove.base.arrays import Bools, Floats, Ints, blocks, thinned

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

    @classmethod
    def without_evidence(cls, images: Ints, labels: Ints) -> "Suspects":
        return cls(images, np.zeros(len(images)), labels, np.zeros(len(images), bool))

    def take(self, rows: Ints | Bools) -> "Suspects":
        return Suspects(
            images=self.images[rows],
            chances=self.chances[rows],
            suggestions=self.suggestions[rows],
            disputed=self.disputed[rows],
        )


def suspects_among(positions: Positions, images: Ints, labels: Ints) -> Suspects:
    """Logistic regression that allows for wrong labels, blended with a linear discriminant."""
    ids, given = np.unique(labels, return_inverse=True)
    if len(ids) < 2 or len(images) < 2 * MANY_FOLDS:
        return Suspects.without_evidence(images, labels)
    support, best = _cross_validated(positions, images, given, len(ids))
    # An image alone in its class has no support, whatever it is.
    testable = np.bincount(given)[given] > 1
    # With evenly spread mistakes assumed here too, a blend that learned habitual ones would win.
    habits = _shares_of_mistakes(best, given, len(ids))
    likeliest = max(support, key=lambda blend: _chances_of_error(blend, habits, testable)[0])
    _, chances = _chances_of_error(likeliest, 1 / (len(ids) - 1), testable)
    disputed = ((best != given) & testable) | (chances > DOUBT)
    return Suspects(images, chances, ids[best], disputed).take(np.argsort(-chances, kind="stable"))


def _cross_validated(
    positions: Positions, images: Ints, given: Ints, classes: int
) -> tuple[Floats, Ints]:
    """(blends, n) the probability of each image's given class, and (n,) its likeliest class."""
    folds = MANY_FOLDS if len(images) * classes < MANY_BELOW else FEW_FOLDS
    shuffled_by_class = np.lexsort((np.random.default_rng(0).random(len(given)), given))
    fold_of = np.empty(len(images), int)
    fold_of[shuffled_by_class] = np.arange(len(given)) % folds
    support, best = np.empty((len(BLENDS), len(given))), np.empty(len(given), int)
    for fold in range(folds):
        fitted = thinned(np.flatnonzero(fold_of != fold), MAX_FITTED)
        scores_of = _fit_models(positions(images[fitted]), given[fitted], classes)
        held_out = np.flatnonzero(fold_of == fold)
        for part in blocks(len(held_out), max(classes, 512)):
            rows = held_out[part]
            regression, discriminant = scores_of(positions(images[rows]))
            for place, (first, second) in enumerate(BLENDS):
                scores = first * regression + second * discriminant
                scores = scores.clip(scores.max(axis=1, keepdims=True) - 60)
                log_chances = log_softmax(scores, axis=1)[np.arange(len(rows)), given[rows]]
                support[place, rows] = np.exp(log_chances)
            best[rows] = (regression + 0.15 * discriminant).argmax(axis=1)
    return support, best


def _fit_models(
    points: Floats, given: Ints, classes: int
) -> Callable[[Floats], tuple[Floats, Floats]]:
    """From other points to their (n, classes) scores by the regression and the discriminant."""
    weights = fit_noisy_logistic(with_constant(points), given, classes)
    metric = learn_metric(points, given, max(float(points.var(axis=0).mean()), 1e-12))
    whitened = summarise(points @ metric.whitening, given, classes)
    priors = np.log1p(whitened.counts, dtype=np.float32)

    def scores_of(others: Floats) -> tuple[Floats, Floats]:
        gaps = squared_distances(others @ metric.whitening, whitened.means)
        return with_constant(others) @ weights, priors - gaps / (2 * metric.temperature)

    return scores_of


def _shares_of_mistakes(best: Ints, given: Ints, classes: int) -> Floats:
    """How often the other disputed images of an image's likeliest class bear its label."""
    disputed = best != given
    _, confusion_of = np.unique(best * classes + given, return_inverse=True)
    alike = np.bincount(confusion_of, disputed)[confusion_of]
    all_told = np.bincount(best, disputed)[best]
    return np.where(disputed, alike / (all_told + classes - 2).clip(1), 1 / (classes - 1))


def _chances_of_error(
    support: Floats, shares: Floats | float, testable: Bools
) -> tuple[float, Floats]:
    """The log-likelihood and each label's chance of being wrong, if it takes `shares` of errors."""
    rate = 0.1
    for _ in range(30):
        wrong, right = rate * (1 - support) * shares, (1 - rate) * support
        chances = wrong / (wrong + right) * testable
        rate = float(np.clip(chances.mean(), 0.02, 0.6))
    return float(np.log(wrong + right) @ testable), chances
