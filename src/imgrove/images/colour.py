"""Brings any 8-bit picture to sRGB, as a viewer would show it."""

import io
from functools import lru_cache

from PIL import Image, ImageCms, ImageStat

from imgrove.images.picture import reduction


def to_srgb(image: Image.Image, least_side: int) -> Image.Image:
    profile = image.info.get("icc_profile")
    if image.has_transparency_data:
        image = _flatten(image.convert("RGBA"))
    elif image.mode not in ("RGB", "CMYK", "L"):
        image = image.convert("RGB")
    image = image.reduce(reduction(*image.size, least_side))
    transform = _srgb_transform(profile, image.mode) if profile else None
    return transform.apply(image) if transform else image.convert("RGB")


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
