"""One query and one feedback round at 1M x 384, beside FAISS's flat scan and its IVF index."""

import faiss
import numpy as np
from common import arguments, labelled, timed
from million import resampled

from imgrove import Library
from imgrove.experiments.exploration import play


def measure(find, queries):
    hits, seconds = zip(*(timed(find, query) for query in queries), strict=True)
    return np.array(hits), np.median(seconds) * 1e3


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--blend", action="store_true", help="mix two images in each vector")
    args = parser.parse_args()
    source, classes = labelled(args, "plankton")
    vectors, classes = resampled(np.array(source.vectors()), classes, 1_000_200)
    if args.blend:  # then no vector has a crowd of near copies
        vectors[1:] += 0.7 * vectors[:-1]
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    queries, vectors, classes = vectors[:100], vectors[200:], classes[200:]

    flat = faiss.IndexFlatL2(384)
    flat.add(vectors)
    true, scan = measure(lambda query: flat.search(query[None], 10)[1][0], queries)
    print(f"FAISS flat {scan:.1f} ms")

    def report(name, find, built):
        hits, each = measure(find, queries)
        recall = np.mean([np.isin(a, b) for a, b in zip(true, hits, strict=True)])
        print(f"{name} {each:.2f} ms, {scan / each:.0f}x, recall {recall:.3f}, build {built:.0f} s")

    library = Library.from_vectors(vectors)
    _, built = timed(library.nearest, 0)
    report("imgrove", lambda query: [hit.id for hit in library.nearest(query)], built)
    rounds = []
    for query in range(5):
        search = library.search([query])
        rounds += [timed(play, search, classes == classes[query], 1)[1] for _ in range(10)]
    each = np.median(rounds) * 1e3
    print(
        f"A feedback round {each:.0f} ms, {each / scan:.2f} scans",
        flush=True,
    )

    ivf = faiss.index_factory(384, "IVF1024,SQ8")
    _, built = timed(lambda: (ivf.train(vectors[:65536]), ivf.add(vectors)))
    for ivf.nprobe in (2, 8, 32):
        report(
            f"FAISS IVF, {ivf.nprobe} lists", lambda query: ivf.search(query[None], 10)[1][0], built
        )
