from itertools import combinations, pairwise, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree
from scipy.spatial.distance import cdist
from sklearn.metrics import silhouette_samples

from imgrove import Library
from imgrove.algorithms.clustering.constrained.neighbourhoods import Neighbourhoods
from imgrove.algorithms.clustering.constrained.objective import descend, diameter
from imgrove.algorithms.clustering.constrained.penalties import Penalties
from imgrove.algorithms.clustering.constrained.seeds import seed_questions, split_entries
from imgrove.algorithms.clustering.constrained.strategies import STRATEGIES
from imgrove.algorithms.clustering.feedback import Decisions, Feedback, Kind, Record
from imgrove.algorithms.clustering.fixed_distance import keep_ids
from imgrove.algorithms.clustering.moves import Moves
from imgrove.algorithms.numerics.summaries import Summaries, summarise
from imgrove.algorithms.tree.cftree import CFTree
from imgrove.base.errors import InputError
from imgrove.experiments.thesis.rounds import BareFeedback

from helpers import blobs

seeds, strategies = st.integers(0, 10**6), st.sampled_from(list(STRATEGIES))
ALL_PAIRS = np.array(list(product(range(40), repeat=2)))


def judged(positives=None, negatives=None):
    kinds = [(negatives or {}, Kind.EXCLUDED), (positives or {}, Kind.CONFIRMED)]
    records = [Record(i, c, kind) for given, kind in kinds for c in given for i in given[c]]
    return Decisions(records=tuple(records))


def random_problem(seed, rounds=3, kind=Feedback):
    """Rounds of judgements that may well contradict earlier ones, on labels that never change."""
    rng, (vectors, labels) = np.random.default_rng(seed), blobs(80, 4, 3, spread=0.8, seed=seed)
    feedback = kind(results=[Moves.between(labels[:0], labels)])
    feedback.apply(Decisions())
    for _ in range(rounds):
        kinds = rng.choice([Kind.EXCLUDED.value, Kind.CONFIRMED.value], 14, p=[0.4, 0.6])
        images = rng.choice(40, 14, replace=False).tolist()
        records = map(Record, images, rng.integers(4, size=14).tolist(), map(Kind, kinds))
        feedback.apply(Decisions(records=tuple(records)))
        feedback.results.append(Moves.between(labels, labels))
    return vectors, CFTree.load(vectors, 14), feedback, rng


def pairs(a, b):
    return {frozenset(pair) for pair in product(a, b) if pair[0] != pair[1]}


def listed(sets, links):
    must, cannot = (set(map(frozenset, given.tolist())) for given in links[:2])
    must = must.union(*(pairs(sets.members[name], sets.members[name]) for name in links.bound))
    return must, cannot.union(*(pairs(sets.members[a], sets.members[b]) for a, b in links.opposed))


def naive_links(strategy, vectors, feedback):
    """Table 5.1, pair by pair."""
    gaps, labels = cdist(vectors, vectors), feedback.results[0].applied_to(np.empty(0, int))

    def farthest(images):
        edges = minimum_spanning_tree(-gaps[np.ix_(images, images)]).nonzero()
        return {frozenset((images[a], images[b])) for a, b in zip(*edges, strict=True)}

    def nearest(images, others):
        return {frozenset((a, others[gaps[a, others].argmin()])) for a in images if others}

    def silhouette(image, cluster):
        means = [np.mean(gaps[image, labels == c] ** 2) for c in range(4)]
        inside = means.pop(cluster) * 20 / 19
        return (min(means) - inside) / max(min(means), inside)

    must, cannot, prototypes, so_far = set(), set(), [], type(feedback)()
    for decisions in feedback.history:
        so_far.apply(decisions)
        sets, own_must, own_cannot = Neighbourhoods.infer(so_far), set(), set()
        for cluster, (good, bad) in decisions.verdicts().items():
            if good and strategy >= 5:
                must, cannot = must | farthest(good), cannot | nearest(bad, good)
            elif good:
                hubs = [max(good, key=lambda i: silhouette(i, cluster))] if strategy == 4 else good
                prototypes += hubs
                must, cannot = must | pairs(hubs, good), cannot | pairs(hubs, bad)
                own_must |= set(product(good, hubs))
                own_cannot |= set(product(bad, hubs))
        for a, b in sets.cannot if strategy >= 5 else ():
            small, large = sorted((sets.members[a], sets.members[b]), key=len)
            cannot |= nearest(small, large) | (nearest(large, small) if strategy == 5 else set())
        must = must.union(*(farthest(images) for images in sets.members.values() if strategy >= 5))

    def mates(image):
        images = sets.members[sets.of[image]]
        return [i for i in images if i in prototypes] if strategy == 4 else images

    if strategy == 1:
        must = cannot = pairs(range(40), range(40))
    elif strategy in (3, 4):
        must = must.union(*(pairs([a], mates(b)) for a, b in own_must))
        for a, b in own_cannot:
            both = pairs([a], mates(b)) | pairs([b], mates(a))
            cannot |= both if strategy == 4 else pairs(mates(a), mates(b))
    names = {pair: tuple(sorted(sets.of.get(i, 99 + i) for i in pair)) for pair in must | cannot}
    return (
        {pair for pair in must if names[pair][0] == names[pair][1]},
        {pair for pair in cannot if names[pair] in sets.cannot},
    )


@pytest.mark.parametrize("strategy", STRATEGIES)
@given(seeds, st.sampled_from([Feedback, BareFeedback]))
def test_each_strategy_gives_the_pairs_of_its_definition(strategy, seed, kind):
    vectors, _, feedback, _ = random_problem(seed, kind=kind)
    found = listed(*STRATEGIES[strategy](vectors, feedback).links(feedback))
    assert found == naive_links(strategy, vectors, feedback)


@pytest.mark.parametrize("kind", [Feedback, BareFeedback])
def test_the_worked_example_of_figure_5_1(kind):
    """The text leaves cluster 2 to the figure, so its images here are a guess."""
    entries = [[2, 3], [1, 4, 7], [8, 9, 10], [11, 12], [5, 6, 15], [16, 14], [17, 13, 0]]
    entry_of = np.array([next(e for e, rows in enumerate(entries) if i in rows) for i in range(18)])
    vectors = np.c_[entry_of * 100, np.arange(18)].astype(np.float32)
    tree = CFTree.empty(2, 8, 8)
    tree._plant(summarise(vectors, entry_of, 7), np.zeros(7, int))
    tree.entry_of = entry_of
    feedback = kind()
    feedback.apply(
        judged({1: [1, 2, 4, 5], 2: [8, 11], 3: [15, 16, 17]}, {1: [7], 2: [10], 3: [5]})
    )

    sets = Neighbourhoods.infer(feedback)
    np1, np2, np3, np4, np5 = (1, 2, 4, 5), (8, 11), (15, 16, 17), (7,), (10,)
    assert set(sets.members.values()) == {np1, np2, np3, np4, np5}
    cannot = {frozenset(sets.members[name] for name in pair) for pair in sets.cannot}
    assert cannot == set(map(frozenset, [(np1, np3), (np1, np4), (np2, np5)]))
    split = split_entries(tree, vectors, sets)[1]
    assert [e + 1 for e, rows in enumerate(entries) if len(set(split[rows])) > 1] == [2, 3, 5]
    assert split[1] == split[4] != split[7]
    assert split[6] == split[5]  # in no seed, and nearer to x5 than to x15
    assert not seed_questions(tree, vectors, sets)


@given(seeds)
def test_without_lasting_ids_shared_images_join_neighbourhoods(seed):
    rng, classes = np.random.default_rng(seed), np.arange(40) % 4
    feedback, linked = BareFeedback(), np.zeros((40, 40), bool)
    for _ in range(12):
        shown, cluster = rng.choice(40, 8, replace=False), int(rng.integers(4))
        good = classes[shown] == classes[shown[0]]
        feedback.apply(judged({cluster: shown[good].tolist()}, {cluster: shown[~good].tolist()}))
        linked[np.ix_(shown[good], shown[good])] = True
    sets, parts = Neighbourhoods.infer(feedback), connected_components(linked)[1]
    known = ALL_PAIRS[np.isin(ALL_PAIRS, sets.images).all(axis=1)]
    np.testing.assert_array_equal(sets.together(known), parts[known[:, 0]] == parts[known[:, 1]])
    assert not (sets.apart(known) & (classes[known[:, 0]] == classes[known[:, 1]])).any()


@given(seeds)
def test_splitting_removes_every_conflict_and_nothing_else(seed):
    vectors, tree, feedback, _ = random_problem(seed)
    original = tree.entry_of.copy()
    sets = Neighbourhoods.infer(feedback)
    entries, entry_of = split_entries(tree, vectors, sets)

    def entry_links(entry_of, related):
        return set(map(frozenset, entry_of[ALL_PAIRS[related(ALL_PAIRS)]]))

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


@given(seeds, strategies, st.sampled_from([0, 0.01, 1, 100]), st.booleans())
def test_the_objective_never_rises_and_ends_in_a_local_minimum(seed, strategy, weight, hmrf):
    vectors, tree, feedback, rng = random_problem(seed)
    sets, links = STRATEGIES[strategy](vectors, feedback).links(feedback)
    entries, entry_of = split_entries(tree, vectors, sets)
    if hmrf:
        entries, entry_of = Summaries.of_points(vectors), np.arange(80)
    counts, gaps = entries.counts, cdist(entries.means, entries.means, "sqeuclidean")
    musts, cannots = ({frozenset(entry_of[[*p]]) for p in given} for given in listed(sets, links))
    must, cannot = np.zeros((2, *gaps.shape))
    for i, j in combinations(range(len(counts)), 2):
        must[i, j] = ({i, j} in musts) * counts[i] * counts[j] * gaps[i, j]
        cannot[i, j] = ({i, j} in cannots) * counts[i] * counts[j] * (gaps.max() - gaps[i, j])

    def objective(labels, centres):
        broken = np.where(labels[:, None] == labels, cannot, must).sum()
        return counts @ ((entries.means - centres[labels]) ** 2).sum(axis=1) + weight * broken

    penalties = Penalties.of(entries, entry_of, sets, links, diameter(entries.means), weight)
    start = rng.integers(4, size=len(counts)), vectors[:4]
    steps = [start, *descend(entries, penalties, *start, rng)]
    values = [objective(*step) for step in steps]
    assert all(later <= earlier * (1 + 1e-5) for earlier, later in pairwise(values))
    labels, centres = steps[-1]
    for entry, cluster in product(range(len(counts)), range(4)):
        changed = np.where(np.arange(len(counts)) == entry, cluster, labels)
        assert objective(changed, centres) >= values[-1] * (1 - 1e-4)


@pytest.mark.parametrize(
    ("method", "options"),
    [
        *((method, {"strategy": s}) for method in ("constrained", "hmrf") for s in STRATEGIES),
        ("rocchio", {}),
        ("cluster-level", {}),
    ],
)
def test_a_round_is_the_same_after_undoing_or_reopening(method, options):
    vectors, classes = blobs(400, 5, width=4, spread=0.9)
    library = Library.from_vectors(vectors)
    first, second = (library.cluster(5, method, name, **options) for name in "ab")
    for start in (0, 30, 60):
        belongs = {c: start + np.flatnonzero(classes[start : start + 30] == c) for c in range(5)}
        first.correct(belongs={0: range(300, 320)})
        first.undo()
        first.correct(belongs)
        library.grouping("b").correct(belongs)
        np.testing.assert_array_equal(first.labels(), second.labels())


@pytest.mark.parametrize("method", ["constrained", "hmrf"])
def test_answers_about_seeds_become_links_that_last(method):
    vectors, _ = blobs(3000, 3)
    tree, library = CFTree.load(vectors), Library.from_vectors(vectors)
    kept, a, b = np.flatnonzero(tree.entry_of == tree.entries.counts.argmax())[:3].tolist()
    grouping = library.cluster(3, method, weight=100)
    home = grouping.labels()[kept]
    grouping.correct(belongs={home: [kept]}, excluded={home: [a, b]})
    assert [sorted(pair) for pair in grouping.questions()] == [[a, b]]
    assert grouping.labels()[a] == grouping.labels()[b]
    grouping.answer(different=[(a, b)])
    assert len({*library.grouping().labels()[[kept, a, b]]}) == 3
    assert not library.grouping().questions()
    grouping.answer(same=[(a, b)])
    assert grouping.labels()[a] == grouping.labels()[b]
    with pytest.raises(InputError, match="contradicts"):
        grouping.answer(same=[(a, kept)])
    with pytest.raises(InputError, match="list of pairs"):
        grouping.answer(same=(a, b))


@pytest.mark.parametrize("options", [{"strategy": 7}, {"strategy": 1.5}, {"weight": "heavy"}])
def test_bad_options_are_refused_before_any_work(options):
    with pytest.raises(InputError, match=next(iter(options))):
        Library.from_vectors(np.eye(3)).check_cluster(2, "hmrf", "default", **options)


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
