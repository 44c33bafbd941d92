"""BIRCH's insertion of one clustering feature into a CF-tree held in flat arrays."""

from typing import NamedTuple

import numpy as np

from imgrove.algorithms.numerics.distances import squared_distance
from imgrove.algorithms.numerics.kernels import kernel
from imgrove.base.arrays import Floats, Ints

ENTRIES, NODES, ROOT = range(3)  # positions in TreeArrays.state
MAX_DEPTH = 64


class TreeArrays(NamedTuple):
    """Entries and nodes share the CF arrays: entry e is row e, and node i is row capacity + i."""

    counts: Floats  # (rows,)
    means: Floats  # (rows, d)
    scatters: Floats  # (rows,)
    children: Ints  # (nodes, branching + 1) rows; the spare place is used just before a split
    child_counts: Ints  # (nodes,)
    state: Ints  # entries in use, nodes in use, the root node


@kernel
def insert_features(
    tree: TreeArrays, counts: Floats, means: Floats, scatters: Floats, threshold: float, out: Ints
) -> int:
    """Insert CFs in order, writing each one's entry to `out`. Returns how many found room."""
    capacity = len(tree.counts) - len(tree.children)
    path = np.empty(MAX_DEPTH, np.int64)
    for item in range(len(counts)):
        count, mean, scatter = counts[item], means[item], scatters[item]
        depth, row = 0, capacity + tree.state[ROOT]
        while row >= capacity:
            path[depth] = row - capacity
            depth += 1
            row = _closest_child(tree, row - capacity, mean)
        if row < 0 or _joint_variance(tree, row, count, mean, scatter) > threshold**2:
            if tree.state[ENTRIES] == capacity:
                return item
            row = tree.state[ENTRIES]
            tree.state[ENTRIES] += 1
            _adopt(tree, path[depth - 1], row)
        out[item] = row
        _absorb(tree, row, count, mean, scatter)
        for level in range(depth):
            _absorb(tree, capacity + path[level], count, mean, scatter)
        _split_overfull(tree, path[:depth], capacity)
    return len(counts)


@kernel
def _closest_child(tree: TreeArrays, node: int, point: Floats) -> int:
    best, best_gap = -1, np.inf
    for row in tree.children[node, : tree.child_counts[node]]:
        gap = squared_distance(tree.means[row], point)
        if gap < best_gap:
            best, best_gap = row, gap
    return best


@kernel
def _joint_variance(
    tree: TreeArrays, row: int, count: float, mean: Floats, scatter: float
) -> float:
    """Joining groups of a and b points adds ab/(a+b) times their squared distance as scatter."""
    total = tree.counts[row] + count
    between = tree.counts[row] * count / total * squared_distance(tree.means[row], mean)
    return (tree.scatters[row] + scatter + between) / total


@kernel
def _absorb(tree: TreeArrays, row: int, count: float, mean: Floats, scatter: float) -> None:
    total = tree.counts[row] + count
    tree.scatters[row] = total * _joint_variance(tree, row, count, mean, scatter)
    tree.counts[row] = total
    share, target = np.float32(count / total), tree.means[row]
    for axis in range(len(mean)):
        target[axis] += share * (mean[axis] - target[axis])


@kernel
def _adopt(tree: TreeArrays, node: int, row: int) -> None:
    tree.children[node, tree.child_counts[node]] = row
    tree.child_counts[node] += 1


@kernel
def _fill(tree: TreeArrays, node: int, rows: Ints) -> None:
    """Make `rows` the children of `node`, and its CF their sum."""
    node_row = len(tree.counts) - len(tree.children) + node
    tree.child_counts[node], tree.counts[node_row], tree.scatters[node_row] = 0, 0, 0
    tree.means[node_row] = 0
    for row in rows:
        _adopt(tree, node, row)
        _absorb(tree, node_row, tree.counts[row], tree.means[row], tree.scatters[row])


@kernel
def _split_overfull(tree: TreeArrays, path: Ints, capacity: int) -> None:
    for level in range(len(path) - 1, -1, -1):
        node = path[level]
        if tree.child_counts[node] < tree.children.shape[1]:
            return
        rows = _along_widest_pair(tree.means, tree.children[node])
        sibling = tree.state[NODES]
        tree.state[NODES] += 1
        # Equal halves, which bounds the number of nodes.
        _fill(tree, node, rows[: len(rows) // 2])
        _fill(tree, sibling, rows[len(rows) // 2 :])
        if level > 0:
            _adopt(tree, path[level - 1], capacity + sibling)
        else:
            tree.state[ROOT] = tree.state[NODES]
            tree.state[NODES] += 1
            rows[0], rows[1] = capacity + node, capacity + sibling
            _fill(tree, tree.state[ROOT], rows[:2])


@kernel
def _along_widest_pair(means: Floats, rows: Ints) -> Ints:
    """`rows`, ordered from one end of their farthest pair to the other."""
    left, right, widest = rows[0], rows[0], -1.0
    for a in rows:
        for b in rows:
            gap = squared_distance(means[a], means[b])
            if gap > widest:
                left, right, widest = a, b, gap
    ordered, leans = rows.copy(), np.empty(len(rows))
    for filled, row in enumerate(rows):
        lean = squared_distance(means[row], means[left]) - squared_distance(
            means[row], means[right]
        )
        place = filled
        while place > 0 and leans[place - 1] > lean:  # compiles far faster than argsort
            ordered[place], leans[place] = ordered[place - 1], leans[place - 1]
            place -= 1
        ordered[place], leans[place] = row, lean
    return ordered
