import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import blobs, indexed, noise_image
from hypothesis import given
from hypothesis import strategies as st

from imgrove import Library
from imgrove.clustering.moves import Moves
from imgrove.errors import StoreError
from imgrove.features.classic import Classic
from imgrove.store.database import Database

FIRST = ("CREATE TABLE t (a)", "INSERT INTO t VALUES (1)")


def test_migrations_run_once_and_in_order(tmp_path):
    Database(tmp_path / "d", [FIRST]).close()
    migrations = [FIRST, ("UPDATE t SET a = a + 1",), ("UPDATE t SET a = a * 10",)]
    Database(tmp_path / "d", migrations).close()
    assert Database(tmp_path / "d", migrations).query("SELECT a FROM t") == [(20,)]


def test_a_failed_migration_changes_nothing(tmp_path):
    Database(tmp_path / "d", [FIRST]).close()
    with pytest.raises(StoreError):
        Database(tmp_path / "d", [FIRST, ("DELETE FROM t", "NONSENSE")])
    assert Database(tmp_path / "d", [FIRST]).query("SELECT a FROM t") == [(1,)]


@given(st.lists(st.integers(-1, 3)), st.lists(st.integers(-1, 3), min_size=1))
def test_moves_restore_the_labels(before, after):
    before, after = np.array(before[: len(after)], np.int32), np.array(after, np.int32)
    np.testing.assert_array_equal(Moves.between(before, after).applied_to(before), after)


def test_a_temporary_library_leaves_nothing_behind():
    grouping = (library := Library.from_vectors(blobs()[0])).cluster(3)
    store = library.store
    del library
    assert grouping.correct(belongs={0: [0, 1, 2]}) > 0
    del grouping
    assert not store.exists()


def test_a_store_of_format_1_opens_whole(tmp_path, monkeypatch):
    monkeypatch.setenv("IMGROVE_AUTHOR", "test")
    store = shutil.copytree(Path(__file__).parent / "data" / "store-format-1", tmp_path / "store")
    grouping = Library.load(store).grouping("by kind")
    assert "".join(map(str, grouping.labels())) == "341303330041444010113110"
    assert grouping.confirmed().tolist() == [4, 8, 9, 19]
    assert [(c.name, c.junk) for c in grouping.clusters()] == [
        (None, False),
        (None, False),
        (None, True),
        ("ปลา", False),
    ]
    assert grouping.estimate().audited == 4
    assert grouping.redo()
    assert grouping.clusters()[0].name == "redone"
    grouping.correct(belongs={0: [11]})
    assert sum(grouping.undo() for _ in range(20)) == 8
    assert len(set(grouping.labels())) == 4


@pytest.mark.parametrize("source", ["store", "backup"])
def test_a_store_of_format_2_and_its_backup_open_whole(tmp_path, monkeypatch, source):
    monkeypatch.setenv("IMGROVE_AUTHOR", "test")
    store = shutil.copytree(Path(__file__).parent / "data" / "store-format-2", tmp_path / "store")
    if source == "store":
        library = Library.load(store)
    else:
        (folder := tmp_path / "images").mkdir()
        for image in range(6):
            noise_image(image).save(folder / f"{image}.png")
        library = Library.open(folder)
        library.add_vectors("own", np.eye(6), sorted(folder.iterdir()))
        assert [own.outcome for own in library.restore(store / "work.imgrove")] == ["restored"] * 2
    table = (grouping := library.grouping()).table()
    assert table["name"].tolist() == ["ปลา", "ปลา", "cat", "ปลา", "fox", "ปลา"]
    assert table["original"].tolist() == ["cat", "dog"] * 3
    assert table["site"].tolist() == ["A", None, None, None, None, "B"]
    assert table["batch"].tolist() == [1, 1, 1, 1, 2, 2]
    assert (table["lineage"][2], grouping.confirmed().tolist()) == ("pets > cat", [0, 2, 4])
    counts = library.grouping("2026").counts()[["name", "images", "confirmed_images"]]
    assert counts.values.tolist() == [["cat", 2, 1], ["ปลา", 4, 1]]
    assert grouping.redo()
    assert grouping.clusters()[0].name == "redone"
    assert sum(grouping.undo() for _ in range(9)) == 5
    assert grouping.labels().tolist() == [0, 1] * 3


def test_a_folders_store_of_format_2_is_described_again_only_where_it_looks_different(
    tmp_path, monkeypatch
):
    monkeypatch.setenv("IMGROVE_AUTHOR", "test")
    root = shutil.copytree(Path(__file__).parent / "data" / "folder-format-2", tmp_path / "old")
    for path in (root / "images").iterdir():
        os.utime(path, (1e9, 1e9))  # as they were when it was indexed
    (library := Library.load(root / "store")).relocate(root / "images")
    grouping, frozen = library.grouping(), library.grouping("then").table()
    judged = {"stuck.tif": "Möwe", "IMG_1.jpg": "street", "channels.ome.tif": "cells"}
    assert judged.items() <= dict(grouping.table("confirmed")[["path", "name"]].values).items()

    described, describe = [], Classic.describe
    monkeypatch.setattr(Classic, "describe", lambda *given: described.append(1) or describe(*given))
    report = library.update(progress=False)
    assert (len(described), report.edited, report.unreadable) == (4, 0, [])
    assert library.update().read == 0
    fresh = indexed(root / "images")
    ours, theirs = library.table(), fresh.table()
    assert ours[["path", "captured"]].equals(theirs[["path", "captured"]])
    np.testing.assert_allclose(
        library.vectors()[ours["id"]], fresh.vectors()[theirs["id"]], atol=1e-3
    )
    assert list(map(library.thumbnail, ours["id"])) == list(map(fresh.thumbnail, theirs["id"]))

    fresh.restore(root / "work.imgrove")
    for restored in (library, fresh):
        table = restored.grouping().table("confirmed")
        assert dict(table[["path", "name"]].values) == judged
        assert table["lineage"].tolist()[-1] == "birds > Möwe"
        assert restored.table("site == 'A'")["path"].tolist() == ["plain-0.png"]
        assert (restored.grouping().redo(), restored.verify()) == (True, [])
    assert library.grouping("then").table().equals(frozen)
