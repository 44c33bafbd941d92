import os
import shutil

import numpy as np
import pytest
import tifffile
from PIL import ExifTags, Image, ImageDraw

from imgrove import Library
from imgrove.base.errors import InputError

from helpers import blobs, imgrove, indexed
from pictures import as_image, exif_with, landscape, write_dng


def scene(seed):
    rng, image = np.random.default_rng(seed), Image.new("RGB", (400, 300), "grey")
    for x, y, size in rng.uniform([0, 0, 20], [360, 260, 110], (40, 3)):
        ImageDraw.Draw(image).ellipse(
            (x, y, x + size, y + size), tuple(rng.integers(256, size=3).tolist())
        )
    return image


@pytest.fixture
def library(model, tmp_path):
    (folder := tmp_path / "images").mkdir()
    for seed in range(8):
        scene(seed).save(folder / f"{seed}.png")
    scene(0).resize((200, 150)).save(folder / "0-small.jpg", quality=40)
    scene(0).crop((25, 10, 385, 280)).save(folder / "0-cropped.jpg")
    shutil.copy(folder / "1.png", folder / "1-same.png")
    Image.merge("RGB", scene(2).split()[::-1]).save(folder / "2-recoloured.png")
    ImageDraw.Draw(edited := scene(3)).rectangle((150, 100, 230, 170), "white", "black", 8)
    edited.save(folder / "3-edited.png")
    for colour in ("black", "white"):
        Image.new("RGB", (50, 50), colour).save(folder / f"{colour}.png")
    library = Library.open(folder)
    library.update()
    return library


def test_copies_are_grouped_and_lookalikes_are_not(library):
    names = [[p.name for i in group for p in library.paths(i)] for group in library.duplicates()]
    assert names == [["0.png", "0-cropped.jpg", "0-small.jpg"], ["1-same.png", "1.png"]]
    (library.folder / "0.png").unlink()
    (library.folder / "0-small.jpg").unlink()
    library.update()
    assert len(library.duplicates()) == 1


def test_results_and_cards_can_collapse_them(library):
    first, *copies = library.duplicates()[0]
    other, grouping = library.id_of(library.folder / "5.png"), library.cluster(1)
    kept = set(library.ids.tolist()) - set(copies)
    assert {hit.id for hit in library.nearest(other, 99, collapse=True)} == kept - {other}
    assert {hit.id for hit in library.search(copies[0], collapse=True).next(99)} == kept - {first}
    assert set(grouping.card(0, collapse=True).images) == kept
    assert set(library.grouping().review(collapse=True)[0].images) == kept


def test_vectors_are_copies_only_when_they_all_but_coincide():
    vectors, _ = blobs()
    vectors[7] = vectors[3] + 1e-4
    assert Library.from_vectors(vectors).duplicates() == [[3, 7]]


def test_collapsing_keeps_a_copy_that_is_in_scope(library):
    first, small = (library.id_of(library.folder / name) for name in ("0.png", "0-small.jpg"))
    grouping = library.cluster(2)
    grouping.correct(belongs={0: [first], 1: [small]}, excluded={1: library.duplicates()[0][:2]})
    other = library.id_of(library.folder / "5.png")
    hits = library.nearest(other, 99, grouping=grouping, inside=1, collapse=True)
    assert small in [hit.id for hit in hits]
    for options in ({}, {"grouping": grouping}, {"measure": "cosine"}):
        hits = library.nearest(library.paths(small)[0], None, radius=0, collapse=True, **options)
        assert [hit.id for hit in hits] == [small]


@pytest.fixture
def empty(tmp_path):
    (tmp_path / "in").mkdir()
    return tmp_path / "in"


def listed(folder):
    groups = indexed(folder).duplicate_files()
    return [[path.relative_to(folder).as_posix() for path in group] for group in groups]


def frame(seed, animal=0, shade=(0.4, 0.3, 0.2)):
    """What a fixed camera sees, with its own noise, and an animal so many pixels wide."""
    rng, values = np.random.default_rng(seed), landscape(0, (1920, 1080))
    x, y = rng.integers(100, 900, 2)
    values[y : y + animal * 2 // 3, x : x + animal] = shade
    return as_image(values + rng.normal(0, 0.008, (1080, 1920, 1)))


def test_a_small_animal_keeps_a_frame_apart_and_no_copy_links_it(empty):
    frame(0).save(empty / "empty.jpg", quality=95)
    for seed, width in enumerate((16, 40, 120), 1):
        frame(seed, width).save(empty / f"animal-{width}.jpg", quality=85)
    frame(2, 40).resize((960, 540)).save(empty / "half-of-40.jpg", quality=60)
    frame(0).resize((160, 90)).save(empty / "tiny.png")  # in which the smallest would be a dot
    groups = listed(empty)
    assert ["animal-40.jpg", "half-of-40.jpg"] in groups
    assert [sum(name.startswith(("animal", "empty")) for name in group) for group in groups] == [
        1,
        1,
    ]


def test_one_changed_digit_keeps_two_pages_apart(empty):
    for name, amount in (("a.png", 1380), ("b.png", 1880), ("a.jpg", 1380)):
        draw = ImageDraw.Draw(page := Image.new("RGB", (1240, 1750), "white"))
        for line in range(40):
            text = (
                f"Line {line} of the ledger, carried forward: {amount if line == 17 else line * 37}"
            )
            draw.text((100, 100 + 38 * line), text, "black", font_size=22)
        page.save(empty / name)
    assert [sorted(group) for group in listed(empty)] == [["a.jpg", "a.png"]]


@pytest.mark.parametrize(
    "other",
    [
        {"DateTimeOriginal": "2024:06:01 10:00:00"},
        {"SubsecTimeOriginal": "35"},
        {"BodySerialNumber": "B"},
    ],
)
def test_what_files_say_of_themselves_keeps_two_shots_apart(empty, other):
    tags = {"DateTimeOriginal": "2024:05:31 10:00:00", "SubsecTimeOriginal": "10"}
    tags |= {"BodySerialNumber": "A"}
    image = as_image(landscape(0))
    image.save(empty / "first.jpg", exif=exif_with(**tags))
    image.save(empty / "second.jpg", exif=exif_with(**tags | other))
    image.save(empty / "without tags.png")
    (group,) = listed(empty)
    assert group[1:] == ["without tags.png"]


def test_the_whole_frame_is_kept_and_two_crops_are_no_duplicates(empty):
    for name in ("train", "test"):
        (empty / name).mkdir()
    image = as_image(landscape(0, (400, 300)))
    image.crop((0, 0, 375, 280)).resize((480, 360)).save(empty / "train/enlarged crop.png")
    image.crop((25, 20, 400, 300)).save(empty / "test/other crop.png")
    assert (listed(empty), len(Library.open(empty).leaks())) == ([], 2)
    image.save(empty / "train/whole.png")
    assert listed(empty) == [["train/whole.png", "train/enlarged crop.png", "test/other crop.png"]]


@pytest.mark.parametrize("harm", ["gone", "garbage", "rows"])
def test_copies_do_not_depend_on_the_thumbnails(empty, tmp_path, harm):
    for seed in range(32):
        as_image(landscape(seed)).save(empty / f"{seed}.jpg")
    as_image(landscape(0)).save(empty / "copy.png")
    library = indexed(empty)
    if harm == "rows":
        library._store.thumbnails.write(dict.fromkeys(range(33), b"no picture"))
    store = shutil.copytree(library.store, tmp_path / "harmed")
    for file in store.glob("cache/thumbnails.sqlite*") if harm != "rows" else ():
        file.unlink() if harm == "gone" else file.write_bytes(b"garbage" * 999)
    harmed = Library.load(store)
    assert [[path.name for path in group] for group in harmed.duplicate_files()] == [
        ["copy.png", "0.jpg"]
    ]
    assert harmed.verify() == ["33 thumbnails are damaged or missing; an update makes them"]
    assert (harmed.update().read, harmed.verify()) == (33, [])


def test_a_link_is_no_second_file(empty):
    (empty / "2025").mkdir()
    for seed in range(3):
        as_image(landscape(seed)).save(empty / "2025" / f"{seed}.png")
    (empty / "1 latest").symlink_to("2025")
    (empty / "0 best.png").symlink_to("2025/0.png")
    os.link(empty / "2025/1.png", empty / "hard.png")
    assert (indexed(empty).duplicates(), imgrove("duplicates", empty).stdout) == ([], "")
    shutil.copy(empty / "2025/0.png", empty / "copy.png")
    assert listed(empty) == [["2025/0.png", "copy.png"]]


def test_a_file_that_holds_more_is_no_copy_of_its_first_picture(empty):
    blank, first, second = (
        Image.new("RGB", (320, 240), "white"),
        *map(as_image, map(landscape, (1, 2))),
    )
    blank.save(empty / "a.tif", save_all=True, append_images=[first])
    blank.save(empty / "b.tif", save_all=True, append_images=[second])
    first.save(empty / "page of a.png")
    cover = as_image(landscape(3))
    for name, last in (("a.webp", first), ("b.webp", second)):
        cover.save(empty / name, save_all=True, append_images=[last], lossless=True)
    for name, scale in (("dim.tif", 400), ("bright.tif", 40_000)):
        tifffile.imwrite(
            empty / name, (landscape(4)[..., 0] * 100).astype(np.uint16) * (scale // 100)
        )
    write_dng(empty / "c.dng", as_image(landscape(5)))
    as_image(landscape(5)).save(empty / "from c.png")
    assert listed(empty) == []
    shutil.copy(empty / "a.tif", empty / "same as a.tif")
    assert listed(empty) == [["a.tif", "same as a.tif"]]
    blank.save(empty / "same as a.tif", save_all=True, append_images=[cover])
    assert listed(empty) == []


def test_a_raw_is_not_listed_with_its_jpeg(empty):
    write_dng(empty / "a.dng", as_image(landscape(0)))
    as_image(landscape(0)).save(empty / "a.jpg")
    shutil.copy(empty / "a.jpg", empty / "b.jpg")
    assert listed(empty) == [["a.jpg", "b.jpg"]]


def test_only_files_that_are_as_they_were_indexed_are_listed(empty, tmp_path):
    as_image(landscape(0)).save(empty / "a.png")
    as_image(landscape(0)).save(empty / "a.jpg")
    library = indexed(empty)
    (empty / "a.png").rename(tmp_path / "a.png")
    with pytest.warns(UserWarning, match="1 images were not checked"):
        assert library.duplicates() == []
    (tmp_path / "a.png").rename(empty / "a.png")
    assert len(Library.open(empty).duplicates()) == 1
    as_image(landscape(1)).save(empty / "a.png")
    assert Library.open(empty).duplicates() == []
    empty.rename(tmp_path / "unmounted")
    with pytest.raises(InputError, match="is not there"):
        library.duplicates()


def test_masks_and_other_faint_pictures_are_told_apart(empty):
    for seed in range(6):
        x, y = np.random.default_rng(seed).integers(10, 150, 2)
        ImageDraw.Draw(mask := Image.new("L", (256 + seed, 256))).ellipse((x, y, x + 60, y + 70), 1)
        mask.save(empty / f"{seed}.png")
    Image.new("L", (250, 250)).save(empty / "empty.png")
    assert listed(empty) == []


def test_lossless_files_of_one_size_are_copies_only_with_the_same_pixels(empty):
    scene(0).save(empty / "a.png")
    scene(0).save(empty / "b.bmp")
    (dotted := scene(0)).putpixel((1, 1), (255, 0, 0))
    dotted.save(empty / "c.png")
    assert listed(empty) == [["b.bmp", "a.png"]]


def with_place(image, path):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSLatitude] = (47.0, 22.0, 0.0)
    image.save(path.with_suffix(".jpg"), exif=exif, quality=90)


def with_keyword(image, path):
    xmp = b"<dc:subject><rdf:Bag><rdf:li>Lynx</rdf:li></rdf:Bag></dc:subject>"
    image.save(path.with_suffix(".jpg"), xmp=xmp, quality=90)


def with_film(image, path):
    image.save(path := path.with_suffix(".jpg"), quality=90)
    path.write_bytes(path.read_bytes() + b"\0\0\0\x18ftypmp42" + bytes(500))


def with_transparency(image, path):
    (faded := image.convert("RGBA")).putalpha(254)
    faded.save(path.with_suffix(".webp"), quality=95)


def on_a_map(image, path, east=0):
    tie_point = (33922, "d", 6, (0, 0, 0, east, 4e6, 0))
    path = path.with_suffix(".tif")
    tifffile.imwrite(path, np.asarray(image), compression="zlib", extratags=[tie_point])


@pytest.mark.parametrize("save", [with_place, with_keyword, with_film, with_transparency, on_a_map])
def test_a_file_that_holds_something_of_its_own_is_never_the_one_to_delete(empty, save):
    for seed in range(2):
        save(scene(seed), empty / f"{seed}-rich")
    scene(0).save(empty / "0-bare.bmp")
    scene(1).resize((800, 600)).save(empty / "1-larger.bmp")
    assert [[name[:6] for name in group] for group in listed(empty)] == [["0-rich", "0-bare"]]


def test_two_places_on_a_map_are_no_copies(empty):
    for east in (0, 1000):
        on_a_map(scene(0), empty / str(east), east)
    assert listed(empty) == []


def test_an_original_does_not_give_way_to_its_enlarged_thumbnail(empty):
    scene(0).save(empty / "original.jpg", quality=90)
    scene(0).resize((130, 98)).resize((800, 600)).save(empty / "enlarged.jpg", quality=90)
    assert all(group[0] == "original.jpg" for group in listed(empty))


def test_two_small_specimens_of_one_shape_are_no_copies(empty):
    y, x = np.mgrid[:40, :130]
    for seed in range(6):
        phases = np.random.default_rng(seed).uniform(0, 7, 2)
        half_width = 6 + 0.35 * np.sin(x / 4 + phases[0]) + 0.35 * np.sin(x / 7 + phases[1])
        body = np.minimum(half_width - abs(y - 20), 55 - abs(x - 65)) / 3 + 0.5
        as_image(1 - 0.8 * body.clip(0, 1)).save(empty / f"{seed}.jpg", quality=95)
    assert listed(empty) == []
