"""Feature space `classic`: the global descriptor of Lai's thesis, section 3.5.1."""

import cv2
import numpy as np
from PIL import Image

from imgrove.features.gabor import gabor_responses
from imgrove.features.protocol import Description, Recipe, WithoutModel
from imgrove.images.picture import Picture

SIDE, BINS = 80, 16
FREQUENCIES = tuple(0.4 / 1.6**step for step in range(6))
HU_DEGREES = np.array([1, 2, 2, 2, 4, 3, 4])  # each is a polynomial in the normalised moments


class Classic(WithoutModel):
    """16 bins of each of R, G and B; 24 Gabor means and 24 deviations; Hu's 7 moments.

    The thesis gives no scales. Roots bring all values to a like spread.
    """

    recipe = Recipe(103, {}, {"version": 1})

    def describe(self, picture: Picture) -> Description:
        square = picture.pixels.resize((SIDE, SIDE), Image.Resampling.BOX)
        bins = np.reshape(square.histogram(), (3 * BINS, -1)).sum(axis=1) / (3 * SIDE**2)
        responses = gabor_responses(square, FREQUENCIES)
        texture = np.array([responses.mean(axis=(2, 3)), responses.std(axis=(2, 3))]) / 255
        hu = cv2.HuMoments(cv2.moments(np.asarray(square.convert("L"), np.float32) / 255 + 0.1))
        shape = np.sign(hu[:, 0]) * np.abs(hu[:, 0]) ** (0.5 / HU_DEGREES) / 2
        return Description(np.concatenate([np.sqrt(bins), np.sqrt(texture).ravel(), shape]), {})
