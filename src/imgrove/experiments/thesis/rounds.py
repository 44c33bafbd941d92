"""One method and the simulated user, round after round."""

import time
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from imgrove.algorithms.clustering import DEFAULT_METHOD, grouping_method
from imgrove.algorithms.clustering.constrained.method import Constrained
from imgrove.algorithms.clustering.feedback import Decisions, Feedback, Kind, Record
from imgrove.algorithms.clustering.fixed_distance import FixedDistance
from imgrove.algorithms.clustering.moves import Moves
from imgrove.algorithms.clustering.obedience import enforce, obey
from imgrove.algorithms.clustering.outline import Outline
from imgrove.algorithms.clustering.protocol import GroupingMethod
from imgrove.algorithms.collection import Collection
from imgrove.base.arrays import Bools, Ints
from imgrove.experiments.thesis.user import User, Verdict
from imgrove.grouping.review import Card

SHOWN = 20  # beside the prototype


class BareFeedback(Feedback):
    """Where clusters have no lasting ids, only a shared image joins two rounds' positives."""

    def by_cluster(self) -> tuple[dict[int, int], dict[int, frozenset[int]]]:
        return {}, {}

    def by_pairs(self) -> Iterator[tuple[int, int, bool]]:
        for decisions in reversed(self.history):
            yield from decisions.answers
            for positives, negatives in decisions.verdicts().values():
                for hub in positives[:1]:
                    yield from ((hub, image, True) for image in positives)
                    yield from ((hub, image, False) for image in negatives)


class Run(NamedTuple):
    method: str
    strategy: int | None
    scenario: int
    errors: float = 0.0
    questions: bool = True  # whether the user answers those that `constrained` asks about seeds


class Outcome(NamedTuple):
    labels: Ints
    judged: Bools
    seconds: float  # the method's own


def play(
    collection: Collection, classes: Ints, run: Run, rounds: int, seed: int
) -> Iterator[Outcome]:
    """The first clustering, then each round's. All methods get the thesis's interface.

    The thesis's methods run bare: nothing holds a judged image where it was put. The default
    method is built on being held so, and is.
    """
    options = {"strategy": run.strategy} if run.strategy else {}
    method = grouping_method(run.method)(collection, seed=seed, **options)
    user = User(classes, run.scenario, np.random.default_rng(seed), run.errors)
    feedback = Feedback() if run.method == DEFAULT_METHOD else BareFeedback()
    started = time.perf_counter()
    labels = method.start(len(np.unique(classes)))
    seconds = time.perf_counter() - started
    feedback.apply(Decisions())
    feedback.results.append(Moves.between(labels[:0], labels))
    for _ in range(rounds):
        judged = feedback.judged(len(labels))
        yield Outcome(labels, judged, seconds)
        decisions = _decisions(user.judge(_cards(method, labels, judged, user)))
        if run.questions and type(method) is Constrained:
            pairs = method.questions(labels, feedback.after(decisions))
            decisions = decisions._replace(answers=tuple((*p, user.same(*p)) for p in pairs))
        feedback, before, started = feedback.after(decisions), labels, time.perf_counter()
        if isinstance(method, FixedDistance):
            labels = labels.copy()
            for cluster, (positives, _) in decisions.verdicts().items():
                labels[positives] = cluster  # where they were dragged; the method may undo it
            labels = method.recluster(labels, feedback)
        else:
            labels = method.regroup(enforce(labels, feedback), feedback)
            labels = obey(labels, feedback, method.positions)
        seconds = time.perf_counter() - started
        feedback.results.append(Moves.between(before, labels))
    yield Outcome(labels, feedback.judged(len(labels)), seconds)


def _cards(method: GroupingMethod, labels: Ints, judged: Bools, user: User) -> list[Card]:
    """The prototype, judged or not, and the 10 best and 10 worst unjudged images."""
    outline, cards = Outline.of(method.positions, labels), []
    for cluster in outline.ids[user.choose(outline.clusters.means)].tolist():
        members = np.flatnonzero(labels == cluster)
        (prototype,) = outline.extremes(method.positions, cluster, members, 1)
        fresh = members[~judged[members] & (members != prototype)]
        others = outline.extremes(method.positions, cluster, fresh, min(SHOWN, len(fresh)))
        cards.append(Card(cluster, [int(prototype), *others.tolist()]))
    return cards


def _decisions(verdicts: dict[int, Verdict]) -> Decisions:
    return Decisions(
        records=(
            *(Record(i, c, Kind.EXCLUDED) for c, v in verdicts.items() for i in v.negatives),
            *(Record(i, c, Kind.CONFIRMED) for c, v in verdicts.items() for i in v.positives),
        )
    )
