"""A grouping at one moment, and the one path by which it changes."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from imgrove import checks
from imgrove.arrays import Floats, Ints
from imgrove.clustering import grouping_method
from imgrove.clustering.accuracy import Estimate
from imgrove.clustering.constrained.neighbourhoods import Neighbourhoods
from imgrove.clustering.feedback import UNASSIGNED, Decisions, Feedback, Kind, Record
from imgrove.clustering.moves import Moves
from imgrove.clustering.obedience import enforce, obey
from imgrove.clustering.protocol import Collection, GroupingMethod
from imgrove.clustering.restructuring import Change, Restructurer
from imgrove.contents import Contents
from imgrove.errors import InputError
from imgrove.store.journal import Round
from imgrove.timeline import NO_MOVES, Timeline

NAMING_ANCHORS = 8


@dataclass(frozen=True)
class State:
    version: int
    collection: Collection
    method: GroupingMethod
    labels: Ints
    feedback: Feedback
    clusters: frozenset[int]
    next_cluster: int
    absent: Ints

    @property
    def restructurer(self) -> Restructurer:
        return Restructurer(self.method.positions, self.labels, self.feedback)

    def visible_labels(self) -> Ints:
        labels = self.labels.copy()
        labels[self.absent] = UNASSIGNED
        return labels

    def confidence(self) -> Floats:
        assigned = self.labels != UNASSIGNED
        if not assigned.any():
            return np.zeros(len(assigned), np.float32)
        confidence = self.method.confidence(self.labels, self.feedback) * assigned
        confidence[self.feedback.pins()[0]] = 1
        return confidence

    def cluster(self, value: int) -> int:
        """A checked cluster id."""
        if (cluster := checks.whole_number(value, "A cluster id")) not in self.clusters:
            raise InputError(f"There is no cluster {cluster}. Was it merged, or undone?")
        return cluster

    def moves_to(self, cluster: int, images: list[int]) -> tuple[Record, ...]:
        leaving = [image for image in images if self.labels[image] not in (cluster, UNASSIGNED)]
        return (
            *(Record(image, int(self.labels[image]), Kind.EXCLUDED) for image in leaving),
            *(Record(image, cluster, Kind.CONFIRMED) for image in images),
        )

    def records(
        self, belongs: Mapping[int, Iterable[int]], excluded: Mapping[int, Iterable[int]]
    ) -> tuple[Record, ...]:
        """One round's judgements, checked. A round that contradicts itself is refused."""
        homes: dict[int, int] = {}
        records: list[Record] = []
        for cluster, images in self._checked(belongs):
            for image in images:
                if homes.setdefault(image, cluster) != cluster:
                    raise InputError(
                        f"Image {image} cannot belong to both cluster {homes[image]} and {cluster}."
                    )
            records += self.moves_to(cluster, images)
        for cluster, images in self._checked(excluded):
            if both := [image for image in images if homes.get(image) == cluster]:
                raise InputError(
                    f"Image {both[0]} cannot both belong to cluster {cluster} and be excluded."
                )
            records += [Record(image, cluster, Kind.EXCLUDED) for image in images]
        return tuple(dict.fromkeys(records))

    def answers(self, same: Any, different: Any) -> tuple[tuple[int, int, bool], ...]:
        """Answers about pairs, checked. None may contradict another, or a judgement."""
        answers = checks.linked_pairs(same, different, len(self.labels), ("same", "different"))
        decisions = Decisions(answers=answers)
        if wrong := Neighbourhoods.infer(self.feedback.after(decisions)).contradicted(answers):
            raise InputError(
                f"The answer about images {wrong[0]} and {wrong[1]} contradicts another answer, "
                "or where they were put. Move one of them instead."
            )
        return answers

    def relearned(self, decisions: Decisions) -> Change:
        """Apply the decisions, and let the method re-sort everything else."""
        feedback = self.feedback.after(decisions)
        labels = enforce(self.labels, feedback)
        if labels.max() != UNASSIGNED:
            labels = self.method.regroup(labels, feedback)
        return Change(obey(labels, feedback, self.method.positions), decisions)

    def marked(self, cluster: int, decisions: Decisions) -> Change:
        """Decisions about a whole cluster, with anchors so that it keeps to what it holds."""
        if cluster not in self.feedback.examples()[1]:
            members = np.flatnonzero(self.labels == cluster)
            anchors = self.restructurer.anchors(members, NAMING_ANCHORS)
            decisions = decisions._replace(anchors=((cluster, anchors),))
        return Change(self.labels, decisions)

    def _checked(self, judgements: Mapping[int, Iterable[int]]) -> list[tuple[int, list[int]]]:
        if not isinstance(judgements, Mapping):
            raise InputError("Judgements are a dictionary from a cluster id to image ids.")
        images = len(self.labels)
        return [(self.cluster(c), checks.image_ids(ids, images)) for c, ids in judgements.items()]


class Tracker:
    """Joins a grouping's journal to the library's present images."""

    def __init__(self, contents: Contents, name: str) -> None:
        self._contents, self._journal = contents, contents.store.journal
        if not (found := self._journal.find(name)):
            names = ", ".join(map(repr, self._journal.names()))
            hint = f"It has: {names}." if names else "Cluster it first."
            raise InputError(f"The library has no grouping {name!r}. {hint}")
        self.uid, self.settings = found
        self._timeline = Timeline(self._journal, self.uid)
        self._state: State | None = None

    def timeline(self) -> Timeline:
        self._timeline.catch_up()
        return self._timeline

    def state(self) -> State:
        timeline, state = self.timeline(), self._state
        collection = self._contents.collection(self.settings["using"])
        if state and state.collection is collection:
            if state.version == timeline.version:
                return state
            method = state.method
        else:
            make = grouping_method(self.settings["method"])
            method = make(collection, seed=self.settings["seed"], **self.settings["options"])
        labels, feedback = timeline.labels, timeline.feedback
        if arrivals := len(collection) - len(labels):  # they are journalled with the next round
            anywhere = labels.max() != UNASSIGNED
            placed = method.place(labels, feedback) if anywhere else np.full(arrivals, UNASSIGNED)
            labels = np.concatenate([labels, placed], dtype=np.int32)
        absent = self._contents.absent
        self._state = State(
            timeline.version,
            collection,
            method,
            labels,
            feedback,
            frozenset(timeline.clusters),
            timeline.next_cluster,
            absent[absent < len(labels)],
        )
        return self._state

    @contextmanager
    def editing(self) -> Iterator[State]:
        """The latest state, which no other writer can change until the block ends."""
        self.state()  # whatever is slow to load should not hold up the others
        with self._journal.transaction():
            yield self.state()

    def commit(self, action: str, change: Change, estimate: Estimate | None = None) -> int:
        """Append a round, inside `editing`. Returns how many images changed cluster."""
        moves = Moves.between(self._timeline.labels, change.labels)
        moved = int(np.count_nonzero(self.state().labels != change.labels))
        self._timeline.append(
            Round(action, moves, change.decisions, change.created, estimate[:4] if estimate else ())
        )
        return moved

    def step(self, action: str) -> bool:
        """Undo or redo, if there is a round to do it to."""
        with self._journal.transaction():
            timeline = self.timeline()
            if possible := bool(timeline.done[1:] if action == "undo" else timeline.undone):
                timeline.append(Round(action, NO_MOVES))
        return possible
