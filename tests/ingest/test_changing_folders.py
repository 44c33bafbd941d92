import os
import shutil

import numpy as np
import pytest
from PIL import Image, PngImagePlugin

from imgrove import Library
from imgrove.base.errors import InputError, StoreError
from imgrove.features.classic import Classic

from helpers import by_path, imgrove, noise_image


@pytest.fixture
def described(monkeypatch):
    calls, describe = [], Classic.describe
    monkeypatch.setattr(Classic, "describe", lambda *given: calls.append(1) or describe(*given))
    return calls


@pytest.fixture
def grouping(quick):
    grouping = quick.cluster(4)
    grouping.correct(belongs={1: [0, 1]}, excluded={2: [2]})
    return grouping


def retag(path, target=None):
    (info := PngImagePlugin.PngInfo()).add_text("Comment", str(path.stat().st_mtime_ns))
    Image.open(path).copy().save(target or path, pnginfo=info)


def test_moved_files_and_roots_are_not_described_again(quick, grouping, described, tmp_path):
    (quick.folder / "blue").rename(quick.folder / "navy")
    assert quick.update()[:3] == (0, 12, 0)
    before, old = by_path(grouping), quick.folder
    shutil.copytree(old, new := tmp_path / "new place", copy_function=shutil.copy)
    shutil.rmtree(old)
    assert by_path(Library.open(old).grouping()) == before  # an absent folder still opens
    assert f"imgrove relocate {old} '{new}'" in imgrove("status", new).stderr
    with pytest.raises(StoreError, match="relocate"):
        Library.open(new)
    with pytest.raises(InputError, match="holds none"):
        quick.relocate(tmp_path)
    assert imgrove("relocate", old, new).returncode == 0
    library = Library.open(new)
    assert (library.update().added, described, by_path(library.grouping())) == (0, [], before)
    assert quick.paths(0)[0].is_relative_to(new)
    old.mkdir()
    assert Library.open(old).identity != library.identity


def test_an_empty_mount_point_takes_nothing_offline_unasked(quick, grouping, described, tmp_path):
    before = by_path(grouping)
    quick.folder.rename(tmp_path / "away")
    quick.folder.mkdir()
    with pytest.raises(InputError, match="Is its drive mounted"):
        quick.update()
    assert (len(quick.offline()), by_path(grouping)) == (0, before)
    assert quick.update(allow_empty=True).missing == len(quick.offline()) == 48
    assert grouping.clusters() == grouping.review() == []
    quick.folder.rmdir()
    (tmp_path / "away").rename(quick.folder)
    assert quick.update().read == len(quick.offline()) == 0
    assert (by_path(grouping), described) == (before, [])


def test_rewritten_metadata_keeps_the_image(quick, grouping):
    retag(quick.paths(0)[0])
    retag(old := quick.paths(1)[0], quick.folder / "renamed too.png")
    old.unlink()
    assert quick.update().added == 0
    assert (quick.id_of(quick.paths(0)[0]), quick.paths(1)) == (
        0,
        [quick.folder / "renamed too.png"],
    )
    assert grouping.table().query("confirmed")["id"].tolist() == [0, 1]


def test_edited_pixels_are_a_new_image_whose_decisions_are_offered(quick, grouping):
    files = [quick.paths(image)[0] for image in (0, 2, 5)]
    for edit in range(2):
        for file in files:
            Image.open(file).rotate(10 + edit).save(file)
        assert quick.update().edited == 3
    new = list(map(quick.id_of, files))
    assert grouping.edited() == [(0, new[0]), (2, new[1])]
    assert new[0] not in grouping.confirmed()
    assert grouping.carry_over() == 2
    assert (grouping.labels()[new[0]], new[0] in grouping.confirmed(), grouping.edited()) == (
        1,
        True,
        [],
    )
    assert grouping.labels()[new[1]] != 2


def test_forgetting_is_explicit_and_complete(quick, grouping, tmp_path):
    shutil.move(path := quick.paths(0)[0], tmp_path / "kept.png")
    quick.update()
    with pytest.raises(InputError, match="still has a file"):
        quick.forget([1])
    assert "1 images are offline" in imgrove("forget", quick.folder).stdout
    assert quick.thumbnail(0)
    assert "1 images forgotten" in imgrove("forget", quick.folder, "--yes").stdout
    assert (quick.thumbnail(0), quick.vectors()[0].any(), len(quick.offline())) == (None, False, 0)
    grouping.correct(belongs={3: [7]})
    assert grouping.labels()[[0, 1, 7]].tolist() == [-1, 1, 3]
    shutil.move(tmp_path / "kept.png", path)
    assert (quick.update().added, quick.verify()) == (1, [])


def test_a_store_inside_the_folder_is_not_scanned(tmp_path):
    noise_image(0).save(tmp_path / "a.png")
    library = Library.open(tmp_path, tmp_path / "store")
    for _ in range(2):
        assert library.update(["classic"]).ignored == {}


@pytest.mark.parametrize("harm", ["cut", "overwrite", "delete"])
def test_damaged_caches_are_rebuilt(quick, grouping, harm):
    vectors, labels, store = quick.vectors().copy(), grouping.labels(), quick.store
    for pattern in (
        "*/vectors.f32",
        "*/done.u8",
        "*/checksums.u32",
        "*/*.npz",
        "thumbnails.sqlite",
    ):
        copy = shutil.copytree(store, store.with_name(f"copy{len(pattern)}{pattern[-3:]}"))
        for file in copy.glob("cache/thumbnails.sqlite-*") if "thumb" in pattern else ():
            file.unlink()
        for file in copy.glob(f"cache/{pattern}"):
            content = file.read_bytes()
            middle = len(content) // 2
            file.write_bytes(content[:middle] + b"\x7f" * middle * (harm == "overwrite"))
            file.unlink() if harm == "delete" else None
        library = Library.load(copy)
        library.update(progress=False)
        np.testing.assert_array_equal(library.vectors(), vectors)
        np.testing.assert_array_equal(library.grouping().labels(), labels)
        assert library.grouping().review()
        assert all(map(library.thumbnail, library.ids))
        assert library.verify() == []


def test_status_finds_damage_that_left_no_trace(quick, grouping):
    assert "no faults" in imgrove("status", quick.folder, "--verify").stdout
    (file,) = quick.store.glob("cache/*/vectors.f32")
    times = file.stat()
    with open(file, "r+b") as opened:
        opened.write(b"rot")
    os.utime(file, ns=(times.st_atime_ns, times.st_mtime_ns))
    result = imgrove("status", quick.folder, "--verify")
    assert (result.returncode, "1 classic vectors are damaged" in result.stdout) == (1, True)
    assert (quick.update().read, quick.verify()) == (1, [])


@pytest.mark.parametrize("newcomer", ["known", "new"])
@pytest.mark.parametrize("name", ["a.png", "z.png"])  # read before, and after, the old path
def test_another_image_in_a_moved_ones_place_is_no_edit(
    quick, grouping, monkeypatch, newcomer, name
):
    monkeypatch.setattr("imgrove.ingest.indexer.COMMIT_SECONDS", -1)
    (place := quick.paths(0)[0]).rename(quick.folder / name)
    if newcomer == "known":
        quick.paths(40)[0].rename(place)
    else:
        Image.new("RGB", (9, 9)).save(place)
    assert (quick.update().edited, grouping.edited(), grouping.carry_over()) == (0, [], 0)
