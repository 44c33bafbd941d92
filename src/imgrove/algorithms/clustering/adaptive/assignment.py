"""Labels every image under a mixture, scoring only what its CF entry leaves in doubt."""

import numpy as np

from imgrove.algorithms.clustering.adaptive.mixture import Mixture
from imgrove.algorithms.codes import Codes
from imgrove.algorithms.numerics.distances import dot
from imgrove.algorithms.numerics.kernels import kernel
from imgrove.base.arrays import Floats, Ints
from imgrove.base.threads import each, shares

DEVIATIONS = 3.5  # a component this far behind an entry's best can win none of its images
MAX_RIVALS = 24


def assign(codes: Codes, mixture: Mixture, current: Ints) -> Ints:
    """(n,) each image's best cluster among its entry's rivals and its `current` one (or -1)."""
    rivals, rival_counts = _rivals(codes, mixture)
    weights = np.ascontiguousarray(mixture.weights.T * codes.steps)
    firsts = np.searchsorted(mixture.owners, np.arange(mixture.owners[-1] + 2))
    labels = current.astype(np.int32)

    def choose(part: slice) -> None:
        _choose(
            codes.values[part],
            codes.entry_of[part],
            labels[part],
            weights,
            mixture.offsets,
            mixture.owners,
            firsts,
            rivals,
            rival_counts,
        )

    each(choose, shares(len(labels)))
    return labels


def _rivals(codes: Codes, mixture: Mixture) -> tuple[Ints, Ints]:
    """For each entry, the components that could win one of its images, and their number.

    The lead of component a over b is linear in the position, so within an entry of covariance
    C it varies around its value at the mean with variance (wa - wb)ᵀ C (wa - wb).
    """
    scores = mixture.component_scores(codes.entry_means)
    best = scores.argmax(axis=1)
    products = mixture.weights.T @ codes.entry_shape @ mixture.weights
    squares = products.diagonal()
    spreads = np.sqrt((squares[:, None] + squares - 2 * products).clip(1e-12))
    behind = (scores.max(axis=1, keepdims=True) - scores).clip(max=1e12) / spreads[best]
    behind[np.arange(len(best)), best] = -1
    order = np.argsort(behind, axis=1)[:, :MAX_RIVALS]
    reach = DEVIATIONS * np.sqrt(codes.entry_variances)
    return order.astype(np.int32), (behind <= reach[:, None]).sum(axis=1).clip(max=MAX_RIVALS)


@kernel
def _choose(
    values: Ints,
    entry_of: Ints,
    labels: Ints,
    weights: Floats,
    offsets: Floats,
    owners: Ints,
    firsts: Ints,
    rivals: Ints,
    rival_counts: Ints,
) -> None:
    point = np.empty(values.shape[1], np.float32)
    for image in range(len(values)):
        entry, current = entry_of[image], labels[image]
        if rival_counts[entry] == 1 and owners[rivals[entry, 0]] == current:
            continue
        for axis in range(len(point)):
            point[axis] = values[image, axis]
        best = -np.inf
        if current >= 0:
            for component in range(firsts[current], firsts[current + 1]):
                best = max(best, dot(point, weights[component]) + offsets[component])
        for place in range(rival_counts[entry]):
            component = rivals[entry, place]
            if owners[component] != current:
                score = dot(point, weights[component]) + offsets[component]
                if score > best:
                    best, labels[image] = score, owners[component]
