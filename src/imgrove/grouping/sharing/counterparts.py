"""Finds my cluster for each of a colleague's: by descent, by name, by content, or a new one."""

from collections import Counter

from imgrove.base.arrays import Ints
from imgrove.grouping.sharing.divergence import Divergence, name_in
from imgrove.grouping.timeline import Timeline


class Counterparts:
    def __init__(self, divergence: Divergence, my_labels: Ints) -> None:
        self._divergence = divergence
        self._mine, self._theirs = divergence.mine, divergence.theirs
        self.twin: dict[int, int] = {}  # their cluster -> mine
        self.merged_away: dict[int, int] = {}  # their cluster -> mine, before I merged it
        self.merges: dict[int, int] = {}  # mine that is to go, as they merged it -> mine that stays
        self.merged_into: dict[int, int] = {}  # mine that is to go -> their cluster that took it
        self.notes: list[str] = []
        self._match_by_descent()
        self._match_by_name()
        self._match_by_content(my_labels)
        unmatched = [
            cluster for cluster in sorted(self._theirs.clusters) if cluster not in self.twin
        ]
        self.twin |= {
            cluster: new for new, cluster in enumerate(unmatched, self._mine.next_cluster)
        }
        self.twin = {cluster: self.merges.get(twin, twin) for cluster, twin in self.twin.items()}

    def as_recorded(self, cluster: int) -> int:
        """The id to journal, which stays right if a merge of mine is undone."""
        twin = self.twin[cluster]
        former = self.merged_away.get(cluster, twin)
        # A former id leads only to its heir before this round, which may itself be about to go.
        return former if self._mine.heir(former) == twin else twin

    def _match_by_descent(self) -> None:
        news, unshared = self._divergence.news, self._divergence.unshared
        # What they kept may since have gone into another cluster, through a merge of mine.
        newly_merged = {
            self._theirs.heir(kept) for round_ in news for kept, _, _ in round_.decisions.merges
        }
        worked_on = {record.cluster for round_ in unshared for record in round_.decisions.records}
        worked_on |= {cluster for round_ in unshared for cluster, _ in round_.decisions.names}
        worked_on = set(map(self._mine.heir, worked_on))
        for cluster, ancestors in self._common_ancestors().items():
            kept, *others = dict.fromkeys(map(self._mine.heir, ancestors))
            self.twin[cluster] = kept
            if kept not in ancestors:
                self.merged_away[cluster] = ancestors[0]
            for other in others if cluster in newly_merged else ():
                # If I merged theirs into `other`, an undo would leave the wrong two joined.
                is_spoken_for = other in worked_on or other not in ancestors
                if is_spoken_for or other in self.merges.values() or kept in self.merges:
                    gone, staying = name_in(self._mine, other), name_in(self._mine, kept)
                    self.notes.append(f"{self._divergence.author} merged {gone} into {staying}.")
                else:
                    self.merges[other] = kept
                    self.merged_into[other] = cluster

    def _common_ancestors(self) -> dict[int, list[int]]:
        """For each of their clusters, my first ids for it and then for those merged into it."""
        theirs, my_origins = self._theirs, origins(self._mine)
        ancestors: dict[int, list[int]] = {cluster: [] for cluster in sorted(theirs.clusters)}
        surviving_first = sorted(
            origins(theirs).items(), key=lambda item: theirs.heir(item[1]) != item[1]
        )
        for origin, cluster in surviving_first:
            if origin in my_origins and theirs.heir(cluster) in ancestors:
                ancestors[theirs.heir(cluster)].append(my_origins[origin])
        return {cluster: found for cluster, found in ancestors.items() if found}

    def _match_by_name(self) -> None:
        mine_called = {name: cluster for cluster, name in self._mine.feedback.names.items()}
        for cluster, name in self._theirs.feedback.names.items():
            if cluster not in self.twin and name in mine_called:
                self.twin[cluster] = mine_called[name]

    def _match_by_content(self, my_labels: Ints) -> None:
        """Between groupings that began apart: mine that holds most of what they confirmed."""
        mine, theirs = self._mine.feedback, self._theirs.feedback
        sizes = Counter(theirs.pinned.values())
        shared = Counter(
            (cluster, int(my_labels[image])) for image, cluster in theirs.pinned.items()
        )
        for (cluster, candidate), images in shared.most_common():
            are_named_apart = cluster in theirs.names and candidate in mine.names
            are_free = (
                cluster not in self.twin and candidate >= 0 and candidate not in self.twin.values()
            )
            if are_free and not are_named_apart and 2 * images > sizes[cluster]:
                self.twin[cluster] = candidate


def origins(timeline: Timeline) -> dict[str, int]:
    """Names for clusters that mean the same in every journal, and the id that each first had."""
    found: dict[str, int] = {}
    for round_ in timeline.done:
        found |= {f"{round_.uid}/{cluster}": cluster for cluster in round_.created}
        found |= {origin: cluster for cluster, origin in round_.twins if origin not in found}
    return found
