"""A simulated person who knows every image's class."""

from collections import Counter

from imgrove.base.arrays import Ints
from imgrove.grouping.review import Card

Verdicts = dict[int, list[int]]


class Person:
    """Gives each class one cluster, for good: the first whose card shows two or more of it.

    An image whose class has a cluster is put there. Any other is excluded, or skipped if its
    card stands for no class yet. With `moves=False`, wrong images are only ever excluded.
    """

    def __init__(self, classes: Ints, *, moves: bool = True) -> None:
        self._classes, self._moves = classes.tolist(), moves
        self.cluster_of: dict[int, int] = {}  # by class

    def judge(self, cards: list[Card]) -> tuple[Verdicts, Verdicts]:
        """The `belongs` and `excluded` of one round."""
        seen = Counter((card.cluster, self._classes[i]) for card in cards for i in card.images)
        for (cluster, kind), count in seen.most_common():
            if count > 1 and cluster not in self.cluster_of.values():
                self.cluster_of.setdefault(kind, cluster)
        belongs: Verdicts = {}
        excluded: Verdicts = {}
        for cluster, images in cards:
            for image in images:
                home = self.cluster_of.get(self._classes[image])
                if home is not None and (home == cluster or self._moves):
                    belongs.setdefault(home, []).append(image)
                elif cluster in self.cluster_of.values():
                    excluded.setdefault(cluster, []).append(image)
        return belongs, excluded

    def agrees(self, labels: Ints) -> Ints:
        """(n,) whether each image is in its class's cluster."""
        return labels == [self.cluster_of.get(kind, -2) for kind in self._classes]
