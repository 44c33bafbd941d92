"""Learns a distance from labelled points: regularised linear discriminant analysis.

Directions in which the members of a class differ count for little, and the rest for much.
The class covariance is (S + s·v·I) / (degrees of freedom + s), where S is the scatter within
classes, v a prior variance and s its strength in points.
"""

from typing import NamedTuple

import numpy as np

from imgrove.algorithms.numerics.distances import squared_distances, squared_norms
from imgrove.algorithms.numerics.summaries import Summaries, summarise
from imgrove.base.arrays import Floats, Ints

STRENGTHS = (1.0, 0.25, 4.0)  # in points per dimension; the first serves until there is evidence
TEMPERATURES = 2.0 ** np.arange(-1, 6, 0.5)
MIN_EVIDENCE, MAX_EVIDENCE = 30, 600  # points left out, one at a time, to choose the above


class Metric(NamedTuple):
    whitening: Floats  # (d, d): distances between x @ whitening are in class deviations
    temperature: float  # -d²/2 divided by this is a calibrated log-probability


def learn_metric(points: Floats, classes: Ints, prior_variance: float) -> Metric:
    """`points` is (m, d), and may be empty. Strength and temperature are chosen by the points."""
    width = points.shape[1]
    # Features are far from independent, so a model that takes them to be is far too sure.
    temperature = max(1.0, width / 32)
    _, classes = np.unique(classes, return_inverse=True)
    groups = summarise(points, classes, int(classes.max(initial=-1)) + 1)
    residuals = points - groups.means[classes]
    scatters, axes = np.linalg.eigh(residuals.T @ residuals)
    freedom = len(points) - len(groups.counts)

    def scales(strength: float) -> Floats:
        prior = strength * width
        variances = (scatters.clip(0) + prior * prior_variance) / (freedom + prior)
        return (variances**-0.5).astype(np.float32)

    strength = STRENGTHS[0]
    testable = np.flatnonzero(groups.counts[classes] > 2)
    if len(testable) >= MIN_EVIDENCE and len(groups.counts) > 1:
        rows = testable[:: -(-len(testable) // MAX_EVIDENCE)]
        turned, means, trials = points[rows] @ axes, groups.means @ axes, []
        for candidate in STRENGTHS:
            scale = scales(candidate)
            gaps = left_out_distances(
                turned * scale,
                classes[rows],
                groups._replace(means=means * scale),
                freedom + candidate * width,
            )
            trials.append((*_calibrate(gaps, classes[rows]), candidate))
        _, temperature, strength = min(trials)
    return Metric(axes * scales(strength), temperature)


def left_out_distances(
    points: Floats, class_of: Ints, classes: Summaries, freedom: float
) -> Floats:
    """(m, k) squared distances from whitened points to the classes, each as if it were unseen.

    Leaving out a point with residual r from a class of n moves the mean so that the residual
    is a·r, with a = n/(n-1), and takes a·r·rᵀ/freedom from the covariance, here the identity.
    By Sherman and Morrison, |u|² then becomes |u|² + a(u·r)² / (freedom - a|r|²).
    """
    rows, residuals = np.arange(len(points)), points - classes.means[class_of]
    a, squares = classes.counts[class_of] / (classes.counts[class_of] - 1), squared_norms(residuals)
    gaps = squared_distances(points, classes.means)
    overlaps = np.einsum("ij,ij->i", points, residuals)[:, None] - residuals @ classes.means.T
    gaps[rows, class_of], overlaps[rows, class_of] = a**2 * squares, a * squares
    gain = a / np.maximum(freedom - a * squares, 1e-6)
    return gaps + gain.astype(np.float32)[:, None] * overlaps**2


def _calibrate(gaps: Floats, class_of: Ints) -> tuple[float, float]:
    """The lowest log loss over the temperatures, and the temperature that gives it."""
    truth = gaps[np.arange(len(class_of)), class_of]
    rivals = np.sort(gaps, axis=1)[:, :12]  # the rest hold next to no probability
    best = rivals[:, :1]
    heat = 2 * TEMPERATURES[:, None]
    totals = np.exp((best - rivals) / heat[:, :, None]).sum(axis=2)
    # One wrong label must not decide the choice, so no chance is taken as below 1%.
    losses = -np.log(0.01 + np.exp((best[:, 0] - truth) / heat) / totals).mean(axis=1)
    return float(losses.min()), float(TEMPERATURES[losses.argmin()])
