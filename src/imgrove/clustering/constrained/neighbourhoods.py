"""Neighbourhoods: the sets of images that the person wants together (Lai, section 5.2.4)."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from imgrove.arrays import Bools, Ints
from imgrove.clustering.feedback import Feedback

Answer = tuple[int, int, bool]  # two images, and whether they go together


@dataclass
class Neighbourhoods:
    """The images confirmed in a cluster form the neighbourhood named by its id.

    Any other is named -1 - its first image: a negative that is positive nowhere, or what
    answers about pairs have joined.
    """

    of: dict[int, int]  # image -> neighbourhood
    members: dict[int, tuple[int, ...]]
    cannot: set[tuple[int, int]]  # the smaller name first

    @classmethod
    def infer(cls, feedback: Feedback) -> "Neighbourhoods":
        """Where clusters have no lasting ids, only a shared image joins two rounds' positives."""
        sets = _Sets()
        if feedback.stable_ids:
            for image, cluster in (feedback.anchors | feedback.pinned).items():
                sets.find(image, cluster)
            for image, clusters in feedback.excluded.items():
                own = sets.find(image)
                for cluster in clusters & sets.members.keys():
                    sets.oppose(own, cluster)
        for a, b, same in _latest_first(feedback):
            (sets.join if same else sets.oppose)(sets.find(a), sets.find(b))
        names = {old: old if old >= 0 else -1 - min(rows) for old, rows in sets.members.items()}
        return cls(
            {image: names[name] for image, name in sets.of.items()},
            {names[name]: tuple(sorted(rows)) for name, rows in sets.members.items()},
            {
                (names[a], names[b])
                for a, foes in sets.foes.items()
                for b in foes
                if names[a] < names[b]
            },
        )

    @cached_property
    def names(self) -> Ints:
        """Ascending. A neighbourhood's place here is its group."""
        return np.array(sorted(self.members), np.int64)

    @cached_property
    def images(self) -> Ints:
        return np.fromiter(self.of, np.int64)

    def groups_of(self, images: Ints) -> Ints:
        """The group of each image, or -1."""
        return self._groups[np.minimum(images, len(self._groups) - 1)]

    def groups_named(self, pairs: Iterable[tuple[int, int]]) -> Ints:
        """(m, 2) groups, for pairs of names."""
        return np.searchsorted(self.names, np.array(list(pairs), np.int64).reshape(-1, 2))

    def together(self, pairs: Ints) -> Bools:
        a, b = self.groups_of(pairs).T
        return (a == b) & (a >= 0)

    def apart(self, pairs: Ints) -> Bools:
        groups, key = np.sort(self.groups_of(pairs), axis=1), [len(self.names), 1]
        return np.isin(groups @ key, self.groups_named(self.cannot) @ key) & (groups[:, 0] >= 0)

    def contradicted(self, answers: Iterable[Answer]) -> list[int] | None:
        """The images of the first answer that does not hold."""
        rows = np.array(list(answers), np.int64).reshape(-1, 3)
        holds = np.where(rows[:, 2], self.together(rows[:, :2]), self.apart(rows[:, :2]))
        return None if holds.all() else rows[holds.argmin(), :2].tolist()

    @cached_property
    def _groups(self) -> Ints:
        groups = np.full(self.images.max(initial=0) + 2, -1)
        groups[self.images] = np.searchsorted(self.names, list(self.of.values()))
        return groups


def _latest_first(feedback: Feedback) -> Iterator[Answer]:
    for decisions in reversed(feedback.history):
        yield from decisions.answers
        if not feedback.stable_ids:
            for positives, negatives in decisions.verdicts().values():
                for hub in positives[:1]:
                    yield from ((hub, image, True) for image in positives)
                    yield from ((hub, image, False) for image in negatives)


class _Sets:
    """Disjoint sets, some opposed. What contradicts the present state is ignored."""

    def __init__(self) -> None:
        self.of: dict[int, int] = {}
        self.members: dict[int, list[int]] = {}
        self.foes: dict[int, set[int]] = defaultdict(set)

    def find(self, image: int, default: int | None = None) -> int:
        if image not in self.of:
            self.of[image] = name = -1 - image if default is None else default
            self.members.setdefault(name, []).append(image)
        return self.of[image]

    def oppose(self, a: int, b: int) -> None:
        if a != b:
            self.foes[a].add(b)
            self.foes[b].add(a)

    def join(self, a: int, b: int) -> None:
        if a == b or min(a, b) >= 0 or b in self.foes[a]:  # only the person merges clusters
            return
        if b >= 0 or (a < 0 and len(self.members[a]) < len(self.members[b])):
            a, b = b, a
        self.of.update(dict.fromkeys(self.members[b], a))
        self.members[a] += self.members.pop(b)
        for foe in self.foes.pop(b, ()):
            self.foes[foe].remove(b)
            self.oppose(foe, a)
