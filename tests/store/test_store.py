import json
import os
import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from imgrove import Library
from imgrove.algorithms.clustering.feedback import Decisions, Kind, Record
from imgrove.base.errors import StoreError
from imgrove.features.classic import Classic
from imgrove.store.database import Database
from imgrove.store.rounds import PackedMoves, Round
from imgrove.store.store import Store

from helpers import DATA, blobs, indexed, noise_image

FIRST = ("CREATE TABLE t (a)", "INSERT INTO t VALUES (1)")


def test_migrations_run_once_and_in_order(tmp_path):
    Database(tmp_path / "d", {1: FIRST}).close()
    migrations = {1: FIRST, 2: ("UPDATE t SET a = a + 1",), 3: ("UPDATE t SET a = a * 10",)}
    Database(tmp_path / "d", migrations).close()
    assert Database(tmp_path / "d", migrations).query("SELECT a FROM t") == [(20,)]


def test_a_failed_migration_changes_nothing(tmp_path):
    Database(tmp_path / "d", {1: FIRST}).close()
    with pytest.raises(StoreError):
        Database(tmp_path / "d", {1: FIRST, 2: ("DELETE FROM t", "NONSENSE")})
    assert Database(tmp_path / "d", {1: FIRST}).query("SELECT a FROM t") == [(1,)]


@given(st.lists(st.integers(-1, 3)), st.lists(st.integers(-1, 3), min_size=1))
def test_moves_restore_the_labels(before, after):
    before, after = np.array(before[: len(after)], np.int32), np.array(after, np.int32)
    np.testing.assert_array_equal(PackedMoves.between(before, after).applied_to(before), after)


def test_every_part_of_a_round_is_stored_under_its_released_name(tmp_path):
    decisions = Decisions(
        merges=((0, 1, [2]),),
        anchors=((0, [4]),),
        records=tuple(Record(5, 0, kind) for kind in Kind),
        skipped=((0, [3]),),
        names=((0, "a"),),
        junk=((0, True),),
        answers=((1, 2, False),),
        parents=(("a", "b"),),
        conflicts=((6, "who", "what"),),
    )
    extras = {"created": [7], "estimate": [0.5, 0, 1, 9], "target": "t", "sources": ["s"]}
    extras |= {"twins": [[0, "k"]], "originals": [[1, "cat"]]}
    stamp = {"uid": "u", "author": "someone", "time": "then", "received": True}
    round_ = Round("any", PackedMoves(1, b"x"), decisions, **extras, **stamp)
    assert all([*round_, *decisions]), "a new field needs a value here"
    library = Library.from_vectors(np.eye(3), tmp_path)
    store = Store(tmp_path)
    journal, uid = store.journal, library.cluster(1).identity
    journal.append(uid, round_)
    assert journal.read(uid, 1) == [round_]
    with closing(sqlite3.connect(tmp_path / "library.sqlite")) as raw:
        (details,) = raw.execute("SELECT details FROM rounds WHERE uid = 'u'").fetchone()
        kinds = [kind for (kind,) in raw.execute("SELECT kind FROM records ORDER BY position")]
    assert kinds == ["confirmed", "accepted", "excluded", "hint"]
    assert json.loads(details) == extras | {
        "merges": [[0, 1, [2]]],
        "anchors": [[0, [4]]],
        "skipped": [[0, [3]]],
        "names": [[0, "a"]],
        "junk": [[0, True]],
        "answers": [[1, 2, False]],
        "parents": [["a", "b"]],
        "conflicts": [[6, "who", "what"]],
    }


def test_a_new_store_has_the_tables_of_a_migrated_one(tmp_path):
    def columns(store):
        with closing(sqlite3.connect(store / "library.sqlite")) as raw:
            names = raw.execute("SELECT name FROM sqlite_master ORDER BY name").fetchall()
            return {name: raw.execute(f"PRAGMA table_info({name})").fetchall() for (name,) in names}

    old = Library.load(shutil.copytree(DATA / "store-format-2", tmp_path / "old"))
    assert columns(old.store) == columns(Library.from_vectors(np.eye(2), tmp_path / "new").store)


def test_a_temporary_library_leaves_nothing_behind():
    grouping = (library := Library.from_vectors(blobs()[0])).cluster(3)
    store = library.store
    del library
    assert grouping.correct(belongs={0: [0, 1, 2]}) > 0
    del grouping
    assert not store.exists()


@pytest.mark.parametrize("source", ["store", "backup"])
def test_a_store_of_format_2_and_its_backup_open_whole(tmp_path, monkeypatch, source):
    monkeypatch.setenv("IMGROVE_AUTHOR", "test")
    store = shutil.copytree(DATA / "store-format-2", tmp_path / "store")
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
    root = shutil.copytree(DATA / "folder-format-2", tmp_path / "old")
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
