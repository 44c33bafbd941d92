"""Neighbourhoods: the sets of images that the person wants together (Lai, section 5.2.4)."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from imgrove.algorithms.clustering.feedback import Feedback
from imgrove.base.arrays import Bools, Ints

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
        sets, (homes, bars) = _Sets(), feedback.by_cluster()
        for image, cluster in homes.items():
            sets.find(image, cluster)
        for image, clusters in bars.items():
            neighbourhood = sets.find(image)
            for cluster in clusters & sets.members.keys():
                sets.oppose(neighbourhood, cluster)
        for first, second, same in feedback.by_pairs():
            relate = sets.join if same else sets.oppose
            relate(sets.find(first), sets.find(second))
        names = {old: old if old >= 0 else -1 - min(rows) for old, rows in sets.members.items()}
        opposed = {(names[name], names[foe]) for name, foes in sets.foes.items() for foe in foes}
        return cls(
            of={image: names[name] for image, name in sets.of.items()},
            members={names[name]: tuple(sorted(rows)) for name, rows in sets.members.items()},
            cannot={(smaller, larger) for smaller, larger in opposed if smaller < larger},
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
