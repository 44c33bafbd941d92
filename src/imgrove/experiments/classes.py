"""The classes of a folder that has one subfolder for each."""

from collections.abc import Callable

import numpy as np

from imgrove.base.arrays import Ints
from imgrove.base.errors import InputError
from imgrove.images.picture import Picture
from imgrove.library import Library
from imgrove.store import access
from imgrove.store.contents import Contents


def folder_classes(library: Library) -> tuple[Ints, Ints]:
    """The images in subfolders, and each image's class: its parent folder, or else -1."""
    root = library.folder
    parents = [
        next((str(path.parent) for path in library.paths(image) if path.parent != root), "")
        for image in library.ids
    ]
    names, classes = np.unique(["", *parents], return_inverse=True)
    if len(names) < 3:
        raise InputError("An experiment needs a folder with one subfolder for each class.")
    return np.flatnonzero(classes[1:]), classes[1:] - 1


def contents_of(library: Library) -> Contents:
    """The experiments run methods on bare arrays, which the public API does not hand out."""
    return access.load(library.store)


def pictures(library: Library, images: Ints) -> Callable[[int], Picture]:
    """Decodes the image at a place in `images`."""
    contents = contents_of(library)
    return lambda place: contents.picture(int(images[place]))
