"""A library's copies, and which of them to leave out when they are collapsed."""

import io

import numpy as np
from PIL import Image

from imgrove.arrays import Bools, Ints
from imgrove.contents import Contents
from imgrove.retrieval.alignment import SIDE
from imgrove.retrieval.copies import Copies


def duplicate_groups(contents: Contents) -> list[list[int]]:
    """Each group has its largest image first. A group of one is an image with several files."""
    catalogue, groups = contents.store.catalogue, _groups(contents).copy()
    alone = np.union1d(contents.absent, contents.collection(contents.space_name(None)).lacking)
    groups[alone] = len(groups) + np.arange(len(alone))
    wanted = np.bincount(groups)[groups] > 1
    wanted[[image for image in catalogue.repeated_images() if image < len(groups)]] = True

    def pixels(image: int) -> int:
        return row.width * row.height if (row := catalogue.image(image)) else 0

    found: dict[int, list[int]] = {}
    for image in np.flatnonzero(wanted).tolist():
        found.setdefault(int(groups[image]), []).append(image)
    return [sorted(images, key=pixels, reverse=True) for images in found.values()]


def redundant(contents: Contents, settled: list[int] | Ints, hidden: Bools) -> Bools:
    """`hidden`, every copy of a `settled` image, and all but the first open copy of any other."""
    groups = _groups(contents)
    hidden = hidden | np.isin(groups, groups[np.array(settled, int)])
    for group in contents.kept("duplicates", lambda: duplicate_groups(contents)):
        hidden[[image for image in group if not hidden[image]][1:]] = True
    return hidden


def _groups(contents: Contents) -> Ints:
    def pictures(images: Ints) -> Ints:
        result = np.zeros((len(images), SIDE, SIDE, 3), np.uint8)
        for row, image in enumerate(images.tolist()):
            if jpeg := contents.store.thumbnails.read(image):
                picture = Image.open(io.BytesIO(jpeg))
                result[row] = np.asarray(picture.resize((SIDE, SIDE), Image.Resampling.BILINEAR))
        return result

    collection = contents.collection(contents.space_name(None))
    return collection.derived(
        "copies", Copies, lambda _: Copies.of(collection, pictures if contents.folder else None)
    ).groups
