import os
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from multiprocessing import get_context

import numpy as np
from distributed import Client
from PIL import Image

from imgrove import Library
from imgrove.features import dinov2, runtime
from imgrove.features.geometry import patches_of

from helpers import noise_image


def started(stack, *arguments):
    process = subprocess.Popen(
        [sys.executable, "-m", *map(str, arguments)], stderr=subprocess.DEVNULL
    )
    stack.callback(process.wait)
    stack.callback(process.kill)
    return process


def test_a_cluster_that_loses_a_worker_gives_the_same_library(tmp_path):
    (folder := tmp_path / "images").mkdir()
    for seed in range(1500):
        noise_image(seed % 1400).save(folder / f"{seed:04}.png")
    (folder / "broken.png").write_text("no image")
    (local := Library.open(folder)).update(["classic"], progress=False)
    with ExitStack() as stack:
        place = (
            "--scheduler-file",
            tmp_path / "scheduler.json",
            "--host",
            "127.0.0.1",
            "--no-dashboard",
        )
        started(
            stack,
            "distributed.cli.dask_scheduler",
            *place,
            "--port",
            0,
            "--dashboard-address",
            "127.0.0.1:0",
        )
        workers = [
            started(
                stack,
                "distributed.cli.dask_worker",
                *place,
                "--nthreads",
                1,
                "--no-nanny",
                "--dashboard-address",
                "127.0.0.1:0",
            )
            for _ in "ab"
        ]
        client = stack.enter_context(Client(scheduler_file=str(place[1]), timeout=60))
        client.wait_for_workers(2, timeout=60)
        arguments = (
            "--store",
            tmp_path / "store",
            "--features",
            "classic",
            "--scheduler",
            client.scheduler.address,
        )
        index = started(stack, "imgrove", "index", folder, *arguments)
        while not any(client.run(lambda dask_worker: dask_worker.state.executed_count).values()):
            assert index.poll() is None
            time.sleep(0.02)
        assert any(client.processing().values())
        workers[0].kill()
        assert index.wait(90) == 0
    remote = Library.load(tmp_path / "store")
    np.testing.assert_array_equal(remote.vectors(), local.vectors())
    assert remote.table().equals(local.table())
    assert remote.unreadable() == local.unreadable()


def test_any_executor_will_do(quick, tmp_path):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        (library := Library.open(quick.folder, tmp_path / "store")).update(
            ["classic"], executor=pool
        )
    np.testing.assert_array_equal(library.vectors(), quick.vectors())


def test_the_gpus_graph_takes_batches_and_agrees_with_the_default(model, shapes):
    """On the processor here, which can run it too."""
    pictures = [Image.open(shapes.paths(image)[0]).convert("RGB") for image in range(3)]
    patches = [
        patches_of(own, dinov2.SIDE, dinov2.PATCH, Image.Resampling.BICUBIC) for own in pictures
    ]
    session = runtime.open_graph(dinov2.build_graph("float16", tokens=True))
    vectors = session.run(["vector"], {"patches": np.concatenate(patches)})[0][:, 0]
    cosines = (vectors * shapes.vectors()[:3]).sum(axis=1) / np.linalg.norm(vectors, axis=1)
    assert cosines.min() > 0.97


def test_a_damaged_graph_is_built_again(tmp_path, monkeypatch):
    monkeypatch.setenv("IMGROVE_MODELS", str(tmp_path))
    for damage in (b"", b"garbage"):
        (tmp_path / "x-float32.onnx").write_bytes(damage)
        assert runtime.open_cached("x", runtime._trial_product, "float32").get_inputs()


def test_only_the_first_run_says_that_it_compiles(tmp_path):
    script = (
        "import sys, numpy as np; sys.stderr.isatty = lambda: True\n"
        "from imgrove.algorithms.numerics.distances import dot; dot(np.ones(2), np.ones(2))"
    )
    fresh = {"env": os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}, "text": True, "check": True}
    runs = [
        subprocess.run([sys.executable, "-c", script], stderr=subprocess.PIPE, **fresh)
        for _ in "12"
    ]
    assert ["Compiling" in run.stderr for run in runs] == [True, False]
