"""What a round did to the labels."""

from typing import NamedTuple, Protocol

import numpy as np

from imgrove.base.arrays import Bools, Ints

UNPLACED = -2  # in the journal, an image that no round has yet tried to label


class Moves(NamedTuple):
    changed: Bools  # (n,) over the images that there were then
    labels: Ints  # the new label of each changed image

    @classmethod
    def between(cls, before: Ints, after: Ints) -> "Moves":
        changed = np.ones(len(after), bool)
        changed[: len(before)] = before != after[: len(before)]
        return cls(changed, after[changed])

    def applied_to(self, before: Ints) -> Ints:
        """Images that it is the first to cover, and does not place, are UNPLACED."""
        covered = len(self.changed)
        after = np.full(max(covered, len(before)), UNPLACED, np.int32)
        after[: len(before)] = before
        after[:covered][self.changed] = self.labels
        return after

    def renumbered(self, ids: Ints, images: int) -> "Moves":
        """For another list of so many images, in which image i is ids[i], or absent if -1."""
        places = ids[: len(self.changed)][self.changed]
        is_there = places >= 0
        changed, labels = np.zeros(images, bool), np.zeros(images, np.int32)
        changed[places[is_there]] = True
        labels[places[is_there]] = self.labels[is_there]
        return Moves(changed, labels[changed])


class KeptMoves(Protocol):
    """`Moves`, or the same in a form that is small enough to keep for every round."""

    def applied_to(self, before: Ints) -> Ints: ...

    def renumbered(self, ids: Ints, images: int) -> Moves: ...
