"""What a round did to the labels, packed small enough to keep for every round."""

import zlib
from typing import NamedTuple

import numpy as np

from imgrove.arrays import Ints


class Moves(NamedTuple):
    """The labels that a round changed, packed: a bit for each image, then the new labels."""

    images: int
    packed: bytes

    @classmethod
    def between(cls, before: Ints, after: Ints) -> "Moves":
        changed = np.ones(len(after), bool)
        changed[: len(before)] = before != after[: len(before)]
        raw = np.packbits(changed).tobytes() + after[changed].astype("<i4").tobytes()
        return cls(len(after), zlib.compress(raw, 1))

    def applied_to(self, before: Ints) -> Ints:
        raw, mask_bytes = zlib.decompress(self.packed), -(-self.images // 8)
        changed = np.unpackbits(np.frombuffer(raw, np.uint8, mask_bytes), count=self.images)
        after = np.resize(before, self.images).astype(np.int32, copy=False)
        after[changed.view(bool)] = np.frombuffer(raw, "<i4", offset=mask_bytes)
        return after
