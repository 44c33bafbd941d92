"""Feature space `dinov2-small`: DINOv2's class token for the whole frame.

Oquab et al. 2023, "DINOv2: Learning Robust Visual Features without Supervision".
"""

import threading
from functools import cache, partial
from typing import TYPE_CHECKING, Any

import numpy as np
from PIL import Image

from imgrove.base.arrays import Floats
from imgrove.features.checkpoint import Checkpoint
from imgrove.features.geometry import patches_of
from imgrove.features.protocol import Description, Recipe
from imgrove.images.picture import Picture

if TYPE_CHECKING:
    from imgrove.features.transformer import Precision

MODEL = Checkpoint("facebook/dinov2-small", "ed25f3a31f01632728cabb09d1542f84ab7b0056", "88 MB")
GRAPH_FILE = f"dinov2-small-{MODEL.revision[:8]}-3"  # raise the number whenever the graph changes
GRID, PATCH, WIDTH = 14, 14, 384  # 14 x 14 patches retrieve nearly as well as 16 x 16
SIDE = GRID * PATCH
SETTINGS: dict[str, str | int] = {
    "model": f"{MODEL.repository}@{MODEL.revision}",
    "input": f"whole frame, sRGB, bicubic to {SIDE} x {SIDE}",
    "precision": "int8",  # or float16 on a GPU, whose vectors are close enough to mix
    "graph": 2,  # raise this whenever its values change
}

# What to keep of earlier layers, from colour and texture up to object parts.
TAPS = {1: "mean", 3: "class", 7: "class", 9: "spread", 11: "peak"}
DETAILS = [f"{pooling}{layer}" for layer, pooling in TAPS.items()]

GPU_BATCH = 32

_latest = threading.local()


class OnDinov2:
    """What the spaces on this model share. Only some need the last layer's patch tokens."""

    tokens = False

    def prepare(self) -> None:
        session(self.tokens)

    def batch_size(self) -> int:
        from imgrove.features.runtime import has_gpu

        return GPU_BATCH if has_gpu() else 1

    def anticipate(self, pictures: list[Picture]) -> None:
        """Runs the model. Each thread keeps its latest outputs, so that spaces share one pass."""
        kept, names = getattr(_latest, "kept", {}), ["vector", *DETAILS, *["tokens"] * self.tokens]
        if not all(
            id(picture) in kept and names[-1] in kept[id(picture)][1] for picture in pictures
        ):
            patches = [
                patches_of(picture.pixels, SIDE, PATCH, Image.Resampling.BICUBIC)
                for picture in pictures
            ]
            outputs = session(self.tokens).run(names, {"patches": np.concatenate(patches)})
            _latest.kept = {  # with the picture, so that no other can take its id
                id(picture): (
                    picture,
                    {name: rows[row].ravel() for name, rows in zip(names, outputs, strict=True)},
                )
                for row, picture in enumerate(pictures)
            }

    def forward(self, picture: Picture) -> dict[str, Floats]:
        self.anticipate([picture])
        return _latest.kept[id(picture)][1]


class Dinov2Small(OnDinov2):
    recipe = Recipe(WIDTH, dict.fromkeys(DETAILS, WIDTH) | {"size": 3}, SETTINGS)

    def describe(self, picture: Picture) -> Description:
        outputs, aspect = self.forward(picture), np.log(picture.width / picture.height)
        size = np.array([np.log(picture.width * picture.height), aspect, abs(aspect)])
        details = {name: outputs[name] for name in DETAILS} | {"size": size}
        return Description(outputs["vector"] / np.linalg.norm(outputs["vector"]), details)


@cache
def session(tokens: bool) -> Any:
    """The last layer's patch tokens cost a twelfth more, so they have a graph of their own."""
    from imgrove.features.runtime import has_gpu, open_cached

    name, build = GRAPH_FILE + "-tokens" * tokens, partial(build_graph, tokens=tokens)
    return open_cached(name, build, "float16" if has_gpu() else None)


def build_graph(precision: "Precision", *, tokens: bool = False) -> bytes:
    from imgrove.features.dinov2_graph import assemble

    return assemble(MODEL.weights(), GRID, TAPS, precision, tokens=tokens)
