"""A feature space from the user's own ONNX image model."""

import hashlib
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from PIL import Image

from imgrove.base.errors import InputError
from imgrove.features.protocol import Description, Recipe
from imgrove.features.runtime import open_graph
from imgrove.images.picture import Picture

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
            layouts = _layouts(given.shape[1:], side or 224)
        except Exception as error:  # the runtime's errors have no common class
            raise _refusal(error) from error
        faults = []
        for shape, channels_first in layouts:
            settings: dict[str, Any] = {
                "onnx": hashlib.sha256(graph).hexdigest(),
                "shape": shape,
                "channels_first": channels_first,
                "mean": list(mean),
                "std": list(std),
            }
            noise = Image.effect_noise((shape[2], shape[1]), 50).convert("RGB")
            try:
                trial = cls(graph, Recipe(0, {}, settings)).describe(Picture(noise, *noise.size))
            except Exception as error:
                faults.append(error)
            else:
                return cls(graph, Recipe(len(trial.vector), {}, settings))
        raise _refusal(faults[0] if faults else f"its input has the shape {given.shape}")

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


def _layouts(axes: list[Any], side: int) -> list[tuple[list[int], bool]]:
    """Each way in which the input may be a picture, the likeliest first: its channels, height and
    width, and whether the channels come first. An axis may have a name in place of a length."""
    first, middle, last = axes
    readings = [(first, middle, last, True), (last, first, middle, False)]
    layouts = []
    for channels, *size, channels_first in sorted(readings, key=lambda r: r[0] not in (1, 3)):
        lengths = [length if isinstance(length, int) else side for length in size]
        counts = [channels] if isinstance(channels, int) else [3, 1]
        layouts += [([count, *lengths], channels_first) for count in counts if count in (1, 3)]
    return layouts


def _refusal(reason: object) -> InputError:
    return InputError(f"That is no ONNX model, in one file, of one image to a vector: {reason}")


_session = lru_cache(maxsize=2)(open_graph)
