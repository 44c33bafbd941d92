"""The thesis's simulated user (sections 4.4.2 and 5.3.1), and its seven scenarios."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from imgrove.algorithms.numerics.distances import squared_distances
from imgrove.base.arrays import Floats, Ints
from imgrove.grouping.review import Card

FEW_CLASSES = 30  # as many prototypes as the interface shows


class Scenario(NamedTuple):
    shown: int | None  # clusters on the plane; None for all
    closest: bool  # whether those are the closest pairs, rather than random
    opened: int | None  # how many of them the user opens, at random; None for all


SCENARIOS = {
    1: Scenario(5, True, None),
    2: Scenario(None, False, 5),
    3: Scenario(None, False, None),
    4: Scenario(30, True, 5),
    5: Scenario(30, False, 5),
    6: Scenario(30, True, 10),
    7: Scenario(30, False, 10),
}


class Verdict(NamedTuple):
    positives: list[int]  # with those that were moved here
    negatives: list[int]


class User:
    """Knows every image's class, but remembers nothing from one round to the next.

    With chance `errors`, it takes an image that it is shown for one of another class.
    """

    def __init__(
        self, classes: Ints, scenario: int, rng: np.random.Generator, errors: float = 0
    ) -> None:
        self._classes, self._kinds = classes, int(classes.max()) + 1
        self._scenario, self._rng, self._errors = SCENARIOS[scenario], rng, errors
        self._min_images = 5 if self._kinds <= FEW_CLASSES else 2

    def choose(self, centres: Floats) -> Ints:
        """The rows of the clusters to open."""
        shown, closest, opened = self._scenario
        order = _closest_pairs_first(centres) if closest else self._rng.permutation(len(centres))
        return self._rng.permutation(order[:shown])[:opened]

    def judge(self, cards: list[Card]) -> dict[int, Verdict]:
        """By cluster. A noise cluster has no positives, and loses only what has a home."""
        seen = {card.cluster: self._perceive(card.images) for card in cards}
        counts = Counter((cluster, kind) for cluster, kinds in seen.items() for kind in kinds)
        home: dict[int, int] = {}  # by class
        for (cluster, kind), count in counts.most_common():
            if count > self._min_images and cluster not in home.values():
                home.setdefault(kind, cluster)
        verdicts = {cluster: Verdict([], []) for cluster in seen}
        for cluster, images in cards:
            for image, kind in zip(images, seen[cluster], strict=True):
                if kind in home:
                    verdicts[home[kind]].positives.append(image)
                if home.get(kind) != cluster and (kind in home or cluster in home.values()):
                    verdicts[cluster].negatives.append(image)
        return verdicts

    def same(self, a: int, b: int) -> bool:
        first, second = self._perceive([a, b])
        return first == second

    def _perceive(self, images: list[int]) -> list[int]:
        wrong = self._rng.random(len(images)) < self._errors
        shift = wrong * self._rng.integers(1, self._kinds, len(images))
        return ((self._classes[images] + shift) % self._kinds).tolist()


def _closest_pairs_first(centres: Floats) -> Ints:
    a, b = np.triu_indices(len(centres), 1)
    pairs = np.c_[a, b][np.argsort(squared_distances(centres, centres)[a, b], kind="stable")]
    return np.array(list(dict.fromkeys([*pairs.ravel().tolist(), 0])))
