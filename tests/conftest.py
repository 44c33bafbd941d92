import os
import shutil

import pytest
from hypothesis import HealthCheck, Phase, settings

from imgrove import Library
from imgrove.algorithms.clustering import METHODS
from imgrove.base.errors import ModelUnavailableError
from imgrove.demo import draw_collection
from imgrove.features import DEFAULT_SPACE, feature_space

from browsing import find_chromium, open_page, settle
from helpers import unavailable

settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    max_examples=int(os.environ.get("EXAMPLES", 40)),
    database=None,
    phases=[Phase.explicit, Phase.generate],  # shrinking a stateful failure takes many minutes
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("quick")
# For the workers and the commands that they start, whose idle threads would spin on busy cores.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("IMGROVE_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture(params=list(METHODS))
def method(request):
    return request.param


@pytest.fixture(scope="session")
def model():
    space = feature_space(DEFAULT_SPACE)
    try:
        space.prepare()
    except ModelUnavailableError as error:
        unavailable(str(error))
    return space


@pytest.fixture(scope="session")
def indexed_shapes(model, tmp_path_factory):
    root = tmp_path_factory.mktemp("shapes")
    draw_collection(root / "images", copies=12)
    library = Library.open(root / "images", root / "store")
    library.update(progress=False)
    return library


@pytest.fixture
def shapes(indexed_shapes, tmp_path):
    """A library of 192 drawn shapes with a store of its own. Its folder is shared."""
    return Library.load(shutil.copytree(indexed_shapes.store, tmp_path / "store"))


@pytest.fixture
def quick(tmp_path):
    """A library of 48 drawn shapes in subfolders by colour, to change at will. No model."""
    draw_collection(root := tmp_path / "quick", copies=3)
    for path in sorted(root.glob("*.png")):
        (root / path.stem.split("-")[1]).mkdir(exist_ok=True)
        path.rename(root / path.stem.split("-")[1] / path.name)
    library = Library.open(root)
    library.update(["classic"], progress=False)
    return library


@pytest.fixture
def folder(model, tmp_path):
    """16 drawn shapes, to change at will."""
    draw_collection(tmp_path / "images", copies=1)
    return tmp_path / "images"


@pytest.fixture
def chromium():
    if not find_chromium():
        unavailable("No Chromium on PATH or in the CHROMIUM variable.")


@pytest.fixture
def page(chromium, shapes):
    """The page on the drawn shapes, in four clusters."""
    shapes.cluster(4)
    with open_page(shapes.serve()) as page:
        settle(page)
        yield page
