"""A picture's two weighted sets: the moments of its colour regions, and of its texture regions."""

import cv2
import numpy as np
from PIL import Image

from imgrove.base.arrays import Floats, Ints
from imgrove.features.geometry import with_area
from imgrove.features.regions.glcm import window_owners, window_statistics

SEGMENTED_SIDE = 150  # of a square with the same area; textures are measured at twice this


def colours_of(pixels: Image.Image, conversion: int | None = cv2.COLOR_RGB2Luv) -> Floats:
    """(h, w, 3) at the size that is segmented."""
    rgb = np.asarray(with_area(pixels, SEGMENTED_SIDE), np.float32) / 255
    return rgb if conversion is None else np.asarray(cv2.cvtColor(rgb, conversion), np.float32)


def colour_set(colours: Floats, labels: Ints) -> tuple[Floats, Floats]:
    """(regions, 6) means and deviations of the channels, and each region's share of the area."""
    return _moments(colours.reshape(-1, 3), labels.ravel()), _shares(labels)


def texture_set(pixels: Image.Image, labels: Ints) -> tuple[Floats, Floats]:
    """(regions, 8) over the windows wholly inside each region, and its share of the area.

    A region too thin for any takes the windows centred in it, or else those of the picture.
    """
    height, width = labels.shape
    grey = pixels.convert("L").resize((2 * width, 2 * height), Image.Resampling.BILINEAR)
    values = window_statistics(np.asarray(grey)).reshape(-1, 4)
    holder, middle = (a.ravel() for a in window_owners(labels.repeat(2, 0).repeat(2, 1)))
    owner = np.where(np.isin(middle, holder), holder, middle)
    rows, owner = np.flatnonzero(owner >= 0), owner[owner >= 0]
    for region in np.setdiff1d(np.arange(labels.max() + 1), owner):
        rows, owner = np.r_[rows, : len(values)], np.r_[owner, [region] * len(values)]
    return _moments(values[rows], owner), _shares(labels)


def _moments(values: Floats, labels: Ints) -> Floats:
    counts, columns = np.bincount(labels), values.T.astype(float)
    means = np.array([np.bincount(labels, column) for column in columns]) / counts
    squares = np.array([np.bincount(labels, column**2) for column in columns]) / counts
    return np.concatenate([means, np.sqrt((squares - means**2).clip(0))]).T


def _shares(labels: Ints) -> Floats:
    return np.bincount(labels.ravel()) / labels.size
