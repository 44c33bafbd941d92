"""Feature space `parts`: DINOv2's patch tokens, grouped into a few weighted regions."""

import numpy as np
from scipy.fft import dct

from imgrove.algorithms.numerics.fourier import fixed_normals
from imgrove.algorithms.numerics.mallows import Matching, WeightedSets
from imgrove.algorithms.numerics.regions import merge_alike
from imgrove.algorithms.numerics.summaries import summarise
from imgrove.base.arrays import Floats, Ints
from imgrove.features import dinov2
from imgrove.features.dinov2 import GRID, WIDTH
from imgrove.features.geometry import borders
from imgrove.features.protocol import Description, Lines, Recipe, packed
from imgrove.images.picture import Picture

PARTS = 12
FLAT = 4  # levels of a channel
LAYOUT = np.dtype(
    [
        ("patches", "u1", PARTS),
        ("boxes", "u1", (PARTS, 4)),  # left, top, right, bottom, in patches
        ("codes", "u1", (PARTS, WIDTH // 2)),  # two values in each byte
    ]
)
# After a rotation, a unit vector's values are near normal. 16 levels suit those at this step.
SIGNS = np.sign(fixed_normals(1, WIDTH)).astype(np.float32)
STEP = 0.335 / np.sqrt(WIDTH)
LEVELS = ((np.stack(np.divmod(np.arange(256), 16), axis=1) - 7.5) * STEP).astype(np.float32)
CELLS = np.stack(np.meshgrid(np.arange(GRID), np.arange(GRID)), axis=-1)  # each patch's x and y


class Parts(dinov2.OnDinov2):
    recipe = Recipe(WIDTH, {}, dinov2.SETTINGS | {"parts": 1}, LAYOUT.itemsize)
    matching = Matching(order=1, shares=(1,), capacity=8)
    tokens = True

    def describe(self, picture: Picture) -> Description:
        tokens, labels = self._grouped(picture)
        counts, means, _ = summarise(tokens, labels.ravel(), labels.max() + 1)
        turned = dct(_unit(means) * SIGNS, norm="ortho")
        codes = np.clip(turned // STEP + 8, 0, 15).astype(np.uint8)
        cells = [CELLS[labels == part] for part in range(len(counts))]
        sets = packed(
            LAYOUT,
            patches=counts,
            boxes=np.array([[*places.min(axis=0), *places.max(axis=0) + 1] for places in cells]),
            codes=codes[:, ::2] << 4 | codes[:, 1::2],
        )
        return Description(_unit(counts @ means), {}, sets)

    def unpack(self, rows: Ints) -> list[WeightedSets]:
        records = rows.view(LAYOUT)[:, 0]
        points = LEVELS.view(np.uint64)[:, 0].take(records["codes"]).view(np.float32)
        return [WeightedSets(points, records["patches"])]

    def boxes(self, rows: Ints) -> Floats:
        return rows.view(LAYOUT)[:, 0]["boxes"] / GRID

    def outlines(self, picture: Picture) -> dict[str, Lines]:
        return {"parts": borders(self._grouped(picture)[1])}

    def _grouped(self, picture: Picture) -> tuple[Floats, Ints]:
        """The tokens, and (GRID, GRID) parts: each connected, and formed by Ward's rule."""
        tokens = _unit(self.forward(picture)["tokens"].reshape(-1, WIDTH))
        # Tokens differ by position alone, which is no reason to divide a picture of one colour.
        most = PARTS if np.ptp(picture.pixels.getextrema(), axis=1).max() > FLAT else 1
        return tokens, merge_alike(np.arange(GRID**2).reshape(GRID, GRID), tokens, 0, most)


def _unit(vectors: Floats) -> Floats:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
