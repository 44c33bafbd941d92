"""Chapter 3: unsupervised methods, their parameters, descriptors and dictionary sizes."""

import time
from collections.abc import Callable, Iterator
from itertools import product
from typing import Any

import numpy as np

from imgrove.base.arrays import Floats, Ints
from imgrove.base.progress import counted
from imgrove.base.threads import in_order
from imgrove.experiments.report import Report, Row, averaged, claim, exceeds, matching
from imgrove.experiments.thesis import algorithms
from imgrove.experiments.thesis.region_trees import RTree, SRTree
from imgrove.features.sift import descriptors
from imgrove.features.sift_bags import frequencies, learn_dictionary
from imgrove.images.picture import Picture
from imgrove.measures import external_measures, internal_measures

SPACES = ["rgsift", "classic", "sift", "csift", "rgbsift", "opponentsift"]
NODE_SIZES = ["4-10", "2-5", "5-15", "10-25"]
SWEEPS: dict[str, list[Any]] = {  # the first is the usual setting
    "birch": [0.5, 0.3, 0.4, 0.6, 0.7, 0.8, 0.9],
    "loaded birch": [""],
    "global k-means": [""],
    "agglomerative": ["ward", "single", "complete", "average", "centroid"],
    "r-tree": NODE_SIZES,
    "sr-tree": NODE_SIZES,
}
DETERMINISTIC = ("global k-means", "agglomerative")
SWEPT_DICTIONARIES = ("rgsift", "csift")
DICTIONARIES = (50, 100, 200, 300, 400, 500, 600)
MAX_AGGLOMERATED = 10_000  # it holds every distance
MAX_DESCRIBED = 2000  # images whose descriptors are held, to try dictionaries on
MEASURES = ["v_measure", "rand", "jaccard", "fowlkes_mallows", "silhouette", "seconds"]


def cluster(method: str, setting: Any, points: Floats, k: int, seed: int) -> Ints:
    rng = np.random.default_rng(seed)
    match method:
        case "birch":
            return algorithms.birch(points, k, setting, rng)
        case "loaded birch":
            return algorithms.loaded_birch(points, k, rng)
        case "global k-means":
            return algorithms.global_kmeans(points, k)
        case "agglomerative":
            return algorithms.agglomerative(points, k, setting)
    least, most = map(int, setting.split("-"))
    return algorithms.leaves(points, k, RTree if method == "r-tree" else SRTree, (least, most), rng)


def measure(spaces: dict[str, Floats], classes: Ints, repeats: int, seed: int) -> list[Row]:
    """Every setting on the first space, and the usual ones on the others."""
    first = next(iter(spaces))
    jobs: list[tuple[Any, ...]] = [
        (space, method, setting, seed + repeat)
        for space, (method, settings) in product(spaces, SWEEPS.items())
        if method != "agglomerative" or len(classes) <= MAX_AGGLOMERATED
        for setting in (settings if space == first else settings[:1])
        for repeat in range(1 if method in DETERMINISTIC else repeats)
    ]
    for method, settings in SWEEPS.items():  # compiling is not timed
        cluster(method, settings[0], spaces[first][:200], 2, seed)
    return [
        {"space": space, "words": ""} | _scored(spaces[space], classes, *job)
        for space, *job in counted(jobs, "Clustering", "runs")
    ]


def sweep_dictionaries(
    kind: str, picture: Callable[[int], Picture], classes: Ints, seed: int
) -> list[Row]:
    rng = np.random.default_rng(seed)
    chosen = np.sort(rng.permutation(len(classes))[:MAX_DESCRIBED])
    found = list(in_order(lambda i: descriptors(picture(i).pixels, kind), chosen))
    rows = []
    for words in counted(DICTIONARIES, f"Dictionaries of {kind}", "sizes"):
        dictionary = learn_dictionary(found[:: -(-len(found) // 400)], words)
        points = np.array([frequencies(each, dictionary) for each in found], np.float32)
        rows += [
            {"space": kind, "words": words} | _scored(points, classes[chosen], method, usual, seed)
            for method, (usual, *_) in SWEEPS.items()
        ]
    return rows


def _scored(points: Floats, classes: Ints, method: str, setting: Any, seed: int) -> Row:
    started = time.perf_counter()
    labels = cluster(method, setting, points, len(np.unique(classes)), seed)
    run = {"method": method, "setting": setting, "seed": seed}
    timing = {"seconds": time.perf_counter() - started}
    return run | timing | external_measures(classes, labels) | internal_measures(points, labels)


def write(rows: list[Row], report: Report) -> list[Row]:
    """Returns the claims."""
    means = averaged(matching(rows, words=""), ["space", "method", "setting"], MEASURES)
    swept = matching(means, space=means[0]["space"])
    usual = [row for row in means if row["setting"] == SWEEPS[row["method"]][0]]
    by_space = averaged(usual, ["space"], MEASURES)
    claims = list(_claims(swept, {row["space"]: row["v_measure"] for row in by_space}))
    report.table("The thesis's claims, on the V-measure", claims)
    report.table("Methods and their settings", swept)
    report.table("Descriptors, averaged over the methods", by_space)
    sweeps = [
        m for m, settings in SWEEPS.items() if len(settings) > 1 and matching(swept, method=m)
    ]
    sized = [row for row in rows if row["words"]]
    kinds = list(dict.fromkeys(row["space"] for row in sized))
    with report.figure("unsupervised", len(sweeps) + len(kinds), across=3) as axes:
        for plot, method in zip(axes, sweeps, strict=False):
            bars = {str(row["setting"]): row["v_measure"] for row in matching(swept, method=method)}
            names = sorted(bars, key=lambda name: (len(name), name))
            plot.bar(names, [bars[name] for name in names])
            plot.set(title=method, ylabel="V-measure")
        for plot, kind in zip(axes[len(sweeps) :], kinds, strict=True):
            for method in SWEEPS:
                curve = [row["v_measure"] for row in matching(sized, space=kind, method=method)]
                plot.plot(DICTIONARIES, curve, marker=".", label=method)
            plot.set(title=kind, xlabel="words", ylabel="V-measure")
    report.save_rows(rows)
    return claims


def _claims(swept: list[Row], by_space: dict[str, float]) -> Iterator[Row]:
    best = {
        method: max(row["v_measure"] for row in matching(swept, method=method))
        for method in ("birch", "r-tree", "sr-tree")
    }
    for tree in ("r-tree", "sr-tree"):
        text = f"{tree} trails birch, each at its best setting"
        yield claim(
            text, exceeds(best["birch"], best[tree]), **{tree: best[tree]}, birch=best["birch"]
        )
    if {"rgsift", "sift"} <= by_space.keys():
        rg, grey = by_space["rgsift"], by_space["sift"]
        yield claim("rgsift beats sift", exceeds(rg, grey), rgsift=rg, sift=grey)
