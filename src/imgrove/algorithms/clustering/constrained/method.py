"""The rounds of Lai's model: entries are split, linked, and sorted again."""

from functools import cached_property

import numpy as np

from imgrove.algorithms.clustering.constrained.links import Strategy
from imgrove.algorithms.clustering.constrained.neighbourhoods import Neighbourhoods
from imgrove.algorithms.clustering.constrained.objective import diameter, settle
from imgrove.algorithms.clustering.constrained.penalties import Penalties
from imgrove.algorithms.clustering.constrained.seeds import seed_questions, split_entries
from imgrove.algorithms.clustering.constrained.strategies import STRATEGIES
from imgrove.algorithms.clustering.feedback import Feedback
from imgrove.algorithms.clustering.first_clusters import first_clusters
from imgrove.algorithms.clustering.fixed_distance import FixedDistance
from imgrove.algorithms.clustering.outline import Outline, tally
from imgrove.algorithms.collection import Collection
from imgrove.algorithms.numerics.summaries import Summaries
from imgrove.algorithms.tree.cftree import CFTree
from imgrove.base import checks
from imgrove.base.arrays import Floats, Ints
from imgrove.base.errors import InputError


class Constrained(FixedDistance):
    """`weight` is the cost of breaking a link between two images, relative to distortion."""

    def __init__(
        self, collection: Collection, *, seed: int, weight: float = 1.0, strategy: int = 6
    ) -> None:
        super().__init__(collection, seed=seed)
        if checks.whole_number(strategy, "strategy", 1) not in STRATEGIES:
            raise InputError(f"strategy must be from 1 to {len(STRATEGIES)}, not {strategy}.")
        self._weight, self._make_strategy = checks.weight(weight, "weight"), STRATEGIES[strategy]
        self._strategy: Strategy | None = None

    def start(self, k: int | None) -> Ints:
        tree = self._tree_for(k or 1)
        entries, rng = tree.entries, np.random.default_rng(self._seed)
        return first_clusters(entries.means, entries.counts, k, rng)[tree.entry_of]

    def questions(self, labels: Ints, feedback: Feedback) -> list[tuple[int, int]]:
        tree = self._tree_for(int(np.count_nonzero(tally(labels))))
        return seed_questions(tree, self._vectors, Neighbourhoods.infer(feedback))

    def _recluster(self, places: Ints, outline: Outline, feedback: Feedback) -> Ints:
        if not (self._strategy and self._strategy.replay.leads_to(feedback)):
            self._strategy = self._make_strategy(self._vectors, feedback)
        sets, links = self._strategy.links(feedback)
        entries, entry_of = self._entries(sets, len(outline.ids))
        penalties = Penalties.of(entries, entry_of, sets, links, self._widest, self._weight)
        labels, centres = self._starting_point(places, outline.clusters.means, sets)
        current = np.zeros(len(entries.counts), np.int64)
        for images in (np.flatnonzero(labels >= 0), feedback.pins()[0]):  # pinned images prevail
            current[entry_of[images]] = labels[images]
        rng = np.random.default_rng([self._seed, len(feedback.history)])
        return settle(entries, penalties, current, centres, rng)[0][entry_of]

    def _entries(self, sets: Neighbourhoods, k: int) -> tuple[Summaries, Ints]:
        """What is sorted, and where each image lies in it."""
        return split_entries(self._tree_for(k), self._vectors, sets)

    def _starting_point(
        self, labels: Ints, centres: Floats, sets: Neighbourhoods
    ) -> tuple[Ints, Floats]:
        return labels, centres

    @cached_property
    def _widest(self) -> float:
        return diameter(self._collection.tree.entries.means)

    def _tree_for(self, k: int) -> CFTree:
        """The library's tree, or a finer one if that has too few entries for k clusters."""
        tree = self._collection.tree
        if 2 * k <= len(tree.entries.counts) or tree.threshold == 0:
            return tree
        entries = min(len(self._vectors), 1 << (4 * k).bit_length())
        return self._collection.derived(
            f"tree-{entries}", CFTree, lambda _: CFTree.load(self._vectors, entries)
        )
