"""`imgrove.skeleton`: the skeleton of a file, a picture or some points."""

import os
from typing import Any

import numpy as np
from PIL import Image

from imgrove.base import checks
from imgrove.base.errors import InputError
from imgrove.features.strokes.skeleton import Skeleton, of_picture, of_points
from imgrove.images.decoder import decode, picture_of
from imgrove.images.picture import Picture
from imgrove.images.sources import reading

LEAST_SIDE = 768  # thin pens need more detail than features do


def skeleton(image_or_points: Any, n: float = 1.0, *, seed: int = 0) -> Skeleton:
    """Straight segments through a line drawing, as many as it needs.

    Args:
        image_or_points: A path, a Pillow image, an (h, w) or (h, w, channels) array, or (n, 2)
            points.
        n: A larger value gives fewer segments.
        seed: Fixes the random choices.
    """
    n, seed = checks.weight(n, "n"), checks.whole_number(seed, "seed")
    if isinstance(image_or_points, str | os.PathLike | Image.Image):
        return of_picture(as_picture(image_or_points), n, seed)
    try:
        array = np.asarray(image_or_points)
    except ValueError as error:
        raise InputError(f"Points must form an (n, 2) array: {error}") from error
    if array.shape in ((0,), (0, 2)):
        return of_points(np.empty((0, 2)))
    if array.ndim == 2 and array.shape[1] == 2:
        checks.vectors(array)
        return of_points(array.astype(float), n, seed)
    return of_picture(as_picture(_image_of(array)), n, seed)


def as_picture(source: Any) -> Picture:
    if isinstance(source, Image.Image):
        return picture_of(source, LEAST_SIDE)
    with reading(source) as content:
        return decode(content, LEAST_SIDE)


def _image_of(array: np.ndarray) -> Image.Image:
    fits = array.ndim == 2 or (array.ndim == 3 and array.shape[2] <= 4)
    if not (fits and array.size and array.dtype.kind in "biuf"):
        raise InputError(
            "Give a path, an image, an (h, w) or (h, w, channels) array of pixels, or (n, 2) "
            f"points, not {array.dtype} values of shape {array.shape}."
        )
    # A mask, or any type but bytes, implies no range: its own extremes are black and white.
    if array.dtype != np.uint8 or array.max() == 1:
        array = np.nan_to_num(array.astype(np.float32), posinf=0, neginf=0)
        array = ((array - array.min()) * (255 / (np.ptp(array) or 1))).round().astype(np.uint8)
    return Image.fromarray(array[..., 0] if array.shape[2:] == (1,) else array)
