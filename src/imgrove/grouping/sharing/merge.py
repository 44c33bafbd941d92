"""Adds a colleague's rounds to a grouping that has gone its own way, as one round.

Where both have decided something, each unaware of the other, my decision stays.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeVar

from imgrove.algorithms.clustering.feedback import Decisions, Feedback, Kind, Record
from imgrove.algorithms.clustering.obedience import enforce
from imgrove.algorithms.clustering.restructurer import Change
from imgrove.base.arrays import Ints
from imgrove.base.errors import InputError
from imgrove.grouping.sharing.counterparts import Counterparts, origins
from imgrove.grouping.sharing.divergence import Divergence, name_in
from imgrove.grouping.state import State
from imgrove.grouping.tracker import Tracker
from imgrove.store.rounds import Round

Subject = TypeVar("Subject")


class Merged(NamedTuple):
    conflicts: int
    notes: list[str]


def merge(tracker: Tracker, divergence: Divergence) -> Merged:
    with tracker.editing() as state:
        plan = _Plan(state, divergence)
        decisions, theirs = plan.decisions, divergence.theirs
        twins = [
            (plan.twin.get(theirs.heir(cluster)), origin)
            for origin, cluster in origins(theirs).items()
        ]
        tracker.commit(
            "import",
            Change(plan.labels(), decisions, created=tuple(sorted(plan.in_use - state.clusters))),
            author=divergence.author,
            received=True,
            sources=[uid for round_ in divergence.news for uid in (round_.uid, *round_.sources)],
            twins=[(twin, origin) for twin, origin in twins if twin in plan.in_use],
        )
    return Merged(len(decisions.conflicts), plan.notes)


class _Plan:
    """The colleague's new decisions, in my clusters."""

    def __init__(self, state: State, divergence: Divergence) -> None:
        self._state, self._divergence = state, divergence
        self._author, self._theirs = divergence.author, divergence.theirs.feedback
        self._counterparts = Counterparts(divergence, state.labels)
        self.twin, self.notes = self._counterparts.twin, self._counterparts.notes

        merges = tuple(
            (self._counterparts.as_recorded(cluster), absorbed, self._overruled(self.twin[cluster]))
            for absorbed, cluster in self._counterparts.merged_into.items()
        )
        merged = state.feedback.after(divergence.mine.resolved(Decisions(merges=merges)))
        records, conflicts = self._about_images(merged)
        self._note_retractions()
        names, junk = self._names(), self._junk()
        mentioned = {*state.clusters, *(record.cluster for record in records), *names}
        self.in_use = set(map(divergence.mine.heir, mentioned))
        self.decisions = Decisions(
            merges=merges,
            anchors=self._anchors(merged),
            records=tuple(records),
            names=tuple(names.items()),
            junk=tuple(junk),
            parents=tuple(self._parents().items()),
            conflicts=tuple(conflicts),
        )

    def labels(self) -> Ints:
        state, decisions = self._state, self._divergence.mine.resolved(self.decisions)
        labels = state.labels.copy()
        for kept, absorbed, _ in decisions.merges:
            labels[labels == absorbed] = kept
        for cluster, images in decisions.anchors:
            if cluster not in state.clusters:
                labels[images] = cluster
        labels = enforce(labels, state.feedback.after(decisions))
        return state.with_labels(labels).relearned(decisions).labels

    def _overruled(self, kept: int) -> list[int]:
        """The images whose exclusion ends when their merges into `kept` are made here."""
        divergence, mine = self._divergence, self._state.feedback
        merges = self._counterparts.merges
        joined = {kept, *(absorbed for absorbed in merges if merges[absorbed] == kept)}
        at_home = {image for image in mine.excluded if mine.pinned.get(image) in joined}
        lifted_by_them = {
            image
            for round_ in divergence.news
            for their_kept, _, images in round_.decisions.merges
            if self.twin.get(divergence.theirs.heir(their_kept)) == kept
            for image in images
            if kept not in map(self.twin.get, self._theirs.excluded.get(image, ()))
        }
        judged_by_me = _subjects(divergence.unshared, _images)
        return sorted(at_home | (lifted_by_them - judged_by_me.keys()))

    def _about_images(self, mine: Feedback) -> tuple[list[Record], list[tuple[int, str, str]]]:
        divergence, theirs, twin = self._divergence, self._theirs, self.twin
        contested = divergence.contested(_images, _images) | theirs.conflicts.keys()
        newly_judged = _subjects(divergence.news, _images)
        judged_by_me = _subjects(divergence.unshared, _images)
        retracted = _subjects(divergence.retracted, _images)
        records, conflicts = [], []
        for image in newly_judged | retracted:
            their_pin = theirs.pinned.get(image, -1)
            their_home = twin.get(their_pin)
            their_bars = {twin[c] for c in theirs.excluded.get(image, ()) if c in twin} - {
                their_home
            }
            my_home, my_bars = mine.pinned.get(image), mine.excluded.get(image, frozenset())
            homes_differ = None not in (my_home, their_home) and my_home != their_home
            disagree = homes_differ or my_home in their_bars or their_home in my_bars
            if image not in newly_judged:
                if image not in judged_by_me and (my_home, my_bars) != (their_home, their_bars):
                    conflicts.append((image, self._author, "took the decision back"))
            elif image in contested and disagree:
                if their_home is None:
                    claim = f"not {name_in(divergence.mine, mine.pinned[image])}"
                else:
                    claim = name_in(divergence.theirs, their_pin)
                conflicts.append((image, self._author, claim))
            else:
                records += self._their_records(image, my_home)
                home_is_left = their_home is None and my_home not in (None, *their_bars)
                bars_are_left = bool(my_bars - their_bars - {their_home})
                was_taken_back = image in retracted and image not in judged_by_me
                if was_taken_back and (home_is_left or bars_are_left):
                    conflicts.append((image, self._author, "took the decision back"))
        return records, conflicts

    def _their_records(self, image: int, my_home: int | None) -> list[Record]:
        theirs, as_recorded = self._theirs, self._counterparts.as_recorded
        pin = theirs.pinned.get(image, -1)
        home = self.twin.get(pin)
        records = [
            Record(image, as_recorded(cluster), Kind.EXCLUDED)
            for cluster in sorted(theirs.excluded.get(image, ()))
            if cluster in self.twin and self.twin[cluster] != home
        ]
        is_accepted = image in theirs.accepted
        if home is not None and not (is_accepted and home == my_home):  # mine may be confirmed
            records.append(
                Record(image, as_recorded(pin), Kind.ACCEPTED if is_accepted else Kind.CONFIRMED)
            )
        return records

    def _note_retractions(self) -> None:
        """Those about single images become conflicts instead."""
        for round_ in self._divergence.retracted:
            if round_.decisions._replace(records=(), skipped=(), anchors=()) != Decisions():
                self.notes.append(
                    f"{round_.author} took back a round ({round_.action}), "
                    "which stays in force here."
                )

    def _anchors(self, mine: Feedback) -> tuple[tuple[int, list[int]], ...]:
        anchors = []
        for round_ in self._divergence.news:
            for cluster, images in round_.decisions.anchors:
                if self.twin.get(cluster) in self.in_use:
                    holding = [
                        image for image in images if self._theirs.anchors.get(image) == cluster
                    ]
                    free = [image for image in holding if image not in mine.pinned]
                    anchors.append((self._counterparts.as_recorded(cluster), free))
        return tuple(anchors)

    def _names(self) -> dict[int, str]:
        divergence, twin = self._divergence, self.twin
        my_names, their_names = divergence.mine.feedback.names, self._theirs.names
        contested = self._contested_clusters(_named)
        agreed = {(twin[cluster], name) for cluster, name in their_names.items() if cluster in twin}
        coined = {pair for round_ in divergence.unshared for pair in round_.decisions.names}
        taken = {name for _, name in (coined & my_names.items()) - agreed}
        names = {}
        # A merge hands a name on, if the cluster that stays has none.
        renamed = set(map(divergence.theirs.heir, _subjects(divergence.news, _named)))
        for cluster in renamed & twin.keys():
            name, mine = their_names.get(cluster, ""), twin[cluster]
            is_refused = my_names.get(mine, "") != name and (mine in contested or name in taken)
            if not is_refused:
                names[self._counterparts.as_recorded(cluster)] = name
            if is_refused or cluster in self._counterparts.merged_away:
                self.notes.append(
                    f"{self._author} calls {name_in(divergence.mine, mine)} {name or 'nothing'}."
                )
        return names

    def _junk(self) -> list[tuple[int, bool]]:
        divergence, contested = self._divergence, self._contested_clusters(_set_aside)
        junk = []
        for cluster in {*_subjects(divergence.news, _set_aside)} & self.twin.keys():
            is_junk, mine = cluster in self._theirs.junk, self.twin[cluster]
            if mine in contested and is_junk != (mine in divergence.mine.feedback.junk):
                verb = "sets aside" if is_junk else "keeps"
                self.notes.append(f"{self._author} {verb} {name_in(divergence.mine, mine)}.")
            else:
                junk.append((self._counterparts.as_recorded(cluster), is_junk))
        return junk

    def _parents(self) -> dict[str, str]:
        from imgrove.exchange.taxonomy import checked_parents

        divergence = self._divergence
        mine, theirs = divergence.mine.feedback.parents, self._theirs.parents
        contested = divergence.contested(_nested, _nested)
        nested = _subjects(divergence.news, _nested)
        wanted = {
            name: theirs.get(name, "") for name in nested if theirs.get(name) != mine.get(name)
        }
        # Their changes may only make sense together, so the old links go first.
        parents = {name: "" for name in wanted if name not in contested}
        for name in list(parents):
            try:
                checked_parents([(name, wanted[name])], mine | parents)
                parents[name] = wanted[name]
            except InputError:
                del parents[name]
        for name, parent in wanted.items():
            if name not in parents:
                self.notes.append(f"{self._author} puts {name} under {parent or 'nothing'}.")
        return parents

    def _contested_clusters(self, clusters_in: Callable[[Decisions], list[int]]) -> set[object]:
        """As mine are now."""

        def mine(decisions: Decisions) -> list[int]:
            return list(map(self._divergence.mine.heir, clusters_in(decisions)))

        def theirs(decisions: Decisions) -> list[int]:
            heirs = map(self._divergence.theirs.heir, clusters_in(decisions))
            return [self.twin[cluster] for cluster in heirs if cluster in self.twin]

        return {*self._divergence.contested(mine, theirs)}


def _subjects(
    rounds: Iterable[Round], subjects_of: Callable[[Decisions], list[Subject]]
) -> dict[Subject, None]:
    """Each once, in their order."""
    return {subject: None for round_ in rounds for subject in subjects_of(round_.decisions)}


def _images(decisions: Decisions) -> list[int]:
    return [record.image for record in decisions.records if record.kind is not Kind.HINT]


def _named(decisions: Decisions) -> list[int]:
    return [cluster for cluster, _ in decisions.names]


def _set_aside(decisions: Decisions) -> list[int]:
    return [cluster for cluster, _ in decisions.junk]


def _nested(decisions: Decisions) -> list[str]:
    return [name for name, _ in decisions.parents]
