"""Runs any grouping method on some of a collection's images, as if there were no others."""

import hashlib
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from imgrove.algorithms.clustering.feedback import UNASSIGNED, Feedback
from imgrove.algorithms.clustering.moves import KeptMoves, Moves
from imgrove.algorithms.clustering.novelty import Projected
from imgrove.algorithms.clustering.protocol import GroupingMethod, Inquirer
from imgrove.algorithms.clustering.replay import Replay
from imgrove.algorithms.collection import Collection, Positions, Shelf
from imgrove.base.arrays import Bools, Floats, Ints
from imgrove.base.memo import Memo


class _SubsetShelf(NamedTuple):
    shelf: Shelf
    prefix: str

    def load_derived(self, name: str) -> dict[str, np.ndarray] | None:
        return self.shelf.load_derived(self.prefix + name)

    def save_derived(self, name: str, arrays: Mapping[str, np.ndarray]) -> None:
        self.shelf.save_derived(self.prefix + name, arrays)

    def unload(self, arrays: list[Floats]) -> None:
        self.shelf.unload(arrays)


def restricted(
    make: Callable[[Collection], GroupingMethod], collection: Collection, members: Bools
) -> GroupingMethod:
    if members.all() or not members.any():
        return make(collection)
    return OnSubset(make, collection, members)


class OnSubset:
    """Takes and gives the whole collection's ids and labels. The others are UNASSIGNED."""

    def __init__(
        self, make: Callable[[Collection], GroupingMethod], collection: Collection, members: Bools
    ) -> None:
        self._rows = rows = np.flatnonzero(members)
        self._local = np.where(members, np.cumsum(members) - 1, -1)
        prefix = f"subset-{hashlib.sha256(rows.data).hexdigest()[:16]}."
        details = {name: values[rows] for name, values in collection.details.items()}
        shelf = _SubsetShelf(collection.shelf, prefix) if collection.shelf else None
        self._method = make(Collection(collection.vectors[rows], details, shelf))
        self._inside = Memo(_Translator(rows, self._local).translate)

    def start(self, k: int | None) -> Ints:
        return self._spread(self._method.start(k), UNASSIGNED)

    def regroup(self, labels: Ints, feedback: Feedback) -> Ints:
        if labels[self._rows].max() == UNASSIGNED:
            return labels
        return self._spread(self._method.regroup(*self._inside(labels, feedback)), UNASSIGNED)

    def place(self, labels: Ints, feedback: Feedback, images: Ints) -> Ints:
        return self._method.place(*self._inside(labels, feedback), self._local[images])

    def affinities(self, labels: Ints, feedback: Feedback, images: Ints) -> tuple[Ints, Floats]:
        return self._method.affinities(*self._inside(labels, feedback), self._local[images])

    @property
    def positions(self) -> Positions:
        def lifted(inner: Positions) -> Positions:
            return lambda images: inner(self._local[images])

        inner = self._method.positions
        if not isinstance(inner, Projected):
            return lifted(inner)
        return Projected(
            positions=lifted(inner),
            plain=lifted(inner.plain),
            refitted=lambda images: lifted(inner.refitted(self._local[images])),
        )

    def likeness(self, labels: Ints, feedback: Feedback) -> None:
        """What was learned is in the subset's own coordinates, which other images lack."""

    def confidence(self, labels: Ints, feedback: Feedback) -> Floats:
        return self._spread(self._method.confidence(*self._inside(labels, feedback)), 0)

    def priorities(self, labels: Ints, feedback: Feedback, fresh: Bools) -> Floats:
        return self._method.priorities(*self._inside(labels, feedback), fresh[self._rows])

    def choose(
        self, labels: Ints, feedback: Feedback, cluster: int, candidates: Ints, count: int
    ) -> Ints:
        inside = self._inside(labels, feedback)
        return self._rows[self._method.choose(*inside, cluster, self._local[candidates], count)]

    def questions(self, labels: Ints, feedback: Feedback) -> list[tuple[int, int]]:
        if not isinstance(self._method, Inquirer):
            return []
        pairs = self._method.questions(*self._inside(labels, feedback))
        return [(int(self._rows[a]), int(self._rows[b])) for a, b in pairs]

    def _spread(self, values: np.ndarray, rest: int) -> np.ndarray:
        whole = np.full(len(self._local), rest, values.dtype)
        whole[self._rows] = values
        return whole


class _Translator:
    """Labels and feedback in the subset's own ids. Only new rounds cost anything."""

    def __init__(self, rows: Ints, local: Ints) -> None:
        self._rows, self._local = rows, local
        self._replay, self._translated = Replay(Feedback()), Feedback()

    def translate(self, labels: Ints, feedback: Feedback) -> tuple[Ints, Feedback]:
        if not self._replay.leads_to(feedback):
            self._replay, self._translated = Replay(feedback), Feedback()
        translated = self._translated = self._translated.copy()  # the method may hold the last
        for moment in self._replay.new_rounds(feedback):
            translated.apply(moment.decisions.renumbered(self._local))
        finished = feedback.results[len(translated.results) : len(translated.history) - 1]
        translated.results += [
            _Renumbered(moves, self._local, len(self._rows)) for moves in finished
        ]
        return labels[self._rows], translated


class _Renumbered(NamedTuple):
    """Moves that are translated only if a method asks for them."""

    moves: KeptMoves
    ids: Ints
    images: int

    def applied_to(self, before: Ints) -> Ints:
        return self.moves.renumbered(self.ids, self.images).applied_to(before)

    def renumbered(self, ids: Ints, images: int) -> Moves:
        return self.moves.renumbered(self.ids, self.images).renumbered(ids, images)
