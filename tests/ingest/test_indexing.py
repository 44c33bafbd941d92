import os
import shutil
import sqlite3
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from imgrove import Library
from imgrove.base.errors import InputError, StoreError
from imgrove.demo import draw_collection
from imgrove.ingest import shards


@pytest.fixture
def reads(monkeypatch):
    paths, read = [], shards.read_file
    monkeypatch.setattr(shards, "read_file", lambda path: paths.append(path) or read(path))
    return paths


def snapshot(folder):
    return {p: (p.stat().st_mtime_ns, p.is_file() and p.read_bytes()) for p in folder.glob("**/*")}


def by_name(library):
    return {library.paths(i)[0].name: library.vectors()[i].tobytes() for i in library.ids}


def indexed(folder, store=None):
    library = Library.open(folder, store)
    library.update()
    return library


def test_each_file_is_read_once_and_never_again(folder, reads):
    (folder / "broken.jpg").write_text("no image")
    before = snapshot(folder)
    assert indexed(folder).file_count() == 16
    assert sorted(reads) == sorted(folder.iterdir())
    reads.clear()
    report = Library.open(folder).update()
    assert (reads, report.added, report.read, len(report.unreadable)) == ([], 0, 0, 1)
    assert snapshot(folder) == before


def test_copies_share_an_id(folder):
    original = folder / "00-red-star.png"
    (folder / "deep" / "er").mkdir(parents=True)
    copy = shutil.copy(original, folder / "deep" / "er" / "COPY.PNG")
    library = indexed(folder)
    assert len(library) == 16
    assert library.paths(library.nearest(original, 1)[0].id) == [original, copy]


def test_ids_and_vectors_stay_as_images_arrive(folder):
    library = indexed(folder)
    paths, vectors = [library.paths(i) for i in library.ids], library.vectors().copy()
    draw_collection(folder, copies=2)
    assert Library.open(folder).update().added == 16
    assert [library.paths(i) for i in range(16)] == paths
    np.testing.assert_array_equal(library.vectors()[:16], vectors)
    np.testing.assert_allclose(np.linalg.norm(library.vectors(), axis=1), np.ones(32), 1e-5)


def test_unreadable_files_are_reported_and_the_run_goes_on(folder):
    (folder / "empty.png").touch()
    (folder / "cut.png").write_bytes((folder / "00-red-star.png").read_bytes()[:400])
    (folder / "dangling.jpg").symlink_to("nowhere")
    (folder / "loop").symlink_to(folder)
    report = Library.open(folder).update()
    reasons = {path.name: reason for path, reason in report.unreadable}
    assert report.added == 16
    assert reasons.keys() == {"empty.png", "cut.png", "dangling.jpg", "loop"}
    assert "empty" in reasons["empty.png"]
    assert "truncated" in reasons["cut.png"]
    shutil.copy(folder / "00-red-star.png", folder / "cut.png")
    (folder / "empty.png").unlink()
    assert {path.name for path, _ in Library.open(folder).update().unreadable} == {
        "dangling.jpg",
        "loop",
    }


def test_an_interrupted_update_resumes(folder, reads, tmp_path):
    def interrupt(done, total):
        if done == 5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Library.open(folder).update(progress=interrupt)
    library = Library.open(folder)
    assert len(library) == 5
    assert library.update().read == 11
    assert by_name(library) == by_name(indexed(folder, tmp_path / "whole"))


def test_progress_gives_the_rate_and_the_time_left(folder, capsys):
    indexed(folder)
    out, err = capsys.readouterr()
    assert out == ""
    assert "16/16" in err
    assert "<00:00, " in err
    assert " files/s" in err


def test_a_missing_file_keeps_its_id_and_decisions_but_is_not_shown(folder, tmp_path):
    library = indexed(folder)
    grouping, (path,) = library.cluster(2), library.paths(3)
    grouping.correct(belongs={1: [3]})
    shutil.move(path, tmp_path / "away.png")
    shutil.move(library.paths(4)[0], tmp_path / "gone.png")
    assert library.update().missing == 2
    assert (len(library), library.paths(3)) == (16, [])
    assert {hit.id for hit in library.nearest(0, 99)} == set(range(16)) - {0, 3, 4}
    assert not {3, 4} & {image for card in grouping.review() for image in card.images}
    shutil.move(tmp_path / "away.png", folder / "renamed.png")
    assert library.update().added == 0
    assert (library.paths(3), grouping.labels()[3]) == ([folder / "renamed.png"], 1)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_names_in_any_encoding(folder):
    names = ["ภาพ 🐟.png", os.fsdecode(b"caf\xe9.png")]
    for path, name in zip(sorted(folder.iterdir()), names, strict=False):
        path.rename(folder / name)
    assert set(names) < by_name(indexed(folder)).keys()


def test_lost_caches_are_rebuilt_and_the_work_stays(folder):
    library = indexed(folder)
    library.cluster(3).correct(belongs={2: [0, 1]})
    store, vectors, labels = library.store, by_name(library), library.grouping().labels()
    del library
    shutil.rmtree(store / "cache")
    library = Library.load(store)
    with pytest.raises(StoreError, match="Finish indexing"):
        library.vectors()
    assert library.grouping().confirmed().tolist() == [0, 1]
    assert library.update().added == 0
    assert by_name(library) == vectors
    assert library.thumbnail(5).startswith(b"\xff\xd8")
    np.testing.assert_array_equal(library.grouping().labels(), labels)


def test_recipes_are_never_mixed(folder, model, monkeypatch):
    library = indexed(folder)
    monkeypatch.setattr(model, "recipe", model.recipe._replace(settings={"other": 1}))
    Image.open(folder / "00-red-star.png").save(query := folder.parent / "query.bmp")
    with pytest.raises(StoreError, match="older recipe"):
        library.nearest(query)
    assert library.update().read == 16
    assert library.nearest(query)[0].score == pytest.approx(1)


def test_a_store_serves_one_folder(folder, tmp_path):
    identity = Library.open(folder, tmp_path / "store").identity
    with pytest.raises(StoreError, match="belongs to"):
        Library.open(tmp_path, tmp_path / "store")
    assert Library.load(shutil.move(tmp_path / "store", tmp_path / "moved")).identity == identity


def test_a_newer_format_is_refused_untouched(tmp_path):
    path = Path(Library.from_vectors(np.eye(3), tmp_path / "store").store) / "library.sqlite"
    connection = sqlite3.connect(path)
    connection.execute("PRAGMA user_version = 99")
    connection.close()
    before = path.read_bytes()
    with pytest.raises(StoreError, match="Upgrade"):
        Library.load(path.parent)
    assert path.read_bytes() == before


def test_clear_errors(tmp_path):
    with pytest.raises(InputError, match="does not exist"):
        Library.open(tmp_path / "nothing")
    with pytest.raises(StoreError, match="no library"):
        Library.load(tmp_path)
    (tmp_path / "empty").mkdir()
    library = indexed(tmp_path / "empty")
    with pytest.raises(InputError, match="No images that imgrove can read"):
        library.cluster()
    with pytest.raises(InputError, match="dinov2-small"):
        library.update(["dino"])
