"""The bags of visual words: how often each of a dictionary's SIFT descriptors occurs."""

import hashlib
from functools import partial

import numpy as np

from imgrove.algorithms.numerics.distances import nearest_centre
from imgrove.algorithms.numerics.kmeans import centres_of, kmeans
from imgrove.base.arrays import Floats
from imgrove.features.protocol import Description, Recipe, WithoutModel
from imgrove.features.sift import descriptors
from imgrove.images.picture import Picture

WORDS = 200
SAMPLES_PER_WORD = 80


def learn_dictionary(samples: list[Floats], words: int) -> Floats:
    """(words, d) by k-means. Too few distinct descriptors give words that repeat, unused."""
    points, rng = np.concatenate(samples), np.random.default_rng(0)
    points = points[rng.permutation(len(points))[: SAMPLES_PER_WORD * words]]
    centres = centres_of(points, kmeans(points, words, rng, iterations=10, greedy=False))
    return np.resize(centres, (words, points.shape[1]))


def frequencies(found: Floats, dictionary: Floats) -> Floats:
    return np.bincount(nearest_centre(found, dictionary), minlength=len(dictionary)) / len(found)


class BagOfWords(WithoutModel):
    def __init__(self, kind: str, dictionary: Floats | None = None) -> None:
        self._kind, self._dictionary = kind, dictionary
        fingerprint = "" if dictionary is None else hashlib.sha256(dictionary.data).hexdigest()
        self.recipe = Recipe(WORDS, {}, {"version": 1, "dictionary": fingerprint[:16]})

    def sample(self, picture: Picture) -> Floats:
        return descriptors(picture.pixels, self._kind)

    def learn(self, samples: list[Floats]) -> Floats:
        return learn_dictionary(samples, WORDS)

    def with_dictionary(self, dictionary: Floats) -> "BagOfWords":
        return BagOfWords(self._kind, dictionary)

    def describe(self, picture: Picture) -> Description:
        assert self._dictionary is not None
        return Description(frequencies(self.sample(picture), self._dictionary), {})


sift, rgsift, csift, rgbsift, opponentsift = (
    partial(BagOfWords, kind) for kind in ("sift", "rgsift", "csift", "rgbsift", "opponentsift")
)
