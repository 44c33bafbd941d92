"""Feature spaces `colour`, `texture` and `cooccurrence`: normalised histograms, with no model.

Cord, Fournier and Philipp-Foliguet name these three without defining them.
"""

from functools import cache

import numpy as np
from PIL import Image

from imgrove.arrays import Floats, Ints
from imgrove.features.protocol import Description, Recipe
from imgrove.images.decode import Picture

SIDE, MARGIN = 112, 8
FREQUENCIES = (0.25, 0.125, 0.0625)  # cycles a pixel
ORIENTATIONS = 4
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


def gabor_responses(picture: Picture) -> Floats:
    """(frequencies, orientations, side, side) amplitudes."""
    from scipy.fft import fft2, ifft2

    grey = np.pad(np.asarray(_reduced(picture).convert("L"), np.float32), MARGIN, "reflect")
    responses = np.abs(ifft2(fft2(grey - grey.mean()) * _gabor_bank()))
    return responses[..., MARGIN:-MARGIN, MARGIN:-MARGIN]


def _reduced(picture: Picture) -> Image.Image:
    return picture.pixels.resize((SIDE, SIDE), Image.Resampling.BILINEAR)


@cache
def _gabor_bank() -> Floats:
    """In the frequency domain a Gabor filter is a Gaussian, here about an octave wide."""
    axis = np.fft.fftfreq(SIDE + 2 * MARGIN)
    angles = np.pi * np.arange(ORIENTATIONS) / ORIENTATIONS
    centres = np.multiply.outer(FREQUENCIES, np.exp(1j * angles))[..., None, None]
    gaps = np.abs(axis + 1j * axis[:, None] - centres) / (0.3 * np.abs(centres))
    return 2 * np.exp(-np.minimum(gaps**2 / 2, 30)).astype(np.float32)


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


class _WithoutModel:
    def prepare(self) -> None:
        """There is nothing to fetch."""


class Colour(_WithoutModel):
    recipe = Recipe(112, {}, {"version": 1})

    def describe(self, picture: Picture) -> Description:
        return Description(_shares(*colour_codes(picture, FINE_COLOURS)), {})


class Texture(_WithoutModel):
    """A pixel's code is its strongest orientation, or none, at each of three frequencies."""

    recipe = Recipe(125, {}, {"version": 1})

    def describe(self, picture: Picture) -> Description:
        digits = tuple(_strongest(responses) for responses in gabor_responses(picture))
        codes = np.ravel_multi_index(digits, (ORIENTATIONS + 1,) * len(FREQUENCIES))
        return Description(_shares(np.asarray(codes), self.recipe.width), {})


class Cooccurrence(_WithoutModel):
    """Half is adjacent pairs of 28 colours, and half adjacent pairs of 13 textures."""

    recipe = Recipe(406 + 91, {}, {"version": 1})

    def describe(self, picture: Picture) -> Description:
        responses = gabor_responses(picture).reshape(-1, SIDE, SIDE)
        colours = _pair_shares(*colour_codes(picture, COARSE_COLOURS))
        textures = _pair_shares(_strongest(responses), len(responses) + 1)
        return Description(np.concatenate([colours, textures]) / 2, {})
