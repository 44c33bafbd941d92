import csv
import json
import shutil
from itertools import product

import numpy as np
import pytest
from PIL import Image
from scipy.spatial.distance import cdist
from sklearn.cluster import AgglomerativeClustering, KMeans
from sklearn.metrics import adjusted_rand_score

from imgrove import Library
from imgrove.algorithms.collection import Collection
from imgrove.demo import draw_collection
from imgrove.experiments.classes import folder_classes
from imgrove.experiments.report import claim, exceeds
from imgrove.experiments.thesis import algorithms
from imgrove.experiments.thesis.region_trees import RTree, SRTree
from imgrove.experiments.thesis.rounds import Run, play
from imgrove.experiments.thesis.unsupervised import SWEEPS, cluster
from imgrove.experiments.thesis.user import User
from imgrove.grouping.review import Card

from helpers import blobs, imgrove

CLASSES = np.arange(400) // 100


def test_the_user_follows_the_rules_of_the_thesis():
    cards = [
        Card(0, [*range(10), *range(100, 107), 300]),  # outdone in class 0, so it is class 1
        Card(1, [*range(10, 22), 110]),
        Card(2, [*range(200, 205), 30, 301]),  # five are too few: noise
    ]
    verdicts = User(CLASSES, 3, np.random.default_rng(0)).judge(cards)
    assert verdicts[0] == ([*range(100, 107), 110], [*range(10), 300])
    assert verdicts[1] == ([*range(22), 30], [110])
    assert verdicts[2] == ([], [30])


def test_the_user_errs_at_the_given_rate():
    user = User(CLASSES, 3, np.random.default_rng(0), errors=0.1)
    wrong = [len(user.judge([Card(0, list(range(100)))])[0].negatives) for _ in range(50)]
    assert np.mean(wrong) == pytest.approx(10, abs=1.5)


@pytest.mark.parametrize(
    ("scenario", "opened", "reach"),
    [(1, 5, 5), (2, 5, 60), (3, 60, 60), (4, 5, 30), (5, 5, 60), (6, 10, 30), (7, 10, 60)],
)
def test_scenarios_open_their_clusters(scenario, opened, reach):
    user, centres = User(CLASSES, scenario, np.random.default_rng(0)), 1.1 ** np.arange(60.0)
    rounds = np.array([user.choose(centres[:, None]) for _ in range(200)])
    assert all(len(set(chosen)) == opened for chosen in rounds)
    assert set(rounds.ravel()) == set(range(reach))


def test_a_seed_fixes_the_run(method):
    vectors, classes = blobs(500, 5, width=3, spread=0.6, seed=3)
    run = Run(method, None, 3)
    first, second = (list(play(Collection(vectors), classes, run, 6, 1)) for _ in range(2))
    np.testing.assert_array_equal(first[-1].labels, second[-1].labels)
    assert first[-1].judged.mean() > 0.7


def test_feedback_moves_unjudged_images_to_their_class(method):
    """Every diameter halves a ring of beads equally well, so only feedback can say which is meant.

    Blobs will not do: Rocchio ends with k-means, which returns to the optimum that it left. Nor
    will lone points, as some methods reach only the images that share an entry with a judged one.
    """
    beads, copies = 24, 40
    angles = np.linspace(0, 2 * np.pi, beads, endpoint=False).repeat(copies)
    ring = Collection(np.c_[np.cos(angles), np.sin(angles)].astype(np.float32))
    run = Run(method, None, 3)
    (unaided,) = play(ring, np.arange(len(angles)) % 2, run, 0, 1)
    classes = np.roll(unaided.labels, 3 * copies)
    first, *_, last = play(ring, classes, run, 6, 1)
    unjudged = ~last.judged  # the user drags the others to their place, whatever the method does
    wrong_before = np.count_nonzero((first.labels != classes) & unjudged)
    wrong_after = np.count_nonzero((last.labels != classes) & unjudged)
    assert wrong_after < 2 / 3 * wrong_before


@pytest.mark.parametrize("method", SWEEPS)
def test_every_unsupervised_method_finds_plain_clusters(method):
    vectors, classes = blobs(300, 4, width=8, spread=0.1)
    labels = cluster(method, SWEEPS[method][0], vectors, 4, 0)
    assert adjusted_rand_score(classes, labels) > 0.8
    assert len(set(cluster(method, SWEEPS[method][0], np.zeros((30, 2), np.float32), 3, 0))) <= 3


@pytest.mark.parametrize(("kind", "sizes"), list(product([RTree, SRTree], [(2, 5), (4, 10)])))
def test_region_trees_are_balanced_and_tight(kind, sizes):
    points, _ = blobs(400, 8, width=2, spread=1)
    tree = kind(points, *sizes)
    assert sorted(point.row for point in tree.root.at_level(0)) == list(range(400))
    for level in range(1, tree.root.level):
        for node in tree.root.at_level(level):
            assert sizes[0] <= len(node.children) <= sizes[1]
            own = points[[point.row for point in node.at_level(0)]]
            np.testing.assert_allclose(
                node.region, [own.min(0), own.max(0), own.mean(0)], atol=1e-5
            )
    spreads = [points[tree.leaf_of() == leaf].var(axis=0).sum() for leaf in set(tree.leaf_of())]
    assert np.mean(spreads) < 0.12 * points.var(axis=0).sum()


def test_global_kmeans_and_linkages_match_their_definitions():
    points, _ = blobs(80, 5, width=2, spread=0.8)
    centres, gaps = points.mean(axis=0, keepdims=True), cdist(points, points, "sqeuclidean")
    for k in range(2, 7):
        least = cdist(points, centres, "sqeuclidean").min(axis=1)
        best = max(range(80), key=lambda n: np.maximum(least - gaps[n], 0).sum())
        fitted = KMeans(k, init=np.vstack([centres, points[best]])).fit(points)
        centres = fitted.cluster_centers_
    np.testing.assert_array_equal(algorithms.global_kmeans(points, 6), fitted.labels_)
    for rule in ("ward", "single", "complete", "average"):
        expected = AgglomerativeClustering(6, linkage=rule).fit_predict(points)
        assert adjusted_rand_score(expected, algorithms.agglomerative(points, 6, rule)) == 1


def test_one_command_runs_the_thesis(tmp_path):
    draw_collection(tmp_path / "drawn", copies=4)
    for file in (tmp_path / "drawn").rglob("*.*"):
        (folder := tmp_path / "images" / file.stem.split("-")[1]).mkdir(parents=True, exist_ok=True)
        shutil.copy(file, folder)
    command = ["experiment", "thesis", tmp_path / "images", "--out", tmp_path / "out", "--json"]
    result = imgrove(
        *command, "--rounds", 2, "--repeats", 1, "--using", "rgsift", "--using", "sift"
    )
    assert len(json.loads(result.stdout)) == 11, result.stderr
    assert "runs" in result.stderr
    assert {path.suffix for path in (tmp_path / "out").iterdir()} == {".csv", ".md", ".png"}
    with open(tmp_path / "out" / "interactive.csv") as file:
        rows = list(csv.DictReader(file))
    assert {row["strategy"] for row in rows} == {"", *"123456"}
    assert {(row["method"], row["errors"]) for row in rows} >= {("adaptive", "0.05"), ("hmrf", "0")}
    assert "not overwritten" in imgrove(*command).stderr


@pytest.mark.parametrize("store", [None, "store"])
def test_an_experiment_needs_no_model_and_does_not_start_the_users_library(quick, tmp_path, store):
    folder, store = shutil.copytree(quick.folder, tmp_path / "new"), store and tmp_path / store
    for subfolder in folder.iterdir():
        for file in sorted(subfolder.iterdir())[4:]:
            file.unlink()
    options = ["--using", "classic", "--no-unsupervised", "--rounds", 1, "--repeats", 1, "--json"]
    options += ["--method", "hmrf", "--method", "constrained", *["--store", store] * bool(store)]
    result = imgrove("experiment", "thesis", folder, "--out", tmp_path / "out", *options)
    assert [row["holds"] for row in json.loads(result.stdout)] == [None, None]
    assert "judged no image" in result.stderr
    assert "| undecided |" in (tmp_path / "out" / "interactive.md").read_text()
    (own,) = (path.parent for path in tmp_path.glob("**/experiments/**/library.sqlite"))
    assert Library.load(own).features == ["classic"]
    assert Library.open(folder, store).features == []


def test_a_tie_is_undecided():
    verdicts = [claim("", exceeds(value, 0.5))["holds"] for value in (0.6, 0.4, 0.5, 0.5 + 1e-9)]
    assert verdicts == [True, False, None, None]


def test_an_image_in_the_root_has_no_class(quick):
    Image.new("RGB", (40, 40), "pink").save(quick.folder / "stray.png")
    shutil.copy(quick.paths(0)[0], quick.folder / "a copy.png")
    quick.update(progress=False)
    images, classes = folder_classes(quick)
    assert images.tolist() == list(range(48))
    assert np.bincount(classes[images]).tolist() == [12] * 4


def test_a_thesis_with_both_parts_left_out_is_refused(tmp_path):
    options = "--out", tmp_path / "out", "--rounds", 0, "--no-unsupervised"
    result = imgrove("experiment", "thesis", tmp_path, *options)
    assert (result.returncode != 0, "nothing to run" in result.stderr) == (True, True)
