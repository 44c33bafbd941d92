"""The rounds that are about whole clusters: starting, merging, splitting, naming and nesting."""

import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np

from imgrove.algorithms.clustering.division import like_examples
from imgrove.algorithms.clustering.feedback import UNASSIGNED, Decisions, Feedback, Record
from imgrove.algorithms.clustering.outline import tally
from imgrove.algorithms.clustering.restructurer import Change
from imgrove.base import checks
from imgrove.base.arrays import Ints
from imgrove.base.errors import InputError
from imgrove.grouping.state import MAX_CLUSTERS, State
from imgrove.grouping.tracker import Tracker

NAMING_ANCHORS = 8


def create(tracker: Tracker, ids: Iterable[int]) -> int:
    with tracker.editing() as state:
        new = state.new_cluster()
        records = state.moves_to(new, _examples(state, ids))
        change = state.relearned(Decisions(records=records))
        tracker.commit("create", change._replace(created=(new,)))
    return new


def adopt(tracker: Tracker, ids: Iterable[int]) -> int:
    with tracker.editing() as state:
        new, images = state.new_cluster(), np.array(_examples(state, ids))
        if (state.labels[images] != UNASSIGNED).any():
            raise InputError("Only unassigned images can be adopted. Use `create` for others.")
        labels = state.labels.copy()
        labels[images] = new
        decisions = Decisions(anchors=((new, state.restructurer.anchors(images)),))
        tracker.commit("adopt", Change(labels, decisions, created=(new,)))
    return new


def merge(tracker: Tracker, kept: int, absorbed: int) -> None:
    with tracker.editing() as state:
        kept, absorbed = state.cluster(kept), state.cluster(absorbed)
        if kept == absorbed:
            raise InputError(f"Cannot merge cluster {kept} with itself.")
        tracker.commit("merge", state.restructurer.merged([(kept, absorbed)]))


def split(tracker: Tracker, cluster: int, examples: Iterable[int] | None) -> int:
    with tracker.editing() as state:
        cluster, new = state.cluster(cluster), state.new_cluster()
        members = np.flatnonzero(state.labels == cluster)
        records: tuple[Record, ...] = ()
        if examples is None:
            leaving = state.restructurer.leaving_half(members) if len(members) else members
        else:
            given = _examples(state, examples)
            leaving = _with_their_like(state, cluster, members, given)
            records = state.moves_to(new, given)
        if len(leaving) in (0, len(members)):
            raise InputError(
                f"Cluster {cluster} has no part to split off: its images are too few, alike "
                "or confirmed. Give some of them, but not all, as examples."
            )
        change = state.restructurer.divided([(cluster, new, leaving)])
        decisions = change.decisions._replace(records=change.decisions.records + records)
        tracker.commit("split", change._replace(decisions=decisions))
    return new


def rename(tracker: Tracker, cluster: int, name: str | None) -> None:
    """A new name takes the old one's place in the taxonomy, unless it has a place of its own."""
    name = "" if name is None else checks.label(name, "A cluster's name")
    with tracker.editing() as state:
        cluster, parents = state.cluster(cluster), state.feedback.parents
        decisions = Decisions(names=((cluster, name),))
        old_parent = parents.get(state.feedback.names.get(cluster, ""))
        if name and old_parent and name not in parents:
            decisions = decisions._replace(parents=((name, old_parent),))
        tracker.commit("rename", _anchored(state, cluster, decisions))


def set_aside(tracker: Tracker, cluster: int, junk: bool) -> None:
    with tracker.editing() as state:
        cluster = state.cluster(cluster)
        decisions = Decisions(junk=((cluster, bool(junk)),))
        tracker.commit("set_aside", _anchored(state, cluster, decisions))


def set_parent(tracker: Tracker, cluster: int, parent: str | None) -> None:
    state = tracker.state()
    if not (name := state.feedback.names.get(state.cluster(cluster))):
        raise InputError(f"Name cluster {cluster} first: parents are between names.")
    set_taxonomy(tracker, {name: parent})


def set_taxonomy(tracker: Tracker, source: Any) -> None:
    from imgrove.exchange.taxonomy import checked_parents, read_taxonomy

    with tracker.editing() as state:
        parents = checked_parents(read_taxonomy(source), state.feedback.parents)
        _check_fit(parents, state.feedback)
        tracker.commit("nest", Change(state.labels, Decisions(parents=parents)))


def levels(state: State) -> list[int]:
    now, most = np.count_nonzero(tally(state.labels)), min(len(state.labels), MAX_CLUSTERS)
    return sorted({int(np.clip(now * 2.0**step, 1, most)) for step in range(-2, 3)})


def level(state: State, k: int) -> Change:
    k, most = checks.whole_number(k, "k", 1), min(len(state.labels), MAX_CLUSTERS)
    if k > most:
        raise InputError(f"This grouping can hold at most {most:,} clusters, not {k:,}.")
    return state.restructurer.level(k, state.next_cluster)


def set_level(tracker: Tracker, k: int) -> None:
    with tracker.editing() as state:
        change = level(state, k)
        if change.created or change.decisions.merges:
            tracker.commit("level", change)


def _examples(state: State, ids: Iterable[int]) -> list[int]:
    if not (images := state.images(ids)):
        raise InputError("Give at least one image.")
    return images


def _with_their_like(state: State, cluster: int, members: Ints, examples: list[int]) -> Ints:
    if outside := [image for image in examples if state.labels[image] != cluster]:
        raise InputError(f"Image {outside[0]} is not in cluster {cluster}.")
    alike = members[like_examples(state.method.positions, members, np.array(examples))]
    pinned, _ = state.feedback.pins()
    return np.union1d(np.setdiff1d(alike, pinned), examples)


def _anchored(state: State, cluster: int, decisions: Decisions) -> Change:
    """Decisions about a whole cluster, with anchors so that it keeps to what it holds."""
    _, clusters_with_examples = state.feedback.examples()
    if cluster not in clusters_with_examples:
        members = np.flatnonzero(state.labels == cluster)
        anchors = state.restructurer.anchors(members, NAMING_ANCHORS)
        decisions = decisions._replace(anchors=((cluster, anchors),))
    return Change(state.labels, decisions)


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
            "No cluster has a name yet, so the taxonomy nests none for now.", stacklevel=4
        )
