"""Nothing leaves the machine, and nothing stays that was erased."""

import json
import os
import sqlite3
import subprocess
import sys
import zipfile
import zlib
from contextlib import closing

import httpx
import pytest
from opentelemetry import trace

from imgrove import Library
from imgrove.base.errors import StoreError
from imgrove.store import database

from helpers import indexed, noise_image

SECRET = "secret-patient"


def test_running_a_model_leaves_no_device_id(folder, tmp_path):
    """In a process that only unpacks a task, as a worker does."""
    from huggingface_hub import constants
    from platformdirs import user_cache_dir

    (home := tmp_path / "empty home").mkdir()
    quiet = ("ORT_", "XDG_", "HF_HUB_DISABLE_TELEMETRY", "CI")
    environment = {name: value for name, value in os.environ.items() if not name.startswith(quiet)}
    environment |= {"HOME": str(home), "HF_HUB_CACHE": constants.HF_HUB_CACHE}
    environment.setdefault("IMGROVE_MODELS", user_cache_dir("imgrove", False))
    script = (
        "import imgrove.ingest.shards, imgrove.features as f;"
        "f.feature_space('dinov2-small').prepare();"
        "from huggingface_hub.utils import build_hf_headers as h; print(h()['user-agent'])"
    )
    result = subprocess.run(
        [sys.executable, "-c", script], env=environment, capture_output=True, check=True
    )
    assert list(home.rglob("*")) == []
    assert result.stdout.count(b";") == 2  # the client's versions, and nothing about the machine


def test_the_server_reports_to_no_collector(quick, monkeypatch):
    class Collector(trace.TracerProvider):
        asked = 0

        def get_tracer(self, *_, **__):
            self.asked += 1
            return trace.NoOpTracer()

    monkeypatch.setattr(trace, "_TRACER_PROVIDER", collector := Collector())
    quick.cluster(2)
    assert httpx.get(quick.serve() + "api/status", trust_env=False, timeout=60).is_success
    assert collector.asked == 0


def everything_in(store):
    """Each file's bytes, and what its packed parts hold."""
    for path in filter(os.path.isfile, store.rglob("*")):
        yield path.name, path.read_bytes()
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                yield from ((path.name, archive.read(name)) for name in archive.namelist())
    with closing(sqlite3.connect(store / "library.sqlite")) as connection:
        for (packed,) in connection.execute("SELECT content FROM tables"):
            yield "a table", zlib.decompress(packed)


def test_forgetting_leaves_no_trace_in_an_open_library(quick, monkeypatch, tmp_path):
    # As a store is that was filled where SQLite leaves what it deletes.
    careless = tuple(
        p.replace("secure_delete = ON", "secure_delete = OFF") for p in database.PRAGMAS
    )
    monkeypatch.setattr(database, "PRAGMAS", careless)
    (folder := quick.folder / f"{SECRET}s").mkdir()
    noise_image(0, (200, 200)).save(file := folder / f"{SECRET}.png")
    (folder / f"{SECRET}-broken.png").write_text("no image")
    library = Library.load(quick.store)
    library.update(["colour"])
    image = library.id_of(file)
    row, vector = library._store.catalogue.image(image), library.vectors()[image].tobytes()
    traces = [SECRET.encode(), library.thumbnail(image)[-300:], vector, row.digest, row.pixels]
    traces.append(row.pixels.hex().encode())
    grouping = library.cluster(3)
    grouping.correct(belongs={0: [image, 0]})
    library.add_table({"path": [file, library.paths(0)[0]], "note": [f"{SECRET} is ill", "kept"]})
    library.add_table({"stem": [SECRET, "x"], "age": [7, 8]}, on="stem")
    library.remove_table(library.tables()[-1].id)  # which leaves a backup that is kept
    counts = library.cluster(2, name="other").snapshot("then").counts()
    library._store.backups.flush()
    (stale := library.store / "cache" / "classic-of-an-older-recipe").mkdir()
    (stale / "vectors.f32").write_bytes(vector)
    assert all(any(trace in data for _, data in everything_in(library.store)) for trace in traces)

    for path in folder.iterdir():
        path.unlink()
    library.update()
    assert library.forget() == 1
    left = [
        (name, trace[:20])
        for name, data in everything_in(library.store)
        for trace in traces
        if trace in data
    ]
    assert left == []
    assert library.table("note == 'kept'")["id"].tolist() == [0]
    assert library.grouping("then").counts().equals(counts)
    assert (library.verify(), 0 in grouping.confirmed()) == ([], True)
    fresh = indexed(quick.folder, tmp_path / "fresh")
    for backup in (library.store / "backups").iterdir():
        assert json.dumps(fresh.restore(backup))
    assert 0 in fresh.grouping().confirmed()


def test_forgetting_says_so_if_a_reader_keeps_the_log(quick, monkeypatch):
    monkeypatch.setattr(database, "WAIT_SECONDS", 0.05)
    quick.paths(0)[0].unlink()
    (library := Library.load(quick.store)).update()
    with closing(sqlite3.connect(quick.store / "library.sqlite")) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM files").fetchone()
        with pytest.raises(StoreError, match="try again"):
            library.forget()
    assert library.forget() == 0
    assert (quick.store / "library.sqlite-wal").stat().st_size == 0
