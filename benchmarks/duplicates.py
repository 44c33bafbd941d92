"""Near-duplicate precision and recall on copies derived from corel5k, beside a cosine threshold."""

import shutil
from itertools import combinations

import numpy as np
from common import arguments, timed
from PIL import Image

from imgrove import Library
from imgrove.search.copies.groups import CACHE_NAME

ORIGINALS = 500  # each gets two copies; the other photographs are there to be confused with


def derive(image, rng):
    """Resized, recompressed, cropped by up to 8% at each edge, or all of these."""
    kind = rng.integers(4)
    if kind in (0, 3):
        left, top, right, bottom = rng.uniform(0, 0.08, 4)
        image = image.crop(
            np.rint([left, top, 1 - right, 1 - bottom] * np.tile(image.size, 2)).tolist()
        )
    if kind in (1, 3):
        image = image.resize(
            np.rint(np.array(image.size) * rng.uniform(0.5, 1.5)).astype(int).tolist()
        )
    return image, int(rng.integers(30, 70)) if kind >= 2 else 90


def build(source, folder):
    rng, files = np.random.default_rng(0), sorted(source.glob("*/*"))
    folder.mkdir(parents=True)
    for number, file in enumerate(files):
        shutil.copy(file, folder / f"{number}-original.jpg")
    for number in rng.choice(len(files), ORIGINALS, replace=False):
        for copy in range(2):
            image, quality = derive(Image.open(files[number]).convert("RGB"), rng)
            image.save(folder / f"{number}-{copy}.jpg", quality=quality)


def score(found, true):
    return len(found & true) / max(len(found), 1), len(found & true) / len(true)


if __name__ == "__main__":
    args = arguments(__doc__).parse_args()
    if not (folder := args.work / "copies-images").exists():
        build(args.data / "corel5k", folder)
    library = Library.open(folder, args.work / "copies")
    library.update()
    sources = np.array([int(library.paths(i)[0].name.split("-")[0]) for i in library.ids])
    true = {pair for s in set(sources) for pair in combinations(np.flatnonzero(sources == s), 2)}
    for cached in library.store.glob(f"cache/*/{CACHE_NAME}.npz"):
        cached.unlink()
    groups, seconds = timed(library.duplicates)
    precision, recall = score({pair for g in groups for pair in combinations(sorted(g), 2)}, true)
    print(
        f"imgrove: precision {precision:.3f}, recall {recall:.3f} "
        f"of {len(true)} pairs, {seconds:.1f} s"
    )
    cosines = np.triu(library.vectors() @ library.vectors().T, 1)
    trials = [
        score(set(map(tuple, np.argwhere(cosines > t))), true) for t in np.arange(0.8, 1, 0.01)
    ]
    print("best cosine threshold: precision {:.3f}, recall {:.3f}".format(*max(trials, key=min)))
