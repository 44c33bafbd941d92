import io
import struct
import subprocess
import sys
import zlib

import numpy as np
import pytest
import pyvips
import tifffile
from PIL import Image, ImageDraw

from imgrove import Library
from imgrove.base.errors import UnreadableImageError
from imgrove.images import sources
from imgrove.images.boxes import decode_box
from imgrove.images.decoder import decode
from imgrove.images.formats import raw

from helpers import noise_image
from pictures import STORED_AS, UPRIGHT, difference, exif_with, saved, write_dng


def indexed(folder):
    library = Library.open(folder)
    return library, library.update(["classic"], progress=False)


@pytest.mark.parametrize(
    "extension",
    [
        "JPG",
        "jpeg",
        "Png",
        "WEBP",
        "avif",
        "HEIC",
        "tif",
        "TIFF",
        "bmp",
        "Gif",
        "PPM",
        "pgm",
        "jp2",
    ],
)
def test_every_format_in_any_case(tmp_path, extension):
    (tmp_path / "in").mkdir()
    UPRIGHT.convert("L" if extension == "pgm" else "RGB").save(tmp_path / "in" / f"a.{extension}")
    assert indexed(tmp_path / "in")[1][:4] == (1, 1, 0, [])


@pytest.mark.parametrize("orientation", STORED_AS)
def test_boxes_refer_to_the_upright_picture(orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    content = saved(UPRIGHT.transpose(STORED_AS[orientation]), "PNG", exif=exif)
    assert (
        difference(decode_box(content, (0.5, 0.25, 0.25, 0.5)), UPRIGHT.crop((60, 20, 90, 60))) == 0
    )


def test_black_drawings_on_a_transparent_ground_stay_distinct(tmp_path):
    for number, box in enumerate([(5, 5, 25, 45), (6, 5, 26, 45), (5, 20, 45, 24)]):
        ImageDraw.Draw(image := Image.new("RGBA", (50, 50))).rectangle(box, "black")
        image.save(tmp_path / f"{number}.png")
    library, _ = indexed(tmp_path)
    near, far = library.nearest(0, 2)
    assert (near.id, near.score > far.score) == (1, True)


def test_each_page_of_a_tiff_is_an_image(tmp_path):
    (folder := tmp_path / "in").mkdir()
    pages = [noise_image(seed) for seed in range(3)]
    with tifffile.TiffWriter(folder / "book.tif") as file:
        for page in pages:
            file.write(np.asarray(page), metadata=None)
            file.write(np.asarray(page.reduce(2)), subfiletype=1, metadata=None)  # a thumbnail
    library, report = indexed(folder)
    assert (report.added, library.file_count(), library.paths(2)) == (3, 1, [folder / "book.tif"])
    grouping = library.cluster(3)
    grouping.export(tmp_path / "out")
    for image, page in enumerate(pages):
        (file,) = (tmp_path / "out" / f"cluster-{grouping.labels()[image]}").iterdir()
        assert Image.open(file).tobytes() == page.tobytes()
    grouping.export(tmp_path / "out.csv")
    for source in ("out", "out.csv"):
        assert (
            library.cluster(name=source, hints=tmp_path / source).labels() == grouping.labels()
        ).all()
    pages[2].save(folder / "book.tif", save_all=True, append_images=pages[:1])
    assert library.update(progress=False).added == 0
    assert library.offline().tolist() == [1]


def test_raw_files_are_read_by_their_preview_or_their_jpeg(tmp_path, monkeypatch):
    (folder := tmp_path / "in").mkdir()
    write_dng(folder / "alone.DNG", UPRIGHT.transpose(STORED_AS[6]), orientation=6)
    write_dng(folder / "pair.dng", noise_image(0, (80, 120)))
    noise_image(0, (80, 120)).save(folder / "pair.JPG")
    (folder / "broken.nef").write_bytes(b"x" * 5000)
    with monkeypatch.context() as patch:
        patch.setattr(raw, "can_read_raw", lambda: False)
        library, report = indexed(folder)
    assert [(p.name, "rawpy" in why) for p, why in report.unreadable] == [
        ("alone.DNG", True),
        ("broken.nef", True),
    ]
    assert [path.name for path, _ in library.update().unreadable] == ["broken.nef"]
    assert [path.name for path in library.paths(0)] == ["pair.JPG", "pair.dng"]
    assert library.duplicates() == []
    assert difference(decode(library.paths(1)[0]), UPRIGHT) < 1
    (folder / "pair.JPG").unlink()
    assert library.update()[::5] == (1, 1)


@pytest.mark.parametrize("has_rawpy", [True, False])
@pytest.mark.parametrize(
    ("same_picture", "times", "paired"),
    [
        (False, (None, None), False),
        (True, (None, None), True),
        (False, ("2024:05:31 10:00:00",) * 2, True),  # cropped while it was developed, say
        (True, ("2024:05:31 10:00:00", "2021:01:02 09:00:00"), False),
    ],
)
def test_a_raw_is_one_image_with_a_jpeg_only_if_they_are_one_shot(
    tmp_path, monkeypatch, has_rawpy, same_picture, times, paired
):
    monkeypatch.setattr(raw, "can_read_raw", lambda: has_rawpy)
    (folder := tmp_path / "in").mkdir()
    write_dng(folder / "IMG_1.dng", UPRIGHT, time=times[0])
    developed = UPRIGHT.point(lambda value: 0.8 * value) if same_picture else noise_image(1)
    developed.save(folder / "IMG_1.jpg", exif=exif_with(DateTimeOriginal=times[1] or ""))
    library, report = indexed(folder)
    assert len(library.paths(library.id_of(folder / "IMG_1.jpg"))) == 1 + paired
    assert len(library) + len(report.unreadable) == 2 - paired
    assert library.update().read == len(report.unreadable)


def test_folders_that_systems_keep_for_themselves_are_no_classes(tmp_path):
    system = ["cat/@eaDir/a.png", "#recycle/cat", "$RECYCLE.BIN", "__MACOSX/cat", "P.lrdata/0"]
    system += ["RECYCLER", "P.photoslibrary/resources/derivatives"]
    classes = ["#1", "@home", "Recycled", "cat"]
    for seed, name in enumerate(classes + system):
        (tmp_path / "in" / name).mkdir(parents=True)
        noise_image(seed).save(tmp_path / "in" / name / "a.png")
    library, _ = indexed(tmp_path / "in")
    assert [c.name for c in library.cluster(hints="folders").clusters()] == classes


def test_other_files_are_counted(tmp_path):
    (folder := tmp_path / "in").mkdir()
    for name in ("a.mov", "b.MOV", "notes", "c.psd"):
        (folder / name).touch()
    (folder / "drive").symlink_to("nowhere")
    (folder / "png-inside.jpg").write_bytes(saved(UPRIGHT, "PNG"))
    (folder / "page.jpg").write_text("<html>")
    library, report = indexed(folder)
    assert report.ignored == library.ignored() == {".mov": 2, "(none)": 1, ".psd": 1}
    assert (report.added, [path.name for path, _ in report.unreadable]) == (
        1,
        ["drive", "page.jpg"],
    )


@pytest.mark.parametrize("format", ["PNG", "TIFF"])
@pytest.mark.parametrize("mode", ["RGB", "RGBA", "L", "P", "1", "I;16", "CMYK"])
def test_streaming_gives_the_same_picture(format, mode, monkeypatch):
    large = UPRIGHT.resize((960, 640)).transpose(STORED_AS[6])
    large = (
        Image.fromarray(np.asarray(large.convert("L"), np.uint16) * 16)
        if mode == "I;16"
        else large.convert(mode)
    )
    exif = Image.Exif()
    exif[0x0112] = 6
    content = saved(large, "TIFF" if mode == "CMYK" else format, exif=exif)
    expected = decode(content, 160)
    monkeypatch.setattr(sources, "LARGE_PIXELS", 0)
    assert decode(content, 160).size == expected.size == (960, 640)
    assert difference(decode(content, 160), expected.pixels) < 2
    with pytest.raises(UnreadableImageError):
        decode(content[: len(content) // 2])


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory from /proc")
@pytest.mark.parametrize(
    "name", ["scan.png[compression=1]", "scan.tif[compression=deflate]", "scan.jpg"]
)
def test_400_megapixels_take_bounded_memory(tmp_path, name):
    (folder := tmp_path / "in").mkdir()
    pyvips.Image.new_from_array([[0, 255], [255, 0]]).cast("uchar").zoom(
        10_000, 10_000
    ).write_to_file(f"{folder}/{name}")
    script = (
        "import sys, imgrove; library = imgrove.Library.open(sys.argv[1]);"
        "library.update(['classic']);"
        "sys.stdout.buffer.write(library.thumbnail(0));"
        "print([l for l in open('/proc/self/status') if 'VmHWM' in l][0][6:-3], file=sys.stderr)"
    )
    result = subprocess.run([sys.executable, "-c", script, folder], capture_output=True, check=True)
    small = Image.open(io.BytesIO(result.stdout)).convert("L")
    assert (small.getpixel((40, 40)), small.getpixel((150, 40))) == (0, 255)
    assert int(result.stderr.split()[-1]) < 400_000  # kB: less than its pixels alone


def test_pillows_own_limit_is_neither_ours_nor_lost(monkeypatch):
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 10)
    for kind in ("JPEG", "PNG", "TIFF", "WEBP"):
        Image.new("RGB", (40, 30)).save(file := io.BytesIO(), kind)
        assert decode(file.getvalue()).size == (40, 30)
    assert Image.MAX_IMAGE_PIXELS == 10


def test_a_header_past_the_limit_is_enough_to_refuse():
    def chunk(kind, data):
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", 40_000, 30_000, 8, 2, 0, 0, 0))
    with pytest.raises(UnreadableImageError, match="limit of 1,000 megapixels"):
        decode(b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", b""))
