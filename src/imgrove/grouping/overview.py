"""What a grouping's state shows: its clusters, and the images in and outside them."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from imgrove.algorithms.clustering.feedback import UNASSIGNED
from imgrove.algorithms.clustering.novelty import kinds_among
from imgrove.algorithms.clustering.outline import Outline, tally
from imgrove.algorithms.numerics.distances import squared_norms
from imgrove.base import checks
from imgrove.base.arrays import Ints, thinned
from imgrove.exchange.metadata.selection import selected
from imgrove.grouping.state import State, with_arrivals
from imgrove.grouping.tracker import Tracker

SAMPLE = 256  # the most images that stand for a cluster or a selection here


class Cluster(NamedTuple):
    """A cluster as it is now. `confirmed` and `accepted` count its images of each kind."""

    id: int
    name: str | None
    size: int  # images
    confirmed: int
    junk: bool
    prototype: int  # its most typical image
    position: tuple[float, float]  # on the principal plane of the clusters' centres
    parent: str | None  # the name above its own
    accepted: int


class Conflict(NamedTuple):
    """An image that lies in `cluster`, though a `source` makes another `claim`."""

    image: int
    cluster: int
    source: str  # a colleague, "its folder", or "its labels" if its files have different ones
    claim: str


def clusters(state: State) -> list[Cluster]:
    labels, feedback = state.visible_labels(), state.feedback
    if labels.max() == UNASSIGNED:
        return []
    sizes = tally(labels)

    def count_in_each(images: Ints | list[int]) -> Ints:
        return np.bincount(labels[images] + 1, minlength=len(sizes) + 1)[1:]

    confirmed = count_in_each(feedback.confirmed())
    accepted = count_in_each(list(feedback.accepted))
    outline = Outline.of(state.method.positions, labels)
    prototypes = outline.prototypes(state.method.positions)
    positions = outline.plane().tolist()
    return [
        Cluster(
            id=cluster,
            name=feedback.names.get(cluster),
            size=int(sizes[cluster]),
            confirmed=int(confirmed[cluster]),
            junk=cluster in feedback.junk,
            prototype=prototypes[place],
            position=tuple(positions[place]),
            parent=feedback.parents.get(feedback.names.get(cluster, "")),
            accepted=int(accepted[cluster]),
        )
        for place, cluster in enumerate(outline.ids.tolist())
    ]


def members(tracker: Tracker, cluster: int, order: str, where: Any) -> Ints:
    state = tracker.state()
    shown = selected(tracker.contents, where) & state.members
    shown &= state.labels == UNASSIGNED if cluster == UNASSIGNED else state.is_in(cluster)
    shown[state.absent] = False
    if order == "confidence":
        images = np.flatnonzero(shown)
        return images[np.argsort(-state.confidence[images], kind="stable")]
    from imgrove.exchange.metadata.columns import sorted_images

    images = sorted_images(tracker.contents, order)
    return images[shown[images]]


def typical(state: State, cluster: int, count: int) -> list[int]:
    """The most central first."""
    count = checks.whole_number(count, "count", 1)
    present = np.flatnonzero(state.visible_labels() == state.cluster(cluster))
    confirmed = np.intersect1d(present, state.feedback.confirmed())
    images = thinned(confirmed if len(confirmed) >= count else present, SAMPLE)
    if not len(images):
        return []
    points = state.method.positions(images)
    gaps = squared_norms(points - points.mean(axis=0))
    return images[gaps.argsort()[:count]].tolist()


def likeliest(state: State, ids: Iterable[int], count: int) -> list[int]:
    count, images = checks.whole_number(count, "count", 1), state.images(ids)
    if not images or state.labels.max() == UNASSIGNED:
        return []
    sample = thinned(np.array(images), SAMPLE)
    candidates, fits = state.method.affinities(state.labels, state.feedback, sample)
    return candidates[np.argsort(-fits.mean(axis=0), kind="stable")[:count]].tolist()


def conflicts(state: State) -> list[Conflict]:
    return [
        Conflict(image, int(state.labels[image]), source, claim)
        for image, (source, claim) in state.feedback.conflicts.items()
    ]


def unassigned(state: State) -> Ints:
    return np.setdiff1d(np.flatnonzero(state.members & (state.labels < 0)), state.absent)


def new_kinds(state: State) -> list[list[int]]:
    return [images.tolist() for images in kinds_among(state.method.positions, unassigned(state))]


def predicted(state: State, ids: Iterable[int] | None) -> Ints:
    labels = with_arrivals(state.labels, state.feedback, state.method, state.members)
    if ids is None:
        return labels.copy()
    return labels[checks.listed_ids(ids, len(labels))]
