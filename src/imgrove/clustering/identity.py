"""Keeps cluster ids with the images that the person knows them by."""

import numpy as np

from imgrove.arrays import Ints
from imgrove.clustering.feedback import Feedback


def keep_ids(labels: Ints, before: Ints, feedback: Feedback) -> Ints:
    """Permute the ids in `labels` to agree best with the examples, then with `before`."""
    from scipy.optimize import linear_sum_assignment

    size = int(max(labels.max(), before.max())) + 1
    votes = (before >= 0).astype(float)
    votes[feedback.examples()[0]] = len(labels)
    cells = labels.astype(np.int64) * size + before.clip(0)
    agreement = np.bincount(cells, votes, size * size).reshape(size, size)
    ids = np.flatnonzero(agreement.any(axis=0) | agreement.any(axis=1))
    rows, columns = linear_sum_assignment(agreement[np.ix_(ids, ids)], maximize=True)
    renamed = np.arange(size, dtype=np.int32)
    renamed[ids[rows]] = ids[columns]
    return renamed[labels]
