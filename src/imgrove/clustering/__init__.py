"""Arrays to clusters: feedback, the grouping methods, and the structure above them."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

from imgrove.errors import InputError

if TYPE_CHECKING:
    from imgrove.clustering.protocol import GroupingMethod

DEFAULT_METHOD = "adaptive"
METHODS = {  # by import path, so that a method's libraries load only when it is used
    "adaptive": "imgrove.clustering.adaptive.method:Adaptive",
    "constrained": "imgrove.clustering.constrained.method:Constrained",
}


def grouping_method(name: str) -> "type[GroupingMethod]":
    if name not in METHODS:
        raise InputError(f"Unknown grouping method {name!r}. Choose from: {', '.join(METHODS)}.")
    return resolve_name(METHODS[name])
