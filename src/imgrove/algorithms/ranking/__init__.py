"""Arrays to rankings: feedback search, dissimilarities and matching sets."""

from typing import TYPE_CHECKING

from imgrove.base.registry import look_up

if TYPE_CHECKING:
    from imgrove.algorithms.ranking.protocol import SearchMethod

DEFAULT_METHOD = "adaptive"
METHODS = {
    "adaptive": "imgrove.algorithms.ranking.adaptive:Adaptive",
    "explore": "imgrove.algorithms.ranking.exploration:Explore",
    "compete": "imgrove.algorithms.ranking.exploration:Compete",
    "rocchio": "imgrove.algorithms.ranking.rocchio:Rocchio",
}


def search_method(name: str) -> "type[SearchMethod]":
    return look_up(METHODS, name, "search method")
