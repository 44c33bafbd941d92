"""The first round of a grouping that starts from the names of its classes."""

from collections.abc import Sequence, Sized

import numpy as np

from imgrove import checks
from imgrove.arrays import Ints
from imgrove.clustering.feedback import Decisions
from imgrove.clustering.restructuring import ANCHORS
from imgrove.contents import Contents
from imgrove.errors import InputError
from imgrove.queries import text_similarities


def class_names(classes: Sequence[str]) -> list[str]:
    is_list = isinstance(classes, Sized) and not isinstance(classes, str)
    names = [checks.name(name, "A class name") for name in classes] if is_list else []
    if not names or len(set(names)) < len(names):
        raise InputError("classes must be a list of different names.")
    return names


def start_from_names(contents: Contents, names: list[str]) -> tuple[Ints, Decisions]:
    """Each image joins the name that fits it best, and each cluster's best fits anchor it."""
    fits = text_similarities(contents, [f"This is a photo of {name}." for name in names])
    labels, anchors = fits.argmax(axis=1).astype(np.int32), []
    for cluster in range(len(names)):
        members = np.flatnonzero(labels == cluster)
        anchors.append((cluster, members[np.argsort(-fits[members, cluster])[:ANCHORS]].tolist()))
    return labels, Decisions(anchors=tuple(anchors), names=tuple(enumerate(names)))
