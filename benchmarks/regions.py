"""Search by a box on collages of wang, and an exact top 10 on corel5k beside OpenCV's EMD."""

import tempfile
from pathlib import Path

import cv2
import numpy as np
from common import arguments, labelled, timed
from PIL import Image

from imgrove import Library
from imgrove.features.regions.space import Regions

COLLAGES, QUARTER = 250, (256, 192)


def draw_collages(folder, library, classes, rng):
    """Each photograph is used at most once. Returns the four classes of each collage."""
    left = {kind: list(rng.permutation(np.flatnonzero(classes == kind))) for kind in set(classes)}
    contents = []
    for number in range(COLLAGES):
        kinds = rng.permutation(sorted(left, key=lambda k: rng.random() * 3 - len(left[k]))[:4])
        if not all(left[kind] for kind in kinds):
            break
        collage = Image.new("RGB", (2 * QUARTER[0], 2 * QUARTER[1]))
        for place, kind in enumerate(kinds):
            photograph = Image.open(library.paths(left[kind].pop())[0]).resize(QUARTER)
            collage.paste(photograph, (place % 2 * QUARTER[0], place // 2 * QUARTER[1]))
        collage.save(folder / f"{number:03}.jpg", quality=92)
        contents.append(kinds)
    return np.array(contents)


def boxes(args):
    with tempfile.TemporaryDirectory() as folder:
        kinds = draw_collages(Path(folder), *labelled(args, "wang"), np.random.default_rng(0))
        library = Library.open(folder, Path(folder) / ".store")
        library.update(["dinov2-small", "parts"], progress=False)
        for using, boxed in [("parts", True), ("dinov2-small", True), ("dinov2-small", False)]:
            found, placed = [], []
            for image, own in enumerate(kinds):
                place = image % 4
                box = (place % 2 / 2, place // 2 / 2, 0.5, 0.5) if boxed else None
                for hit in library.nearest(image, 10, using, box):
                    found.append(own[place] in kinds[hit.id])
                    if hit.region and found[-1]:
                        x, y, width, height = hit.region
                        quarter = (x + width / 2 > 0.5) + 2 * (y + height / 2 > 0.5)
                        placed.append(kinds[hit.id, quarter] == own[place])
            where = f", region in the right quarter {np.mean(placed):.3f}" if placed else ""
            print(f"{using}, box {boxed}: precision at 10 {np.mean(found):.3f}{where}", flush=True)


def opencv_top(signatures, query, shares):
    each = np.array(
        [[cv2.EMD(kind[query], other, cv2.DIST_L2)[0] for other in kind] for kind in signatures]
    )
    each = (each - each.min(axis=1, keepdims=True)) / np.ptp(each, axis=1, keepdims=True)
    return [image for image in np.argsort(shares @ each, kind="stable")[:11] if image != query]


def speed(args, queries=15):
    library, _ = labelled(args, "corel5k")
    library.update(["regions"])
    signatures = [
        [np.c_[weights, points][weights > 0] for points, weights in zip(*sets, strict=True)]
        for sets in Regions().unpack(library._contents.collection("regions").sets)
    ]
    library.nearest(0, using="regions")
    ours = theirs = same = 0
    for query in np.random.default_rng(0).choice(len(library), queries, replace=False):
        hits, seconds = timed(library.nearest, query, 10, "regions")
        expected, others = timed(opencv_top, signatures, query, Regions.matching.shares)
        ours, theirs, same = (
            ours + seconds,
            theirs + others,
            same + ([h.id for h in hits] == expected),
        )
    print(
        f"top 10: imgrove {1e3 * ours / queries:.1f} ms, OpenCV {1e3 * theirs / queries:.0f} ms, "
        f"{theirs / ours:.0f}x; the same hits in the same order for {same} of {queries} queries"
    )


if __name__ == "__main__":
    args = arguments(__doc__).parse_args()
    boxes(args)
    speed(args)
