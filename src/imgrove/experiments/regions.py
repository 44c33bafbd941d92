"""The experiment of Farhadi and Jamzad: retrieval by regions, with every image as a query."""

from collections.abc import Callable
from functools import cache

import cv2
import numpy as np

from imgrove.algorithms.numerics.mallows import WeightedSets, mallows
from imgrove.base.arrays import Floats, Ints
from imgrove.base.progress import counted
from imgrove.base.threads import in_order
from imgrove.experiments.classes import contents_of, folder_classes
from imgrove.experiments.report import Report, Row
from imgrove.features.regions.meanshift import MAX_REGIONS, mean_shift_regions
from imgrove.features.regions.signature import colour_set, colours_of
from imgrove.features.regions.space import Regions
from imgrove.library import Library

# Each with the ranges of its channels, where they have no common unit.
COLOUR_SPACES = {
    "RGB": (None, 1),
    "Lab": (cv2.COLOR_RGB2Lab, 1),
    "HSV": (cv2.COLOR_RGB2HSV, [360, 1, 1] * 2),
    "LUV": (cv2.COLOR_RGB2Luv, 1),
}

Distances = Callable[[int], Floats]  # from one image to all


def compare(library: Library, queries: int, seed: int) -> list[Row]:
    """For each system: precision at 10 and recall at 100, with and without the query as a hit."""
    images, classes = folder_classes(library)
    space, collection = Regions(), contents_of(library).collection("regions")
    assert collection.sets is not None
    sets, vectors = space.unpack(collection.sets[images]), collection.vectors[images]
    colour, texture = (_by_mallows(one_kind, space.matching.order) for one_kind in sets)
    means = [_by_euclid(one_kind.moments(2)[:, :-1]) for one_kind in sets]
    systems = {
        "regions": _combined([colour, texture], space.matching.shares),
        "colour alone": colour,
        "texture alone": texture,
        "Euclidean, on each set's mean": _combined(means, space.matching.shares),
        "Euclidean, on the space's vector": _by_euclid(vectors),
    } | {
        f"colour in {name}, unscaled": _by_mallows(one_kind, 1)
        for name, one_kind in _colours(library, images)
    }
    asked = np.random.default_rng(seed).permutation(len(images))[:queries].tolist()
    return [
        {"system": name} | _scores(systems[name], asked, classes[images])
        for name in counted(list(systems), "Searching", "systems")
    ]


def write(rows: list[Row], report: Report) -> None:
    report.table("Precision at 10 and recall at 100", rows)
    with report.figure("regions", 2) as axes:
        for plot, column in zip(axes, ("precision", "recall"), strict=True):
            plot.barh([row["system"] for row in rows[::-1]], [row[column] for row in rows[::-1]])
            plot.set(xlabel=f"{column}, the query counted")
        axes[1].set_yticks([])
    report.save_rows(rows)


def _scores(distances: Distances, queries: list[int], classes: Ints) -> Row:
    rows = []
    for query in queries:
        ranked = np.argsort(distances(query), kind="stable")
        hits = classes[ranked[ranked != query]] == classes[query]
        rows.append(
            [
                np.r_[True, hits][:10].mean(),
                (1 + hits[:99].sum()) / (1 + hits.sum()),
                hits[:10].mean(),
                hits[:100].sum() / max(hits.sum(), 1),
            ]
        )
    names = "precision", "recall", "precision_without_query", "recall_without_query"
    return dict(zip(names, np.mean(rows, axis=0).tolist(), strict=True))


def _colours(library: Library, images: Ints) -> list[tuple[str, WeightedSets]]:
    """The moments of the same regions, in each colour space of the paper's table 1."""
    contents = contents_of(library)

    def sets_of(image: int) -> Floats:
        pixels = contents.picture(image).pixels
        labels, rows = mean_shift_regions(colours_of(pixels)), []
        for conversion, ranges in COLOUR_SPACES.values():
            moments, areas = colour_set(colours_of(pixels, conversion), labels)
            rows.append(
                np.pad(
                    np.c_[areas, moments / np.array(ranges)],
                    [(0, MAX_REGIONS - len(areas)), (0, 0)],
                )
            )
        return np.array(rows, np.float32)

    found = np.stack(list(in_order(sets_of, counted(images.tolist(), "Segmenting", "images"))), 1)
    return [
        (name, WeightedSets(np.ascontiguousarray(one_kind[..., 1:]), one_kind[..., 0]))
        for name, one_kind in zip(COLOUR_SPACES, found, strict=True)
    ]


def _by_mallows(sets: WeightedSets, order: float) -> Distances:
    @cache
    def distances(image: int) -> Floats:
        return mallows(WeightedSets(sets.points[[image]], sets.weights[[image]]), sets, order)

    return distances


def _by_euclid(vectors: Floats) -> Distances:
    return lambda i: np.linalg.norm(vectors - vectors[i], axis=1)


def _combined(kinds: list[Distances], shares: tuple[float, ...]) -> Distances:
    def combined(image: int) -> Floats:
        each = np.array([kind(image) for kind in kinds])
        return np.array(shares) @ (
            each / each.max(axis=1, keepdims=True).clip(1e-9)
        )  # the least is 0

    return combined
