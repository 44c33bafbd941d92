"""What each of two journals of one grouping has that the other lacks."""

from collections.abc import Callable, Hashable, Iterable
from math import inf

from imgrove.algorithms.clustering.feedback import Decisions
from imgrove.grouping.timeline import Timeline
from imgrove.store.rounds import Round

Subjects = Callable[[Decisions], Iterable[Hashable]]  # what a round decides about


class Divergence:
    def __init__(self, mine: Timeline, their_rounds: list[Round]) -> None:
        self.mine, self.theirs = mine, Timeline(their_rounds)
        undos = self._new_undos(their_rounds)
        targets = {undo.target for undo in undos}
        self.news = _unknown_to(mine, self.theirs) + undos
        self.unshared = _unknown_to(self.theirs, mine)  # my rounds that they have not had
        self.retracted = [round_ for round_ in their_rounds if round_.uid in targets]
        self.author = ", ".join(dict.fromkeys(round_.author for round_ in self.news))

    def contested(self, my_subjects: Subjects, their_subjects: Subjects) -> set[Hashable]:
        """What they last decided without knowing of a decision of mine about it."""
        places = self.theirs.places
        learned_at: dict[str, int] = {}  # where each round first entered their journal
        for round_ in reversed(self.theirs.done):
            learned_at |= dict.fromkeys(round_.sources, places[round_.uid])
        learned_at |= places
        decided_at = {
            subject: places[round_.uid]
            for round_ in self.news
            for subject in their_subjects(round_.decisions)
        }
        contested: set[Hashable] = set()
        for round_ in self.mine.done:
            by_its_sources = max(learned_at.get(uid, inf) for uid in round_.sources or [round_.uid])
            known_at = min(by_its_sources, learned_at.get(round_.uid, inf))
            subjects = my_subjects(round_.decisions)
            contested |= {
                subject for subject in subjects if known_at > decided_at.get(subject, inf)
            }
        return contested

    def _new_undos(self, their_rounds: list[Round]) -> list[Round]:
        """Their undos that I have not had, of rounds that I have in force."""
        held = {uid for round_ in self.mine.done for uid in (round_.uid, *round_.sources)}
        withdrawn = held - {round_.uid for round_ in self.theirs.done}
        undos = (round_ for round_ in their_rounds if round_.action == "undo")
        return [
            undo
            for undo in undos
            if undo.target in withdrawn
            and undo.uid not in held
            and undo.uid not in self.mine.places
        ]


def _unknown_to(reader: Timeline, writer: Timeline) -> list[Round]:
    """The writer's rounds in force that hold something that the reader has never had."""
    known = {*reader.places}.union(*(round_.sources for round_ in reader.done))
    return [
        round_
        for round_ in writer.done
        if round_.uid not in known and not (round_.sources and known.issuperset(round_.sources))
    ]


def name_in(timeline: Timeline, cluster: int) -> str:
    return timeline.feedback.names.get(cluster, f"cluster {cluster}")
