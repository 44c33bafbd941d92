"""Feature spaces as one library has them: with the dictionaries that it learned and keeps."""

from collections.abc import Iterable
from itertools import islice
from pathlib import Path

import numpy as np

from imgrove.arrays import Floats
from imgrove.errors import UnreadableImageError
from imgrove.features import feature_space
from imgrove.features.protocol import FeatureSpace, LearnedSpace
from imgrove.images.decode import decode, read_file
from imgrove.images.scan import scan
from imgrove.numerics.threads import in_order
from imgrove.store.folder import Store

SAMPLED_IMAGES = 100


def stored_space(store: Store, name: str) -> FeatureSpace:
    space = feature_space(name)
    if isinstance(space, LearnedSpace) and (dictionary := store.dictionary(name)) is not None:
        return space.with_dictionary(dictionary)
    return space


def learn_missing(store: Store, folder: Path, names: Iterable[str]) -> None:
    """Give each space that needs a dictionary one, from a random sample of the folder."""
    for name in names:
        space = feature_space(name)
        if not isinstance(space, LearnedSpace) or store.dictionary(name) is not None:
            continue
        if samples := _samples(space, folder):
            store.save_dictionary(name, space.learn(samples))


def _samples(space: LearnedSpace, folder: Path) -> list[Floats]:
    def sample(path: Path) -> Floats | None:
        try:
            return space.sample(decode(read_file(path)))
        except (UnreadableImageError, OSError):  # indexing reports it
            return None

    paths = [folder / file.path for file in scan(folder) if not file.problem]
    found = in_order(sample, (paths[i] for i in np.random.default_rng(0).permutation(len(paths))))
    return list(islice((values for values in found if values is not None), SAMPLED_IMAGES))
