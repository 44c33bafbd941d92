"""The R-tree (Guttman) and the SR-tree (Katayama and Satoh), as far as clustering needs them.

The thesis builds each by insertion, and then clusters its leaves.
"""

from dataclasses import dataclass, field

import numpy as np

from imgrove.base.arrays import Floats, Ints

REINSERTED = 0.3  # the share of an overfull SR-tree node that is inserted afresh


@dataclass(eq=False)
class Node:
    """At level 0 a point, whose number is `row`. Leaves are at level 1."""

    level: int
    region: Floats  # (3, d): the low corner, the high corner, and the centroid
    count: int = 1
    row: int = -1
    children: list["Node"] = field(default_factory=list)

    @classmethod
    def over(cls, children: list["Node"]) -> "Node":
        node = cls(children[0].level + 1, children[0].region, children=children)
        node.refit()
        return node

    def regions(self) -> Floats:
        """(3, children, d)"""
        return np.array([child.region for child in self.children]).swapaxes(0, 1)

    def refit(self) -> None:
        (low, high, centre), counts = self.regions(), [child.count for child in self.children]
        self.count = sum(counts)
        self.region = np.array([low.min(axis=0), high.max(axis=0), counts @ centre / self.count])

    def widen(self, other: "Node") -> None:
        low, high, centre = self.region
        self.count += other.count
        np.minimum(low, other.region[0], out=low)
        np.maximum(high, other.region[1], out=high)
        centre += (other.region[2] - centre) * (other.count / self.count)

    def at_level(self, level: int) -> list["Node"]:
        if self.level == level:
            return [self]
        return [node for child in self.children for node in child.at_level(level)]


class RegionTree:
    """A balanced tree whose nodes, but for the root, have `least` to `most` children."""

    def __init__(self, points: Floats, least: int, most: int) -> None:
        self._least, self._most = least, most
        self._thickness = 1e-3 * (float(points.std(axis=0).mean()) or 1)
        items = [Node(0, np.array([point] * 3, float), row=row) for row, point in enumerate(points)]
        self.root = Node.over(items[:1])
        for item in items[1:]:
            self._insert(item, set())

    def leaf_of(self) -> Ints:
        """(n,) each point's leaf."""
        leaf_of = np.empty(self.root.count, np.int32)
        for number, leaf in enumerate(self.root.at_level(1)):
            leaf_of[[point.row for point in leaf.children]] = number
        return leaf_of

    def _insert(self, item: Node, relieved: set[int]) -> None:
        path = [self.root]
        while path[-1].level > item.level + 1:
            path.append(path[-1].children[self._choose(path[-1].regions(), item.region)])
        path[-1].children.append(item)
        for node in path:
            node.widen(item)
        while path and len((node := path.pop()).children) > self._most:
            if path and node.level not in relieved and (evicted := self._evict(node)):
                for ancestor in [node, *reversed(path)]:
                    ancestor.refit()
                relieved.add(node.level)
                for child in evicted:
                    self._insert(child, relieved)
                return
            halves = [Node.over([node.children[i] for i in half]) for half in self._split(node)]
            if path:
                path[-1].children.remove(node)
                path[-1].children += halves
            else:
                self.root = Node.over(halves)

    def _choose(self, regions: Floats, region: Floats) -> int:
        raise NotImplementedError

    def _split(self, node: Node) -> tuple[list[int], list[int]]:
        raise NotImplementedError

    def _evict(self, node: Node) -> list[Node]:
        return []


class RTree(RegionTree):
    """Least enlargement and the quadratic split, on logarithms: the volumes would underflow."""

    def _choose(self, regions: Floats, region: Floats) -> int:
        return int(np.lexsort((self._volume(regions), self._growth(regions, region)))[0])

    def _split(self, node: Node) -> tuple[list[int], list[int]]:
        regions = node.regions()
        single, joint = (
            self._volume(regions),
            self._volume(_union(regions[:, None], regions[..., None, :])),
        )
        top = joint.max()
        waste = np.exp(joint - top) - np.exp(single - top) - np.exp(single - top)[:, None]
        np.fill_diagonal(waste, -np.inf)
        seeds = list(divmod(int(waste.argmax()), len(single)))
        halves, boxes = ([seeds[0]], [seeds[1]]), regions[:2, seeds]
        left = [child for child in range(len(single)) if child not in seeds]
        while left:
            if len(smaller := min(halves, key=len)) + len(left) == self._least:
                smaller += left
                break
            growth = self._growth(boxes[:, :, None], regions[:, None, left])  # (2, left)
            relative = np.exp(growth - max(growth.max(), -1e300))
            keenest = int(np.abs(relative[0] - relative[1]).argmax())
            side = int(np.lexsort((self._volume(boxes), growth[:, keenest]))[0])
            boxes[:, side] = _union(boxes[:, side], regions[:, left[keenest]])
            halves[side].append(left.pop(keenest))
        return halves

    def _volume(self, boxes: Floats) -> Floats:
        """A flat side gets a little thickness, or most boxes of histograms would have none."""
        return np.log(boxes[1] - boxes[0] + self._thickness).sum(axis=-1)

    def _growth(self, boxes: Floats, other: Floats) -> Floats:
        before, after = self._volume(boxes), self._volume(_union(boxes, other))
        with np.errstate(divide="ignore"):
            return after + np.log1p(-np.exp(np.minimum(before - after, 0)))


class SRTree(RegionTree):
    """Descends to the nearest centroid, reinserts once a level, and splits the widest axis.

    Its spheres and rectangles only prune searches, so the leaves do not depend on them.
    """

    def _choose(self, regions: Floats, region: Floats) -> int:
        return int(((regions[2] - region[2]) ** 2).sum(axis=1).argmin())

    def _split(self, node: Node) -> tuple[list[int], list[int]]:
        centres = node.regions()[2]
        along = centres[:, centres.var(axis=0).argmax()]
        order, cuts = along.argsort(), range(self._least, len(along) - self._least + 1)
        cut = min(cuts, key=lambda cut: along[order[:cut]].var() + along[order[cut:]].var())
        return order[:cut].tolist(), order[cut:].tolist()

    def _evict(self, node: Node) -> list[Node]:
        gaps = ((node.regions()[2] - node.region[2]) ** 2).sum(axis=1)
        ranked = [node.children[child] for child in gaps.argsort()]
        kept = len(ranked) - max(1, int(REINSERTED * len(ranked)))
        node.children = ranked[:kept]
        return ranked[kept:]


def _union(a: Floats, b: Floats) -> Floats:
    return np.array([np.minimum(a[0], b[0]), np.maximum(a[1], b[1])])
