"""Strokes beside the modified Hausdorff distance and the default embedding, and pen traces."""

import numpy as np
from common import arguments, labelled
from PIL import Image
from scipy import ndimage, sparse
from scipy.spatial import KDTree
from skimage.filters import threshold_otsu
from sklearn.metrics import v_measure_score

from imgrove import Library, skeleton
from imgrove.features import DEFAULT_SPACE


def hausdorff_neighbours(files, side=105):
    """As in Omniglot's own baseline: on ink pixels, centred, the larger of both mean distances."""
    inks, fields = [], []
    for file in files:
        grey = np.asarray(Image.open(file).convert("L").resize((side, side), Image.Resampling.BOX))
        ink = np.argwhere(grey <= threshold_otsu(grey))
        mask = np.zeros((2 * side, 2 * side), bool)
        mask[tuple(np.rint(ink - ink.mean(axis=0) + side).astype(int).T)] = True
        inks.append(sparse.csr_array(mask.reshape(1, -1) / mask.sum()))
        fields.append(ndimage.distance_transform_edt(~mask).ravel().astype(np.float32))
    gaps = sparse.vstack(inks) @ np.array(fields).T
    return (np.maximum(gaps, gaps.T) + np.diag(np.full(len(files), np.inf))).argmin(axis=1)


def alphabet(library, images, classes):
    """Errors of the nearest neighbour, then V-measures."""
    files = [library.paths(image)[0] for image in images]
    place = {image: row for row, image in enumerate(images)}
    errors, scores = [], []
    for using in ("strokes", DEFAULT_SPACE):
        nearest = []
        for image in images:
            k = 4
            while not (hits := [h.id for h in library.nearest(image, k, using) if h.id in place]):
                k *= 8
            nearest.append(place[hits[0]])
        errors.append(np.mean(classes[nearest] != classes))
        own = Library.from_vectors(library.vectors(using)[images])
        scores.append(v_measure_score(classes, own.cluster(len(set(classes))).labels()))
    return [*errors, np.mean(classes[hausdorff_neighbours(files)] != classes), *scores]


def traces(files, speckle):
    """Mean distances from the skeletons to the pen traces, and back."""
    rng, gaps = np.random.default_rng(0), []
    for file in files:
        paper = np.asarray(Image.open(file).convert("L")) > 127
        found = skeleton(paper ^ (rng.random(paper.shape) < speckle)).segments
        strokes = file.with_suffix(".txt").read_text().replace("START", "").split("BREAK")
        paths = [
            np.loadtxt(s.split(), delimiter=",", ndmin=2)[:, :2] * (1, -1)
            for s in strokes
            if s.strip()
        ]
        pen = np.concatenate([np.stack([p, np.vstack([p[1:], p[-1:]])], axis=1) for p in paths])
        ours, theirs = dense(found), dense(pen)
        gaps.append([KDTree(theirs).query(ours)[0].mean(), KDTree(ours).query(theirs)[0].mean()])
    return np.mean(gaps, axis=0)


def dense(segments):
    return np.concatenate(
        [np.linspace(a, b, 1 + int(4 * np.linalg.norm(b - a))) for a, b in segments]
    )


def main():
    args = arguments(__doc__).parse_args()
    print("error of strokes, embedding, Hausdorff; V of strokes, embedding")
    for name in ("omniglot", "thai_consonants"):
        library, _ = labelled(args, name)
        library.update(["strokes"])
        paths = [library.paths(image)[0] for image in library.ids]
        classes = np.unique([str(path.parent) for path in paths], return_inverse=True)[1]
        alphabets, rows = np.array([path.parent.name.rpartition("__")[0] for path in paths]), []
        for own in np.unique(alphabets):
            rows.append(
                alphabet(library, images := np.flatnonzero(alphabets == own), classes[images])
            )
            print(f"{own:24}", np.round(rows[-1], 3), flush=True)
        print(f"{'mean':24}", np.mean(rows, axis=0).round(3))
        for speckle in (0, 0.02) if name == "omniglot" else ():
            print(
                f"speckle {speckle}: to the traces and back, px",
                traces(paths[::5], speckle).round(2),
            )


if __name__ == "__main__":
    main()
