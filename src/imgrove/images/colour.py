"""Brings any mode of picture to sRGB, as a viewer would show it."""

import io
from functools import lru_cache

import numpy as np
from PIL import Image, ImageCms, ImageStat


def to_srgb(image: Image.Image, least_side: int) -> Image.Image:
    profile = image.info.get("icc_profile")
    if image.mode.startswith(("I", "F")):
        image = _stretch(image)
    if image.has_transparency_data:
        image = _flatten(image.convert("RGBA"))
    elif image.mode not in ("RGB", "CMYK", "L"):
        image = image.convert("RGB")
    image = image.reduce(max(1, min(image.size) // (2 * least_side)))
    transform = _srgb_transform(profile, image.mode) if profile else None
    return transform.apply(image) if transform else image.convert("RGB")


def _stretch(image: Image.Image) -> Image.Image:
    """Deep greyscale rarely fills its range, so its own extremes become black and white."""
    values = np.array(image, np.float32)
    known = np.isfinite(values)
    low, high = values.min(where=known, initial=np.inf), values.max(where=known, initial=-np.inf)
    if not low < high:
        return Image.new("L", image.size, 128)
    values[~known] = low
    values -= low
    values *= 255 / (high - low)
    return Image.fromarray(np.rint(values, out=values).astype(np.uint8))


def _flatten(image: Image.Image) -> Image.Image:
    """Lay the picture on white, or on black if it is itself nearly white."""
    alpha = image.getchannel("A")
    light = alpha.getbbox() and ImageStat.Stat(image.convert("L"), alpha).mean[0] > 230
    ground = Image.new("RGB", image.size, "black" if light else "white")
    ground.paste(image, mask=alpha)
    return ground


@lru_cache(maxsize=32)
def _srgb_transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None for a profile that is damaged or made for another mode; viewers ignore those too."""
    try:
        return ImageCms.buildTransform(
            io.BytesIO(profile),
            ImageCms.createProfile("sRGB"),
            mode,
            "RGB",
            flags=ImageCms.Flags.NOCACHE,  # which makes it safe to share between threads
        )
    except ImageCms.PyCMSError:
        return None
