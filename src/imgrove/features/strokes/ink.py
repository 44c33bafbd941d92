"""Finds the ink on a scan, and the points along the middle of its strokes."""

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from imgrove.base.arrays import Bools, Floats, Numbers
from imgrove.features.strokes.thinning import centre_line

MAX_SIDE = 1536
FAINT = 14  # grey levels: a weaker mark is no ink
CLUTTER = 0.15  # of the ink's strength: nine tenths of plain paper vary by less
# The working size: a thick pen is reduced to PEN pixels, but a drawing spans LEAST_EXTENT.
PEN, LEAST_EXTENT, MAX_ENLARGEMENT = 3.0, 96, 4
ROUGH_EXTENT = 160  # for what is no line drawing
SLENDER = 2.5  # the least area of line-like ink, in squares of its greatest width
# A part wider than BULGE pens and BODY of the extent is a body, unless the ink's area is
# OUTWEIGHED squares of its width: then it is a blot on a drawing.
BULGE, BODY, OUTWEIGHED = 4, 1 / 16, 12
PAGE = 0.8  # of a picture: more light than a disc can cover is a page, whatever its margin
GRID = 24  # samples each way, to fit the light to


class Ink(NamedTuple):
    points: Floats  # (n, 2) x and y, in pixels of the working size
    origin: Floats  # (2,) from the picture's corner, in its own pixels
    scale: Floats  # (2,) pixels of the picture in one of the working size
    line_like: bool


def centre_points(grey: Numbers) -> Ink:
    """From an (h, w) picture. Thick and thin pens give the same points, one pixel apart."""
    shape = np.array(grey.shape[::-1])
    grey = _shrunk(grey, MAX_SIDE / shape.max()).astype(np.float32)
    strength = _departure_from_paper(grey)
    mask, width, line_like = _ink(strength)
    if mask.any() and not line_like:  # perhaps a sharp shadow was taken for ink
        retried = _ink(_narrow_marks(grey), blots=False)
        if retried[2] and _are_strokes(retried[0], mask):
            mask, width, line_like = retried
    if not mask.any():
        return Ink(np.empty((0, 2)), np.zeros(2), np.ones(2), True)
    left, top, *extent = cv2.boundingRect(mask.view(np.uint8))
    mask = mask[top : top + extent[1], left : left + extent[0]]
    factor = max(PEN / width, min(LEAST_EXTENT / max(extent), MAX_ENLARGEMENT))
    factor = min(
        factor, max(1, LEAST_EXTENT / max(extent)) if line_like else ROUGH_EXTENT / max(extent)
    )
    size = np.maximum(np.rint(np.multiply(extent, factor)), 1).astype(int)
    blend = cv2.INTER_AREA if factor < 1 else cv2.INTER_LINEAR
    cover = cv2.resize(mask.astype(np.float32), size.tolist(), interpolation=blend)
    cover = cv2.GaussianBlur(cover, (5, 5), min(width * factor, 4) / 4)  # or each bump grows a spur
    points = np.argwhere(centre_line(cover > min(0.4, width * factor / 4)))[:, ::-1] + 0.5
    pixel = shape / grey.shape[::-1]
    return Ink(points, pixel * (left, top), pixel * extent / size, line_like)


def _shrunk(values: Numbers, factor: float) -> Numbers:
    size = [max(1, round(side * factor)) for side in values.shape[::-1]]
    return values if factor > 0.9 else cv2.resize(values, size, interpolation=cv2.INTER_AREA)


def _departure_from_paper(grey: Numbers) -> Floats:
    """Positive on ink, dark or light. The paper is a smooth surface that fits most samples."""
    samples = cv2.resize(grey, (GRID, GRID), interpolation=cv2.INTER_NEAREST_EXACT).ravel()
    if (margin := _margin(grey, samples)) is not None:
        return grey - margin if samples.mean() > margin else margin - grey
    terms, paper = _cubic_terms(), np.full(GRID * GRID, np.median(samples))
    for _ in range(3):
        errors = np.abs(samples - paper)
        kept = errors <= 3 * _quantile(errors, 0.5) + 1
        on_paper = terms[kept]
        paper = terms @ np.linalg.solve(
            on_paper.T @ on_paper + 1e-6 * np.eye(10), on_paper.T @ samples[kept]
        )
    light = paper.clip(samples.min(), samples.max()).reshape(GRID, GRID).astype(np.float32)
    return _towards_ink(grey, cv2.resize(light, grey.shape[::-1]))


def _margin(grey: Numbers, samples: Numbers) -> float | None:
    """The paper's level if it shows along the border, around ink that covers most samples."""
    border = _border(grey)
    level, usual = _quantile(border, 0.5), _quantile(samples, 0.5)
    if abs(usual - level) <= FAINT + 6 * _quantile(np.abs(border - level), 0.5):
        return None
    # A dark border may as well be a frame, or a letter that is cropped to its ink.
    half = (level + usual) / 2
    surrounds = (border < half).mean() > 0.9 and (samples > half).mean() < PAGE
    if level < usual and not surrounds:
        return None
    alike = (grey > half) == (level > half)
    parts: Numbers = cv2.connectedComponents(alike.view(np.uint8))[1]
    enclosed = _without_specks(alike & ~np.isin(parts, _border(parts)), 4, 8)
    return None if is_slender(enclosed, enclosed) else level  # writing shows a page on a desk


def _narrow_marks(grey: Numbers) -> Floats:
    """Against a local median, which follows the edge of a shadow but not a stroke."""
    small = _shrunk(grey, 512 / max(grey.shape)).astype(np.uint8)
    paper = cv2.medianBlur(small, max(small.shape) // 16 * 2 + 3).astype(np.float32)
    return _towards_ink(grey, cv2.resize(paper, grey.shape[::-1]))


def _are_strokes(marks: Bools, shadow: Bools) -> bool:
    """Rather than its edges or, as a shadow comes from outside the picture, a shape's limbs."""
    no_strokes = _rim(shadow) if _border(shadow).any() else _rim(shadow) | shadow
    return bool((marks & ~no_strokes).sum() > marks.sum() / 2)


def _border(values: Numbers | Bools) -> Numbers:
    return np.concatenate([values[0], values[-1], values[:, 0], values[:, -1]])


def _rim(mask: Bools) -> Bools:
    """Along the edges of the wide parts, where a median leaves slivers that are no strokes."""
    brush = np.ones((max(mask.shape) // 32 * 2 + 3,) * 2, np.uint8)
    wide = cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_OPEN, brush)
    return cv2.morphologyEx(wide, cv2.MORPH_GRADIENT, brush) > 0


def _towards_ink(grey: Numbers, paper: Numbers) -> Floats:
    gaps = grey - paper
    if np.vdot(gaps * gaps, gaps) > 0:
        return gaps
    return gaps * (-paper.mean() / paper.clip(paper.mean() / 4 + 1e-3))  # dim light dims ink too


@cache
def _cubic_terms() -> Floats:
    y, x = np.mgrid[-1 : 1 : GRID * 1j, -1 : 1 : GRID * 1j].reshape(2, -1)
    return np.array([x**a * y**b for a in range(4) for b in range(4 - a)]).T


def _ink(strength: Floats, *, blots: bool = True) -> tuple[Bools, float, bool]:
    """The mask without its speckle, the pen's width, and whether this is a line drawing."""
    step = 1 + int(np.sqrt(strength.size) / 64)
    noise = 1.48 * _quantile(np.abs(strength[::step, ::step]), 0.5)
    marks = strength[strength > max(FAINT, min(5 * noise, strength.max() / 2))]
    if not marks.size:
        return strength > np.inf, 0.0, True
    peak = _quantile(marks, 0.8)
    mask, width = _despeckled(strength > max(FAINT / 2, peak / 2, min(3 * noise, 0.8 * peak)))
    if not mask.any():
        return mask, 0.0, True
    paper = cv2.dilate(mask.view(np.uint8), np.ones((3, 3), np.uint8))[::step, ::step] == 0
    plain = (
        paper.mean() > 0.3
        and _quantile(np.abs(strength[::step, ::step][paper]), 0.9) < CLUTTER * peak
    )
    if not plain:
        return mask, width, False
    widest = _greatest_width(mask | (strength > CLUTTER * peak))  # highlights break no shape up
    least = SLENDER
    if widest > BULGE * width:
        if not blots:  # a local median leaves uneven patches of any texture
            return mask, width, False
        if widest > BODY * max(cv2.boundingRect(mask.view(np.uint8))[2:]):
            least = OUTWEIGHED
    return mask, width, bool(np.count_nonzero(mask) > least * widest**2)


def is_slender(mask: Bools, shaded: Bools) -> bool:
    """Widths are taken in `shaded`, so that the holes in a filled shape do not break it up."""
    return bool(np.count_nonzero(mask) > SLENDER * _greatest_width(mask | shaded) ** 2)


def _greatest_width(mask: Bools) -> float:
    depth = cv2.distanceTransform(np.pad(mask, 1).view(np.uint8), cv2.DIST_L2, 3).max()
    return float(2 * depth - 1)


def _despeckled(mask: Bools) -> tuple[Bools, float]:
    """Drops marks, and fills holes, that are smaller than the pen could make."""
    mask = _without_specks(mask, 4, 8)
    if not mask.any():
        return mask, 0.0
    mask = ~_without_specks(~mask, 3, 4)
    edge = np.count_nonzero(mask[1:] != mask[:-1]) + np.count_nonzero(mask[:, 1:] != mask[:, :-1])
    width = 2 * np.count_nonzero(mask) / max(0.8 * edge, 1)  # steps overstate a border's length
    return _without_specks(mask, min(width**2 / 2, np.count_nonzero(mask) / 50), 8), width


def _without_specks(mask: Bools, least: float, connectivity: int) -> Bools:
    _, found = cv2.connectedComponents(mask.view(np.uint8), connectivity=connectivity)
    parts = np.asarray(found, np.int32)
    return mask & (np.bincount(parts.ravel()) >= least)[parts]


def _quantile(values: Numbers, share: float) -> float:
    rank = int(share * values.size)
    return float(np.partition(values, rank, axis=None)[rank])
