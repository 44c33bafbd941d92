"""Turns what a person gives as a query into arrays."""

import os
from collections.abc import Iterable, Sequence
from functools import partial
from numbers import Integral, Real
from typing import Any, NamedTuple, cast

import numpy as np

from imgrove.algorithms.collection import Collection, Strangers
from imgrove.base import checks
from imgrove.base.arrays import Floats
from imgrove.base.errors import InputError, StoreError
from imgrove.features import TEXT_SPACE, feature_space
from imgrove.features.protocol import Description, FeatureSpace, Lines, SetSpace, TextSpace
from imgrove.images.boxes import Box, decode_box
from imgrove.images.decoder import decode
from imgrove.images.picture import ORDINARY_LEVELS, exposure
from imgrove.images.sources import digest, reading
from imgrove.store.contents import EXPOSURE, IMPORTED_SPACE, Contents
from imgrove.store.plans import SpacePlan

MAX_TEXT_LENGTH = 1000


class Hit(NamedTuple):
    """An image that a search found."""

    id: int
    score: float  # higher is better
    region: Box | None = None  # what matched, in a search by region


def examples_in(like: Any) -> list[Any]:
    """One example or several. Whole numbers are ids, so numbers with a float are a vector."""
    if like is None:
        return []
    if isinstance(like, str | os.PathLike) or not isinstance(like, Iterable):
        return [like]
    items = list(like)
    are_numbers = all(isinstance(item, Real) for item in items)
    are_ids = all(isinstance(item, Integral) for item in items)
    return [items] if are_numbers and not are_ids else items


def identify(contents: Contents, query: Any, using: Sequence[str] = ()) -> int | None:
    """The image that a query is, by its id or by a file's content, if these spaces hold it."""
    by_id, image = isinstance(query, int | np.integer), None
    if by_id:
        image = checks.image_id(query, len(contents))
    elif isinstance(query, str | os.PathLike):
        image = contents.store.catalogue.image_with(_read(query, digest))
    for name in using if image is not None and contents.folder else ():
        if image in contents.collection(name).lacking:
            if by_id:
                raise InputError(f"Image {image} has no {name} vector.")
            return None
    return image


def describe(contents: Contents, queries: list[Any], using: str) -> Strangers:
    """Files or vectors, as the collection would hold them."""
    items = [description(contents, query, using) for query in queries]
    return as_inputs(contents.collection(using), items)


def as_inputs(collection: Collection, items: list[Description]) -> Strangers:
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
    space = current_space(contents, TEXT_SPACE)
    assert isinstance(space, TextSpace)
    embedded = np.array([space.embed_text(text.strip()) for text in texts])
    return contents.collection(TEXT_SPACE).vectors @ embedded.T


def stored_description(collection: Collection, image: int) -> Description:
    sets = None if collection.sets is None else collection.sets[image]
    return Description(collection.vectors[image], {}, sets)


def description(contents: Contents, query: Any, using: str, box: Box | None = None) -> Description:
    """Of a file, a vector, or a box on a file or on an image of the library."""
    is_path = isinstance(query, str | os.PathLike)
    if (is_path or box) and using == IMPORTED_SPACE:
        raise InputError("This library was made from vectors: query it by an id or a vector.")
    if box and not (is_path or isinstance(query, int | np.integer)):
        raise InputError("A region needs an image: give an id or a path, not a vector.")
    if is_path or box:
        space, parse = (
            current_space(contents, using),
            partial(decode_box, box=box) if box else decode,
        )
        if is_path:
            picture = _read(query, parse)
        else:
            source, page = contents.source(int(query))
            picture = parse(source, page=page)
        space.prepare()
        described = space.describe(picture)
        levels = picture.depth.levels if picture.depth else ORDINARY_LEVELS
        return described._replace(details=described.details | {EXPOSURE: exposure(levels)})
    collection = contents.collection(using)
    shape, width = np.shape(np.array(query, object)), collection.vectors.shape[1]
    if shape != (width,):
        raise InputError(
            f"A query is an id, a path or a vector of length {width}; "
            f"this is a {type(query).__name__} of shape {shape}."
        )
    return Description(contents.units(using).applied(checks.matrix([query]))[0], {})


def outlines_of(contents: Contents, image: int, names: list[str]) -> dict[str, Lines]:
    recipes, outlines = contents.store.catalogue.recipes(), dict[str, Lines]()
    if spaces := [feature_space(name) for name in names if recipes[name].set_bytes]:
        picture = contents.picture(image)
        for space in spaces:
            outlines |= cast(SetSpace, space).outlines(picture)
    return outlines


def current_space(contents: Contents, using: str) -> FeatureSpace:
    space = SpacePlan.of(contents.store, using).build()
    if space.recipe != contents.store.catalogue.recipes()[using]:
        raise StoreError(f"The {using} vectors follow an older recipe. Update the library.")
    return space


def _read(query: Any, parse: Any) -> Any:
    with reading(query) as content:
        return parse(content)
