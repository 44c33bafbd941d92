"""What a round did to the labels, packed small enough to keep for every round."""

import zlib
from typing import NamedTuple

import numpy as np

from imgrove.arrays import Bools, Ints

UNPLACED = -2  # in the journal, an image that no round has yet tried to label


class Moves(NamedTuple):
    """The labels that a round changed, packed: a bit for each image, then the new labels."""

    images: int
    packed: bytes

    @classmethod
    def between(cls, before: Ints, after: Ints) -> "Moves":
        changed = np.ones(len(after), bool)
        changed[: len(before)] = before != after[: len(before)]
        return cls._of(changed, after[changed])

    def applied_to(self, before: Ints) -> Ints:
        """Images that it is the first to cover, and does not place, are UNPLACED."""
        changed, labels = self._unpacked()
        after = np.full(max(self.images, len(before)), UNPLACED, np.int32)
        after[: len(before)] = before
        after[: self.images][changed] = labels
        return after

    def renumbered(self, ids: Ints, images: int) -> "Moves":
        """For another list of so many images, in which image i is ids[i], or absent if -1."""
        changed, labels = self._unpacked()
        places, new = ids[: self.images][changed], np.full(images, UNPLACED - 1)
        new[places[places >= 0]] = labels[places >= 0]
        return self._of(new >= UNPLACED, new[new >= UNPLACED])

    @classmethod
    def _of(cls, changed: Bools, labels: Ints) -> "Moves":
        raw = np.packbits(changed).tobytes() + labels.astype("<i4").tobytes()
        return cls(len(changed), zlib.compress(raw, 1))

    def _unpacked(self) -> tuple[Bools, Ints]:
        raw, mask_bytes = zlib.decompress(self.packed) if self.packed else b"", -(-self.images // 8)
        changed = np.unpackbits(np.frombuffer(raw, np.uint8, mask_bytes), count=self.images)
        return changed.view(bool), np.frombuffer(raw, "<i4", offset=mask_bytes)
