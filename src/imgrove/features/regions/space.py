"""The feature space: how its two sets are scaled, stored, compared and shown."""

import numpy as np

from imgrove.algorithms.numerics.fourier import mean_embedding
from imgrove.algorithms.numerics.mallows import Matching, WeightedSets
from imgrove.base.arrays import Floats, Ints
from imgrove.features.geometry import borders
from imgrove.features.protocol import Description, Lines, Recipe, WithoutModel, packed
from imgrove.features.regions import jseg, meanshift
from imgrove.features.regions.signature import colour_set, colours_of, texture_set
from imgrove.images.picture import Picture

# Each row is a region's weight, and then its point.
LAYOUT = np.dtype(
    [("colour", "<f4", (meanshift.MAX_REGIONS, 7)), ("texture", "<f4", (jseg.MAX_REGIONS, 9))]
)
COLOUR_WIDTH, TEXTURE_WIDTH = 256, 128


def colour_points(moments: Floats) -> Floats:
    """Roots, so that a few vivid regions do not outweigh all the muted ones."""
    light, chroma, deviations = np.split(moments, [1, 3], axis=1)
    chroma = np.sign(chroma) * (np.sqrt(np.abs(chroma) + 4) - 2)
    return np.c_[light / 14, chroma, np.sqrt(deviations)] / 1.5


def texture_points(moments: Floats) -> Floats:
    """The four statistics have no common unit, and mostly repeat the entropy.

    So the others count for what they add to it, and all get a like spread on photographs.
    """
    energy, entropy, contrast, homogeneity, *deviations = moments.T
    contrast, deviations[2] = np.log(contrast + 0.2), np.log(deviations[2] + 0.2)
    deviations[2] = deviations[2] - contrast
    means = [entropy, energy, contrast - 0.9 * entropy, homogeneity + 0.14 * entropy]
    return np.transpose([*means, *deviations]) / [1.4, 0.5, 0.8, 0.05, 0.2, 0.5, 0.6, 0.06]


class Regions(WithoutModel):
    recipe = Recipe(COLOUR_WIDTH + TEXTURE_WIDTH, {}, {"version": 1}, LAYOUT.itemsize)
    matching = Matching(order=1, shares=(0.7, 0.3))

    def describe(self, picture: Picture) -> Description:
        luv = colours_of(picture.pixels)
        colours, areas = colour_set(luv, meanshift.mean_shift_regions(luv))
        textures, extents = texture_set(picture.pixels, jseg.jseg_regions(luv))
        colours, textures = colour_points(colours), texture_points(textures)
        vector = np.concatenate(
            [
                np.sqrt(self.matching.shares[0]) * mean_embedding(colours, areas, COLOUR_WIDTH),
                np.sqrt(self.matching.shares[1]) * mean_embedding(textures, extents, TEXTURE_WIDTH),
            ]
        )
        sets = packed(LAYOUT, colour=np.c_[areas, colours], texture=np.c_[extents, textures])
        return Description(vector, {}, sets)

    def unpack(self, rows: Ints) -> list[WeightedSets]:
        records = rows.view(LAYOUT)[:, 0]
        return [
            WeightedSets(records[n][..., 1:], records[n][..., 0]) for n in ("colour", "texture")
        ]

    def outlines(self, picture: Picture) -> dict[str, Lines]:
        luv = colours_of(picture.pixels)
        return {
            "colour regions": borders(meanshift.mean_shift_regions(luv)),
            "texture regions": borders(jseg.jseg_regions(luv)),
        }
