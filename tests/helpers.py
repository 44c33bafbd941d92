import os
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
import numpy as np
import pytest
from PIL import Image

from imgrove import Library

ROOT = Path(__file__).parents[1]
DATA, DOCS = ROOT / "tests" / "data", ROOT / "docs"


def unavailable(reason):
    """Skip on a machine that lacks something, but never in CI."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def blobs(images=600, classes=6, width=16, spread=0.25, seed=0):
    rng = np.random.default_rng(seed)
    truth = rng.permutation(np.arange(images) % classes)
    centres = rng.normal(size=(classes, width))
    return (centres[truth] + spread * rng.normal(size=(images, width))).astype(np.float32), truth


def two_factors(images=2000, width=40, seed=0):
    """Vectors with a loud and a quiet way to form four groups."""
    rng = np.random.default_rng(seed)
    loud, quiet = rng.integers(4, size=(2, images))
    vectors = 0.15 * rng.normal(size=(images, width))
    vectors[np.arange(images), loud] += 2.5
    vectors[np.arange(images), 4 + quiet] += 1
    return vectors.astype(np.float32), loud, quiet


def traits(library):
    """The colour and the shape of each drawn image, as numbers."""
    names = np.array([library.paths(image)[0].stem.split("-")[1:] for image in library.ids])
    return [np.unique(column, return_inverse=True)[1] for column in names.T]


def members(grouping, cluster):
    return np.flatnonzero(grouping.labels() == cluster).tolist()


def imgrove(*arguments, **options):
    command = [sys.executable, "-m", "imgrove", *map(str, arguments)]
    return subprocess.run(
        command, capture_output=True, encoding="utf-8", errors="surrogateescape", **options
    )


@contextmanager
def serving(*arguments):
    """The address of a running server, once it has indexed and clustered."""
    command = [sys.executable, "-m", "imgrove", *map(str, arguments), "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout.readline().strip()
            while httpx.get(
                httpx.URL(address).join("api/status"), timeout=60, trust_env=False
            ).json()["doing"]:
                time.sleep(0.05)
            yield address
        finally:
            server.terminate()


def by_path(grouping):
    """Each file's cluster, name and whether it is confirmed: what does not depend on ids."""
    table = grouping.table()
    return {
        row[0]: tuple(row[1:]) for row in table[["path", "cluster", "name", "confirmed"]].values
    }


def indexed(folder, store=None):
    """In a feature space that needs no model."""
    library = Library.open(folder, store)
    library.update(["classic"], progress=False)
    return library


def noise_image(seed, size=(24, 24)):
    return Image.fromarray(
        np.random.default_rng(seed).integers(256, size=(*size, 3), dtype=np.uint8)
    )
