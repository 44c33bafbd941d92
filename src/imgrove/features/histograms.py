"""Feature spaces `colour`, `texture` and `cooccurrence`: normalised histograms, with no model.

Cord, Fournier and Philipp-Foliguet name these three without defining them.
"""

import numpy as np
from PIL import Image

from imgrove.base.arrays import Floats, Ints
from imgrove.features.gabor import ORIENTATIONS, gabor_responses
from imgrove.features.protocol import Description, Recipe, WithoutModel
from imgrove.images.picture import Picture

SIDE = 112
FREQUENCIES = (0.25, 0.125, 0.0625)  # cycles a pixel
FAINT = 3.0  # grey levels: a weaker response is no texture
STEP = 2  # pixels between the two of an adjacent pair
FINE_COLOURS, COARSE_COLOURS = (12, 3, 3), (6, 2, 2)  # hues, saturations, values
GREYS = 4


def colour_codes(picture: Picture, levels: tuple[int, int, int]) -> tuple[Ints, int]:
    """Each pixel's HSV bin, and the number of bins. Dull or dark pixels have only a grey."""
    hue, saturation, value = np.asarray(_reduced(picture).convert("HSV"), int).transpose(2, 0, 1)
    hues, saturations, values = levels
    code = (hue * hues + 128) // 256 % hues  # so that red lies in the middle of a bin
    code = code * saturations + (saturation - 40) * saturations // 216
    code = code * values + (value - 40) * values // 216
    grey = (saturation < 40) | (value < 40)
    return np.where(grey, value * GREYS // 256, GREYS + code), GREYS + int(np.prod(levels))


def _reduced(picture: Picture) -> Image.Image:
    return picture.pixels.resize((SIDE, SIDE), Image.Resampling.BILINEAR)


def _strongest(responses: Floats) -> Ints:
    """Along the first axis: 1 + the strongest response's index, or 0 if all are faint."""
    return np.where(responses.max(axis=0) < FAINT, 0, 1 + responses.argmax(axis=0))


def _shares(codes: Ints, bins: int) -> Floats:
    return np.bincount(codes.ravel(), minlength=bins) / codes.size


def _pair_shares(codes: Ints, bins: int) -> Floats:
    """Over the unordered pairs of codes that lie side by side, or one above the other."""
    a = np.concatenate([codes[:, STEP:].ravel(), codes[STEP:].ravel()])
    b = np.concatenate([codes[:, :-STEP].ravel(), codes[:-STEP].ravel()])
    high, low = np.maximum(a, b), np.minimum(a, b)
    return _shares(high * (high + 1) // 2 + low, bins * (bins + 1) // 2)


class Colour(WithoutModel):
    recipe = Recipe(112, {}, {"version": 1})

    def describe(self, picture: Picture) -> Description:
        return Description(_shares(*colour_codes(picture, FINE_COLOURS)), {})


class Texture(WithoutModel):
    """A pixel's code is its strongest orientation, or none, at each of three frequencies."""

    recipe = Recipe(125, {}, {"version": 1})

    def describe(self, picture: Picture) -> Description:
        digits = tuple(
            _strongest(responses) for responses in gabor_responses(_reduced(picture), FREQUENCIES)
        )
        codes = np.ravel_multi_index(digits, (ORIENTATIONS + 1,) * len(FREQUENCIES))
        return Description(_shares(np.asarray(codes), self.recipe.width), {})


class Cooccurrence(WithoutModel):
    """Half is adjacent pairs of 28 colours, and half adjacent pairs of 13 textures."""

    recipe = Recipe(406 + 91, {}, {"version": 1})

    def describe(self, picture: Picture) -> Description:
        responses = gabor_responses(_reduced(picture), FREQUENCIES).reshape(-1, SIDE, SIDE)
        colours = _pair_shares(*colour_codes(picture, COARSE_COLOURS))
        textures = _pair_shares(_strongest(responses), len(responses) + 1)
        return Description(np.concatenate([colours, textures]) / 2, {})
