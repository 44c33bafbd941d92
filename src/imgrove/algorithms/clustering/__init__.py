"""Arrays to clusters: feedback, the grouping methods, and the structure above them."""

from typing import TYPE_CHECKING

from imgrove.base.registry import look_up

if TYPE_CHECKING:
    from imgrove.algorithms.clustering.protocol import GroupingMethod

DEFAULT_METHOD = "adaptive"
METHODS = {
    "adaptive": "imgrove.algorithms.clustering.adaptive.method:Adaptive",
    "constrained": "imgrove.algorithms.clustering.constrained.method:Constrained",
    "hmrf": "imgrove.algorithms.clustering.constrained.hmrf:Hmrf",
    "rocchio": "imgrove.algorithms.clustering.rocchio:Rocchio",
    "cluster-level": "imgrove.algorithms.clustering.cluster_level:ClusterLevel",
}


def grouping_method(name: str) -> "type[GroupingMethod]":
    return look_up(METHODS, name, "grouping method")
