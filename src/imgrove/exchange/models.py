"""Brings the user's own ONNX model into a library, as a feature space."""

import re
from math import isfinite
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from imgrove.base import checks
from imgrove.base.errors import InputError
from imgrove.features import SPACES
from imgrove.store.contents import Contents

MAX_MODEL_BYTES = 2 << 30


def check_new_space(contents: Contents, name: str) -> None:
    if contents.folder is None:
        raise InputError("This library was made from vectors, so it has no files to describe.")
    if name in SPACES or not re.fullmatch(r"\w[\w.-]{0,59}", str(name)):
        raise InputError(f"{name!r} cannot name a feature space: it is taken, or not one word.")


def add_model(
    contents: Contents, name: str, path: Path, side: int | None, mean: Any, std: Any
) -> None:
    from imgrove.features.own_model import IMAGENET_MEAN, IMAGENET_STD, OwnModel

    check_new_space(contents, name)
    if not path.is_file() or path.stat().st_size > MAX_MODEL_BYTES:
        raise InputError(f"{path} is no file of up to {MAX_MODEL_BYTES >> 30} GiB.")
    mean = _per_channel(IMAGENET_MEAN if mean is None else mean, "mean")
    std = _per_channel(IMAGENET_STD if std is None else std, "std")
    if min(std) <= 0:
        raise InputError(f"std must be above 0, not {min(std):g}.")
    side = side if side is None else checks.whole_number(side, "side", 1)
    store, graph = contents.store, path.read_bytes()
    recipe = OwnModel.of(graph, side, mean, std).recipe
    if store.catalogue.recipes().get(name, recipe).imported:
        raise InputError(f"The library has imported vectors called {name!r}. Choose a name.")
    with store.indexing():
        store.save_model(recipe.settings["onnx"], graph)
        store.catalogue.set_recipe(name, recipe)
        store.catalogue.publish()


def _per_channel(value: Any, what: str) -> list[float]:
    numbers = np.ravel(np.array(value, object)).tolist()
    are_finite = all(isinstance(number, Real) and isfinite(number) for number in numbers)
    if len(numbers) not in (1, 3) or not are_finite:
        raise InputError(f"{what} takes one number or three, not {value!r}.")
    return list(map(float, numbers))
