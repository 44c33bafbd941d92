import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import blobs
from hypothesis import given
from hypothesis import strategies as st

from imgrove import Library
from imgrove.clustering.moves import Moves
from imgrove.errors import StoreError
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
