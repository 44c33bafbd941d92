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
LEAST_UNFILLED, LEAST_SHADES = 0.1, 16  # a mask has fewer shades, and no fill
SENSOR_BITS = 12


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
    planes = [_reduced(_without_fills(bands[..., band]), factor) for band in range(count)]
    levels = np.array([_levels(plane) for plane in planes])
    if values.is_colour:  # one range for all three, which keeps the hues
        shared = _colour_range(levels[:, 0].min(), levels[:, 1].max(), kind, has_profile)
        ranges = [shared] * count
    else:
        ranges = [_band_range(low, high, kind, count) for low, high in levels]
    lit = [_between(plane, *ends) for plane, ends in zip(planes, ranges, strict=True)]
    colours = _bands_of_colours(count)
    layers = [np.mean([lit[band] for band in behind], axis=0) for behind in colours]
    if values.has_alpha and (opaque := _opaque_value(bands[..., -1])):
        layers.append(_between(_reduced(bands[..., -1], factor), 0, opaque))
    image = Image.fromarray(np.rint(np.dstack(layers)).astype(np.uint8))
    return image, np.array([levels[behind].mean(axis=0) for behind in colours], np.float32)


def _bands_of_colours(count: int) -> list[np.ndarray]:
    """The bands behind red, green and blue. Two are green and magenta; many go by thirds."""
    if count <= 2:
        return [np.array([count - 1]), np.array([0]), np.array([count - 1])]
    return np.array_split(np.arange(count), 3)


def _opaque_value(alpha: np.ndarray) -> float | None:
    """None if nothing is opaque: writers call any fourth band alpha, such as an infrared one."""
    top = float(alpha.max())
    if alpha.dtype.kind == "f":
        return top if top == 1 else None
    return top if top == _top_of_bits(top) else None


def _without_fills(band: np.ndarray) -> np.ndarray:
    """A border or a saturated patch has one value. Far from the picture, it is brought near."""
    sample = _sample(band).astype(np.float64)
    sample = np.where(np.abs(sample) < NO_DATA, sample, np.nan)
    least, most = np.fmin.reduce(sample, axis=None), np.fmax.reduce(sample, axis=None)
    is_between = (sample > least) & (sample < most)
    if is_between.mean() < LEAST_UNFILLED:
        return band
    rest = sample[is_between]
    low, high = rest.min(), rest.max()
    reach = FAR * (high - low)
    floor, ceiling = low if least < low - reach else least, high if most > high + reach else most
    if (floor, ceiling) == (least, most) or len(np.unique(rest)) < LEAST_SHADES:
        return band
    if not _is_picture(np.where(is_between, sample, rest.mean())):
        return band
    return np.where(np.abs(band) < NO_DATA, band.clip(floor, ceiling), band)


def _sample(plane: np.ndarray) -> np.ndarray:
    step = int(np.sqrt(plane.size / SAMPLED_PIXELS)) + 1
    return plane[::step, ::step]


def _is_picture(plane: np.ndarray) -> bool:
    """As against noise, which blurring all but removes."""
    import cv2

    return bool(cv2.blur(plane, (5, 5)).std() > 0.5 * plane.std())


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
    most_low, most_high = np.quantile(_sample(plane), [TAIL, 1 - TAIL]).tolist()
    reach = FAR * (most_high - most_low)
    # Far from a picture, a few pixels are a glint. Far from mere noise, they are the picture.
    has_far_pixels = low < most_low - reach or high > most_high + reach
    if has_far_pixels and _is_picture(plane.clip(most_low, most_high)):
        low, high = most_low, most_high
    if low == high:  # on even ground, spots and thin lines are all that there is to see
        low, high = (most_low, most_high) if reach else (float(plane.min()), float(plane.max()))
    margin = high - low
    near = (plane >= low - margin) & (plane <= high + margin)
    return float(plane.min(where=near, initial=low)), float(plane.max(where=near, initial=high))


def _band_range(low: float, high: float, kind: np.dtype, count: int) -> tuple[float, float]:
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
    if has_profile and high >= 1 << SENSOR_BITS:  # a photograph, which may be a dark one
        return 0, _full_scale(kind)
    return min(low, 0), _top_of_bits(high)


def _top_of_bits(value: float) -> int:
    return 2 ** max(8, int(value).bit_length()) - 1


def _full_scale(kind: np.dtype) -> float:
    return 1 if kind.kind == "f" else np.iinfo(kind).max


def _between(plane: Floats, black: float, white: float) -> Floats:
    return (plane.clip(black, white) - np.float32(black)) / np.float32(white - black) * 255
