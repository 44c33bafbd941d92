"""A feature space from the user's own ONNX image model."""

import hashlib
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from PIL import Image

from imgrove.errors import InputError
from imgrove.features.protocol import Description, Recipe
from imgrove.features.runtime import open_graph
from imgrove.images.decode import Picture

IMAGENET_MEAN, IMAGENET_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
TYPES = {"tensor(float)": np.float32, "tensor(float16)": np.float16, "tensor(uint8)": np.uint8}


class OwnModel:
    """One picture goes in, channels first or last. The first output, pooled, is the vector."""

    def __init__(self, graph: bytes, recipe: Recipe) -> None:
        self._graph, self.recipe = graph, recipe

    @classmethod
    def of(
        cls, graph: bytes, side: int | None, mean: Sequence[float], std: Sequence[float]
    ) -> "OwnModel":
        """`side` is for a model that takes any size."""
        try:
            (given,) = _session(graph).get_inputs()
            first = given.shape[1] in (1, 3)
            channels, *size = given.shape[1:] if first else [given.shape[3], *given.shape[1:3]]
            height, width = (own if isinstance(own, int) else side or 224 for own in size)
            settings: dict[str, Any] = {
                "onnx": hashlib.sha256(graph).hexdigest(),
                "shape": [1 if channels == 1 else 3, height, width],
                "channels_first": first,
                "mean": list(map(float, mean)),
                "std": list(map(float, std)),
            }
            noise = Image.effect_noise((width, height), 50).convert("RGB")
            trial = cls(graph, Recipe(0, {}, settings)).describe(Picture(noise, width, height))
        except Exception as error:  # the runtime's errors have no common class
            raise InputError(
                f"That is no ONNX model, in one file, of one image to a vector: {error}"
            ) from error
        return cls(graph, Recipe(len(trial.vector), {}, settings))

    def prepare(self) -> None:
        _session(self._graph)

    def describe(self, picture: Picture) -> Description:
        session, settings = _session(self._graph), self.recipe.settings
        (given,), (channels, height, width) = session.get_inputs(), settings["shape"]
        pixels = picture.pixels.resize((width, height), Image.Resampling.BICUBIC)
        values = np.atleast_3d(np.asarray(pixels.convert("L") if channels == 1 else pixels))
        if (kind := TYPES[given.type]) is not np.uint8:
            values = (values / 255 - settings["mean"][:channels]) / settings["std"][:channels]
        values = values.transpose(2, 0, 1) if settings["channels_first"] else values
        output = session.run(None, {given.name: values[None].astype(kind)})[0][0].astype(np.float32)
        if output.ndim == 3:  # a map of features
            output = output.mean(axis=(1, 2) if settings["channels_first"] else (0, 1))
        vector = np.nan_to_num(output[0] if output.ndim == 2 else output, posinf=0, neginf=0)
        return Description(vector / (np.linalg.norm(vector) or 1), {})


_session = lru_cache(maxsize=2)(open_graph)
