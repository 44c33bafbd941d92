import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import gaussian_filter

from imgrove import Library
from imgrove.demo import draw_collection
from imgrove.features import feature_space
from imgrove.features.sift import CHANNELS, descriptors
from imgrove.images.picture import Picture

from helpers import imgrove, traits


def picture(values):
    image = Image.fromarray(np.uint8(values)).convert("RGB")
    return Picture(image, *image.size)


def clouds(seed, shape=(200, 200, 3)):
    noise = gaussian_filter(np.random.default_rng(seed).normal(size=shape), (5, 5, 0))
    return np.clip(128 + 40 * noise / noise.std(), 0, 255)


def test_classic_holds_colour_texture_and_shape():
    describe = feature_space("classic").describe
    bins = describe(picture(np.full((9, 9, 3), (255, 0, 40)))).vector[:48] ** 2
    np.testing.assert_allclose(bins, np.isin(range(48), [15, 16, 34]) / 3)
    stripes = np.tile(128 + 100 * np.sin(2 * np.pi * 0.25 * np.arange(80)), (80, 1))
    for values, orientation in [(stripes, 0), (stripes.T, 2)]:
        means = describe(picture(values)).vector[48:72].reshape(6, 4)
        assert np.unravel_index(means.argmax(), (6, 4)) == (1, orientation)
    corner = 255 * np.tri(80)
    hu = [describe(picture(v)).vector[96:] for v in (corner, np.rot90(corner), stripes)]
    np.testing.assert_allclose(hu[0][:6], hu[1][:6], atol=1e-3)
    assert not np.allclose(hu[0], hu[2], atol=0.01)


@pytest.mark.parametrize("kind", CHANNELS)
def test_sift_survives_a_turn_and_describes_any_picture(kind):
    upright, turned, other = (
        descriptors(picture(values).pixels, kind)
        for values in (clouds(0), np.rot90(clouds(0)), clouds(1))
    )
    near, far = (
        np.median([np.linalg.norm(d - row, axis=1).min() for row in upright])
        for d in (turned, other)
    )
    assert near < far / 2
    for shape in [(1, 1), (1, 3000), (50, 50)]:
        assert descriptors(picture(np.zeros(shape)).pixels, kind).shape == (1, upright.shape[1])


def test_a_dictionary_is_kept_when_images_arrive_and_caches_go(tmp_path):
    draw_collection(tmp_path / "images" / "first", copies=2)
    (tmp_path / "images" / "broken.png").write_text("no image")
    library = Library.open(tmp_path / "images", tmp_path / "store")
    library.update(["rgsift"], progress=False)
    before = library.vectors().copy()
    np.testing.assert_allclose(before.sum(axis=1), 1, atol=1e-5)
    for seed in range(5):
        picture(clouds(seed)).pixels.save(tmp_path / "images" / f"{seed}.png")
    for path in library.store.glob("cache/rgsift*/*"):
        path.unlink()
    library = Library.load(library.store)
    assert library.update(progress=False).added == 5
    np.testing.assert_array_equal(library.vectors()[:32], before)
    picture(clouds(3)).pixels.save(tmp_path / "query.bmp")
    assert library.paths(library.nearest(tmp_path / "query.bmp")[0].id)[0].name == "3.png"


def test_classic_needs_no_model(tmp_path, monkeypatch):
    for variable in ("IMGROVE_MODELS", "HF_HOME", "HF_HUB_CACHE"):
        monkeypatch.setenv(variable, str(tmp_path / "empty"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    draw_collection(tmp_path / "images", copies=6)
    assert imgrove("cluster", tmp_path / "images", "--using", "classic").returncode == 0
    library = Library.open(tmp_path / "images")
    colours, _ = traits(library)
    assert np.mean([colours[library.nearest(i, 1)[0].id] == colours[i] for i in library.ids]) > 0.7
