import gc
import json
import os
import shutil
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import psutil
import pytest
from PIL import Image

from imgrove import Library
from imgrove.base.errors import InputError, StoreError

from helpers import ROOT, by_path, imgrove, noise_image

posix = pytest.mark.skipif(os.name != "posix", reason="needs fork and resource limits")


@posix
def test_killed_processes_lose_nothing():
    script = ROOT / "tests" / "killing.py"
    result = subprocess.run(
        [sys.executable, script, "9"], capture_output=True, text=True, cwd=script.parent
    )
    assert "nothing was lost" in result.stdout, result.stderr


@posix
@pytest.mark.parametrize("room", [0, 30_000, 70_000])
def test_a_full_disk_gives_a_clear_error_and_a_sound_store(quick, room):
    import resource

    quick.cluster(4).correct(belongs={1: [0]})
    for seed in range(200):
        noise_image(seed).save(quick.folder / f"{seed}.png")
    limit = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))}
    result = imgrove("index", quick.folder, **limit)
    assert "Is the disk full?" in result.stderr
    assert "Traceback" not in result.stderr
    quick.update(progress=False)
    assert (len(quick), quick.verify(), quick.grouping().confirmed().tolist()) == (248, [], [0])


def test_many_writers_see_each_others_rounds(quick):
    stale = quick.cluster(4)

    def work(first):
        grouping = Library.load(quick.store).grouping()
        for image in range(first, 40, 4):
            grouping.correct(belongs={first: [image]})

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    assert stale.labels()[:40].tolist() == [0, 1, 2, 3] * 10
    quick.grouping().merge(0, 1)
    with pytest.raises(InputError, match="Was it merged"):
        stale.correct(belongs={1: [45]})


def worked_on(library):
    grouping = library.cluster(5)
    grouping.correct(belongs={1: [0, 1, 47]}, excluded={2: [2]})
    grouping.merge(1, 3)
    grouping.rename(grouping.create([10, 11]), "ปลา")
    grouping.rename(0, "undone")
    grouping.undo()
    library.cluster(3, "constrained", "other").set_aside(1)
    library.add_table({"path": [library.paths(0)[0]], "site": ["A"]})
    grouping.snapshot("2026")


def test_a_backup_restores_everything_onto_a_fresh_index(quick, tmp_path):
    worked_on(quick)
    file = tmp_path / "work.imgrove"
    assert imgrove("backup", quick.folder, file).returncode == 0
    assert file.stat().st_size < 10_000
    with pytest.raises(InputError, match="never overwrites"):
        quick.backup(file)
    copy = shutil.copytree(quick.folder, tmp_path / "copy")
    shutil.move(
        copy / (missing := quick.paths(47)[0].relative_to(quick.folder)), tmp_path / "late.png"
    )
    (copy / "yellow").rename(copy / "a")  # so that ids come in another order
    assert (
        imgrove("import", copy, file, "--store", tmp_path / "fresh").stdout.count("restored") == 3
    )
    (copy / "a").rename(copy / "yellow")
    shutil.move(tmp_path / "late.png", copy / missing)
    (fresh := Library.load(tmp_path / "fresh")).update()
    assert fresh.id_of(quick.paths(0)[0]) != 0
    for name in ("default", "2026"):
        assert by_path(fresh.grouping(name)) == by_path(quick.grouping(name))
    assert fresh.grouping("other").clusters()[1].junk
    assert len(fresh.table({"site": "A"})) == 1
    assert {own.outcome for own in fresh.restore(file)} == {"unchanged"}
    assert fresh.grouping().redo()
    assert fresh.grouping().clusters()[0].name == "undone"


def test_the_journal_is_backed_up_without_being_asked(quick, tmp_path):
    library = Library.open(quick.folder, tmp_path / "store")
    library.update(["classic"])
    worked_on(library)
    before = by_path(library.grouping())
    del library
    gc.collect()
    (tmp_path / "store" / "library.sqlite").write_bytes(b"garbage" * 999)
    with pytest.raises(StoreError, match=r"damaged.*backups"):
        Library.load(tmp_path / "store")
    (backup,) = (tmp_path / "store" / "backups").iterdir()
    quick.restore(backup)
    assert by_path(quick.grouping()) == before


def test_bad_backups_are_refused(quick, tmp_path):
    with zipfile.ZipFile(tmp_path / "newer", "w") as archive:
        archive.writestr("work.json", json.dumps({"format": 99}))
        archive.writestr("digests", b"")
    (other := Library.from_vectors(np.eye(4))).cluster(2)
    other.backup(tmp_path / "other")
    (tmp_path / "cut").write_bytes((tmp_path / "other").read_bytes()[:200])
    for name, message in [
        ("newer", "Upgrade"),
        ("cut", "damaged"),
        ("other", "vectors"),
        ("none", "No such"),
    ]:
        with pytest.raises((StoreError, InputError), match=message):
            quick.restore(tmp_path / name)
    assert quick.groupings() == []


def test_a_store_on_a_network_share_is_refused(tmp_path, monkeypatch):
    share = SimpleNamespace(mountpoint=str(tmp_path / "share"), fstype="nfs4", opts="rw")
    mounts = [*psutil.disk_partitions(all=True), share]
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: mounts)
    with pytest.raises(StoreError, match="network share"):
        Library.open(tmp_path, tmp_path / "share" / "store")
    assert not (tmp_path / "share").exists()
    Library.open(tmp_path, tmp_path / "shared")


def restored(library, tmp_path):
    library.backup(tmp_path / "work.imgrove")
    fresh = Library.open(library.folder, tmp_path / "fresh")
    return fresh, fresh.restore(tmp_path / "work.imgrove")


def test_batches_and_tables_stay_with_their_images_in_a_restore(quick, tmp_path):
    noise_image(0).save(quick.folder / "a.png")  # the first of a fresh index
    quick.update()
    quick.cluster(1, where="batch == 2")
    quick.add_table({"id": [48], "site": ["A"]}, on="id")
    quick.add_table({"path": ["a.png"], "depth": [5]})
    (quick.folder / "a.png").rename(quick.folder / "b.png")
    fresh, _ = restored(quick, tmp_path)
    assert fresh.grouping().table()[["path", "site", "depth"]].values.tolist() == [
        ["b.png", "A", 5]
    ]
    noise_image(1).save(quick.folder / "c.png")
    fresh.update()
    assert fresh.table("batch == 3")["path"].tolist() == ["c.png"]


def test_a_restore_knows_images_by_pixels_and_says_what_it_left(quick, tmp_path):
    quick.cluster(2).assign({0: "rewritten", 1: "gone"})
    quick.add_vectors("own", np.eye(2), [quick.paths(image)[0] for image in (2, 3)])
    quick.cluster(2, name="other", using="own")
    Image.open(quick.paths(0)[0]).copy().save(quick.paths(0)[0], dpi=(300, 300))
    quick.paths(1)[0].unlink()
    fresh, (default, other) = restored(quick, tmp_path)
    assert fresh.grouping().table("confirmed")["name"].tolist() == ["rewritten"]
    assert default.notes[0].startswith("1 of its labelled images")
    assert (other.outcome, "'own'" in other.notes[0]) == ("skipped", True)
