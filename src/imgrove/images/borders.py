"""The borders of an image's regions, as lines to draw over it."""

import cv2
import numpy as np

from imgrove.arrays import Floats, Ints

FINE = 600  # contours follow pixel centres, so coarse labels are first enlarged to about this


def borders(labels: Ints) -> list[Floats]:
    """Closed (points, 2) lines, in fractions of the width and the height."""
    scale = max(1, FINE // max(labels.shape))
    labels, lines = labels.repeat(scale, 0).repeat(scale, 1), []
    for region in range(labels.max() + 1):
        mask = (labels == region).view(np.uint8)
        for contour in cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
            lines.append((np.concatenate([contour, contour[:1]])[:, 0] + 0.5) / labels.shape[::-1])
    return lines
