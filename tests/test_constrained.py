from itertools import combinations, pairwise, product

import numpy as np
from helpers import blobs
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import cdist
from sklearn.metrics import silhouette_samples

from imgrove import Library
from imgrove.clustering.constrained.links import HardestPairs
from imgrove.clustering.constrained.neighbourhoods import Neighbourhoods, split_entries
from imgrove.clustering.constrained.objective import descend, diameter, joining_costs
from imgrove.clustering.feedback import Decisions, Feedback, Kind, Record
from imgrove.clustering.identity import keep_ids
from imgrove.index.cftree import CFTree

seeds = st.integers(0, 10**6)


def random_problem(seed, rounds=3):
    """Rounds of judgements that may well contradict earlier ones."""
    rng = np.random.default_rng(seed)
    vectors, feedback = blobs(80, 4, width=3, spread=0.8, seed=seed)[0], Feedback()
    for _ in range(rounds):
        records = [
            Record(
                image, int(rng.integers(4)), Kind.EXCLUDED if rng.random() < 0.4 else Kind.CONFIRMED
            )
            for image in rng.choice(40, 14, replace=False).tolist()
        ]
        feedback.apply(Decisions(records=tuple(records)))
    return vectors, CFTree.load(vectors, 14), feedback, rng


def entry_links(entry_of, related):
    return {frozenset(entry_of[[a, b]]) for a, b in product(range(40), repeat=2) if related(a, b)}


@given(seeds)
def test_splitting_removes_every_conflict_and_nothing_else(seed):
    vectors, tree, feedback, _ = random_problem(seed)
    original = tree.entry_of.copy()
    sets = Neighbourhoods.infer(feedback)
    entries, entry_of = split_entries(tree, vectors, sets)

    cannot = entry_links(entry_of, sets.apart)
    assert all(len(pair) == 2 for pair in cannot)
    assert not cannot & entry_links(entry_of, sets.together)
    np.testing.assert_array_equal(entries.counts, np.bincount(entry_of))
    for entry, mean in enumerate(entries.means):
        np.testing.assert_allclose(mean, vectors[entry_of == entry].mean(axis=0), atol=1e-5)

    conflicts = entry_links(original, sets.apart) & entry_links(original, sets.together)
    for entry in set(original) - set().union(*conflicts):
        assert len(set(entry_of[original == entry])) == 1
    np.testing.assert_array_equal(tree.entry_of, original)


@given(seeds)
def test_links_are_the_hardest_pairs(seed):
    vectors, _, feedback, _ = random_problem(seed, rounds=1)
    sets, must, cannot = HardestPairs(vectors).links(feedback.history)
    gaps = cdist(vectors, vectors)
    longest, nearest = set(), set()
    for images in map(np.array, sets.members.values()):
        edges = minimum_spanning_tree(-gaps[np.ix_(images, images)]).nonzero()
        longest |= {frozenset(images[[a, b]]) for a, b in zip(*edges, strict=True)}
    for pair in sets.cannot:
        small, large = sorted((sets.members[name] for name in pair), key=len)
        nearest |= {frozenset((a, large[gaps[a, large].argmin()])) for a in small}
    assert set(map(frozenset, must)) == longest
    assert set(map(frozenset, cannot)) == nearest


@given(seeds)
def test_links_follow_the_latest_decisions_however_they_were_reached(seed):
    vectors, _, feedback, _ = random_problem(seed)
    stepwise = HardestPairs(vectors)
    for history in (feedback.history[:2], feedback.history[::-1], feedback.history[:1]):
        stepwise.links(history)
    _, must, cannot = stepwise.links(feedback.history)
    _, *direct = HardestPairs(vectors).links(feedback.history)
    assert [sorted(must.tolist()), sorted(cannot.tolist())] == [sorted(d.tolist()) for d in direct]
    assert all(feedback.pinned[a] == feedback.pinned[b] for a, b in must)
    assert all(feedback.pinned.get(a, -1) != feedback.pinned.get(b, -2) for a, b in cannot)


@given(seeds, st.sampled_from([0, 0.01, 1, 100]))
def test_the_objective_never_rises_and_ends_in_a_local_minimum(seed, weight):
    vectors, tree, feedback, rng = random_problem(seed)
    sets, must, cannot = HardestPairs(vectors).links(feedback.history)
    entries, entry_of = split_entries(tree, vectors, sets)
    counts, gaps = entries.counts, cdist(entries.means, entries.means, "sqeuclidean")
    musts, cannots = (set(map(frozenset, entry_of[links])) for links in (must, cannot))

    def objective(labels, centres):
        total = counts @ ((entries.means - centres[labels]) ** 2).sum(axis=1)
        for i, j in combinations(range(len(counts)), 2):
            if {i, j} in musts and labels[i] != labels[j]:
                total += weight * counts[i] * counts[j] * gaps[i, j]
            if {i, j} in cannots and labels[i] == labels[j]:
                total += weight * counts[i] * counts[j] * (gaps.max() - gaps[i, j])
        return total

    costs = joining_costs(
        entries, entry_of[must], entry_of[cannot], diameter(entries.means), weight
    )
    start = rng.integers(4, size=len(counts)), vectors[:4]
    steps = [start, *descend(entries, costs, *start, rng)]
    values = [objective(*step) for step in steps]
    assert all(later <= earlier * (1 + 1e-5) for earlier, later in pairwise(values))
    labels, centres = steps[-1]
    for entry, cluster in product(range(len(counts)), range(4)):
        changed = np.where(np.arange(len(counts)) == entry, cluster, labels)
        assert objective(changed, centres) >= values[-1] * (1 - 1e-5)


def test_a_card_holds_the_two_ends_of_the_silhouettes():
    vectors, _ = blobs(300, 3, spread=1)
    grouping = Library.from_vectors(vectors).cluster(3, "constrained")
    labels = grouping.labels()
    widths = silhouette_samples(vectors, labels, metric="sqeuclidean")
    for card in grouping.review():
        ranked = sorted(np.flatnonzero(labels == card.cluster), key=lambda image: -widths[image])
        assert card.images == ranked[:11] + ranked[-10:]
        assert grouping.clusters()[card.cluster].prototype == ranked[0]


def test_a_link_carries_a_whole_entry_along():
    vectors, _ = blobs(3000, 3)
    tree, library = CFTree.load(vectors), Library.from_vectors(vectors)
    mates = np.flatnonzero(tree.entry_of == tree.entries.counts.argmax())
    for weight, followers in [(np.float32(1), len(mates)), (0, 1)]:
        grouping = library.cluster(3, "constrained", name=str(weight), weight=weight)
        other = (grouping.labels()[mates[0]] + 1) % 3
        grouping.correct(belongs={other: [mates[0], *grouping.card(other).images]})
        assert (grouping.labels()[mates] == other).sum() == followers


def test_ids_stay_with_the_confirmed_images():
    feedback = Feedback(pinned={0: 5})
    before, after = np.array([5, 2, 2, 2, 5, 7]), np.array([2, 2, 2, 5, 5, 7])
    assert keep_ids(after, before, feedback).tolist() == [5, 5, 5, 2, 2, 7]
