"""Pixels to vectors: one module for each feature space, and one protocol."""

from functools import cache
from pkgutil import resolve_name

from imgrove.errors import InputError
from imgrove.features.protocol import FeatureSpace

DEFAULT_SPACE = "dinov2-small"
TEXT_SPACE = "siglip2"
SPACES = {  # by import path, so that a space's libraries load only when it is used
    "dinov2-small": "imgrove.features.dinov2:Dinov2Small",
    "siglip2": "imgrove.features.siglip2:Siglip2",
    "colour": "imgrove.features.histograms:Colour",
    "texture": "imgrove.features.histograms:Texture",
    "cooccurrence": "imgrove.features.histograms:Cooccurrence",
}


@cache
def feature_space(name: str) -> FeatureSpace:
    if name not in SPACES:
        raise InputError(f"Unknown feature space {name!r}. Choose from: {', '.join(SPACES)}.")
    return resolve_name(SPACES[name])()
