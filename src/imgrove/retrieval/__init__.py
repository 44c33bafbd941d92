"""Arrays to rankings: feedback search, dissimilarities and copies."""

from typing import TYPE_CHECKING

from imgrove.tables import look_up

if TYPE_CHECKING:
    from imgrove.retrieval.protocol import SearchMethod

DEFAULT_METHOD = "adaptive"
METHODS = {
    "adaptive": "imgrove.retrieval.adaptive:Adaptive",
    "explore": "imgrove.retrieval.exploration:Explore",
    "compete": "imgrove.retrieval.exploration:Compete",
    "rocchio": "imgrove.retrieval.rocchio:Rocchio",
}


def search_method(name: str) -> "type[SearchMethod]":
    return look_up(METHODS, name, "search method")
