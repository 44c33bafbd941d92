"""A grouping: one way of sorting a library, and the person's corrections to it."""

import warnings
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from imgrove import checks
from imgrove.arrays import Bools, Ints
from imgrove.clustering import grouping_method
from imgrove.clustering.division import like_examples
from imgrove.clustering.feedback import UNASSIGNED, Decisions, Feedback, Kind, Record
from imgrove.clustering.outline import tally
from imgrove.clustering.protocol import Inquirer
from imgrove.clustering.restructuring import Change, Suggestion
from imgrove.contents import Contents
from imgrove.duplicates.groups import redundant
from imgrove.errors import InputError
from imgrove.grouping.audit import Audit
from imgrove.grouping.creation import MAX_CLUSTERS, snapshot
from imgrove.grouping.review import Card, DrawnCard, Reviewer
from imgrove.grouping.state import State
from imgrove.grouping.view import GroupingView
from imgrove.metadata.selection import selected
from imgrove.notebooks import Shown, tiles

Judgements = Mapping[int, Iterable[int]]  # cluster -> image ids
Pairs = Iterable[Iterable[int]]
SUSPICION_ROUNDS = 10  # so many rounds are reviewed by one ranking of the hints


class Grouping(GroupingView):
    """Get one from `Library.cluster` or `Library.grouping`.

    Each change is one round: it is on disk when the call returns, and can be undone.
    """

    def __init__(self, contents: Contents, name: str) -> None:
        super().__init__(contents, name)
        self._reviewer = Reviewer()

    def review(
        self,
        clusters: int = 10,
        images: int = 21,
        *,
        where: Any = None,
        collapse: bool = False,
        besides: Iterable[int] | None = None,
    ) -> list[Card]:
        """What is most worth looking at next: conflicts, suspects, and then what teaches most.

        An image left unjudged is not offered again. With `besides`, which are left out, the
        cards do not count as shown: tell `correct` what was `skipped`.
        """
        clusters = checks.whole_number(clusters, "clusters", 1)
        images = checks.whole_number(images, "images", 1)
        state, suspects = self._editable(), self._suspects(stale_rounds=SUSPICION_ROUNDS)
        urgent = np.array([*state.feedback.conflicts, *suspects.images[suspects.disputed]], int)
        wanted, reviewer = self._wanted(state, where, collapse, besides)
        cards = reviewer.review(state, clusters, images, wanted, urgent)
        return Shown(map(self._drawn, cards), lambda own: "".join(map(self._html, own)))

    def card(
        self,
        cluster: int,
        images: int = 21,
        *,
        where: Any = None,
        collapse: bool = False,
        besides: Iterable[int] | None = None,
    ) -> Card:
        """The unjudged images most worth looking at in one cluster."""
        state, images = self._editable(), checks.whole_number(images, "images", 1)
        wanted, reviewer = self._wanted(state, where, collapse, besides)
        return self._drawn(reviewer.card(state, state.cluster(cluster), images, wanted))

    def correct(
        self,
        belongs: Judgements | None = None,
        excluded: Judgements | None = None,
        *,
        skipped: Judgements | None = None,
    ) -> int:
        """Learn from one round of judgements, and return how many images changed cluster.

        An image that belongs elsewhere is moved, and excluded from where it was.
        """
        with self._tracker.editing() as state:
            records = state.records(belongs or {}, excluded or {})
            passed = tuple(state.checked(skipped or {}))
            if not records and not any(images for _, images in passed):
                return 0
            decisions = Decisions(records=records, skipped=passed + self._reviewer.skipped(records))
            change = state.relearned(decisions) if records else Change(state.labels, decisions)
            moved = self._tracker.commit("correct", change)
        self._reviewer.forget()
        return moved

    def assign(self, labels: Mapping[int, str | int]) -> int:
        """Like `correct`, by names: each image is confirmed under its name, which may be new.

        A cluster's id does in place of a name.
        """
        if not isinstance(labels, Mapping):
            raise InputError("Labels are a dictionary from an image id to a name.")
        with self._tracker.editing() as state:
            called = dict[str, list[int]]()
            for cluster, name in sorted(state.feedback.names.items()):
                called.setdefault(name, []).append(cluster)
            belongs, new = dict[int, list[int]](), dict[int, str]()
            for image in state.images(labels):
                if isinstance(label := labels[image], int | np.integer):
                    cluster = state.cluster(label)
                elif (name := checks.label(label, "A label")) in called:
                    cluster = state.best_among(called[name], image)
                else:
                    cluster = self._new_cluster(state, len(new))
                    called[name], new[cluster] = [cluster], name
                belongs.setdefault(cluster, []).append(image)
            records = tuple(r for own in belongs.items() for r in state.moves_to(*own))
            if not records:
                return 0
            change = state.relearned(Decisions(records=records, names=tuple(new.items())))
            return self._tracker.commit("correct", change._replace(created=tuple(new)))

    def adopt(self, ids: Iterable[int]) -> int:
        """Start a cluster from unassigned images, such as a new kind, without confirming them."""
        with self._tracker.editing() as state:
            new, given = self._new_cluster(state), np.array(self._examples(state, ids))
            if (state.labels[given] != UNASSIGNED).any():
                raise InputError("Only unassigned images can be adopted. Use `create` for others.")
            labels, anchors = state.labels.copy(), ((new, state.restructurer.anchors(given)),)
            labels[given] = new
            self._tracker.commit("adopt", Change(labels, Decisions(anchors=anchors), (new,)))
        return new

    def accept(self, cluster: int, ids: Iterable[int]) -> int:
        """Keep images in a cluster without looking at them: they are accepted, not confirmed.

        Confirmed images, and those excluded from it, are left. Returns how many it took.
        """
        with self._tracker.editing() as state:
            cluster, feedback = state.cluster(cluster), state.feedback
            records = tuple(
                Record(image, cluster, Kind.ACCEPTED)
                for image in state.images(ids)
                if (image not in feedback.pinned or image in feedback.accepted)
                and cluster not in feedback.excluded.get(image, ())
                and feedback.pinned.get(image) != cluster
            )
            if records:
                self._tracker.commit("accept", state.relearned(Decisions(records=records)))
        return len(records)

    def edited(self) -> list[tuple[int, int]]:
        """(old, new) images: a judged file's pixels changed, and are not yet judged anew."""
        state, firsts = self._tracker.state(), dict[int, int]()
        judged, offline = state.feedback.judged(len(state.labels)), {*state.absent.tolist()}
        for old, new in self._contents.store.catalogue.edits():
            if max(old, new) < len(judged):
                firsts[new] = old if judged[old] else firsts.get(old, old)
        return [
            (old, new)
            for new, old in firsts.items()
            if judged[old] and state.members[new] and not (judged[new] or new in offline)
        ]

    def carry_over(self, ids: Iterable[int] | None = None) -> int:
        """Give the new images of `edited()`, or these of them, the old ones' decisions."""
        with self._tracker.editing() as state:
            wanted, records = None if ids is None else {*state.images(ids)}, []
            pairs = [pair for pair in self.edited() if wanted is None or pair[1] in wanted]
            for old, new in pairs:
                records += [
                    Record(new, c, Kind.EXCLUDED) for c in state.feedback.excluded.get(old, ())
                ]
                if (home := state.feedback.pinned.get(old)) is not None:
                    kind = Kind.ACCEPTED if old in state.feedback.accepted else Kind.CONFIRMED
                    records.append(Record(new, home, kind))
            if records:
                self._tracker.commit(
                    "carry_over", state.relearned(Decisions(records=tuple(records)))
                )
        return len(pairs)

    def questions(self, count: int = 10) -> list[tuple[int, int]]:
        """Pairs of judged images that `constrained` or `hmrf` cannot relate. Others ask nothing."""
        state, count = self._tracker.state(), checks.whole_number(count, "count", 1)
        if not isinstance(state.method, Inquirer):
            return []
        pairs, absent = state.method.questions(state.labels, state.feedback), {*state.absent}
        return [pair for pair in pairs if absent.isdisjoint(pair)][:count]

    def answer(self, same: Pairs = (), different: Pairs = ()) -> int:
        """Say which pairs of images go together, and return how many images changed cluster."""
        with self._tracker.editing() as state:
            if not issubclass(grouping_method(self.method), Inquirer):
                raise InputError(f"Method {self.method!r} takes no answers about pairs.")
            if not (answers := state.answers(same, different)):
                return 0
            return self._tracker.commit("answer", state.relearned(Decisions(answers=answers)))

    def create(self, ids: Iterable[int]) -> int:
        """Start a cluster from these images, draw in others like them, and return its id."""
        with self._tracker.editing() as state:
            new = self._new_cluster(state)
            records = state.moves_to(new, self._examples(state, ids))
            change = state.relearned(Decisions(records=records))
            self._tracker.commit("create", change._replace(created=(new,)))
        return new

    def merge(self, a: int, b: int) -> None:
        """Put all of cluster b into a, which keeps its id, and its name if it has one."""
        with self._tracker.editing() as state:
            a, b = state.cluster(a), state.cluster(b)
            if a == b:
                raise InputError(f"Cannot merge cluster {a} with itself.")
            self._tracker.commit("merge", state.restructurer.merged([(a, b)]))

    def split(self, a: int, examples: Iterable[int] | None = None) -> int:
        """Move part of a cluster to a new one, and return its id. Confirmed images stay.

        The part is the natural half, or else `examples` and the members that are like them.
        """
        with self._tracker.editing() as state:
            cluster, new = state.cluster(a), self._new_cluster(state)
            members = np.flatnonzero(state.labels == cluster)
            records: tuple[Record, ...] = ()
            if examples is None:
                leaving = state.restructurer.leaving_half(members) if len(members) else members
            else:
                given = self._examples(state, examples)
                if outside := [image for image in given if state.labels[image] != cluster]:
                    raise InputError(f"Image {outside[0]} is not in cluster {cluster}.")
                alike = members[like_examples(state.method.positions, members, np.array(given))]
                leaving = np.union1d(np.setdiff1d(alike, state.feedback.pins()[0]), given)
                records = state.moves_to(new, given)
            if len(leaving) in (0, len(members)):
                raise InputError(
                    f"Cluster {cluster} has no part to split off: its images are too few, alike "
                    "or confirmed. Give some of them, but not all, as examples."
                )
            change = state.restructurer.divided([(cluster, new, leaving)])
            decisions = change.decisions._replace(records=change.decisions.records + records)
            self._tracker.commit("split", change._replace(decisions=decisions))
        return new

    def rename(self, a: int, name: str | None) -> None:
        """Name a cluster, or with None take its name away."""
        name = "" if name is None else checks.label(name, "A cluster's name")
        with self._tracker.editing() as state:
            cluster = state.cluster(a)
            parents, old = state.feedback.parents, state.feedback.names.get(cluster, "")
            inherited = (
                ((name, parents[old]),) if name and old in parents and name not in parents else ()
            )
            decisions = Decisions(names=((cluster, name),), parents=inherited)
            self._tracker.commit("rename", state.marked(cluster, decisions))

    def set_parent(self, a: int, name: str | None) -> None:
        """Put a named cluster under another name, or with None under none."""
        state = self._tracker.state()
        if not (child := state.feedback.names.get(state.cluster(a))):
            raise InputError(f"Name cluster {a} first: parents are between names.")
        self.set_taxonomy({child: name})

    def set_taxonomy(self, source: Any) -> None:
        """Nest names, from a dictionary of each name's parent, or from a table."""
        from imgrove.exchange.taxonomy import checked_parents, read_taxonomy

        with self._tracker.editing() as state:
            parents = checked_parents(read_taxonomy(source), state.feedback.parents)
            _check_fit(parents, state.feedback)
            self._tracker.commit("nest", Change(state.labels, Decisions(parents=parents)))

    def snapshot(self, name: str) -> "Grouping":
        """A frozen copy, whose labels and counts never change. It opens like any grouping."""
        from imgrove.metadata.columns import to_stored

        snapshot(self._tracker, name, to_stored(self.table()))
        return Grouping(self._contents, name.strip())

    def set_aside(self, a: int, junk: bool = True) -> None:
        """Mark a cluster as junk, or no longer. Junk is left out of review and folder exports."""
        with self._tracker.editing() as state:
            cluster = state.cluster(a)
            decisions = Decisions(junk=((cluster, bool(junk)),))
            self._tracker.commit("set_aside", state.marked(cluster, decisions))

    def suggestions(self, count: int = 5) -> list[Suggestion]:
        """Up to `count` merges of clusters that run together, and splits of those that do not."""
        return self._editable().restructurer.suggestions(checks.whole_number(count, "count"))

    def levels(self) -> list[int]:
        """Some numbers of clusters, coarser and finer than now, for `level` and `set_level`."""
        labels = self._tracker.state().labels
        now, most = np.count_nonzero(tally(labels)), min(len(labels), MAX_CLUSTERS)
        return sorted({int(np.clip(now * 2.0**step, 1, most)) for step in range(-2, 3)})

    def level(self, k: int) -> Ints:
        """(n,) the labels that `set_level(k)` would give. Nothing changes."""
        return self._level(self._tracker.state(), k).labels

    def set_level(self, k: int) -> None:
        """Merge the closest clusters, or split the widest, until there are k."""
        with self._tracker.editing() as state:
            change = self._level(state, k)
            if change.created or change.decisions.merges:
                self._tracker.commit("level", change)

    def undo(self) -> bool:
        """Take back the latest round. False if there is none."""
        return self._tracker.step("undo")

    def redo(self) -> bool:
        """Restore the round undone last. False if there is none."""
        return self._tracker.step("redo")

    def audit(self, images: int = 60, *, cluster: int | None = None, where: Any = None) -> Audit:
        """Draw unconfirmed images at random. The answers estimate how much is right."""
        state, among = self._editable(), None
        if cluster is not None or where is not None:
            among = selected(self._contents, where)
            among &= True if cluster is None else state.labels == state.cluster(cluster)
        return Audit(self._tracker, checks.whole_number(images, "images", 1), among)

    def _editable(self) -> State:
        self._tracker.check_not_frozen()
        return self._tracker.state()

    def _wanted(
        self, state: State, where: Any, collapse: bool, besides: Iterable[int] | None
    ) -> tuple[Bools, Reviewer]:
        wanted = selected(self._contents, where)
        wanted[others := checks.image_ids(() if besides is None else besides, len(wanted))] = False
        if collapse:
            judged = np.flatnonzero(state.feedback.judged(len(wanted)))
            wanted = ~redundant(self._contents, [*judged.tolist(), *others], ~wanted)
        return wanted, self._reviewer if besides is None else Reviewer()

    def _drawn(self, card: Card) -> Card:
        drawn = DrawnCard(*card)
        drawn.draw = lambda: self._html(card)
        return drawn

    def _html(self, card: Card) -> str:
        names = self._tracker.timeline().feedback.names
        title = f"Cluster {card.cluster} {names.get(card.cluster, '')}"
        return tiles(self._contents.thumbnail, ((i, str(i)) for i in card.images), title)

    def _level(self, state: State, k: int) -> Change:
        if checks.whole_number(k, "k", 1) > (most := min(len(state.labels), MAX_CLUSTERS)):
            raise InputError(f"This grouping can hold at most {most:,} clusters, not {k:,}.")
        return state.restructurer.level(int(k), state.next_cluster)

    def _new_cluster(self, state: State, earlier: int = 0) -> int:
        if len(state.clusters) + earlier >= MAX_CLUSTERS:
            raise InputError(f"A grouping holds at most {MAX_CLUSTERS:,} clusters.")
        return state.next_cluster + earlier

    def _examples(self, state: State, images: Iterable[int]) -> list[int]:
        if not (ids := state.images(images)):
            raise InputError("Give at least one image.")
        return ids


def _check_fit(parents: tuple[tuple[str, str], ...], feedback: Feedback) -> None:
    """A taxonomy may come before the names, but one that misses them all is a mistake."""
    nested = {name for pair in parents for name in pair if name}
    names = {name for cluster in feedback.names for name in feedback.lineage(cluster)}
    if not nested:
        raise InputError("The taxonomy puts no name under another.")
    if names and not nested & names:
        raise InputError(
            f"The taxonomy has none of the clusters' names: it has {min(nested)!r}, where a "
            f"cluster is called {min(names)!r}."
        )
    if not names:
        warnings.warn(
            "No cluster has a name yet, so the taxonomy nests none for now.", stacklevel=3
        )
