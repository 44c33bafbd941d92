"""What it costs two entries to share a cluster, under the links between their images."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from imgrove.algorithms.clustering.constrained.links import Links, distinct
from imgrove.algorithms.clustering.constrained.neighbourhoods import Neighbourhoods
from imgrove.algorithms.clustering.constrained.seeds import incidence
from imgrove.algorithms.numerics.distances import squared_distance
from imgrove.algorithms.numerics.kernels import kernel
from imgrove.algorithms.numerics.summaries import Summaries, summarise
from imgrove.base.arrays import Floats, Ints


class Rows(NamedTuple):
    """A sparse matrix, in the form that a kernel can read."""

    starts: Ints
    columns: Ints
    values: Floats

    @classmethod
    def of(cls, matrix: sparse.csr_array) -> "Rows":
        return cls(matrix.indptr.astype(np.int64), matrix.indices.astype(np.int64), matrix.data)


class Penalties(NamedTuple):
    """Over the entries that have links.

    Sharing a cluster saves w N(i) N(j) D(i, j) across a must-link, and costs
    w N(i) N(j) (Dmax - D(i, j)) across a cannot-link. Entries that hold the same neighbourhoods
    are of one kind, and the links between whole neighbourhoods are kept between kinds.
    """

    entries: Ints  # (m,) their numbers among all entries
    counts: Floats
    means: Floats
    pairs: Rows  # (m, m) the costs of listed links
    kind_of: Ints  # (m,)
    members: Rows  # (kinds, m)
    relations: Rows  # (kinds, kinds) negative for must-links, positive for cannot-links
    widest: float
    weight: float

    @classmethod
    def of(
        cls,
        entries: Summaries,
        entry_of: Ints,
        sets: Neighbourhoods,
        links: Links,
        widest: float,
        weight: float,
    ) -> "Penalties":
        linked, local = np.unique(entry_of[sets.images], return_inverse=True)
        counts, means, _ = entries.take(linked)
        kind_of, relations = _kinds(local, len(linked), sets, links)
        must = distinct(np.searchsorted(linked, entry_of[links.must]))
        cannot = distinct(np.searchsorted(linked, entry_of[links.cannot]))
        a, b = np.concatenate([must, cannot]).T
        gaps = _gaps(means, a, b)
        widest = float(gaps.max(initial=widest))  # split entries can lie beyond the tree's
        costs = np.where(np.arange(len(a)) < len(must), -gaps, widest - gaps)
        costs *= weight * counts[a] * counts[b]
        if relations.nnz and len(a):
            costs *= relations[kind_of[a], kind_of[b]] == 0  # a link counts once
        upper = sparse.csr_array((costs, (a, b)), (len(linked),) * 2)
        members = incidence(kind_of, np.arange(len(linked)), (relations.shape[0], len(linked)))
        return cls(
            entries=linked,
            counts=counts,
            means=means,
            pairs=Rows.of(upper + upper.T),
            kind_of=kind_of,
            members=Rows.of(members),
            relations=Rows.of(relations),
            widest=widest,
            weight=weight,
        )

    def table(self, labels: Ints, k: int) -> Floats:
        """(m, k) what each entry would pay in each cluster, with the others at `labels`."""
        cells, cell_of = np.unique(self.kind_of * k + labels, return_inverse=True)
        crowds = summarise(self.means, cell_of, len(cells), self.counts)
        table = np.zeros((len(labels), k))
        _fill(self, table, labels, cells // k, cells % k, crowds)
        return table


def _kinds(
    entry_of: Ints, entries: int, sets: Neighbourhoods, links: Links
) -> tuple[Ints, sparse.csr_array]:
    if not (links.bound or links.opposed):
        return np.zeros(entries, np.int64), sparse.csr_array((1, 1))
    groups = len(sets.names)
    holds = incidence(entry_of, sets.groups_of(sets.images), (entries, groups))
    held, starts = holds.indices.tolist(), holds.indptr.tolist()
    first: dict[tuple[int, ...], int] = {}
    alike = [first.setdefault(tuple(held[starts[e] : starts[e + 1]]), e) for e in range(entries)]
    examples, kind_of = np.unique(alike, return_inverse=True)
    kinds = holds[examples]
    bound = kinds[:, np.searchsorted(sets.names, list(links.bound))]
    a, b = sets.groups_named(links.opposed).T
    opposed = incidence(a, b, (groups, groups))
    return kind_of, (kinds @ (opposed + opposed.T) @ kinds.T - bound @ bound.T).tocsr()


@kernel
def move(penalties: Penalties, table: Floats, entry: int, old: int, new: int) -> None:
    """Bring the table up to date with one entry's change of cluster."""
    _move_pairs(penalties.pairs, table, entry, old, new)
    kind, count, mean = penalties.kind_of[entry], penalties.counts[entry], penalties.means[entry]
    _move_crowd(penalties, table, kind, count, mean, 0.0, old, new)


@kernel
def _fill(
    penalties: Penalties, table: Floats, labels: Ints, kinds: Ints, places: Ints, crowds: Summaries
) -> None:
    nowhere: Any = np.int64(-1)  # a literal would be compiled for separately
    for entry in range(len(labels)):
        _move_pairs(penalties.pairs, table, entry, nowhere, labels[entry])
    for crowd in range(len(kinds)):
        count, mean, scatter = crowds.counts[crowd], crowds.means[crowd], crowds.scatters[crowd]
        _move_crowd(penalties, table, kinds[crowd], count, mean, scatter, nowhere, places[crowd])


@kernel
def _move_pairs(pairs: Rows, table: Floats, entry: int, old: int, new: int) -> None:
    for link in range(pairs.starts[entry], pairs.starts[entry + 1]):
        table[pairs.columns[link], new] += pairs.values[link]
        if old >= 0:
            table[pairs.columns[link], old] -= pairs.values[link]


@kernel
def _move_crowd(
    penalties: Penalties,
    table: Floats,
    kind: int,
    count: float,
    mean: Floats,
    scatter: float,
    old: int,
    new: int,
) -> None:
    """The squared distances from a point to a crowd sum to count × |point - mean|² + scatter."""
    relations, members = penalties.relations, penalties.members
    for link in range(relations.starts[kind], relations.starts[kind + 1]):
        other = relations.columns[link]
        base = count * penalties.widest if relations.values[link] > 0 else 0.0
        for entry in members.columns[members.starts[other] : members.starts[other + 1]]:
            gaps = count * squared_distance(penalties.means[entry], mean) + scatter
            cost = penalties.weight * penalties.counts[entry] * (base - gaps)
            table[entry, new] += cost
            if old >= 0:
                table[entry, old] -= cost


@kernel
def _gaps(means: Floats, a: Ints, b: Ints) -> Floats:
    gaps = np.empty(len(a))
    for link in range(len(a)):
        gaps[link] = squared_distance(means[a[link]], means[b[link]])
    return gaps
