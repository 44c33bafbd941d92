"""Shows values of any depth and in any number of bands, as scientific viewers do."""

import hashlib
from typing import NamedTuple

import numpy as np
from PIL import Image

from imgrove.base.arrays import Floats
from imgrove.images.colour import to_srgb
from imgrove.images.picture import Depth, Picture, reduction

NO_DATA = 1e30  # programs mark gaps with the largest float
TAIL = 0.002  # the share of pixels, at either end, that may be a glint
FAR = 2.0  # from the other pixels, in their own range
SAMPLED_PIXELS = 1 << 16


class Values(NamedTuple):
    bands: np.ndarray  # (height, width, bands)
    is_colour: bool = False  # whether the first three are red, green and blue
    has_alpha: bool = False  # whether the last is
    is_ink: bool = False  # CMYK


def shown(values: Values, least_side: int, profile: bytes | None = None) -> Picture:
    bands = values.bands
    height, width, count = bands.shape
    if bands.dtype == bool:
        bands = bands * np.uint8(255)
    if bands.dtype.kind == "c":
        bands = np.abs(bands)
    if values.is_ink:
        inks = (bands / np.iinfo(bands.dtype).max * 255).round().astype(np.uint8)
        image, depth = Image.frombytes("CMYK", (width, height), inks.tobytes()), None
    elif bands.dtype == np.uint8 and count - values.has_alpha == (3 if values.is_colour else 1):
        image, depth = Image.fromarray(bands[..., 0] if count == 1 else bands), None
    else:
        factor = reduction(width, height, least_side)
        image, levels = _rendered(values._replace(bands=bands), factor, bool(profile))
        depth = Depth(levels, hashlib.sha256(np.ascontiguousarray(bands).data).digest())
    image.info["icc_profile"] = profile
    return Picture(to_srgb(image, least_side), width, height, depth=depth)


def _rendered(values: Values, factor: int, has_profile: bool) -> tuple[Image.Image, Floats]:
    bands, kind = values.bands, values.bands.dtype
    count = 3 if values.is_colour else bands.shape[2] - values.has_alpha
    planes = [_reduced(bands[..., band], factor) for band in range(count)]
    levels = np.array([_levels(plane) for plane in planes])
    if values.is_colour:  # one range for all three, which keeps the hues
        shared = _colour_range(levels[:, 0].min(), levels[:, 1].max(), kind, has_profile)
        ranges = [shared] * count
    else:
        ranges = [_own_range(low, high, kind, count) for low, high in levels]
    lit = [_between(plane, *ends) for plane, ends in zip(planes, ranges, strict=True)]
    colours = _bands_of_colours(count)
    layers = [np.mean([lit[band] for band in own], axis=0) for own in colours]
    if values.has_alpha:
        layers.append(_between(_reduced(bands[..., -1], factor), 0, _full_scale(kind)))
    image = Image.fromarray(np.rint(np.dstack(layers)).astype(np.uint8))
    return image, np.array([levels[own].mean(axis=0) for own in colours], np.float32)


def _bands_of_colours(count: int) -> list[np.ndarray]:
    """The bands behind red, green and blue. Two are green and magenta; many go by thirds."""
    if count <= 2:
        return [np.array([count - 1]), np.array([0]), np.array([count - 1])]
    return np.array_split(np.arange(count), 3)


def _reduced(band: np.ndarray, factor: int) -> Floats:
    """Gaps take the least value that there is."""
    plane = band.astype(np.float32)
    if band.dtype.kind == "f" and not (known := np.abs(plane) < NO_DATA).all():
        plane[~known] = plane[known].min() if known.any() else 0
    return plane if factor == 1 else np.asarray(Image.fromarray(plane).reduce(factor))


def _levels(plane: Floats) -> tuple[float, float]:
    """The darkest and the brightest value, leaving out stuck pixels and glints."""
    import cv2

    smooth = cv2.medianBlur(plane, 3)
    low, high = float(smooth.min()), float(smooth.max())
    step = int(np.sqrt(plane.size / SAMPLED_PIXELS)) + 1
    most_low, most_high = np.quantile(plane[::step, ::step], [TAIL, 1 - TAIL]).tolist()
    reach = FAR * (most_high - most_low)
    # Far from a picture, a few pixels are a glint. Far from mere noise, they are the picture.
    if low < most_low - reach or high > most_high + reach:
        bulk = plane.clip(most_low, most_high)
        if cv2.blur(bulk, (5, 5)).std() > 0.5 * bulk.std():
            low, high = most_low, most_high
    if low == high:
        low, high = (most_low, most_high) if reach else (low, high)
    margin = high - low
    near = (plane >= low - margin) & (plane <= high + margin)
    return float(plane.min(where=near, initial=low)), float(plane.max(where=near, initial=high))


def _own_range(low: float, high: float, kind: np.dtype, count: int) -> tuple[float, float]:
    """Deep values rarely fill their range, so their own levels become black and white."""
    if low < high and not (kind == np.uint8 and count == 3):
        return low, high
    return 0, max(_full_scale(kind), high)


def _colour_range(
    low: float, high: float, kind: np.dtype, has_profile: bool
) -> tuple[float, float]:
    """Zero stays black. White is the top of the bits in use, as with 12 bits kept in 16."""
    if kind.kind == "f":
        return min(low, 0), 1 if 0.25 < high <= 1 or high <= 0 else high
    if has_profile:
        return 0, _full_scale(kind)
    return min(low, 0), 2 ** max(8, int(high).bit_length()) - 1


def _full_scale(kind: np.dtype) -> float:
    return 1 if kind.kind == "f" else np.iinfo(kind).max


def _between(plane: Floats, black: float, white: float) -> Floats:
    return ((plane - np.float32(black)) * np.float32(255 / (white - black))).clip(0, 255)
