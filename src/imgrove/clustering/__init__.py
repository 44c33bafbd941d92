"""Arrays to clusters: feedback, the grouping methods, and the structure above them."""

from typing import TYPE_CHECKING

from imgrove.tables import look_up

if TYPE_CHECKING:
    from imgrove.clustering.protocol import GroupingMethod

DEFAULT_METHOD = "adaptive"
METHODS = {
    "adaptive": "imgrove.clustering.adaptive.method:Adaptive",
    "constrained": "imgrove.clustering.constrained.method:Constrained",
    "hmrf": "imgrove.clustering.constrained.hmrf:Hmrf",
    "rocchio": "imgrove.clustering.rocchio:Rocchio",
    "cluster-level": "imgrove.clustering.cluster_level:ClusterLevel",
}


def grouping_method(name: str) -> "type[GroupingMethod]":
    return look_up(METHODS, name, "grouping method")
