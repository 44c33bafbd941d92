"""No command destroys work."""

import gc
import os
import shlex
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest
from filelock import FileLock, Timeout

from imgrove import Library
from imgrove.base import files
from imgrove.base.errors import DamagedStoreError, InputError, StoreError
from imgrove.ingest import shards
from imgrove.store import automatic_backups
from imgrove.store.backup import read_backup
from imgrove.store.database import Database

from helpers import blobs, by_path, imgrove, indexed, noise_image

posix = pytest.mark.skipif(os.name != "posix", reason="needs signals")


def closed(folder, store=None):
    """A store that was worked in and then closed, and what its grouping showed."""
    library = indexed(folder, store)
    library.cluster(4).assign({0: "first", 20: "second"})
    shown, store = by_path(library.grouping()), library.store
    del library
    gc.collect()
    return store, shown


@pytest.fixture
def images(quick, tmp_path):
    return shutil.copytree(quick.folder, tmp_path / "images")


@pytest.mark.parametrize("length", [0, 100, 8192, None])
def test_a_lost_database_stops_everything_and_offers_its_backup(images, length):
    store, shown = closed(images)
    (backup,) = (store / "backups").iterdir()
    before, database = backup.read_bytes(), store / "library.sqlite"
    database.unlink() if length is None else os.truncate(database, length)
    noise_image(0).save(images / "a new first.png")  # so that ids come out otherwise
    with pytest.raises(DamagedStoreError):
        Library.open(images)
    result = imgrove("cluster", images)
    assert (result.returncode, backup.read_bytes()) == (1, before)
    offer = shlex.split(result.stderr.partition("run this: imgrove ")[2])
    assert "default: restored" in imgrove(*offer).stdout
    library = Library.open(images)
    assert shown.items() <= by_path(library.grouping()).items()
    assert (library.store, library.verify(), library.grouping().undo()) == (store, [], True)
    np.testing.assert_array_equal(library.vectors(), indexed(images, store.parent / "x").vectors())
    with pytest.raises(StoreError, match="is sound"):
        Library.recover(images, backup)


def test_a_relocated_store_is_found_without_its_database(images, tmp_path):
    store, _ = closed(images)
    Library.load(store).relocate(images.rename(tmp_path / "moved"))
    gc.collect()
    os.truncate(store / "library.sqlite", 0)
    with pytest.raises(DamagedStoreError, match="latest backup"):
        Library.open(tmp_path / "moved")


def test_a_library_of_vectors_is_recovered(tmp_path):
    library = Library.from_vectors(blobs()[0], tmp_path / "store")
    library.cluster(3).assign({5: "kept"})
    del library
    gc.collect()
    os.truncate(tmp_path / "store" / "library.sqlite", 0)
    library, _ = Library.recover(None, *tmp_path.glob("store/backups/*"), tmp_path / "store")
    assert library.grouping().table("confirmed")["name"].tolist() == ["kept"]


def test_no_backup_replaces_work_that_it_lacks(images, tmp_path, monkeypatch):
    store, _ = closed(images)
    shutil.copy(store / "library.sqlite", tmp_path / "yesterday")

    def work(name):
        Library.load(store).grouping().assign({7: name})
        gc.collect()

    def names():
        saved = [read_backup(path).groupings[0] for path in (store / "backups").iterdir()]
        return sorted(grouping.rounds[-1].decisions.names[0][1] for grouping in saved)

    work("lost")
    assert names() == ["lost"]
    shutil.copy(tmp_path / "yesterday", store / "library.sqlite")
    work("later")
    assert names() == ["later", "lost"]
    (kept,) = store.glob("backups/*kept*")
    kept.rename(kept.with_stem("2001-01-01"))
    shutil.copy(max(store.glob("backups/*")), kept.with_stem("2001-01-02"))
    monkeypatch.setattr(automatic_backups, "KEPT_FILES", 1)
    work("latest")
    assert names() == ["latest", "lost"]


@pytest.fixture
def colleagues(tmp_path):
    """Two libraries under one account's name, and a way to pass the work of one to the other."""
    vectors, classes = blobs(300, 6)
    mine, theirs = (Library.from_vectors(vectors, tmp_path / name) for name in "ab")

    def send(source, target):
        source.backup(file := tmp_path / f"{len(list(tmp_path.iterdir()))}.imgrove")
        return target.restore(file)

    return mine, theirs, send, classes


def state_of(library):
    groupings = {name: library.grouping(name) for name in library.groupings()}
    tables = {name: grouping.table().to_dict() for name, grouping in groupings.items()}
    return tables, [grouping.rounds for grouping in groupings.values()], library.tables()


@pytest.mark.parametrize("mine_is", ["untouched", "behind", "apart", "unrelated"])
def test_an_import_can_be_taken_back(colleagues, mine_is):
    mine, theirs, send, _ = colleagues
    grouping = mine.cluster(6)
    mine.add_table({"id": [0], "site": ["A"]})
    if mine_is != "untouched":
        grouping.assign({0: "cat"})
    theirs.cluster(3) if mine_is in ("untouched", "unrelated") else send(mine, theirs)
    if mine_is == "apart":
        grouping.assign({1: "dog"})
    theirs.grouping().assign(dict.fromkeys(range(2, 90), "bad"))
    theirs.grouping().merge(0, 1)
    theirs.grouping().snapshot("their snapshot")
    theirs.add_table({"id": [0], "site": ["bad"]})
    before, file = state_of(mine), mine.store / "backups" / "before-import.imgrove"
    send(theirs, mine)
    imported, content = state_of(mine), file.read_bytes()
    assert imported != before
    assert {result.outcome for result in send(theirs, mine)} == {"unchanged"}

    assert {result.outcome for result in mine.restore(file)} == {"taken back"}
    assert (state_of(mine), file.read_bytes()) == (before, content)
    assert grouping.table().to_dict() == before[0]["default"]  # an open grouping sees it too
    assert {result.outcome for result in mine.restore(file)} == {"unchanged"}
    assert (state_of(mine), mine.verify()) == (before, [])
    mine.restore(file.with_stem("taken-back"))
    assert state_of(mine)[0] == imported[0]


def test_taking_an_import_back_keeps_what_was_done_since(colleagues):
    mine, theirs, send, classes = colleagues
    first = {int(np.argmax(classes == kind)): f"kind {kind}" for kind in range(6)}
    (grouping := mine.cluster(hints=first)).assign(first)
    send(mine, theirs)
    theirs.grouping().assign(dict.fromkeys(range(100, 200), "bad") | {201: "fair"})
    send(theirs, mine)
    grouping.assign({250: "fair"})
    grouping.assign({251: "own"})
    send(theirs, mine)
    mine.restore(mine.store / "backups" / "before-import.imgrove")
    table = grouping.table()
    assert dict(table.query("confirmed")[["id", "name"]].values) == first | {
        250: "fair",
        251: "own",
    }
    assert "bad" not in {*table["name"]}
    assert (table["name"][100:200] == [f"kind {kind}" for kind in classes[100:200]]).mean() > 0.6
    assert (grouping.undo(), 251 in grouping.confirmed()) == (True, False)


def test_each_import_keeps_its_own_way_back(colleagues):
    mine, theirs, send, _ = colleagues
    mine.cluster(6).assign({0: "cat"})
    send(mine, theirs)
    for image, name in ((1, "bad"), (2, "good")):
        theirs.grouping().assign({image: name})
        send(theirs, mine)
    mine.restore(mine.store / "backups" / "before-import-1.imgrove")
    assert mine.grouping().table("confirmed")["name"].tolist() == ["cat", "good"]


def test_undo_never_takes_a_namesakes_rounds(colleagues, monkeypatch, tmp_path):
    monkeypatch.setenv("IMGROVE_AUTHOR", "jovyan")
    mine, theirs, send, _ = colleagues
    mine.cluster(6).assign({0: "mine"})
    mine.backup(tmp_path / "start.imgrove")
    with monkeypatch.context() as elsewhere:
        elsewhere.setattr("socket.gethostname", lambda: "another container")
        theirs.restore(tmp_path / "start.imgrove")
    assert not theirs.grouping().undo()
    theirs.grouping().assign({1: "theirs"})
    send(theirs, mine)
    assert sum(mine.grouping().undo() for _ in range(5)) == 1
    assert mine.grouping().confirmed().tolist() == [1]
    theirs.grouping().assign({2: "theirs"})
    send(theirs, mine)
    assert (mine.grouping().redo(), mine.grouping().confirmed().tolist()) == (True, [0, 1, 2])


def test_the_users_of_a_hub_share_a_store_but_not_their_undo(quick, monkeypatch):
    grouping = quick.cluster(2)
    for image, user in enumerate(("first", "second")):
        monkeypatch.setenv("JUPYTERHUB_USER", user)
        grouping.assign({image: user})
    assert (sum(grouping.undo() for _ in range(5)), grouping.confirmed().tolist()) == (1, [0])


@pytest.mark.parametrize("trust", [[], ["--trust"]])
def test_imported_labels_are_never_clustered_away(quick, tmp_path, trust):
    (file := tmp_path / "labels.csv").write_text(
        "file,label\n00-red-star.png,a\n00-red-circle.png,b"
    )
    for _ in range(2):
        assert imgrove("import", quick.folder, file, *trust).returncode == 0
    assert "has imported labels" in imgrove("cluster", quick.folder, "-k", 2).stderr
    assert quick.groupings() == ["default"]
    with pytest.warns(UserWarning, match="are kept as"):
        quick.cluster(hints="folders")
    _, kept = quick.groupings()
    assert [cluster.name for cluster in quick.grouping(kept).clusters()] == ["a", "b"]
    assert len(quick.cluster(2).clusters()) == 2  # the folders still have those labels


@posix
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP", "SIGKILL"])
def test_a_server_that_is_stopped_backs_its_work_up(images, name):
    import httpx

    store, _ = closed(images)
    shutil.rmtree(store / "backups")
    command = [sys.executable, "-m", "imgrove", "serve", images, "--no-browser"]
    # Under nohup a server would inherit that SIGHUP is ignored, and rightly go on.
    heed = partial(signal.signal, signal.SIGHUP, signal.SIG_DFL)
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, preexec_fn=heed) as server:
        try:
            address, body = server.stdout.readline().strip(), {"belongs": {"0": [9]}}
            reply = httpx.post(address + "api/correct", json=body, trust_env=False, timeout=90)
            reply.raise_for_status()
            server.send_signal(getattr(signal, name))
            server.wait(90)
        finally:
            server.kill()
    if name == "SIGKILL":  # the next command makes up for it
        imgrove("status", images)
    (backup,) = (store / "backups").iterdir()
    assert read_backup(backup).groupings[0].rounds[-1].decisions.records[-1].image == 9


@posix
@pytest.mark.parametrize("name", ["empty", "new", "a.csv", "a.imgrove"])
def test_a_killed_export_leaves_nothing_in_the_way(quick, tmp_path, name):
    quick.cluster(2)
    (out := tmp_path / "out").mkdir()
    (out / "empty").mkdir() if name == "empty" else None
    command = ["backup" if name == "a.imgrove" else "export", quick.folder, out / name]
    script = (
        "import os, pathlib, imgrove.cli;"
        "pathlib.Path.rename = pathlib.Path.replace = lambda *_: os.kill(os.getpid(), 9);"
        "imgrove.cli.main()"
    )
    (quick.store / "backup.due").unlink()
    assert subprocess.run([sys.executable, "-c", script, *command]).returncode == -9
    assert list(out.rglob("*.partial"))
    assert imgrove(*command).returncode == 0
    assert [path.name for path in out.rglob(".*")] in ([], [".imgrove-export"])


def test_what_another_writer_is_staging_is_left_alone(tmp_path):
    with files.replacing(tmp_path / "a") as first:
        with files.replacing(tmp_path / "b") as second:
            second.write(b"b")
        first.write(b"a")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a": "a", "b": "b"}


def test_a_worker_that_cannot_see_the_folder_takes_nothing_offline(quick, tmp_path):
    class Elsewhere(ThreadPoolExecutor):
        def submit(self, job, shard):
            return super().submit(job, shard._replace(folder=tmp_path / "not mounted"))

    with Elsewhere(1) as workers, pytest.raises(InputError, match="A worker cannot read"):
        quick.update(["colour"], executor=workers)
    assert (len(quick.offline()), quick.unreadable(), quick.update().read) == (0, [], 48)


def test_a_drive_that_goes_during_an_update_takes_nothing_offline(quick, tmp_path, monkeypatch):
    read = shards.read_file

    def unmounting(path):
        monkeypatch.setattr(shards, "read_file", read)
        shutil.rmtree(quick.folder, ignore_errors=True)
        return read(path)

    monkeypatch.setattr(shards, "read_file", unmounting)
    monkeypatch.setattr("imgrove.base.threads.core_count", lambda: 1)
    with pytest.raises(InputError, match="Is its drive mounted"):
        quick.update(["colour"])
    assert len(quick.offline()) == 0


def test_commits_reach_the_disk_and_never_meet_a_checkpoint(tmp_path, monkeypatch):
    database = Database(tmp_path / "d.sqlite", {1: ("CREATE TABLE t (a)",)})
    settings = [database.query(f"PRAGMA {name}") for name in ("fullfsync", "checkpoint_fullfsync")]
    assert settings == [[(1,)], [(1,)]]
    with database.transaction(), pytest.raises(Timeout):
        FileLock(tmp_path / "d.lock").acquire(timeout=0)


def test_every_write_of_a_library_holds_the_lock(images, monkeypatch, tmp_path):
    unlocked, start = [], Database.__init__

    def watched(self, *arguments):
        def note(sql):
            if (
                sql.split()[0] in ("INSERT", "UPDATE", "DELETE", "COMMIT", "VACUUM")
                and not self._writer.is_locked
            ):
                unlocked.append(sql)

        start(self, *arguments)
        self._connection.set_trace_callback(note)

    monkeypatch.setattr(Database, "__init__", watched)
    (library := indexed(images)).cluster(hints="folders").assign({0: "a"})
    library.add_table({"path": library.paths(0), "site": ["A"]})
    library.paths(1)[0].unlink()
    library.update()
    assert (library.forget(), library.verify()) == (1, [])
    assert set(unlocked) <= {"COMMIT"}  # which also ends a snapshot that only reads


def test_forgetting_nothing_keeps_what_a_recovery_put_aside(images):
    store, _ = closed(images)
    os.truncate(store / "library.sqlite", 100)
    library, _ = Library.recover(images, next((store / "backups").iterdir()))
    assert (library.forget(), (store / "damaged").exists()) == (0, True)
    library.paths(0)[0].unlink()
    library.update()
    assert (library.forget(), (store / "damaged").exists()) == (1, False)


def test_an_earlier_backup_says_why_it_changes_nothing(quick, tmp_path):
    grouping = quick.cluster(2)
    quick.backup(tmp_path / "earlier.imgrove")
    grouping.assign({0: "later"})
    (result,) = quick.restore(tmp_path / "earlier.imgrove")
    assert (result.outcome, "imgrove undo" in result.notes[0]) == ("unchanged", True)
