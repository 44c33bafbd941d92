"""Pixels to vectors: one module for each feature space, and one protocol."""

from functools import cache

from imgrove.base.registry import look_up
from imgrove.features.protocol import FeatureSpace

DEFAULT_SPACE = "dinov2-small"
TEXT_SPACE = "siglip2"
PART_SPACE = "parts"
SPACES = {
    "dinov2-small": "imgrove.features.dinov2:Dinov2Small",
    "siglip2": "imgrove.features.siglip2:Siglip2",
    "classic": "imgrove.features.classic:Classic",
    "sift": "imgrove.features.sift_bags:sift",
    "rgsift": "imgrove.features.sift_bags:rgsift",
    "csift": "imgrove.features.sift_bags:csift",
    "rgbsift": "imgrove.features.sift_bags:rgbsift",
    "opponentsift": "imgrove.features.sift_bags:opponentsift",
    "colour": "imgrove.features.histograms:Colour",
    "texture": "imgrove.features.histograms:Texture",
    "cooccurrence": "imgrove.features.histograms:Cooccurrence",
    "regions": "imgrove.features.regions.space:Regions",
    "parts": "imgrove.features.parts:Parts",
    "strokes": "imgrove.features.strokes.space:Strokes",
}


@cache
def feature_space(name: str) -> FeatureSpace:
    return look_up(SPACES, name, "feature space")()
