"""Takes an import's rounds out of a grouping, and keeps what was done since."""

import numpy as np

from imgrove.algorithms.clustering.feedback import UNASSIGNED, Decisions
from imgrove.algorithms.clustering.restructurer import Change
from imgrove.grouping.state import with_arrivals
from imgrove.grouping.timeline import Timeline
from imgrove.grouping.tracker import Tracker
from imgrove.store.backup import SavedGrouping
from imgrove.store.contents import Contents
from imgrove.store.rounds import UNASKED


def withdraw(contents: Contents, saved: SavedGrouping, brought: set[str]) -> tuple[int, list[str]]:
    """Returns how many rounds went, and notes for the person."""
    journal, rounds = contents.store.journal, saved.rounds
    places = [place for place, round_ in enumerate(rounds) if round_.uid in brought]
    if not places:
        return 0, []
    later = [round_ for round_ in rounds[places[0] :] if round_.uid not in brought]
    if places[0] == 0:  # the whole grouping came with the import
        if all(round_.action in UNASKED for round_ in later):
            journal.delete(saved.uid)
            return len(places), []
        name = (
            saved.name if saved.uid[:6] in saved.name else journal.move_aside(saved.name, saved.uid)
        )
        return len(places), [f"It has been worked on since, so it is kept whole as {name!r}."]
    journal.rewrite(saved.uid, rounds[: places[0]] + later)
    if later:
        _sort_again(Tracker(contents, saved.name), saved, brought)
    return len(places), [f"The {len(later):,} rounds since then are kept."] if later else []


def _sort_again(tracker: Tracker, saved: SavedGrouping, brought: set[str]) -> None:
    """Later rounds moved images by what the import had taught, and into its clusters."""
    formerly = Timeline(saved.rounds)
    imported = {
        cluster for round_ in saved.rounds if round_.uid in brought for cluster in round_.created
    }
    with tracker.editing() as state:
        in_use = imported & state.feedback.claimed()
        unnamed = in_use - state.feedback.names.keys()
        names = tuple(pair for pair in formerly.feedback.names.items() if pair[0] in unnamed)
        stranded = np.isin(state.labels, list(imported - in_use))
        labels = np.where(stranded, UNASSIGNED, state.labels)
        labels = with_arrivals(labels, state.feedback, state.method, stranded)
        labels = state.with_labels(labels).relearned(Decisions()).labels
        tracker.commit("take_back", Change(labels, Decisions(names=names), tuple(sorted(in_use))))
