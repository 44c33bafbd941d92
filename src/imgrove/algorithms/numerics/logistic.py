"""Multinomial logistic regression on labels of which some are wrong."""

import numpy as np
from scipy.optimize import minimize

from imgrove.base.arrays import Floats, Ints

NOISE = 0.1  # the share of labels taken to be drawn at random
PENALTY, STEPS = 40.0, 12
CONSTANT = 4.0


def with_constant(points: Floats) -> Floats:
    """Rows of one length, so that unusual images are not scored most surely, and an intercept."""
    lengths = np.linalg.norm(points, axis=1, keepdims=True).clip(1e-12) / np.float32(16)
    return np.hstack([points / lengths, np.full((len(points), 1), CONSTANT, np.float32)])


def fit_noisy_logistic(points: Floats, labels: Ints, classes: int) -> Floats:
    """(d, classes) weights. An image whose label the model doubts pulls on it little."""
    rows, counts = np.arange(len(points)), np.bincount(labels, minlength=classes)
    scales = ((counts + 4 * PENALTY) ** -0.5).astype(np.float32)  # evens out the classes' curvature

    def loss(flat: Floats) -> tuple[float, Floats]:
        weights = flat.reshape(-1, classes).astype(np.float32) * scales
        odds = points @ weights
        odds -= odds.max(axis=1, keepdims=True)
        np.exp(odds.clip(-40, out=odds), out=odds)
        totals = odds.sum(axis=1)
        right = (1 - NOISE) * odds[rows, labels] / totals
        likelihoods = right + NOISE / classes
        odds[rows, labels] -= totals
        odds *= (right / likelihoods / totals)[:, None]
        slope = points.T @ odds
        slope[:-1] += PENALTY * weights[:-1]
        value = PENALTY / 2 * (weights[:-1] ** 2).sum() - np.log(likelihoods).sum(dtype=float)
        return float(value), (slope * scales).ravel().astype(float)

    start = np.zeros((points.shape[1], classes))
    start[-1] = np.log1p(counts) / CONSTANT / scales
    best = minimize(loss, start.ravel(), jac=True, method="L-BFGS-B", options={"maxiter": STEPS})
    return best.x.reshape(-1, classes).astype(np.float32) * scales
