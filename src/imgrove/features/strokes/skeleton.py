"""The skeleton of a picture or of a set of points."""

from typing import NamedTuple

import numpy as np
from PIL import Image
from scipy.ndimage import binary_closing
from scipy.spatial import KDTree

from imgrove.base.arrays import Bools, Floats, Ints
from imgrove.features.strokes.identification import identify_frames
from imgrove.features.strokes.ink import FAINT, centre_points, is_slender
from imgrove.features.strokes.joins import joins_of, splines_of
from imgrove.images.picture import Picture

MAX_POINTS = 50_000  # more are pooled on a grid
STRAY = 4  # times the usual distance to a third neighbour
RUN, THIN = 9, 0.25  # so many sparse points are a line if their width is this share of their length
FEW_POINTS = 20  # too few to tell speckle, or a filled shape


class Skeleton(NamedTuple):
    """Coordinates are the input's. In a picture, x is the column and y the row."""

    segments: Floats  # (m, 2, 2) the two ends of each; they coincide in a dot
    joins: Ints  # (j, 2) pairs of segments that meet
    points: Floats  # (p, 2) those given, or those along the middle of a picture's ink
    labels: Ints  # (p,) each point's segment, or -1 for speckle
    line_like: bool  # False for a photograph or a filled shape, whose segments mean little

    def splines(self) -> list[Floats]:
        """Smooth curves through the segments, each as (pieces, 4, 2) cubic Bézier controls."""
        return splines_of(self.segments, self.joins)

    def curves(self, steps: int = 8) -> list[Floats]:
        """The splines as (points, 2) lines, with so many `steps` along each piece."""
        t = np.linspace(0, 1, steps + 1)[:, None]
        mix = np.hstack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3])
        return [(mix @ pieces).reshape(-1, 2) for pieces in self.splines()]


def of_picture(picture: Picture, n: float = 1.0, seed: int = 0) -> Skeleton:
    points, origin, scale, line_like = centre_points(_grey(picture.pixels))
    reduction = np.divide(picture.size, picture.pixels.size)
    frames, labels = _frames(points, n, seed)
    segments, points = (
        (origin + places * scale) * reduction - 0.5 for places in (_segments(frames), points)
    )
    return Skeleton(segments, joins_of(frames), points, labels, line_like)


def of_points(points: Floats, n: float = 1.0, seed: int = 0) -> Skeleton:
    """The result does not depend on the points' order, and follows their position and size."""
    origin = points.min(axis=0, initial=np.inf)
    size = float((points - origin).max(initial=0)) or 1.0
    unit, inverse = np.unique(((points - origin) / size).round(12), axis=0, return_inverse=True)
    kept, line_like = np.ones(len(unit), bool), True
    if len(unit) > FEW_POINTS:
        third = KDTree(unit).query(unit, [4])[0].ravel()
        kept = third <= STRAY * np.quantile(third, 0.9)
        kept[~kept] = _in_lines(unit[~kept], third[~kept])
        cells = (unit[kept] / max(2 * np.median(third), 1 / 256)).astype(int)
        mask = np.zeros(cells.max(axis=0) + 3, bool)
        mask[tuple(cells.T + 1)] = True
        line_like = is_slender(mask, binary_closing(mask))
    frames, frame_of = _frames(unit[kept], n, seed)
    labels = np.full(len(unit), -1)
    labels[kept] = frame_of
    segments = _segments(frames) * size + origin
    return Skeleton(segments, joins_of(frames), points, labels[inverse], line_like)


def _grey(image: Image.Image) -> Ints:
    """Luminance, or one channel where ink and paper differ mostly in hue."""
    grey = np.asarray(image.convert("L"))
    if grey.max() == 1:  # a mask
        return grey * 255
    if (contrast := int(np.ptp(grey))) >= 128:  # no channel can double that
        return grey
    channel = max(map(np.asarray, image.split()), key=np.ptp)
    return channel if np.ptp(channel) > 2 * contrast + FAINT else grey


def _in_lines(points: Floats, spacing: Floats) -> Bools:
    """Which sparse points line up with neighbours of like spacing, as speckle does not."""
    lined = np.zeros(len(points), bool)
    if len(points) >= RUN:
        runs: Ints = KDTree(points).query(points, RUN)[1]
        centred = points[runs] - points[runs].mean(axis=1, keepdims=True)
        length, width = np.linalg.svd(centred, compute_uv=False).T
        even = spacing[runs] <= STRAY * np.median(spacing[runs], axis=1, keepdims=True)
        lined[runs[even & (width < THIN * length)[:, None]]] = True
    return lined


def _frames(points: Floats, n: float, seed: int) -> tuple[Floats, Ints]:
    pooled, cell_of, cells = points, np.arange(len(points)), 4096.0
    while len(pooled) > MAX_POINTS:
        x, y = (points * cells / points.max()).astype(np.int64).T
        cell_of, cells = np.unique(x << 32 | y, return_inverse=True)[1], cells / 1.5
        pooled = np.array([np.bincount(cell_of, axis) for axis in points.T], float).T
        pooled /= np.bincount(cell_of)[:, None]
    frames, labels = identify_frames(pooled, n, seed)
    return frames, labels[cell_of]


def _segments(frames: Floats) -> Floats:
    return frames[:, :4].reshape(-1, 2, 2)
