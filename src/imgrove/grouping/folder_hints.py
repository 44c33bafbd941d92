"""Keeps the hints of a grouping that started from folders in step with those folders."""

from collections import defaultdict
from contextlib import suppress

from imgrove.algorithms.clustering.feedback import BY_FOLDER, BY_LABELS, Decisions, Kind, Record
from imgrove.algorithms.clustering.obedience import enforce
from imgrove.algorithms.clustering.restructurer import Change
from imgrove.base.errors import InputError
from imgrove.grouping.state import MAX_CLUSTERS, State
from imgrove.grouping.timeline import Timeline
from imgrove.grouping.tracker import Tracker
from imgrove.store.contents import Contents
from imgrove.store.rounds import UNASKED

FolderLabels = dict[int, set[str]]  # by image


def follow_folders(contents: Contents) -> None:
    """Only in the library that made the grouping: a colleague's folders may mean something else."""
    catalogue, journal = contents.store.catalogue, contents.store.journal
    facts, revision = catalogue.facts(), catalogue.revision()
    names = [
        grouping.name
        for grouping in journal.groupings()
        if grouping.settings.follows == facts["identity"] and not grouping.settings.frozen
    ]
    if not names or facts.get("followed") == revision:
        return
    from imgrove.exchange.labels import read_labels

    with suppress(InputError):  # no file lies in a folder now
        given = read_labels(contents, "folders").given
        for name in names:
            _follow(Tracker(contents, name), {image: {*map(str, given[image])} for image in given})
    catalogue.set_facts(followed=revision)


def _follow(tracker: Tracker, now: FolderLabels) -> None:
    before, _ = _as_last_seen(tracker.timeline())
    if all(before.get(image) == labels for image, labels in now.items()):
        return
    with tracker.editing() as state:
        moved = {image: now[image] for image in now if state.members[image]}
        follower = _Follower(state, tracker.timeline(), moved, tracker.settings.trust)
        if follower.seen:
            decisions = follower.decisions()
            labels = enforce(state.labels, state.feedback.after(decisions))
            change = Change(labels, decisions, tuple(follower.created))
            tracker.commit("follow", change, originals=follower.seen)


class _Follower:
    """A move is a hint like the first. Against the person's own decision it is a conflict."""

    def __init__(self, state: State, timeline: Timeline, now: FolderLabels, trust: bool) -> None:
        self._state, self._now, self._trust = state, now, trust
        self._before, self._clusters = _as_last_seen(timeline)
        self._first_arrival = timeline.done[0].moves.images
        self._changed = [image for image in now if now[image] != self._before.get(image)]
        self.seen = [(image, label) for image in self._changed for label in sorted(now[image])]
        self.created: list[int] = []
        self._names: dict[int, str] = {}

    def decisions(self) -> Decisions:
        feedback, renamed = self._state.feedback, self._renamed_folders()
        records, conflicts = [], []
        for image in self._changed:
            label, *others = sorted(self._now[image])
            is_confirmed = feedback.is_confirmed(image)
            is_arrival = image >= self._first_arrival and image not in self._before
            if others:
                claim = ", ".join([label, *others])
                conflicts += [] if is_confirmed else [(image, BY_LABELS, claim)]
                continue
            is_renamed = self._before.get(image) == {renamed.get(label)}
            cluster = self._cluster(label, may_create=not (is_arrival or is_renamed))
            if cluster is None:
                continue
            is_held = is_confirmed or (image in feedback.accepted and not self._trust)
            is_held_elsewhere = is_held and feedback.pinned[image] != cluster
            if is_renamed:
                records.append(Record(image, cluster, Kind.HINT))
            elif is_held_elsewhere or cluster in feedback.excluded.get(image, ()):
                conflicts.append((image, BY_FOLDER, label))
            else:
                kind = Kind.ACCEPTED if self._trust and not is_confirmed else Kind.HINT
                records.append(Record(image, cluster, kind))
        names = tuple(self._names.items())
        return Decisions(records=tuple(records), names=names, conflicts=tuple(conflicts))

    def _renamed_folders(self) -> dict[str, str]:
        """Each new label that took all images of an old one, and so its cluster; and that one."""
        went_to = defaultdict[str, set[str]](set)
        for image, labels in self._now.items():
            for old in self._before.get(image, ()):
                went_to[old] |= labels
        renamed = {}
        for old, (new, *others) in went_to.items():
            is_taken = self._cluster(new) not in (None, self._clusters.get(old))
            if not (others or new == old or new in went_to or is_taken):
                renamed[new] = old
                if (cluster := self._clusters.get(old)) is not None:
                    self._clusters[new] = cluster
                    if self._state.feedback.names.get(cluster) == old:
                        self._names[cluster] = new
        return renamed

    def _cluster(self, label: str, *, may_create: bool = False) -> int | None:
        """Files that arrive in a new folder may just be next month's, so that is no class yet."""
        state = self._state
        if label not in self._clusters:
            named = [cluster for cluster, name in state.feedback.names.items() if name == label]
            if named:
                self._clusters[label] = named[0]
            elif may_create and len(state.clusters) + len(self.created) < MAX_CLUSTERS:
                self.created.append(new := state.next_cluster + len(self.created))
                self._clusters[label], self._names[new] = new, label
        return self._clusters.get(label)


def _as_last_seen(timeline: Timeline) -> tuple[FolderLabels, dict[str, int]]:
    """Each image's folders, and each folder's cluster, which may since be renamed or merged."""
    seen: FolderLabels = {}
    clusters: dict[str, int] = {}
    for round_ in timeline.done:
        if round_.action in UNASKED:
            labels = defaultdict[int, set[str]](set)
            for image, label in round_.originals:
                labels[image].add(label)
            seen |= labels
            clusters |= {name: cluster for cluster, name in round_.decisions.names}
            clusters |= {
                min(labels[image]): cluster for image, cluster, _ in round_.decisions.records
            }
    heirs = {label: timeline.heir(cluster) for label, cluster in clusters.items()}
    return seen, {
        label: cluster for label, cluster in heirs.items() if cluster in timeline.clusters
    }
