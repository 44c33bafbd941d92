"""An origin and a scale at which float32 keeps the differences between rows."""

from typing import Any, NamedTuple

import numpy as np

from imgrove.algorithms.numerics.distances import middle
from imgrove.base import checks
from imgrove.base.arrays import Floats

SAMPLE = 256
FAR, TINY = 64, 1e-6  # an origin, in spreads; a spread whose powers come near to underflow


class Units(NamedTuple):
    origin: Floats | None = None  # None for ordinary data, which is not copied
    scale: float = 1.0

    @classmethod
    def of(cls, rows: Floats) -> "Units":
        sample = rows[:: 1 + len(rows) // SAMPLE].astype(float)
        origin = middle(sample)
        gaps, reach = np.abs(sample - origin).max(axis=1), np.abs(origin).max()
        spread = float(np.median(gaps[gaps > 0])) if gaps.any() else min(reach, 1) or 1
        if spread < TINY:
            return cls(origin, spread)
        return cls(origin if reach > FAR * spread else None)

    @classmethod
    def from_settings(cls, settings: dict[str, Any]) -> "Units":
        return (
            cls(np.array(settings["origin"]), settings["scale"]) if "origin" in settings else cls()
        )

    def settings(self) -> dict[str, Any]:
        """For a recipe."""
        return {} if self.origin is None else {"origin": self.origin.tolist(), "scale": self.scale}

    def applied(self, rows: Floats) -> Floats:
        if self.origin is None:
            return np.ascontiguousarray(rows, np.float32)
        return checks.vectors((rows - self.origin) / self.scale)

    def undone(self, rows: Floats) -> Floats:
        return rows if self.origin is None else rows.astype(float) * self.scale + self.origin
