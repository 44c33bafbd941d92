"""Arrays to rankings: feedback search, dissimilarities and copies."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

from imgrove.errors import InputError

if TYPE_CHECKING:
    from imgrove.retrieval.protocol import SearchMethod

DEFAULT_METHOD = "adaptive"
METHODS = {  # by import path, so that a method's libraries load only when it is used
    "adaptive": "imgrove.retrieval.adaptive:Adaptive",
    "explore": "imgrove.retrieval.exploration:Explore",
    "compete": "imgrove.retrieval.exploration:Compete",
    "rocchio": "imgrove.retrieval.rocchio:Rocchio",
}


def search_method(name: str) -> "type[SearchMethod]":
    if name not in METHODS:
        raise InputError(f"Unknown search method {name!r}. Choose from: {', '.join(METHODS)}.")
    return resolve_name(METHODS[name])
