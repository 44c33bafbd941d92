"""Turns what a person gives as a query into arrays."""

import os
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from imgrove import checks
from imgrove.arrays import Floats
from imgrove.clustering.protocol import Collection, Strangers
from imgrove.contents import IMPORTED_SPACE, Contents
from imgrove.dictionaries import stored_space
from imgrove.errors import InputError, StoreError, UnreadableImageError
from imgrove.features import TEXT_SPACE
from imgrove.features.protocol import Description, FeatureSpace, TextSpace
from imgrove.files import absolute
from imgrove.images.decode import decode, digest, read_file

MAX_TEXT_LENGTH = 1000


class Hit(NamedTuple):
    id: int
    score: float  # higher is better


def identify(contents: Contents, query: Any, using: Sequence[str] = ()) -> int | None:
    """The image that a query is, by its id or by a file's content, if these spaces hold it."""
    by_id, image = isinstance(query, int | np.integer), None
    if by_id:
        image = checks.image_id(query, len(contents))
    elif isinstance(query, str | os.PathLike):
        image = contents.store.catalogue.image_with(digest(_read(query, bytes)))
    for name in using if image is not None and contents.folder else ():
        if not contents.collection(name).vectors[image].any():
            if by_id:
                raise InputError(f"Image {image} has no {name} vector, as its file is gone.")
            return None
    return image


def describe(contents: Contents, queries: list[Any], using: str) -> Strangers:
    """Files or vectors, as the collection would hold them."""
    collection = contents.collection(using)
    items = [_describe(contents, collection, query, using) for query in queries]
    vectors = np.array([item.vector for item in items], np.float32)
    details = [
        np.array([item.details.get(name, np.full(values.shape[1], np.nan)) for item in items])
        for name, values in collection.details.items()
    ]
    inputs = zip([vectors, *details], collection.inputs, strict=True)
    return [given.reshape(len(items), known.shape[1]) for given, known in inputs]


def text_similarities(contents: Contents, texts: list[str]) -> Floats:
    """(n, len(texts)) cosines between each image and each text."""
    for text in texts:
        checks.name(text, "A text query", MAX_TEXT_LENGTH)
    contents.space_name(None)
    if TEXT_SPACE not in contents.store.catalogue.recipes():
        raise InputError(
            f"Words need the feature space {TEXT_SPACE}, which downloads a 1.5 GB model. Add it "
            f"with `imgrove index FOLDER --features {TEXT_SPACE}` or "
            f'`library.update(["{TEXT_SPACE}"])`.'
        )
    space = _current(contents, TEXT_SPACE)
    assert isinstance(space, TextSpace)
    embedded = np.array([space.embed_text(text.strip()) for text in texts])
    return contents.collection(TEXT_SPACE).vectors @ embedded.T


def _describe(contents: Contents, collection: Collection, query: Any, using: str) -> Description:
    if isinstance(query, str | os.PathLike):
        if using == IMPORTED_SPACE:
            raise InputError("This library was made from vectors: query it by an id or a vector.")
        space, picture = _current(contents, using), _read(query, decode)
        space.prepare()
        return space.describe(picture)
    shape, width = np.shape(np.array(query, object)), collection.vectors.shape[1]
    if shape != (width,):
        raise InputError(
            f"A query is an id, a path or a vector of length {width}; "
            f"this is a {type(query).__name__} of shape {shape}."
        )
    return Description(checks.vectors([query])[0], {})


def _current(contents: Contents, using: str) -> FeatureSpace:
    space = stored_space(contents.store, using)
    if space.recipe != contents.store.catalogue.recipes()[using]:
        raise StoreError(f"The {using} vectors follow an older recipe. Update the library.")
    return space


def _read(query: Any, parse: Any) -> Any:
    try:
        return parse(read_file(absolute(query)))
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", error)
        raise UnreadableImageError(f"Cannot read {query}: {reason}.") from error
