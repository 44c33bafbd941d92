"""Adds a colleague's rounds to a grouping that has gone its own way, as one round."""

from collections import Counter
from collections.abc import Callable, Iterable
from math import inf
from typing import Any

from imgrove.clustering.feedback import Decisions, Feedback, Kind, Record
from imgrove.clustering.obedience import enforce
from imgrove.clustering.restructuring import Change
from imgrove.errors import InputError
from imgrove.grouping.timeline import Timeline
from imgrove.grouping.tracker import Tracker
from imgrove.store.journal import Round

Subjects = Callable[[Decisions], Iterable[Any]]  # what a round decides about


class Merge:
    """Where both have decided something, each unaware of the other, this side's decision stays."""

    def __init__(self, tracker: Tracker, rounds: list[Round]) -> None:
        self._tracker, self._mine, self._theirs = tracker, tracker.timeline(), Timeline()
        self._theirs.take(rounds)
        undos, self._retracted = _retractions(self._mine, self._theirs, rounds)
        self.news = _unknown_to(self._mine, self._theirs) + undos
        self.notes: list[str] = []
        self._unshared = _unknown_to(self._theirs, self._mine)
        self._author = ", ".join(dict.fromkeys(own.author for own in self.news))
        self._absorbed: dict[int, int] = {}  # their cluster -> ours that we have merged away

    def commit(self) -> int:
        """Returns the number of conflicts."""
        with self._tracker.editing() as state:
            merges, twin = self._match_clusters()
            ours, theirs = state.feedback.after(Decisions(merges=merges)), self._theirs.feedback
            records, conflicts = self._about_images(twin, ours)
            names, junk = self._about_clusters(twin)
            used = {*state.clusters, *(r.cluster for r in records), *(c for c, _ in names)}
            used = set(map(self._mine.heir, used))
            anchors = tuple(
                (
                    self._absorbed.get(c, twin[c]),
                    [i for i in images if theirs.anchors.get(i) == c and i not in ours.pinned],
                )
                for own in self.news
                for c, images in own.decisions.anchors
                if twin.get(c) in used
            )
            decisions = Decisions(
                merges, anchors, records, (), names, junk, (), self._about_parents(), conflicts
            )
            labels, now = state.labels.copy(), self._mine.resolved(decisions)
            for kept, absorbed, _ in merges:
                labels[labels == absorbed] = kept
            for cluster, images in now.anchors:
                labels[images] = cluster if cluster not in state.clusters else labels[images]
            labels = enforce(labels, state.feedback.after(now))
            labels = state.with_labels(labels).relearned(now).labels
            keys = {key: self._theirs.heir(c) for key, c in _keys(self._theirs).items()}
            self._tracker.commit(
                "import",
                Change(labels, decisions, tuple(sorted(used - state.clusters))),
                author=self._author,
                received=True,
                sources=[uid for own in self.news for uid in (own.uid, *own.sources)],
                twins=[(twin[c], key) for key, c in keys.items() if twin.get(c) in used],
            )
        return len(conflicts)

    def _about_images(
        self, twin: dict[int, int], ours: Feedback
    ) -> tuple[tuple[Record, ...], tuple[tuple[int, str, str], ...]]:
        theirs, first = self._theirs.feedback, twin | self._absorbed
        contested = self._contested(_images, _images) | theirs.conflicts.keys()
        judged, settled = _about(self.news, _images), _about(self._unshared, _images)
        records, conflicts = [], []
        for image in judged | _about(self._retracted, _images):
            pin = theirs.pinned.get(image, -1)
            bars = sorted(c for c in theirs.excluded.get(image, ()) if c in twin)
            home = twin.get(pin)
            barred = {twin[c] for c in bars} - {home}
            own, refused = ours.pinned.get(image), ours.excluded.get(image, frozenset())
            if image not in judged:
                if image not in settled and (own, refused) != (home, barred):
                    conflicts.append((image, self._author, "took the decision back"))
            elif image in contested and (
                own in barred or home in refused or (None not in (own, home) and own != home)
            ):
                claim = f"not {self._name(own)}" if home is None else self._name(pin, self._theirs)
                conflicts.append((image, self._author, claim))
            else:
                records += [Record(image, first[c], Kind.EXCLUDED) for c in bars if twin[c] != home]
                if home is not None and not (own == home and image in theirs.accepted):
                    kind = Kind.ACCEPTED if image in theirs.accepted else Kind.CONFIRMED
                    records.append(Record(image, first[pin], kind))
        self.notes += [
            f"{own.author} took back a round ({own.action}), which stays in force here."
            for own in self._retracted
            if own.decisions._replace(records=(), skipped=(), anchors=()) != Decisions()
        ]
        return tuple(records), tuple(conflicts)

    def _contested(self, mine: Subjects, theirs: Subjects) -> set[Any]:
        """What they last decided without knowing of a decision of ours about it."""
        places, learned = self._theirs.places, dict[str, int]()
        for own in reversed(self._theirs.done):
            learned |= dict.fromkeys(own.sources, places[own.uid])
        learned |= places
        latest = {what: places[own.uid] for own in self.news for what in theirs(own.decisions)}
        contested = set()
        for own in self._mine.done:
            when = max(learned.get(uid, inf) for uid in own.sources or [own.uid])
            when = min(when, learned.get(own.uid, inf))
            contested |= {what for what in mine(own.decisions) if when > latest.get(what, inf)}
        return contested

    def _match_clusters(self) -> tuple[tuple[tuple[int, int, list[int]], ...], dict[int, int]]:
        """Their merges, and ours for each of their clusters: by descent, name, content, or new."""
        mine, theirs, keys = self._mine, self._theirs, _keys(self._mine)
        kin: dict[int, list[int]] = {cluster: [] for cluster in sorted(theirs.clusters)}
        for key, c in sorted(_keys(theirs).items(), key=lambda k: theirs.heir(k[1]) != k[1]):
            if key in keys and theirs.heir(c) in kin:
                kin[theirs.heir(c)].append(keys[key])
        for cluster, firsts in kin.items():
            kin[cluster] = list(dict.fromkeys(map(mine.heir, firsts)))
            if firsts and kin[cluster][0] not in firsts:
                self._absorbed[cluster] = firsts[0]
        merged_now = {merge[0] for own in self.news for merge in own.decisions.merges}
        worked_on = {r.cluster for own in self._unshared for r in own.decisions.records}
        worked_on |= {c for own in self._unshared for c, _ in own.decisions.names}
        twin, merges = {}, dict[int, int]()
        for cluster, (kept, *absorbed) in ((c, own) for c, own in kin.items() if own):
            twin[cluster] = kept
            for other in absorbed if cluster in merged_now else ():
                if other in worked_on or other in merges.values() or kept in merges:
                    self.notes.append(
                        f"{self._author} merged {self._name(other)} into {self._name(kept)}."
                    )
                else:
                    merges[other] = kept
        named = {name: cluster for cluster, name in mine.feedback.names.items()}
        for cluster, name in theirs.feedback.names.items():
            if cluster not in twin and name in named:
                twin[cluster] = named[name]
        self._match_by_content(twin)
        fresh = (cluster for cluster in kin if cluster not in twin)
        twin |= {cluster: new for new, cluster in enumerate(list(fresh), mine.next_cluster)}
        return tuple((kept, gone, []) for gone, kept in merges.items()), {
            c: merges.get(own, own) for c, own in twin.items()
        }

    def _match_by_content(self, twin: dict[int, int]) -> None:
        """Between groupings that began apart: ours that holds most of what they confirmed."""
        mine, theirs, labels = (
            self._mine.feedback,
            self._theirs.feedback,
            self._tracker.state().labels,
        )
        sizes = Counter(theirs.pinned.values())
        shared = Counter((cluster, int(labels[image])) for image, cluster in theirs.pinned.items())
        for (cluster, own), count in shared.most_common():
            differ = cluster in theirs.names and own in mine.names
            free = cluster not in twin and own >= 0 and own not in twin.values()
            if free and not differ and 2 * count > sizes[cluster]:
                twin[cluster] = own

    def _about_clusters(
        self, twin: dict[int, int]
    ) -> tuple[tuple[tuple[int, str], ...], tuple[tuple[int, bool], ...]]:
        mine, theirs, names = self._mine.feedback, self._theirs.feedback, {}
        first = twin | self._absorbed
        contested = self._contested(
            lambda own: [self._mine.heir(c) for c, _ in own.names],
            lambda own: [twin[c] for c, _ in own.names if c in twin],
        )
        agreed = {(twin[c], name) for c, name in theirs.names.items() if c in twin}
        coined = {pair for own in self._unshared for pair in own.decisions.names}
        taken = {name for _, name in (coined & mine.names.items()) - agreed}
        for cluster in {c for own in self.news for c, _ in own.decisions.names} & twin.keys():
            name, ours = theirs.names.get(cluster, ""), twin[cluster]
            note = f"{self._author} calls {self._name(ours)} {name or 'nothing'}."
            if mine.names.get(ours, "") != name and (ours in contested or name in taken):
                self.notes.append(note)
            else:
                names[first[cluster]] = name
                self.notes += [note] if cluster in self._absorbed else []
        contested = self._contested(
            lambda own: [self._mine.heir(c) for c, _ in own.junk],
            lambda own: [twin[c] for c, _ in own.junk if c in twin],
        )
        junk = []
        for cluster in {c for own in self.news for c, _ in own.decisions.junk} & twin.keys():
            is_junk, ours = cluster in theirs.junk, twin[cluster]
            if ours in contested and is_junk != (ours in mine.junk):
                verb = "sets aside" if is_junk else "keeps"
                self.notes.append(f"{self._author} {verb} {self._name(ours)}.")
            else:
                junk.append((first[cluster], is_junk))
        return tuple(names.items()), tuple(junk)

    def _about_parents(self) -> tuple[tuple[str, str], ...]:
        from imgrove.exchange.taxonomy import checked_parents

        mine, theirs = self._mine.feedback.parents, self._theirs.feedback.parents
        contested, nested = self._contested(_nested, _nested), _about(self.news, _nested)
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
        self.notes += [
            f"{self._author} puts {name} under {parent or 'nothing'}."
            for name, parent in wanted.items()
            if name not in parents
        ]
        return tuple(parents.items())

    def _name(self, cluster: int | None, side: Timeline | None = None) -> str:
        return (side or self._mine).feedback.names.get(cluster or 0, f"cluster {cluster}")


def _unknown_to(reader: Timeline, writer: Timeline) -> list[Round]:
    """The writer's rounds in force that hold something that the reader has never had."""
    known = {*reader.places}.union(*(own.sources for own in reader.done))
    return [
        own
        for own in writer.done
        if own.uid not in known and not (own.sources and known.issuperset(own.sources))
    ]


def _retractions(
    reader: Timeline, writer: Timeline, rounds: list[Round]
) -> tuple[list[Round], list[Round]]:
    """The writer's undos, new to the reader, of rounds that the reader has; and those rounds."""
    held = {uid for own in reader.done for uid in (own.uid, *own.sources)}
    withdrawn = held - {own.uid for own in writer.done}
    undos = [
        own
        for own in rounds
        if own.action == "undo"
        and own.target in withdrawn
        and not (own.uid in held or own.uid in reader.places)
    ]
    targets = {own.target for own in undos}
    return undos, [own for own in rounds if own.uid in targets]


def _about(rounds: Iterable[Round], subjects: Subjects) -> dict[Any, None]:
    return {what: None for own in rounds for what in subjects(own.decisions)}


def _images(decisions: Decisions) -> list[int]:
    return [record.image for record in decisions.records if record.kind is not Kind.HINT]


def _nested(decisions: Decisions) -> list[str]:
    return [name for name, _ in decisions.parents]


def _keys(timeline: Timeline) -> dict[str, int]:
    """Names for clusters that mean the same in every journal, and the id that each first had."""
    keys: dict[str, int] = {}
    for own in timeline.done:
        keys |= {f"{own.uid}/{cluster}": cluster for cluster in own.created}
        keys |= {key: cluster for cluster, key in own.twins if key not in keys}
    return keys
