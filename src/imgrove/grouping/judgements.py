"""The rounds that say where single images belong."""

from collections.abc import Iterable, Mapping

import numpy as np

from imgrove.algorithms.clustering import grouping_method
from imgrove.algorithms.clustering.constrained.neighbourhoods import Neighbourhoods
from imgrove.algorithms.clustering.feedback import Decisions, Feedback, Kind, Record
from imgrove.algorithms.clustering.protocol import Inquirer
from imgrove.algorithms.clustering.restructurer import Change
from imgrove.base import checks
from imgrove.base.errors import InputError
from imgrove.grouping.review import Dealer
from imgrove.grouping.state import State
from imgrove.grouping.tracker import Tracker

Judgements = Mapping[int, Iterable[int]]  # cluster -> image ids
Pairs = Iterable[Iterable[int]]


def correct(
    tracker: Tracker, dealer: Dealer, belongs: Judgements, excluded: Judgements, skipped: Judgements
) -> int:
    with tracker.editing() as state:
        records = _records(state, belongs, excluded)
        passed_over = tuple(_checked(state, skipped))
        if not records and not any(images for _, images in passed_over):
            return 0
        decisions = Decisions(records=records, skipped=passed_over + dealer.skipped(records))
        change = state.relearned(decisions) if records else Change(state.labels, decisions)
        moved = tracker.commit("correct", change)
    dealer.forget()
    return moved


def assign(tracker: Tracker, labels: Mapping[int, str | int]) -> int:
    if not isinstance(labels, Mapping):
        raise InputError("Labels are a dictionary from an image id to a name.")
    with tracker.editing() as state:
        clusters_called: dict[str, list[int]] = {}
        for cluster, name in sorted(state.feedback.names.items()):
            clusters_called.setdefault(name, []).append(cluster)
        belongs: dict[int, list[int]] = {}
        new_names: dict[int, str] = {}
        for image in state.images(labels):
            if isinstance(label := labels[image], int | np.integer):
                cluster = state.cluster(label)
            elif (name := checks.label(label, "A label")) in clusters_called:
                cluster = _best_among(state, clusters_called[name], image)
            else:
                cluster = state.new_cluster(after=len(new_names))
                clusters_called[name], new_names[cluster] = [cluster], name
            belongs.setdefault(cluster, []).append(image)
        records = tuple(
            record
            for cluster, images in belongs.items()
            for record in state.moves_to(cluster, images)
        )
        if not records:
            return 0
        change = state.relearned(Decisions(records=records, names=tuple(new_names.items())))
        return tracker.commit("correct", change._replace(created=tuple(new_names)))


def accept(tracker: Tracker, cluster: int, ids: Iterable[int]) -> int:
    with tracker.editing() as state:
        cluster, feedback = state.cluster(cluster), state.feedback
        records = tuple(
            Record(image, cluster, Kind.ACCEPTED)
            for image in state.images(ids)
            if not feedback.is_confirmed(image)
            and cluster not in feedback.excluded.get(image, ())
            and feedback.pinned.get(image) != cluster
        )
        if records:
            tracker.commit("accept", state.relearned(Decisions(records=records)))
    return len(records)


def edited(tracker: Tracker) -> list[tuple[int, int]]:
    """A file may have been edited several times since it was judged."""
    state = tracker.state()
    judged, offline = state.feedback.judged(len(state.labels)), {*state.absent.tolist()}
    origin_of: dict[int, int] = {}
    for old, new in tracker.contents.store.catalogue.edits():
        if max(old, new) < len(judged):
            origin_of[new] = old if judged[old] else origin_of.get(old, old)
    return [
        (old, new)
        for new, old in origin_of.items()
        if judged[old] and state.members[new] and not (judged[new] or new in offline)
    ]


def carry_over(tracker: Tracker, ids: Iterable[int] | None) -> int:
    with tracker.editing() as state:
        wanted = None if ids is None else {*state.images(ids)}
        pairs = [(old, new) for old, new in edited(tracker) if wanted is None or new in wanted]
        records = tuple(
            record for old, new in pairs for record in _inherited(state.feedback, old, new)
        )
        if records:
            tracker.commit("carry_over", state.relearned(Decisions(records=records)))
    return len(pairs)


def questions(state: State, count: int) -> list[tuple[int, int]]:
    count = checks.whole_number(count, "count", 1)
    if not isinstance(state.method, Inquirer):
        return []
    pairs, absent = state.method.questions(state.labels, state.feedback), {*state.absent}
    return [pair for pair in pairs if absent.isdisjoint(pair)][:count]


def answer(tracker: Tracker, same: Pairs, different: Pairs) -> int:
    """No answer may contradict another, or a judgement."""
    with tracker.editing() as state:
        if not issubclass(grouping_method(tracker.settings.method), Inquirer):
            raise InputError(f"Method {tracker.settings.method!r} takes no answers about pairs.")
        answers = checks.linked_pairs(same, different, len(state.labels), ("same", "different"))
        state.images([image for first, second, _ in answers for image in (first, second)])
        decisions = Decisions(answers=answers)
        if wrong := Neighbourhoods.infer(state.feedback.after(decisions)).contradicted(answers):
            raise InputError(
                f"The answer about images {wrong[0]} and {wrong[1]} contradicts another answer, "
                "or where they were put. Move one of them instead."
            )
        return tracker.commit("answer", state.relearned(decisions)) if answers else 0


def _records(state: State, belongs: Judgements, excluded: Judgements) -> tuple[Record, ...]:
    """A round that contradicts itself is refused."""
    homes: dict[int, int] = {}
    records: list[Record] = []
    for cluster, images in _checked(state, belongs):
        for image in images:
            if homes.setdefault(image, cluster) != cluster:
                raise InputError(
                    f"Image {image} cannot belong to both cluster {homes[image]} and {cluster}."
                )
        records += state.moves_to(cluster, images)
    for cluster, images in _checked(state, excluded):
        if both := [image for image in images if homes.get(image) == cluster]:
            raise InputError(
                f"Image {both[0]} cannot both belong to cluster {cluster} and be excluded."
            )
        records += [Record(image, cluster, Kind.EXCLUDED) for image in images]
    return tuple(dict.fromkeys(records))


def _checked(state: State, judgements: Judgements) -> list[tuple[int, list[int]]]:
    if not isinstance(judgements, Mapping):
        raise InputError("Judgements are a dictionary from a cluster id to image ids.")
    return [(state.cluster(cluster), state.images(ids)) for cluster, ids in judgements.items()]


def _best_among(state: State, namesakes: list[int], image: int) -> int:
    """Of clusters that share a name: the one that the image is in, or else fits best."""
    if len(namesakes) == 1:
        return namesakes[0]
    if (present := int(state.labels[image])) in namesakes:
        return present
    clusters, (fits,) = state.method.affinities(state.labels, state.feedback, np.array([image]))
    fit_of = dict(zip(clusters.tolist(), fits.tolist(), strict=True))
    barred = state.feedback.excluded.get(image, ())
    return max(namesakes, key=lambda cluster: (cluster not in barred, fit_of.get(cluster, -np.inf)))


def _inherited(feedback: Feedback, old: int, new: int) -> list[Record]:
    records = [Record(new, cluster, Kind.EXCLUDED) for cluster in feedback.excluded.get(old, ())]
    if (home := feedback.pinned.get(old)) is not None:
        kind = Kind.ACCEPTED if old in feedback.accepted else Kind.CONFIRMED
        records.append(Record(new, home, kind))
    return records
