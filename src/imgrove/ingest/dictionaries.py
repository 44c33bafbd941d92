"""Learns the dictionary of a feature space that needs one, from a sample of the folder."""

from itertools import islice
from pathlib import Path

import numpy as np

from imgrove.base.arrays import Floats
from imgrove.base.errors import UnreadableImageError
from imgrove.base.threads import in_order
from imgrove.features.protocol import LearnedSpace
from imgrove.images.decoder import decode
from imgrove.images.scan import Scan
from imgrove.images.sources import read_file
from imgrove.store.plans import SpacePlan
from imgrove.store.store import Store

SAMPLED_IMAGES = 100


def with_dictionary(plan: SpacePlan, store: Store, folder: Path, found: Scan) -> SpacePlan:
    if plan.dictionary is not None or not isinstance(space := plan.build(), LearnedSpace):
        return plan

    def sample(place: int) -> Floats | None:
        try:
            return space.sample(decode(read_file(folder / found.files[place][0])))
        except (UnreadableImageError, OSError):  # indexing reports it
            return None

    tried = in_order(sample, np.random.default_rng(0).permutation(len(found.files)))
    if samples := list(islice((sample for sample in tried if sample is not None), SAMPLED_IMAGES)):
        store.save_dictionary(plan.name, space.learn(samples))
    return SpacePlan.of(store, plan.name)
