"""One short way through the whole product, which is also run at the lowest bounds and on the
newest Python. Those runs add only pytest and httpx to the wheel, so nothing here uses conftest.py.
They compile every kernel afresh, so a step that needs another one costs them seconds.
"""

import httpx
import numpy as np
import pandas as pd
import pytest
import tifffile
from PIL import Image
from pillow_heif import from_pillow

from imgrove import Library
from imgrove.base.errors import ModelUnavailableError
from imgrove.demo import COLOURS, draw_shape
from imgrove.images import sources
from imgrove.images.decoder import decode

from helpers import imgrove, unavailable

STARS = ["red-star.png", "yellow-star.heic", "green-star.webp", "blue-star.tif", "copy-star.jpg"]
CIRCLES = [f"{colour}-circle.png" for colour in COLOURS]


@pytest.fixture
def library(tmp_path, monkeypatch):
    """Stars in five formats, of which the JPEG is a copy of the PNG, and circles."""
    monkeypatch.setenv("IMGROVE_HOME", str(tmp_path / "home"))
    (folder := tmp_path / "images").mkdir()
    rng = np.random.default_rng(0)
    for name in STARS[:3] + CIRCLES:
        colour, shape = name.split(".")[0].split("-")
        if name.endswith(".heic"):
            from_pillow(draw_shape(shape, colour, rng)).save(folder / name)
        else:
            draw_shape(shape, colour, rng).save(folder / name)
    sixteen_bits = np.asarray(draw_shape("star", "blue", rng)).astype(np.uint16) * 257
    tifffile.imwrite(folder / "blue-star.tif", sixteen_bits, photometric="rgb", compression="lzw")
    with Image.open(folder / "red-star.png") as original:
        original.resize((128, 128)).save(folder / "copy-star.jpg", quality=90)
    library = Library.open(folder)
    try:
        library.update(progress=False)
    except ModelUnavailableError as error:
        unavailable(str(error))
    return library


def test_from_a_folder_to_exports_and_the_page(library, tmp_path):
    assert (len(library), library.unreadable()) == (9, [])
    ids = {name: library.id_of(library.folder / name) for name in STARS + CIRCLES}
    stars, circles = [ids[name] for name in STARS], [ids[name] for name in CIRCLES]

    grouping = library.cluster(2)
    labels = grouping.labels()
    (star_cluster,), (circle_cluster,) = set(labels[stars]), set(labels[circles])
    assert star_cluster != circle_cluster
    grouping.correct(belongs={star_cluster: stars[:2], circle_cluster: [ids["blue-star.tif"]]})
    grouping.rename(star_cluster, "stars")
    labels = grouping.labels()
    assert labels[ids["blue-star.tif"]] == circle_cluster
    copies = library.duplicates()
    assert [list(group) for group in copies] == [[ids["red-star.png"], ids["copy-star.jpg"]]]

    library = Library.open(library.folder)
    grouping = library.grouping()
    assert grouping.labels().tolist() == labels.tolist()
    assert [list(group) for group in library.duplicates()] == [list(copies[0])]
    hits = library.nearest(library.folder / "blue-star.tif", k=5)
    assert (hits[0].id, {hit.id for hit in hits}) == (ids["blue-star.tif"], set(stars))

    note = "Un cercle dessiné à la main, très près du côté"
    (tmp_path / "notes.csv").write_bytes(f"path;note\nred-circle.png;{note}\n".encode("cp1252"))
    with pytest.warns(UserWarning, match="Windows-1252"):
        library.add_table(tmp_path / "notes.csv")
    for ending, read in {"csv": pd.read_csv, "parquet": pd.read_parquet}.items():
        assert grouping.export(tmp_path / f"out.{ending}") == 9
        table = read(tmp_path / f"out.{ending}").set_index("path")
        assert table.loc["red-star.png", "name"] == "stars"
        assert table.loc["red-circle.png", "note"] == note
    assert grouping.export(tmp_path / "out.xlsx") == 9
    assert len(library.read_labels(tmp_path / "out.xlsx", column="cluster").unmatched) == 0
    grouping.export(tmp_path / "out")
    assert (tmp_path / "out" / "stars" / "red-star.png").is_file()

    answer = httpx.get(library.serve() + "api/clusters", timeout=120, trust_env=False)
    assert "stars" in [cluster["name"] for cluster in answer.json()["clusters"]]
    assert library.verify() == []


def test_a_large_tiff_is_streamed_through_libvips(tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "LARGE_PIXELS", 0)
    Image.new("RGB", (64, 48), "red").save(tmp_path / "scan.tif")
    assert decode((tmp_path / "scan.tif").read_bytes()).size == (64, 48)


@pytest.mark.parametrize(("command", "word"), [([], "duplicates"), (["cluster"], "hints")])
def test_help(command, word):
    result = imgrove(*command, "--help")
    assert result.returncode == 0, result.stderr
    assert word in result.stdout
