"""Pixels to vectors: one module for each feature space, and one protocol."""

from functools import cache

from imgrove.features.protocol import FeatureSpace
from imgrove.tables import look_up

DEFAULT_SPACE = "dinov2-small"
TEXT_SPACE = "siglip2"
PART_SPACE = "parts"
SPACES = {
    "dinov2-small": "imgrove.features.dinov2:Dinov2Small",
    "siglip2": "imgrove.features.siglip2:Siglip2",
    "classic": "imgrove.features.classic:Classic",
    "sift": "imgrove.features.words:sift",
    "rgsift": "imgrove.features.words:rgsift",
    "csift": "imgrove.features.words:csift",
    "rgbsift": "imgrove.features.words:rgbsift",
    "opponentsift": "imgrove.features.words:opponentsift",
    "colour": "imgrove.features.histograms:Colour",
    "texture": "imgrove.features.histograms:Texture",
    "cooccurrence": "imgrove.features.histograms:Cooccurrence",
    "regions": "imgrove.features.regions.space:Regions",
    "parts": "imgrove.features.parts:Parts",
    "strokes": "imgrove.features.strokes:Strokes",
}


@cache
def feature_space(name: str) -> FeatureSpace:
    return look_up(SPACES, name, "feature space")()
