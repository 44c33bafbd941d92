"""A bank of Gabor filters, applied in the frequency domain."""

from functools import cache

import numpy as np
from PIL import Image

from imgrove.base.arrays import Floats

MARGIN = 8
ORIENTATIONS = 4


def gabor_responses(square: Image.Image, frequencies: tuple[float, ...]) -> Floats:
    """(frequencies, orientations, side, side) amplitudes. Frequencies are in cycles a pixel."""
    from scipy.fft import fft2, ifft2

    grey = np.pad(np.asarray(square.convert("L"), np.float32), MARGIN, "reflect")
    filtered = fft2(grey - grey.mean()) * _bank(len(grey), frequencies)
    return np.abs(ifft2(filtered, overwrite_x=True))[..., MARGIN:-MARGIN, MARGIN:-MARGIN]


@cache
def _bank(side: int, frequencies: tuple[float, ...]) -> Floats:
    """In the frequency domain a Gabor filter is a Gaussian, here about an octave wide."""
    axis = np.fft.fftfreq(side)
    angles = np.pi * np.arange(ORIENTATIONS) / ORIENTATIONS
    centres = np.multiply.outer(frequencies, np.exp(1j * angles))[..., None, None]
    gaps = np.abs(axis + 1j * axis[:, None] - centres) / (0.3 * np.abs(centres))
    return 2 * np.exp(-np.minimum(gaps**2 / 2, 30)).astype(np.float32)
