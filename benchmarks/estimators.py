"""The estimators beside PCKMeans and scikit-learn's Birch, on the same vectors."""

from contextlib import suppress

import numpy as np
from active_semi_clustering.exceptions import EmptyClustersException
from active_semi_clustering.semi_supervised.pairwise_constraints import PCKMeans
from common import arguments, labelled, timed
from million import resampled
from sklearn.cluster import Birch
from sklearn.metrics import v_measure_score

from imgrove.estimators import ConstrainedClustering, TreeClustering


def show(name, ours, theirs):
    (own_v, own_time), (v, time) = np.mean(ours, axis=0), np.mean(theirs, axis=0)
    print(
        f"{name}: imgrove {own_time:.3f} s, V {own_v:.3f}; peer {time:.1f} s, V {v:.3f}; "
        f"{time / own_time:.0f}x",
        flush=True,
    )


def scored(estimator, vectors, classes, **links):
    _, seconds = timed(estimator.fit, vectors, **links)
    return v_measure_score(classes, estimator.labels_), seconds


def constrained(vectors, classes, runs):
    """Random pairs, two for every five vectors."""
    ours, theirs, k = [], [], classes.max() + 1
    for seed in range(runs):
        rng = np.random.default_rng(seed)
        pairs = [rng.choice(len(vectors), 2, replace=False) for _ in range(2 * len(vectors) // 5)]
        must = [(a, b) for a, b in pairs if classes[a] == classes[b]]
        cannot = [(a, b) for a, b in pairs if classes[a] != classes[b]]
        estimator = ConstrainedClustering(k, random_state=seed)
        estimator.fit(vectors[:100], must_link=[(0, 1)])  # loads the kernels
        ours.append(scored(estimator, vectors, classes, must_link=must, cannot_link=cannot))
        np.random.seed(seed)  # noqa: NPY002
        while len(theirs) < len(ours):
            with suppress(EmptyClustersException):  # it gave up; that run is not counted
                theirs.append(scored(PCKMeans(k), vectors, classes, ml=must, cl=cannot))
    show(f"{len(vectors):,} vectors and PCKMeans", ours, theirs)


def tree(vectors, classes, rows=100_000):
    """Birch as it comes, and then with a threshold that leaves it fewer entries than imgrove."""
    (vectors, classes), k = resampled(vectors, classes, rows), classes.max() + 1
    estimator = TreeClustering(k, random_state=0).fit(vectors[:1000])
    ours = scored(estimator, vectors, classes)
    peer = Birch(n_clusters=k)
    while True:
        theirs, entries = scored(peer, vectors, classes), len(peer.subcluster_centers_)
        show(f"Birch, threshold {peer.threshold:.2f}, {entries:,} entries", [ours], [theirs])
        if entries < len(estimator.subcluster_centers_):
            break
        peer.set_params(threshold=1.1 * peer.threshold)


def main():
    parser = arguments(__doc__)
    parser.add_argument("--only", help="one collection")
    args = parser.parse_args()
    for name, job in [
        ("plankton", tree),
        ("wang", lambda *data: constrained(*data, runs=8)),
        ("corel5k", lambda *data: constrained(*data, runs=1)),
    ]:
        if args.only not in (None, name):
            continue
        library, classes = labelled(args, name)
        job(np.array(library.vectors()), classes)


if __name__ == "__main__":
    main()
