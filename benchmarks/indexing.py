"""Indexing beside two fp32 pipelines: speed and memory on wang, and precision on corel5k."""

import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from common import arguments, in_own_process, labelled, memory_gb, timed
from PIL import Image

from imgrove import Library
from imgrove.base.threads import core_count
from imgrove.features.dinov2 import MODEL


def onnx_fp32(files):
    """The strongest such pipeline found: imgrove's own fused graph, and one call on each core."""
    from imgrove.features.dinov2_graph import assemble
    from imgrove.features.runtime import open_graph

    graph = assemble(MODEL.weights(), 16, {}, "float32")

    def run():
        session = open_graph(graph)

        def embed(file):
            image = Image.open(file).convert("RGB").resize((224, 224), Image.Resampling.BICUBIC)
            patches = np.asarray(image).reshape(16, 14, 16, 42).swapaxes(1, 2).reshape(1, 256, -1)
            return session.run(None, {"patches": patches})[0].ravel()

        with ThreadPoolExecutor(core_count()) as pool:
            return np.array(list(pool.map(embed, files)))

    return timed(run)


def transformers_recipe(files):
    """The model card's recipe, in batches of 16. Loading is not timed."""
    import torch
    from transformers import AutoImageProcessor, AutoModel

    processor = AutoImageProcessor.from_pretrained(MODEL.repository, revision=MODEL.revision)
    model = AutoModel.from_pretrained(MODEL.repository, revision=MODEL.revision)

    @torch.inference_mode()
    def run():
        for start in range(0, len(files), 16):
            images = [Image.open(file).convert("RGB") for file in files[start : start + 16]]
            model(**processor(images, return_tensors="pt"))

    return timed(run)[1]


def ours(folder):
    """From files to store, with hashing, thumbnails and opening the model."""
    with tempfile.TemporaryDirectory() as store:
        _, seconds = timed(lambda: Library.open(folder, store).update(progress=False))
        again, unchanged = timed(lambda: Library.open(folder, store).update(progress=False))
    return seconds, memory_gb(), again.read, unchanged


def precision_at_10(vectors, classes):
    vectors = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    similarities = vectors @ vectors.T
    np.fill_diagonal(similarities, -np.inf)
    return np.mean(classes[np.argpartition(-similarities, 10)[:, :10]] == classes[:, None])


def one_percent_more(files):
    """Indexing and placing a hundredth more files, beside indexing and clustering the others."""
    with tempfile.TemporaryDirectory() as folder:
        library, late = Library.open(folder, Path(folder) / ".store"), files[::101]

        def add(more, sort):
            for file in more:
                shutil.copy(file, folder)
            return timed(lambda: (library.update(progress=False), sort()))[1]

        whole = add(set(files) - set(late), lambda: library.cluster(10))
        added = add(late, lambda: library.grouping().labels())
    print(f"1% more files: {added:.2f} s, {added / whole:.1%} of {whole:.0f} s")


def unusual_sizes(files):
    for size, kind, count in ((6000, 4000), "jpg", 60), ((16, 16), "png", 300):
        with tempfile.TemporaryDirectory() as folder:
            made = [Path(folder) / f"{place}.{kind}" for place in range(count)]
            for file, target in zip(files[::3], made, strict=False):
                Image.open(file).resize(size).save(target)
            own, peer = in_own_process(ours, folder)[0], in_own_process(onnx_fp32, made)[1]
            print(f"{size} {kind}: {count / own:.1f} images a second, {peer / own:.2f}x ONNX fp32")


if __name__ == "__main__":
    args = arguments(__doc__).parse_args()
    corel, classes = labelled(args, "corel5k")
    files = sorted((args.data / "wang").glob("*/*"))
    seconds, memory, reads, unchanged = in_own_process(ours, args.data / "wang")
    onnx = in_own_process(onnx_fp32, files)[1]
    print(f"imgrove      {len(files) / seconds:5.1f} images a second, peak {memory:.2f} GB")
    for name, peer in (
        ("ONNX fp32", onnx),
        ("transformers", in_own_process(transformers_recipe, files)),
    ):
        print(f"{name:12} {len(files) / peer:5.1f} images a second: imgrove {peer / seconds:.2f}x")
    print(f"An unchanged folder: {reads:.0f} files read, {unchanged * 1e3:.0f} ms")
    unusual_sizes(files)
    one_percent_more(files)
    print(f"Precision at 10 on corel5k: imgrove {precision_at_10(corel.vectors(), classes):.4f}")
    exact, _ = onnx_fp32([corel.paths(image)[0] for image in corel.ids])
    print(f"ONNX fp32 {precision_at_10(exact, classes):.4f}")
