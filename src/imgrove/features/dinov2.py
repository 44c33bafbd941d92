"""Feature space `dinov2-small`: DINOv2's class token for the whole frame.

Oquab et al. 2023, "DINOv2: Learning Robust Visual Features without Supervision".
"""

import threading
from functools import cache, partial
from typing import TYPE_CHECKING, Any

import numpy as np
from PIL import Image

from imgrove.arrays import Floats
from imgrove.features.checkpoint import Checkpoint
from imgrove.features.protocol import Description, Recipe
from imgrove.images.decode import Picture
from imgrove.images.patches import patches_of

if TYPE_CHECKING:
    from imgrove.features.transformer import Precision

MODEL = Checkpoint("facebook/dinov2-small", "ed25f3a31f01632728cabb09d1542f84ab7b0056", "88 MB")
GRAPH_FILE = f"dinov2-small-{MODEL.revision[:8]}-1"  # raise the number whenever the graph changes
GRID, PATCH, WIDTH = 15, 14, 384  # 15 x 15 patches retrieve as well as 16 x 16, and cost less
SIDE = GRID * PATCH
SETTINGS: dict[str, str | int] = {
    "model": f"{MODEL.repository}@{MODEL.revision}",
    "input": f"whole frame, sRGB, bicubic to {SIDE} x {SIDE}",
    "precision": "int8",
    "graph": 1,  # raise this whenever its values change
}

# What to keep of earlier layers, from colour and texture up to object parts.
TAPS = {1: "mean", 3: "class", 7: "class", 9: "spread", 11: "peak"}
DETAILS = [f"{pooling}{layer}" for layer, pooling in TAPS.items()]

_latest = threading.local()


class Dinov2Small:
    recipe = Recipe(WIDTH, dict.fromkeys(DETAILS, WIDTH) | {"size": 3}, SETTINGS)

    def prepare(self) -> None:
        session(False)

    def describe(self, picture: Picture) -> Description:
        outputs, aspect = forward(picture), np.log(picture.width / picture.height)
        size = np.array([np.log(picture.width * picture.height), aspect, abs(aspect)])
        details = {name: outputs[name] for name in DETAILS} | {"size": size}
        return Description(outputs["vector"] / np.linalg.norm(outputs["vector"]), details)


def forward(picture: Picture, *, tokens: bool = False) -> dict[str, Floats]:
    """The model's flat outputs. Each thread keeps its latest, so that spaces share one pass."""
    if getattr(_latest, "picture", None) is not picture or (
        tokens and "tokens" not in _latest.outputs
    ):
        names = ["vector", *DETAILS, *["tokens"] * tokens]
        patches = patches_of(picture.pixels, SIDE, PATCH, Image.Resampling.BICUBIC)
        outputs = map(np.ravel, session(tokens).run(names, {"patches": patches}))
        _latest.outputs, _latest.picture = dict(zip(names, outputs, strict=True)), picture
    return _latest.outputs


@cache
def session(tokens: bool) -> Any:
    """The last layer's patch tokens cost a twelfth more, so they have a graph of their own."""
    from imgrove.features.runtime import open_cached

    return open_cached(GRAPH_FILE + "-tokens" * tokens, partial(build_graph, tokens=tokens))


def build_graph(precision: "Precision", *, tokens: bool = False) -> bytes:
    from imgrove.features.dinov2_graph import assemble

    return assemble(MODEL.weights(), GRID, TAPS, precision, tokens=tokens)
