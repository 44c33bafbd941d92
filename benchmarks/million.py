"""The tree, the first clustering and a round of correction at 1M x 384, beside the peers.

The vectors are plankton's, drawn with replacement, with noise added.
"""

import tempfile
from pathlib import Path

import numpy as np
from common import arguments, in_own_process, labelled, memory_gb, timed
from sklearn.metrics import v_measure_score

from imgrove import Library
from imgrove.algorithms.clustering.adaptive.method import Adaptive
from imgrove.algorithms.clustering.feedback import Feedback
from imgrove.algorithms.collection import Collection
from imgrove.features.protocol import Recipe
from imgrove.grouping.state import with_arrivals
from imgrove.store.caches import SpaceCache

from simulators.person import Person

K, NOISE, JUDGED = 121, 0.01, 3000


def resampled(base, classes, images, out=None):
    rng = np.random.default_rng(0)
    rows = rng.integers(len(base), size=images)
    vectors = base.take(rows, axis=0, out=out, mode="clip")
    for part in np.array_split(vectors, 100):
        part += NOISE * rng.standard_normal(part.shape, np.float32)
        part /= np.linalg.norm(part, axis=1, keepdims=True)
    return vectors, classes[rows]


def faiss_kmeans(vectors):
    import faiss

    model = faiss.Kmeans(vectors.shape[1], K, seed=0)
    model.train(vectors)
    return model.index.search(vectors, 1)[1].ravel()


def betula(vectors):
    from betula_cluster import Betula

    return Betula(n_clusters=K, feature="spherical", method="kmeans").fit_predict(vectors)


def peer(cluster, *collection):
    vectors, classes = resampled(*collection)
    cluster(vectors[:10_000])
    labels, seconds = timed(cluster, vectors)
    print(f"{cluster.__name__:12} {seconds:5.1f} s, V {v_measure_score(classes, labels):.3f}")
    return seconds


def ours(method, *collection):
    vectors, classes = resampled(*collection)
    warm = Library.from_vectors(vectors[:40_000]).cluster(K, method)  # loads the kernels
    warm.correct(*Person(classes).judge(warm.review()))
    del warm
    grouping, first = timed(lambda: Library.from_vectors(vectors).cluster(K, method))
    beyond = memory_gb() - vectors.nbytes / 1e9
    quality = v_measure_score(classes, grouping.labels())
    print(f"{method:12} {first:5.1f} s, V {quality:.3f}, {beyond:.2f} GB beyond the vectors")

    person, cards, judged, rounds = Person(classes), grouping.review(), 0, []
    while len(rounds) < 5:
        verdicts = person.judge(cards)
        judged += sum(len(images) for part in verdicts for images in part.values())
        (_, labels, cards), seconds = timed(
            lambda v=verdicts: (grouping.correct(*v), grouping.labels(), grouping.review())
        )
        rounds += [seconds] if judged >= JUDGED else []
    quality, round_ = v_measure_score(classes, labels), float(np.median(rounds))
    print(f"{'':12} a round takes {round_ * 1e3:.0f} ms; V {quality:.3f} after {judged:,} judged")
    return first, round_


def growth(*collection):
    """The tree, the codes and the labels after 1% more vectors, beside making all three anew."""
    vectors, _ = resampled(*collection)
    known = len(vectors) * 100 // 101

    def anew(shelf, images):
        return Adaptive(Collection(vectors[:images], shelf=shelf), seed=0).start(K)

    def extend(shelf, labels):
        method = Adaptive(Collection(vectors, shelf=shelf), seed=0)
        labels = np.pad(labels, (0, len(vectors) - known), constant_values=-1)
        return with_arrivals(labels, Feedback(), method, labels < 0)

    for _ in range(2):  # the first run loads the kernels
        with tempfile.TemporaryDirectory() as folder:
            shelf = SpaceCache(Path(folder), "vectors", Recipe(vectors.shape[1], {}, {}))
            labels, whole = timed(anew, shelf, known)
            _, added = timed(extend, shelf, labels)
    print(f"1% more, without describing them: {added:.2f} s, {added / whole:.0%} of {whole:.1f} s")


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--images", type=int, default=1_000_000)
    args = parser.parse_args()
    library, classes = labelled(args, "plankton")
    collection = np.array(library.vectors()), classes, args.images
    flat, tree = (in_own_process(peer, cluster, *collection) for cluster in (faiss_kmeans, betula))
    for method in ("adaptive", "constrained"):
        first, round_ = in_own_process(ours, method, *collection)
        print(f"{'':12} first clustering {tree / first:.1f}x as fast as betula-cluster")
        print(f"{'':12} a round costs {round_ / flat:.2f} of FAISS k-means")
    in_own_process(growth, *collection)
