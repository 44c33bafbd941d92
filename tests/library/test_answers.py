"""An empty or odd answer says why."""

import shutil

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from imgrove import Library
from imgrove.base.errors import InputError

from helpers import blobs, imgrove, indexed, noise_image


def laid_out(root, *folders):
    for seed, folder in enumerate(folders):
        (root / folder).mkdir(parents=True, exist_ok=True)
        noise_image(seed).save(root / folder / f"{seed}.png")
    return indexed(root)


def test_an_unknown_ending_makes_no_folder(quick, tmp_path):
    grouping, out = quick.cluster(2), tmp_path / "out"
    for name in ("a.json", "model.onnx", "a.csv.gz", "a.7z"):
        with pytest.raises(InputError, match="writes no"):
            grouping.export(out / name)
    with pytest.raises(InputError, match=r"\.npy or \.parquet"):
        quick.export(None, out / "a.json", "vectors")
    assert not out.exists()
    for name, format in (("a.json", "folders"), ("sorted.v2", None), ("2025.01", None)):
        grouping.export(out / name, format)
        assert len(list((out / name).glob("*/*"))) == 48


@pytest.mark.parametrize(
    ("folders", "message"),
    [(("seg_train", "seg_test"), "no file has"), (("train/a", "holdout/a"), "only one value")],
)
def test_leaks_give_no_all_clear_without_two_splits(tmp_path, folders, message):
    library = laid_out(root := tmp_path / "in", *folders)
    shutil.copy(root / folders[0] / "0.png", root / folders[1])
    library.update()
    result = imgrove("leaks", root)
    assert (result.returncode, message in result.stderr) == (1, True)
    assert len(library.leaks("folder")) == 2


def test_a_link_between_splits_is_a_leak(tmp_path):
    library = laid_out(root := tmp_path / "in", "train", "test", "other")
    (root / "test" / "link.png").symlink_to(root / "train" / "0.png")
    library.update()
    with pytest.warns(UserWarning, match="1 files have no split"):
        assert library.leaks()["path"].tolist() == ["test/link.png", "train/0.png"]


@pytest.mark.parametrize("options", [{"k": 2}, {"hints": "folders", "trust": True}])
def test_suspects_need_hints(quick, options):
    quick.cluster(**options)
    result = imgrove("suspects", quick.folder)
    assert (result.returncode, "no hints to suspect" in result.stderr) == (1, True)


def test_a_taxonomy_that_nests_nothing_says_so(quick, tmp_path):
    with pytest.warns(UserWarning, match="No cluster has a name yet"):
        quick.cluster(2, name="unnamed").set_taxonomy({"red": "warm"})
    grouping, file = quick.cluster(hints="folders"), tmp_path / "taxa.csv"
    for text, status, message in [
        ("Red,warm", 1, "it has 'Red', where a cluster is called 'blue'"),
        ("", 1, "puts no name under another"),
        ("red,warm\nmauve,warm", 0, "1 of 4 clusters"),
    ]:
        file.write_text(f"name,parent\n{text}")
        result = imgrove("import", quick.folder, file, "--as", "taxonomy")
        assert (result.returncode, message in result.stdout + result.stderr) == (status, True)
    assert grouping.rounds == 1


@pytest.mark.parametrize(
    "roles",
    [
        {"control": (None, "control"), "test": (None, "test")},
        {"bus": (None, "bus"), "car": (None, "car"), "train": (None, "train")},
        {
            "train/train": ("train", "train"),
            "test/train": ("test", "train"),
            "test/car": ("test", "car"),
        },
        {"train/cat": ("train", "cat"), "train/dog": ("train", "dog"), "test": ("test", None)},
        {
            "cat/train": ("train", "cat"),
            "cat/val": ("validation", "cat"),
            "dog/train": ("train", "dog"),
        },
        {"train/train/cat": ("train", "cat"), "extra/cat": (None, "extra/cat")},
    ],
)
def test_a_class_may_be_called_as_a_split_is(tmp_path, roles):
    table = laid_out(tmp_path / "in", *roles).cluster(hints="folders").table()
    assert {row.folder: (row.split, row.original) for row in table.itertuples()} == roles


@pytest.mark.parametrize(
    "where", ["split == '{}'", "'{}/' in path", "split == '{}' and cluster >= 0"]
)
def test_every_split_gets_every_class(tmp_path, where):
    folders = ["train/a?", "train/a*", "train/b", "train/c", "test/a?", "test/c", "test/d"]
    grouping = laid_out(tmp_path / "in", *folders).cluster(hints="folders")
    for split, lacking in (("train", "d"), ("test", r"a\*, b")):
        with pytest.warns(UserWarning, match=f"no file in {split}: {lacking}"):
            grouping.export(tmp_path / split, where=where.format(split))
        classes = sorted(path.name for path in (tmp_path / split).glob("*/"))
        assert classes == ["a_", "a_-2", "b", "c", "d"]
    assert [path.parent.name for path in sorted(tmp_path.glob("test/*/*"))] == ["a_-2", "c", "d"]
    grouping.export(tmp_path / "one", where="split == 'test' and name == 'c'")
    assert [path.name for path in tmp_path.glob("one/*/")] == ["c"]


def test_two_splits_together_get_every_class(tmp_path):
    grouping = laid_out(tmp_path / "in", "train/a", "val/b", "test/b").cluster(hints="folders")
    with pytest.warns(UserWarning, match="no file in test or validation: a"):
        grouping.export(tmp_path / "out", where="split != 'train'")
    assert sorted(path.name for path in tmp_path.glob("out/*/")) == ["a", "b"]


def test_a_folder_that_gets_its_old_name_back_renames_its_cluster_again(tmp_path):
    library = laid_out(folder := tmp_path / "in", "a", "b")
    grouping = library.cluster(hints="folders")
    for old, new in ("az", "za"):
        (folder / old).rename(folder / new)
        library.update()
        assert [cluster.name for cluster in grouping.clusters()] == [new, "b"]


@pytest.mark.parametrize(("offset", "scale"), [(1.7e9, 1), (-3e12, 50), (0, 1e-25), (1, 1e-9)])
@pytest.mark.parametrize("kept", ["in memory", "in a store", "beside files"])
def test_vectors_keep_their_differences_at_any_origin_and_scale(
    quick, tmp_path, offset, scale, kept
):
    plain, truth = blobs(48, 3, 4, 0.05)
    vectors, using = plain.astype(float) * scale + offset, "own" if kept == "beside files" else None
    if using:
        quick.add_vectors(using, vectors[:30], [quick.paths(i)[0] for i in range(30)])
        quick.add_vectors(using, vectors[30:], [quick.paths(i)[0] for i in range(30, 48)])
    library = (
        quick
        if using
        else Library.from_vectors(vectors, tmp_path / "s" if "store" in kept else None)
    )
    library = Library.load(library.store) if "store" in kept else library
    assert adjusted_rand_score(truth, library.cluster(3, using=using).labels()) == 1
    np.testing.assert_allclose((library.vectors(using) - offset) / scale, plain, atol=1e-4)
    gaps = np.linalg.norm(plain - plain[0], axis=1)
    for options in ({}, {"measure": "euclidean"}):
        hits = library.nearest(vectors[0], None, using, radius=0.5 * scale, **options)
        assert [hit.id for hit in hits] == np.argsort(gaps)[: np.sum(gaps <= 0.5)].tolist()


def test_no_name_reaches_the_terminal_raw(tmp_path):
    odd = "a\x1b[2J\tb\nc\u202e"
    library = laid_out(root := tmp_path / "in", odd, "plain")
    shutil.copy(root / odd / "0.png", root / "plain")
    (root / odd / "broken.png").write_text("no image")
    library.update()
    library.cluster(1)
    for command, lines in [
        (["duplicates"], 3),
        (["search", "--like", root / "plain" / "0.png"], 2),
        (["leaks", "--column", "folder"], 3),
        (["index"], 1),
        (["cluster", "-k", 2], 2),
        (["export", root / odd], 0),
    ]:
        result = imgrove(command[0], root, *command[1:])
        printed = result.stdout + result.stderr
        assert (result.stdout.count("\n"), r"a\x1b[2J\tb\nc\u202e" in printed) == (lines, True)
        assert "\x1b" not in printed
