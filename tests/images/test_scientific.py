"""Pictures with deep values, several bands or channels, and JPEG XL."""

import io
import struct

import cv2
import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms

from imgrove.base.errors import UnreadableImageError
from imgrove.images import sources
from imgrove.images.decoder import decode

from helpers import indexed
from pictures import STORED_AS, as_image, difference, exif_with, landscape, saved

COLOUR = landscape(0)
GREY = (COLOUR[..., 0] - COLOUR[..., 0].min()) / np.ptp(COLOUR[..., 0])


def tiff(values, **options):
    tifffile.imwrite(buffer := io.BytesIO(), values, **options)
    return buffer.getvalue()


def encoded(values, ending):
    if ending == ".jxl":
        return imagecodecs.jpegxl_encode(values, lossless=True)
    if ending == ".jp2":
        return imagecodecs.jpeg2k_encode(values, reversible=True, codecformat="jp2")
    if ending == ".tif":
        return tiff(values, compression="lzw")
    blue_first = values[..., ::-1] if values.ndim == 3 else values
    return cv2.imencode(ending, blue_first)[1].tobytes()


def likeness(picture, channel, values):
    return np.corrcoef(np.asarray(picture.pixels)[..., channel].ravel(), values.ravel())[0, 1]


@pytest.mark.parametrize("ending", [".tif", ".png", ".pnm", ".jp2", ".jxl"])
@pytest.mark.parametrize("top", [1023, 4095, 65535])
def test_colour_of_any_depth_in_16_bits(ending, top):
    picture = decode(encoded(np.rint(COLOUR * top).astype(np.uint16), ending))
    assert difference(picture, as_image(COLOUR)) < 0.5


@pytest.mark.parametrize("ending", [".tif", ".png"])
@pytest.mark.parametrize(
    "stuck", [np.s_[9, 9], np.s_[0, 0], np.s_[:, 70], np.s_[50:56, 50:56], np.s_[::41, ::37]]
)
@pytest.mark.parametrize("value", [0, 65535])
def test_stuck_pixels_leave_the_picture_as_it_is(ending, stuck, value):
    values = (20_000 + GREY * 900).astype(np.uint16)
    values[stuck] = value
    picture = decode(encoded(values, ending))
    assert np.asarray(picture.pixels).std() > 0.95 * GREY.std() * 255
    assert difference(picture, as_image(GREY)) < 12


def test_a_few_bright_spots_over_noise_are_the_picture():
    values = np.random.default_rng(0).poisson(100, (512, 512)).astype(np.uint16)
    values[100:105, 100:105] = 9000
    pixels = np.asarray(decode(tiff(values)).pixels)
    assert (pixels[102, 102, 0], np.median(pixels) < 3) == (255, True)


@pytest.mark.parametrize(("value", "grey"), [(0, 0), (65535, 255), (16448, 64)])
def test_an_even_frame_keeps_its_brightness(value, grey):
    assert decode(tiff(np.full((9, 9), value, np.uint16))).pixels.getpixel((4, 4)) == (grey,) * 3


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
@pytest.mark.parametrize("top", [1, 255, 1e-3])
def test_float_colour_with_gaps(dtype, top):
    values = (COLOUR * top).astype(dtype)
    values[0, 0], values[1, 1] = np.nan, np.inf
    assert difference(decode(tiff(values, photometric="rgb")), as_image(COLOUR)) < 1


def test_the_value_for_no_data_is_no_level():
    values = (GREY * 500).astype(np.int16)
    values[:, :100] = -9999
    picture = decode(tiff(values, extratags=[(42113, "s", 0, "-9999")]))
    assert np.asarray(picture.pixels)[:, 100:].std() > 0.95 * GREY[:, 100:].std() * 255


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize("planes", ["contig", "separate"])
@pytest.mark.parametrize("dtype", ["uint8", "uint16", "float32"])
@pytest.mark.parametrize("count", [2, 3, 13])
def test_every_band_shows(count, dtype, planes, streamed, monkeypatch):
    def picture(bands):
        values = np.stack(bands, axis=2 if planes == "contig" else 0) * 250
        return decode(tiff(values.astype(dtype), photometric="minisblack", planarconfig=planes))

    monkeypatch.setattr(sources, "LARGE_PIXELS", 0 if streamed else 10**9)
    bands = [landscape(seed, (64, 48))[..., 0] for seed in range(count)]
    whole = picture(bands)
    assert whole.size == (64, 48)
    for band in (0, 1, count - 1):
        changed = picture([1 - own if place == band else own for place, own in enumerate(bands)])
        assert difference(changed, whole.pixels) > 2


@pytest.mark.parametrize(
    "notes", [{"ome": True}, {"imagej": True}, {"imagej": True, "truncate": True}, {}]
)
def test_the_channels_of_a_plane_are_one_image(tmp_path, notes):
    planes = [
        landscape(seed).transpose(2, 0, 1) * [[[4000]], [[300]], [[50_000]]] for seed in (0, 1)
    ]
    options = {"photometric": "minisblack", "metadata": {"axes": "ZCYX"}} | notes
    (folder := tmp_path / "in").mkdir()
    tifffile.imwrite(folder / "a.tif", stack := np.array(planes, np.uint16), **options)
    library = indexed(folder)
    assert library.table()["page"].tolist() == [0, 3]
    for page, plane in zip((0, 3), planes, strict=True):
        picture = decode(folder / "a.tif", page=page)
        assert min(likeness(picture, channel, plane[channel]) for channel in range(3)) > 0.999
    library.export(None, tmp_path / "out", originals=True)
    np.testing.assert_array_equal(tifffile.imread(tmp_path / "out" / "a-page-4.tif"), stack[1])


def test_channels_may_come_before_the_planes():
    stack = np.array([[GREY, 1 - GREY], [COLOUR[..., 1], COLOUR[..., 2]]], np.float32)
    content = tiff(stack, ome=True, metadata={"axes": "CZYX"})
    picture = decode(content, page=1)
    assert min(likeness(picture, 1, 1 - GREY), likeness(picture, 0, COLOUR[..., 2])) > 0.999


@pytest.mark.parametrize("orientation", STORED_AS)
def test_a_deep_tiff_is_turned_upright(orientation):
    stored = np.asarray(as_image(COLOUR).transpose(STORED_AS[orientation]), np.uint16) * 257
    picture = decode(tiff(stored, extratags=[(274, "H", 1, orientation)]))
    assert (picture.size, difference(picture, as_image(COLOUR))) == ((320, 240), 0)


def test_the_learner_tells_a_dim_exposure_from_a_bright_one(tmp_path):
    (folder := tmp_path / "in").mkdir()
    as_image(COLOUR).save(folder / "ordinary.png")
    (library := indexed(folder)).cluster(1)  # its codes know nothing of exposures yet
    (folder / "ordinary.png").unlink()
    for seed in range(30):
        field = (landscape(seed, (64, 64))[..., 0] * 500).astype(np.uint16)
        for name, gain in (("dim", 1), ("bright", 16)):
            tifffile.imwrite(folder / f"{seed:02}-{name}.tif", field * gain)
    library.update(progress=False)
    rows = library.table()
    truth = dict(zip(rows["id"], rows["stem"].str[3:], strict=True))
    grouping = library.cluster(hints=dict([*truth.items()][:16]), trust=True)
    grouping.assign(dict([*truth.items()][16:24]))
    assert (grouping.table()["name"] == rows["stem"].str[3:]).mean() > 0.95


def test_multiplying_the_values_is_an_edit(tmp_path):
    (folder := tmp_path / "in").mkdir()
    tifffile.imwrite(folder / "a.tif", values := (GREY * 900).astype(np.uint16))
    library = indexed(folder)
    tifffile.imwrite(folder / "a.tif", values, description="only a tag")
    assert library.update().edited == 0
    tifffile.imwrite(folder / "a.tif", values * 4)
    assert library.update().edited == 1


@pytest.mark.parametrize("size", [(320, 240), (256, 256), (40, 24), (601, 77)])
@pytest.mark.parametrize("container", [False, True])
def test_jpeg_xl(tmp_path, monkeypatch, size, container):
    image = as_image(landscape(0, size))
    content = imagecodecs.jpegxl_encode(np.asarray(image), lossless=True, usecontainer=container)
    (folder := tmp_path / "in").mkdir()
    (folder / "a.JXL").write_bytes(content)
    assert (len(indexed(folder)), difference(decode(content), image)) == (1, 0)
    with pytest.raises(UnreadableImageError):
        decode(content[: len(content) // 2])
    monkeypatch.setattr(sources, "MAX_PIXELS", size[0] * size[1] - 1)
    with pytest.raises(UnreadableImageError, match=f"{size[0]} x {size[1]} pixels is past"):
        decode(content)


def test_a_jpeg_repacked_as_jpeg_xl_keeps_its_time():
    jpeg = saved(as_image(COLOUR), "JPEG", exif=exif_with(DateTimeOriginal="2024:05:31 10:00:00"))
    assert decode(imagecodecs.jpegxl_encode_jpeg(jpeg)).shot.time == "2024-05-31T10:00:00"


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "float32"])
def test_originals_keep_every_value_of_a_stack(tmp_path, dtype):
    stack = np.array([landscape(seed)[..., 0] * 200 + 7 for seed in range(5)], dtype)
    (folder := tmp_path / "in").mkdir()
    tifffile.imwrite(folder / "stack.tif", stack, compression="zlib")
    library = indexed(folder)
    grouping = library.cluster(2)
    grouping.export(tmp_path / "out", originals=True)
    files = sorted(tmp_path.glob("out/*/*"), key=lambda path: path.name)
    np.testing.assert_array_equal(np.array(list(map(tifffile.imread, files))), stack, strict=True)
    assert (
        library.cluster(name="back", hints=tmp_path / "out").labels() == grouping.labels()
    ).all()


def test_an_export_goes_by_what_a_file_is(tmp_path):
    (folder := tmp_path / "in").mkdir()
    images = [as_image(landscape(seed)) for seed in range(5)]
    contents = {
        "heic.jpg": saved(images[0], "HEIF"),
        "jpeg.heic": saved(images[1], "JPEG"),
        "png.jpg": saved(images[2], "PNG"),
        "twelve bits.png": encoded(np.asarray(images[3], np.uint16) * 16, ".png"),
        "float.tif": tiff(np.asarray(images[4], np.float32) / 255, photometric="rgb"),
    }
    for name, content in contents.items():
        (folder / name).write_bytes(content)
    indexed(folder).export(None, out := tmp_path / "out")
    names = ["heic.jpg", "jpeg.jpg", "png.png", "twelve bits.png", "float.png"]
    for name, image in zip(names, images, strict=True):
        loaded = Image.open(out / name, formats=["JPEG" if name.endswith("jpg") else "PNG"])
        assert np.abs(np.asarray(loaded.convert("RGB"), int) - image).mean() < 8
    assert (out / "jpeg.jpg").read_bytes() == contents["jpeg.heic"]


def test_too_many_pages_are_refused_by_their_links_alone():
    first = tiff(np.zeros((1, 1), np.uint8), metadata=None)
    links = [struct.pack("<HI", 0, len(first) + 6 * (page + 1)) for page in range(9_999)]
    end = 10 + 12 * struct.unpack_from("<H", first, 8)[0]
    chained = first[:end] + struct.pack("<I", len(first)) + first[end + 4 :]
    with pytest.raises(UnreadableImageError, match="limit of 10,000 pages"):
        decode(chained + b"".join(links) + bytes(6))  # pages that could not even be read


def test_a_stack_that_is_cut_short_says_so(tmp_path):
    with tifffile.TiffWriter(buffer := io.BytesIO()) as file:
        for seed in range(4):
            file.write((landscape(seed) * 255).astype(np.uint8), metadata=None)
    (folder := tmp_path / "in").mkdir()
    (folder / "a.tif").write_bytes(buffer.getvalue()[:400_000])
    ((_, reason),) = indexed(folder).unreadable()
    assert "truncated" in reason


@pytest.mark.parametrize("part", [np.s_[:, 70:73], np.s_[:30]])
@pytest.mark.parametrize("fill", [np.uint16(65535), np.float32(-9999), np.int16(-32768)])
def test_a_fill_of_one_value_leaves_the_picture_its_contrast(part, fill):
    values = (100 + GREY * 3000).astype(fill.dtype)
    values[part] = fill
    rest = np.s_[40:, 80:]
    assert np.asarray(decode(tiff(values)).pixels)[rest].std() > 0.95 * GREY[rest].std() * 255


def test_single_pixels_on_even_ground_are_the_picture():
    values = np.zeros((200, 200), np.uint16)
    values[::50, ::50] = 3000
    assert np.asarray(decode(tiff(values)).pixels)[50, 49:52, 0].tolist() == [0, 255, 0]


@pytest.mark.parametrize("fourth", [np.full(GREY.shape, 4095), GREY * 3000])
def test_a_fourth_band_of_12_bits_does_not_fade_the_picture(fourth):
    values = np.rint(np.dstack([COLOUR * 4095, fourth])).astype(np.uint16)
    assert difference(decode(tiff(values)), as_image(COLOUR)) < 0.5


def test_12_bits_with_a_profile_are_not_black():
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    values = np.rint(COLOUR * 4095).astype(np.uint16)
    assert difference(decode(tiff(values, iccprofile=profile)), as_image(COLOUR)) < 0.5


def test_exported_pages_keep_their_bits_and_their_no_data_value(tmp_path):
    (folder := tmp_path / "images").mkdir()
    stack = np.stack([GREY * 15, GREY[::-1] * 15]).astype(np.uint8)
    tifffile.imwrite(folder / "a.tif", stack, bitspersample=4, extratags=[(42113, "s", 0, "7")])
    indexed(folder).cluster(1).export(tmp_path / "out", originals=True)
    with tifffile.TiffFile(next(tmp_path.glob("out/*/a-page-2.tif"))) as written:
        page = written.pages.first
        assert (page.bitspersample, page.nodata) == (4, 7)
        assert (page.asarray() == stack[1]).all()


def test_a_tiff_that_loaders_cannot_read_is_converted(tmp_path):
    (folder := tmp_path / "images").mkdir()
    tifffile.imwrite(folder / "a.tif", np.asarray(as_image(COLOUR)), compression="jpeg2000")
    indexed(folder).cluster(1).export(tmp_path / "out")
    (written,) = tmp_path.glob("out/*/a.*")
    assert np.asarray(Image.open(written)).shape == COLOUR.shape
