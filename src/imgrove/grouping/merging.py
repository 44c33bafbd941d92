"""Adds a colleague's rounds to a grouping that has gone its own way, as one round."""

from collections import Counter
from collections.abc import Iterable

from imgrove.clustering.feedback import Decisions, Kind, Record
from imgrove.clustering.obedience import enforce
from imgrove.clustering.restructuring import Change
from imgrove.grouping.timeline import Timeline
from imgrove.grouping.tracker import Tracker
from imgrove.store.journal import Round


class Merge:
    """Where both have judged an image since they last shared work, this side's decision stays."""

    def __init__(self, tracker: Tracker, rounds: list[Round]) -> None:
        self._tracker, self._mine, self._theirs = tracker, tracker.timeline(), Timeline()
        self._theirs.take(rounds)
        self.news = _unknown_to(self._mine, self._theirs)
        self.notes: list[str] = []
        self._unshared = _unknown_to(self._theirs, self._mine)
        self._author = ", ".join(dict.fromkeys(own.author for own in self.news))

    def commit(self) -> int:
        """Returns the number of conflicts."""
        with self._tracker.editing() as state:
            merges, twin = self._match_clusters()
            ours, theirs = state.feedback.after(Decisions(merges=merges)), self._theirs.feedback
            records, conflicts = [], []
            contested = _touched(self._unshared)
            for image in _touched(self.news):
                home = twin.get(theirs.pinned.get(image, -1))
                barred = sorted(
                    {twin[c] for c in theirs.excluded.get(image, ()) if c in twin} - {home}
                )
                own, refused = ours.pinned.get(image), ours.excluded.get(image, ())
                if image in contested and (
                    own in barred or home in refused or (None not in (own, home) and own != home)
                ):
                    claim = (
                        f"not {self._name(own)}"
                        if home is None
                        else self._name(theirs.pinned[image], self._theirs)
                    )
                    conflicts.append((image, self._author, claim))
                    continue
                records += [Record(image, cluster, Kind.EXCLUDED) for cluster in barred]
                if home is not None and not (own == home and image in theirs.accepted):
                    records.append(
                        Record(
                            image,
                            home,
                            Kind.ACCEPTED if image in theirs.accepted else Kind.CONFIRMED,
                        )
                    )
            used = {*state.clusters, *(record.cluster for record in records)}
            names, junk = self._about_clusters(twin)
            used.update(cluster for cluster, _ in names)
            anchors = tuple(
                (
                    twin[c],
                    [i for i in images if theirs.anchors.get(i) == c and i not in ours.pinned],
                )
                for own in self.news
                for c, images in own.decisions.anchors
                if twin.get(c) in used
            )
            parents = tuple(pair for own in self.news for pair in own.decisions.parents)
            decisions = Decisions(
                merges, anchors, tuple(records), (), names, junk, (), parents, tuple(conflicts)
            )
            labels = state.labels.copy()
            for kept, absorbed, _ in merges:
                labels[labels == absorbed] = kept
            for cluster, images in anchors:
                labels[images] = cluster if cluster not in state.clusters else labels[images]
            labels = (
                state.with_labels(enforce(labels, state.feedback.after(decisions)))
                .relearned(decisions)
                .labels
            )
            created = tuple(sorted(used - state.clusters))
            self._tracker.commit(
                "import",
                Change(labels, decisions, created),
                author=self._author,
                sources=[uid for own in self.news for uid in (own.uid, *own.sources)],
                twins=[
                    (twin[c], key) for key, c in _keys(self._theirs).items() if twin.get(c) in used
                ],
            )
        return len(conflicts)

    def _match_clusters(self) -> tuple[tuple[tuple[int, int, list[int]], ...], dict[int, int]]:
        """Their merges, and ours for each of their clusters: by descent, name, content, or new."""
        mine, theirs, keys = self._mine, self._theirs, _keys(self._mine)
        kin: dict[int, dict[int, None]] = {cluster: {} for cluster in sorted(theirs.clusters)}
        for key, cluster in _keys(theirs).items():
            if key in keys and cluster in kin:
                kin[cluster][keys[key]] = None
        merged_now = {merge[0] for own in self.news for merge in own.decisions.merges}
        worked_on = {r.cluster for own in self._unshared for r in own.decisions.records}
        worked_on |= {c for own in self._unshared for c, _ in own.decisions.names}
        twin, merges = {}, dict[int, int]()
        for cluster, (kept, *absorbed) in ((c, list(own)) for c, own in kin.items() if own):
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
        renamed = {cluster for own in self._unshared for cluster, _ in own.decisions.names}
        for cluster in {c for own in self.news for c, _ in own.decisions.names} & twin.keys():
            name, ours = theirs.names.get(cluster, ""), twin[cluster]
            if ours in renamed and mine.names.get(ours, "") != name:
                self.notes.append(f"{self._author} calls {self._name(ours)} {name or 'nothing'}.")
            else:
                names[ours] = name
        marked = {c for own in self.news for c, _ in own.decisions.junk} & twin.keys()
        return tuple(names.items()), tuple((twin[c], c in theirs.junk) for c in marked)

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


def _touched(rounds: Iterable[Round]) -> dict[int, None]:
    return {
        r.image: None for own in rounds for r in own.decisions.records if r.kind is not Kind.HINT
    }


def _keys(timeline: Timeline) -> dict[str, int]:
    """Names for clusters that mean the same in every journal, and the cluster that each now is."""
    keys: dict[str, int] = {}
    for own in timeline.done:
        keys |= {f"{own.uid}/{cluster}": cluster for cluster in own.created}
        keys |= {key: cluster for cluster, key in own.twins if key not in keys}
        for kept, absorbed, _ in own.decisions.merges:
            heirs = {key: kept for key, cluster in keys.items() if cluster == absorbed}
            keys = {key: c for key, c in keys.items() if key not in heirs} | heirs
    return keys
