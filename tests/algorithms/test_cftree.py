import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from imgrove.algorithms.tree.cftree import CFTree
from imgrove.algorithms.tree.insertion import ROOT

from helpers import blobs

seeds = st.integers(0, 10**6)


def check(tree, vectors):
    """Every CF is that of the vectors below it, and the tree is balanced and bounded."""
    arrays, capacity = tree.arrays, tree.capacity

    def visit(row):
        if row < capacity:
            rows, depth = np.flatnonzero(tree.entry_of == row), 0
            assert vectors[rows].var(axis=0).sum() <= tree.threshold**2 * 1.001 + 1e-6
        else:
            count = arrays.child_counts[row - capacity]
            assert 0 < count < arrays.children.shape[1]
            below = [visit(child) for child in arrays.children[row - capacity, :count]]
            (depth,) = {depth + 1 for _, depth in below}
            rows = np.concatenate([rows for rows, _ in below])
        assert arrays.counts[row] == len(rows)
        np.testing.assert_allclose(arrays.means[row], vectors[rows].mean(axis=0), atol=1e-4)
        scatter = vectors[rows].var(axis=0).sum() * len(rows)
        np.testing.assert_allclose(arrays.scatters[row], scatter, rtol=1e-3, atol=1e-4)
        return rows, depth

    rows, _ = visit(capacity + arrays.state[ROOT])
    assert sorted(rows) == list(range(len(vectors)))
    assert len(tree.entries.counts) <= capacity


@given(seeds, st.integers(1, 300), st.integers(2, 60), st.integers(4, 9))
def test_insertion_conserves_everything_within_its_bound(seed, images, capacity, branching):
    vectors, _ = blobs(images, width=4, seed=seed)
    tree = CFTree.empty(4, capacity, branching)
    for part in np.array_split(vectors, 3):
        tree.insert(part)
    check(tree, vectors)


@given(seeds, st.integers(1, 200), st.integers(1, 40), st.sampled_from([0, 1]))
def test_a_loaded_tree_takes_more_of_another_kind(seed, images, entries, decimals):
    vectors = np.vstack([blobs(images, width=3, seed=seed + i)[0] for i in (0, 1)]).round(decimals)
    tree = CFTree.load(vectors[:images], entries)
    grown = CFTree.from_arrays(tree.to_arrays()).extended(vectors)
    check(tree, vectors[:images])
    check(grown, vectors)


def test_identical_vectors_share_one_entry():
    tree = CFTree.load(np.full((500, 8), 0.1, np.float32))
    tree.insert(np.full((500, 8), 0.1, np.float32))
    assert tree.entries.counts.tolist() == [1000]


def test_entries_stay_even_in_many_dimensions():
    rng = np.random.default_rng(0)
    classes = rng.zipf(1.5, 20_000) % 40
    spreads = rng.uniform(0.4, 1.2, 40)[classes, None]
    vectors = rng.normal(size=(40, 24))[classes] + spreads * rng.normal(size=(20_000, 24))
    vectors = vectors @ rng.normal(size=(24, 384))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    counts = CFTree.load(vectors.astype(np.float32), 500).entries.counts
    assert counts.max() < 0.02 * 20_000
    assert np.mean(counts == 1) < 0.1
