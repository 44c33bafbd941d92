"""The CF-tree and constrained clustering as scikit-learn estimators, for any array."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from imgrove.algorithms.clustering.constrained.links import Links
from imgrove.algorithms.clustering.constrained.neighbourhoods import Neighbourhoods
from imgrove.algorithms.clustering.constrained.objective import diameter, objective, settle
from imgrove.algorithms.clustering.constrained.penalties import Penalties
from imgrove.algorithms.clustering.constrained.seeds import split_entries
from imgrove.algorithms.clustering.feedback import Decisions, Feedback
from imgrove.algorithms.clustering.first_clusters import first_clusters
from imgrove.algorithms.numerics.distances import nearest_centre
from imgrove.algorithms.numerics.kmeans import centres_of, kmeans
from imgrove.algorithms.numerics.summaries import Summaries
from imgrove.algorithms.numerics.units import Units
from imgrove.algorithms.tree.cftree import CFTree, default_entries
from imgrove.base import checks
from imgrove.base.arrays import Floats, Ints
from imgrove.base.errors import InputError

STREAMED_ENTRIES, BRANCHING = 2048, 64


class _Clusterer(ClusterMixin, BaseEstimator):
    n_clusters: int
    n_entries: int | None
    random_state: Any
    cluster_centers_: Floats

    def predict(self, X: Any) -> Ints:
        """(n,) the nearest centre of each row of `X`."""
        check_is_fitted(self)
        return self._nearest(self._checked(X, reset=False))

    def _nearest(self, points: Floats) -> Ints:
        return nearest_centre(points, self._units.applied(self.cluster_centers_))

    def _checked(self, X: Any, *, reset: bool) -> Floats:
        checks.whole_number(self.n_clusters, "n_clusters", 1)
        if self.n_entries is not None:
            checks.whole_number(self.n_entries, "n_entries", self.n_clusters)
        rows = checks.matrix(validate_data(self, X, dtype=[np.float64, np.float32], reset=reset))
        if reset:
            self._units = Units.of(rows)
        return self._units.applied(rows)

    def _all_rows(self, X: Any) -> Floats:
        points = self._checked(X, reset=True)
        if len(points) < self.n_clusters:
            raise InputError(f"n_samples={len(points)} is less than n_clusters={self.n_clusters}.")
        return points

    def _load(self, points: Floats) -> CFTree:
        entries = self.n_entries or max(default_entries(len(points)), 4 * self.n_clusters)
        return CFTree.load(points, min(entries, len(points)))

    def _rng(self) -> np.random.Generator:
        return np.random.default_rng(check_random_state(self.random_state).randint(1 << 31))


class TreeClustering(_Clusterer):
    """BIRCH: k-means on the entries of a CF-tree, in memory that does not grow with the rows.

    Args:
        n_clusters: How many clusters.
        n_entries: About how many entries `fit` makes. Batches may fill twice as many.
        random_state: Fixes the random choices, as in scikit-learn.
    """

    def __init__(
        self, n_clusters: int = 8, *, n_entries: int | None = None, random_state: Any = None
    ) -> None:
        self.n_clusters, self.n_entries, self.random_state = n_clusters, n_entries, random_state

    def fit(self, X: Any, y: None = None) -> Self:
        """Cluster the rows of `X`. `y` is ignored."""
        points = self._all_rows(X)
        self.tree_ = self._load(points)
        return self._cluster(points)

    def partial_fit(self, X: Any, y: None = None) -> Self:
        """Add the rows of `X`, for which `labels_` then stands. `y` is ignored."""
        points = self._checked(X, reset=(first := not hasattr(self, "tree_")))
        if first:
            capacity = 2 * (self.n_entries or max(STREAMED_ENTRIES, 4 * self.n_clusters))
            self.tree_ = CFTree.empty(points.shape[1], capacity, BRANCHING)
        self.tree_.insert(points)
        return self._cluster(points)

    def _cluster(self, points: Floats) -> Self:
        self.tree_.entry_of = self.tree_.entry_of[:0].copy()  # no row is remembered
        counts, means, _ = self.tree_.entries
        labels = first_clusters(means, counts, self.n_clusters, self._rng())
        self.subcluster_centers_ = self._units.undone(means.copy())
        self.cluster_centers_ = self._units.undone(centres_of(means, labels, counts))
        self.labels_ = self._nearest(points)
        return self


class ConstrainedClustering(_Clusterer):
    """k-means that pays `weight` times a distance for each broken link, given or implied.

    Args:
        n_clusters: How many clusters.
        weight: The cost of a broken link.
        n_entries: Sort so many entries of a CF-tree (Lai's model), so that a link carries its
            rows' neighbours along. By default it sorts the rows (HMRF k-means).
        n_init: How many starts to keep the best of.
        random_state: Fixes the random choices, as in scikit-learn.
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        weight: float = 1.0,
        n_entries: int | None = None,
        n_init: int = 3,
        random_state: Any = None,
    ) -> None:
        self.n_clusters, self.weight, self.n_entries = n_clusters, weight, n_entries
        self.n_init, self.random_state = n_init, random_state

    def fit(
        self, X: Any, y: None = None, *, must_link: Any = None, cannot_link: Any = None
    ) -> Self:
        """Cluster the rows of `X`. `must_link` and `cannot_link` are (m, 2) row numbers.

        `y` is ignored.
        """
        points, rng = self._all_rows(X), self._rng()
        weight = checks.weight(self.weight, "weight")
        restarts = checks.whole_number(self.n_init, "n_init", 1)
        sets = _neighbourhoods(must_link, cannot_link, len(points))
        if self.n_entries:
            entries, entry_of = split_entries(self._load(points), points, sets)
        else:
            entries, entry_of = Summaries.of_points(points), np.arange(len(points))
        links = Links(bound=sets.members.keys(), opposed=sets.cannot)
        widest = diameter(entries.means, 256)
        penalties = Penalties.of(entries, entry_of, sets, links, widest, weight)
        starts = (
            kmeans(entries.means, self.n_clusters, rng, weights=entries.counts, iterations=3)
            for _ in range(restarts)
        )
        ends = (
            settle(entries, penalties, start, centres_of(entries.means, start, entries.counts), rng)
            for start in starts
        )
        labels, centres = min(ends, key=lambda end: objective(entries, penalties, end[0]))
        used, self.labels_ = np.unique(labels[entry_of], return_inverse=True)
        self.cluster_centers_ = self._units.undone(centres[used])
        return self


def _neighbourhoods(must_link: Any, cannot_link: Any, rows: int) -> Neighbourhoods:
    must, cannot = (() if links is None else links for links in (must_link, cannot_link))
    answers = checks.linked_pairs(must, cannot, rows, ("must_link", "cannot_link"))
    sets = Neighbourhoods.infer(Feedback([Decisions(answers=answers)]))
    if pair := sets.contradicted(answers):
        raise InputError(f"cannot_link holds {tuple(pair)}, but must-links make those rows one.")
    return sets
