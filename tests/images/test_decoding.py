import io

import numpy as np
import pytest
from PIL import Image, ImageCms, ImageDraw

from imgrove.base.errors import UnreadableImageError
from imgrove.images.decoder import decode, thumbnail

from pictures import STORED_AS, UPRIGHT, as_image, difference, exif_with, landscape, saved


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "WEBP", "AVIF", "HEIF"])
@pytest.mark.parametrize("orientation", STORED_AS)
def test_every_orientation_gives_the_upright_picture(format, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    content = saved(UPRIGHT.transpose(STORED_AS[orientation]), format, exif=exif.tobytes())
    picture = decode(content)
    assert (picture.width, picture.height) == UPRIGHT.size
    assert difference(picture, UPRIGHT) < 2.5


@pytest.mark.parametrize("format", ["JPEG", "PNG"])
def test_large_images_are_reduced_but_keep_their_size_on_record(format):
    picture = decode(saved(UPRIGHT.resize((3000, 2000)), format))
    assert 210 <= picture.pixels.height < 840
    assert (picture.width, picture.height) == (3000, 2000)
    assert Image.open(io.BytesIO(thumbnail(picture))).size == (192, 128)


@pytest.mark.parametrize(("dtype", "top"), [("uint16", 65535), ("uint16", 4095), ("float32", 1)])
def test_deep_greyscale_keeps_its_contrast(dtype, top):
    ramp = np.tile(np.linspace(0, 1, 256), (8, 1))
    picture = decode(saved(Image.fromarray((ramp * top).astype(dtype)), "TIFF"))
    assert difference(picture, Image.fromarray(np.rint(ramp * 255).astype("uint8"))) < 0.5


@pytest.mark.parametrize(("ink", "ground"), [(0, 255), (255, 0)])
def test_a_drawing_on_a_transparent_ground_stays_visible(ink, ground):
    image = Image.new("RGBA", (50, 50), (ink, ink, ink, 0))
    ImageDraw.Draw(image).rectangle((20, 20, 30, 30), (ink, ink, ink, 255))
    pixels = decode(saved(image, "PNG")).pixels
    assert (pixels.getpixel((25, 25)), pixels.getpixel((0, 0))) == ((ink,) * 3, (ground,) * 3)


def test_cmyk_and_profiles_keep_their_colours():
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"----").replace(b"bXYZ", b"rXYZ").replace(b"----", b"bXYZ")
    blue_first = Image.merge("RGB", UPRIGHT.split()[::-1])
    for content in [
        saved(UPRIGHT.convert("CMYK"), "JPEG", quality=95),
        saved(blue_first, "PNG", icc_profile=swapped),
        saved(UPRIGHT, "PNG", icc_profile=b"damaged"),
    ]:
        assert difference(decode(content), UPRIGHT) < 1.5


@pytest.mark.parametrize(
    ("content", "reason"),
    [(b"", "empty"), (b"<html>", "not an image"), (saved(UPRIGHT, "JPEG")[:-300], "truncated")],
    ids=["empty", "text", "truncated"],
)
def test_damaged_content_names_the_cause(content, reason):
    with pytest.raises(UnreadableImageError, match=reason):
        decode(content)


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_rows": 1}])
def test_a_jpeg_needs_all_its_pixels_but_no_end_marker(options):
    whole = saved(as_image(landscape(0)), "JPEG", **options)
    assert difference(decode(whole[:-2]), decode(whole).pixels) == 0
    for missing in (40, len(whole) // 3):
        with pytest.raises(UnreadableImageError, match="truncated"):
            decode(whole[:-missing])


def test_a_heic_is_read_and_not_its_thumbnail():
    image = as_image(landscape(0, (1280, 960)))
    plain, with_thumbnail = (saved(image, "HEIF", thumbnails=sides) for sides in ([], [320]))
    assert decode(with_thumbnail).pixels.size == (640, 480)
    assert difference(decode(with_thumbnail), decode(plain).pixels) == 0


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "HEIF"])
@pytest.mark.parametrize(
    "tags",
    [
        {"DateTimeOriginal": "2024:05:31 10:02:03"},
        {"DateTimeOriginal": "2024-05-31 10:02:03"},
        {"DateTimeOriginal": "2024/05/31 10:02:03\0"},
        {"DateTimeOriginal": "2024-05-31T10:02:03.25+02:00"},
        {"DateTimeDigitized": "2024:05:31 10:02:03"},
        {"DateTimeOriginal": "0000:00:00 00:00:00", "DateTimeDigitized": "2024:05:31 10:02:03"},
        {"DateTimeOriginal": "2024:05:31 10:02:03", "DateTimeDigitized": "2026:01:01 00:00:00"},
    ],
)
def test_a_capture_time_however_it_is_written(format, tags):
    assert decode(saved(UPRIGHT, format, exif=exif_with(**tags))).shot.time == "2024-05-31T10:02:03"


def test_a_capture_time_in_xmp():
    xmp = b'<rdf:Description xmp:ModifyDate="2026-01-01" xmp:CreateDate="2024-05-31T10:02:03Z"/>'
    assert decode(saved(UPRIGHT, "JPEG", xmp=xmp)).shot.time == "2024-05-31T10:02:03"
