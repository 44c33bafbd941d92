"""Indexing on a GPU beside the same machine's processors, and searching a mix of their vectors."""

import os
import tempfile

import numpy as np
from common import arguments, in_own_process, timed

from imgrove import Library


def indexed(folder, device, spaces):
    os.environ["IMGROVE_DEVICE"] = device
    from imgrove.features.runtime import has_gpu

    assert has_gpu() == (device == "gpu"), "ONNX Runtime has no GPU here"
    for _ in range(2):  # the first run loads the model
        with tempfile.TemporaryDirectory() as store:
            library = Library.open(folder, store)
            _, seconds = timed(library.update, spaces, progress=False)
            classes = [library.paths(image)[0].parent.name for image in library.ids]
            vectors = [library.vectors(space).copy() for space in spaces]
    print(f"{device}, {'+'.join(spaces)}: {len(classes) / seconds:,.0f} images/s", flush=True)
    return vectors, np.array(classes)


def precision(vectors, classes):
    nearest = np.argsort(-vectors[:2000] @ vectors.T, axis=1)[:, 1:11]
    return np.mean(classes[nearest] == classes[:2000, None])


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--collection", default="corel5k")
    args = parser.parse_args()
    for spaces in (["dinov2-small"], ["dinov2-small", "parts"]):
        runs = [
            in_own_process(indexed, args.data / args.collection, d, spaces) for d in ("cpu", "gpu")
        ]
        cpu, gpu, classes = runs[0][0][-1], runs[1][0][-1], runs[0][1]
        mixed = np.where(np.arange(len(cpu))[:, None] % 2, cpu, gpu)
        cosines = (cpu * gpu).sum(axis=1)
        print(
            f"{spaces[-1]}: cosine {cosines.mean():.4f}, at worst {cosines.min():.3f}; precision "
            "at 10 of cpu, gpu, half each:",
            *(f"{precision(own, classes):.4f}" for own in (cpu, gpu, mixed)),
        )
