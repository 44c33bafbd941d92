"""Finding wrong labels, and leaving new kinds unassigned, beside logistic regression."""

import warnings

import numpy as np
from common import arguments, labelled, timed
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, roc_auc_score
from sklearn.model_selection import cross_val_predict

from imgrove.algorithms.clustering.adaptive.method import Adaptive
from imgrove.algorithms.clustering.novelty import are_novel, novelties


def logistic(vectors, given, strength):
    model = LogisticRegression(C=strength, max_iter=100)
    chances = cross_val_predict(model, vectors, given, cv=5, method="predict_proba")
    return -chances[np.arange(len(given)), given]


def wrong_labels(args):
    """Average precision. Images that `suspects()` leaves out rank last. The peer has its best C."""
    for task in ("cards:suit", "corel5k", "plankton"):
        library, classes = labelled(args, task)
        for rate in (0.1, 0.2):
            rng, k = np.random.default_rng(1), classes.max() + 1
            wrong = rng.random(len(classes)) < rate
            given = (classes + wrong * rng.integers(1, k, len(classes))) % k
            grouping = library.cluster(name="noisy", hints=dict(enumerate(given)))
            found, seconds = timed(grouping.suspects)
            scores = np.zeros(len(given))
            scores[found] = np.arange(len(found), 0, -1)
            order = rng.permutation(len(given))  # folds must not follow the folders
            peers = [timed(logistic, library.vectors()[order], given[order], c) for c in (1, 10)]
            best = max(average_precision_score(wrong[order], own) for own, _ in peers)
            print(
                f"{task:11} {rate:.0%}: imgrove {average_precision_score(wrong, scores):.3f} in "
                f"{seconds:.1f} s, logistic {best:.3f}, "
                f"at its fastest {min(t for _, t in peers):.1f} s",
                flush=True,
            )


def new_kinds(args, seeds=3):
    """Ten classes are withheld. They arrive with a fifth of the other images."""
    library, classes = labelled(args, "plankton")
    positions, rows = Adaptive(library._contents.collection("dinov2-small"), seed=0).positions, []
    for seed in range(seeds):
        rng = np.random.default_rng(seed)
        new = np.isin(classes, rng.choice(classes.max() + 1, 10, replace=False))
        late = new | (rng.random(len(classes)) < 0.2)
        labels, arrivals, new = np.where(late, -1, classes), np.flatnonzero(late), new[late]
        left = are_novel(positions, labels, arrivals)
        model = LogisticRegression(C=10, max_iter=100).fit(library.vectors()[~late], classes[~late])
        doubt = -model.predict_proba(library.vectors()[late]).max(axis=1)
        theirs = doubt > np.quantile(doubt[~new], 1 - left[~new].mean())
        areas = [
            roc_auc_score(new, own) for own in (novelties(positions, labels, arrivals)[0], doubt)
        ]
        rows.append(
            [new.sum(), left[new].sum(), theirs[new].sum(), (~new).sum(), left[~new].sum(), *areas]
        )
    print("new images, left by imgrove, by logistic; known images, left by both; AUC of each")
    print(np.round(rows, 3).tolist(), np.mean(rows, axis=0).round(3).tolist(), sep="\n")


if __name__ == "__main__":
    args = arguments(__doc__).parse_args()
    warnings.simplefilter("ignore", ConvergenceWarning)  # the peer has scikit-learn's 100 steps
    wrong_labels(args)
    new_kinds(args)
