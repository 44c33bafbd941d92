"""Feature space `dinov2-small`: DINOv2's class token for the whole frame.

Oquab et al. 2023, "DINOv2: Learning Robust Visual Features without Supervision".
"""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from PIL import Image

from imgrove.features.checkpoint import Checkpoint
from imgrove.features.protocol import Description, Recipe
from imgrove.images.decode import Picture
from imgrove.images.patches import patches_of

if TYPE_CHECKING:
    from imgrove.features.transformer import Precision

MODEL = Checkpoint("facebook/dinov2-small", "ed25f3a31f01632728cabb09d1542f84ab7b0056", "88 MB")
GRAPH_VERSION = 1  # raise this whenever the graph's outputs change
SIDE, PATCH, WIDTH = 210, 14, 384  # 15 x 15 patches retrieve as well as 16 x 16, and cost less

# What to keep of earlier layers, from colour and texture up to object parts.
TAPS = {1: "mean", 3: "class", 7: "class", 9: "spread", 11: "peak"}


def tap_name(layer: int) -> str:
    return f"{TAPS[layer]}{layer}"


class Dinov2Small:
    recipe = Recipe(
        width=WIDTH,
        details={tap_name(layer): WIDTH for layer in TAPS} | {"size": 3},
        settings={
            "model": f"{MODEL.repository}@{MODEL.revision}",
            "input": f"whole frame, sRGB, bicubic to {SIDE} x {SIDE}",
            "precision": "int8",
            "graph": GRAPH_VERSION,
        },
    )

    def prepare(self) -> None:
        self._session  # noqa: B018

    def describe(self, picture: Picture) -> Description:
        names = ["vector", *map(tap_name, TAPS)]
        patches = patches_of(picture.pixels, SIDE, PATCH, Image.Resampling.BICUBIC)
        outputs = self._session.run(names, {"patches": patches})
        details = {name: values.ravel() for name, values in zip(names, outputs, strict=True)}
        vector = details.pop("vector")
        aspect = np.log(picture.width / picture.height)
        details["size"] = np.array([np.log(picture.width * picture.height), aspect, abs(aspect)])
        return Description(vector / np.linalg.norm(vector), details)

    @cached_property
    def _session(self) -> Any:
        from imgrove.features.runtime import open_cached

        return open_cached(f"dinov2-small-{MODEL.revision[:8]}-{GRAPH_VERSION}", build_graph)


def build_graph(precision: "Precision") -> bytes:
    from imgrove.features.dinov2_graph import assemble

    taps = {layer: (tap_name(layer), pooling) for layer, pooling in TAPS.items()}
    return assemble(MODEL.weights(), SIDE // PATCH, taps, precision)
