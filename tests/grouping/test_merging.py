"""Two colleagues work apart and exchange backups at random.

The model knows nothing of journals: only who has decided what, and who had heard of what.
"""

import tempfile
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np
from hypothesis import example, given, settings
from hypothesis import strategies as st

from imgrove import Library

from helpers import blobs

CLUSTERS, STEPS = 5, 24
VECTORS, _ = blobs(40, CLUSTERS, width=4)
NAMES = ["ash", "birch", "cedar", "elm", "fir", "hazel"]
ACTIONS = ["confirm"] * 4 + ["exclude", "rename", "undo"] * 2 + ["merge"] + ["import"] * 3


class Decision(NamedTuple):
    serial: int
    action: str
    subject: object  # an image, a cluster, or the two clusters of a merge
    aware_of: frozenset  # the serials that its author had heard of


class Verdict(NamedTuple):
    """On one image."""

    home: int | None
    barred: frozenset

    def contradicts(self, other):
        homes = {self.home, other.home} - {None}
        return len(homes) > 1 or self.home in other.barred or other.home in self.barred

    def includes(self, other):
        return other.home in (None, self.home) and other.barred <= self.barred

    def through(self, heir):
        """After merges. One that joins its home with a barred cluster lifts the bar."""
        home = None if self.home is None else heir(self.home)
        return Verdict(home, frozenset(map(heir, self.barred)) - {home})


class View(NamedTuple):
    verdicts: list
    names: dict
    heirs: list
    conflicts: set
    labels: list


class Person:
    def __init__(self, store, serials):
        self.library, self.serials = Library.from_vectors(VECTORS, store), serials
        self.own = []  # decisions that can be undone
        self.held = []  # those in force, a colleague's too
        self.heard = set()  # serials
        self.undone = set()  # serials of the own decisions that were undone
        self.heard_undone = set()

    @property
    def grouping(self):
        return self.library.grouping()

    def view(self):
        grouping = self.grouping
        timeline = grouping._tracker.timeline()  # exclusions and merges have no public listing
        feedback = timeline.feedback
        return View(
            verdicts=[
                Verdict(feedback.pinned.get(image), feedback.excluded.get(image, frozenset()))
                for image in range(len(VECTORS))
            ],
            names=dict(feedback.names),
            heirs=[timeline.heir(cluster) for cluster in range(CLUSTERS)],
            conflicts={conflict.image for conflict in grouping.conflicts()},
            labels=grouping.labels().tolist(),
        )

    def backup(self):
        file = self.library.store.parent / f"{next(self.serials)}.imgrove"
        self.library.backup(file)
        return file

    def decide(self, action, image, rng):
        clusters = rng.permutation(sorted(set(self.view().heirs))).tolist()
        cluster, subject = clusters[0], image
        if action == "confirm":
            self.grouping.correct(belongs={cluster: [image]})
        elif action == "exclude":
            self.grouping.correct(excluded={cluster: [image]})
        elif action == "rename":
            self.grouping.rename(cluster, str(rng.choice(NAMES)))
            subject = cluster
        elif len(clusters) > 2:
            subject = tuple(clusters[:2])
            self.grouping.merge(*subject)
        else:
            return
        decision = Decision(next(self.serials), action, subject, frozenset(self.heard))
        self.own.append(decision)
        self.held.append(decision)
        self.heard.add(decision.serial)

    def undo(self):
        assert self.grouping.undo() == bool(self.own)
        if self.own:
            decision = self.own.pop()
            self.held.remove(decision)
            self.undone.add(decision.serial)


def about(decisions, *actions):
    return [decision for decision in decisions if decision.action in actions]


def judging(decisions, image):
    return [found for found in about(decisions, "confirm", "exclude") if found.subject == image]


class Import:
    """One import, with what each side held before it."""

    def __init__(self, importer, sender):
        self.importer, self.sender = importer, sender
        self.mine, self.theirs = importer.view(), sender.view()
        self.news = [found for found in sender.held if found.serial not in importer.heard]
        self.unshared = [found for found in importer.held if found.serial not in sender.heard]
        newly_undone = sender.undone - importer.heard_undone
        self.retracted = [found for found in importer.held if found.serial in newly_undone]
        self.file = sender.backup()
        (self.result,) = importer.library.restore(self.file)
        self.after = importer.view()
        self.heir = self.after.heirs.__getitem__
        self.notes = " ".join(self.result.notes)

    def check_images(self):
        # Their merge may have lifted an exclusion that they knew of.
        merged = {self.heir(decision.subject[0]) for decision in about(self.news, "merge")}
        for image, now in enumerate(self.after.verdicts):
            mine = self.mine.verdicts[image].through(self.heir)
            theirs = self.theirs.verdicts[image].through(self.heir)
            is_conflict = image in self.after.conflicts
            if not judging(self.unshared, image):
                mine = mine._replace(barred=mine.barred - (merged - theirs.barred - now.barred))
            if judging(self.news, image):
                if not mine.contradicts(theirs):
                    assert now.includes(theirs)
                    assert now.includes(mine) or judging(self.retracted, image)
                elif judging(self.unshared, image):
                    assert is_conflict
                    assert now == mine
                else:  # they overruled what they knew of, or an earlier conflict is still open
                    assert now == mine if is_conflict else now.includes(theirs)
            elif not judging(self.retracted, image) or judging(self.unshared, image):
                assert now == mine
            else:
                assert now == theirs or is_conflict
            assert now.home in (None, self.after.labels[image])
            assert self.after.labels[image] not in now.barred

    def check_clusters(self):
        for decision in about(self.news, "merge"):
            kept, absorbed = decision.subject
            assert self.heir(kept) == self.heir(absorbed) or "merged" in self.notes
        for decision in about(self.unshared, "merge"):
            kept, absorbed = decision.subject
            assert self.heir(kept) == self.heir(absorbed)
        for decision in about(self.news, "rename"):
            cluster = self.theirs.heirs[decision.subject]
            if name := self.theirs.names.get(cluster):
                assert self.after.names.get(self.heir(cluster)) == name or name in self.notes
        for decision in about(self.unshared, "rename"):
            if name := self.mine.names.get(self.mine.heirs[decision.subject]):
                assert self.after.names.get(self.heir(decision.subject)) == name

    def check_repeating_and_taking_back(self):
        library = self.importer.library
        assert [result.outcome for result in library.restore(self.file)] == ["unchanged"]
        assert self.importer.view() == self.after
        if self.result.outcome != "unchanged":
            (result,) = library.restore(library.store / "backups" / "before-import.imgrove")
            assert result.outcome == "taken back"
            assert self.importer.view() == self.mine
            library.restore(self.file)
            assert self.importer.view() == self.after

    def record(self):
        importer = self.importer
        importer.held += self.news
        importer.heard |= {decision.serial for decision in self.news}
        importer.heard_undone |= self.sender.undone
        if self.result.outcome == "restored":  # their undos were replayed here
            importer.held = [found for found in importer.held if found not in self.retracted]


def take_in(importer, sender):
    """Returns whether the import reported a disagreement."""
    step = Import(importer, sender)
    step.check_images()
    step.check_clusters()
    step.check_repeating_and_taking_back()
    step.record()
    return bool(step.after.conflicts or step.notes)


def meaning(view):
    """Without the ids, since each may have kept another one when both merged the same clusters."""
    first_id = view.heirs.index
    names = {first_id(cluster): name for cluster, name in view.names.items()}
    verdicts = [verdict.through(first_id) for verdict in view.verdicts]
    return list(map(first_id, view.heirs)), names, verdicts


def work_and_exchange(root, seed):
    rng, serials = np.random.default_rng(seed), count()
    people = [Person(root / name, serials) for name in ("first", "second")]
    people[0].library.cluster(CLUSTERS)
    people[1].library.restore(people[0].backup())
    images = rng.choice([2, 6, len(VECTORS)])  # with few they often disagree, with many seldom
    disagreed = False
    for _ in range(rng.integers(4, STEPS)):
        person, colleague = people[:: rng.choice([1, -1])]
        action = rng.choice(ACTIONS)
        if action == "import":
            disagreed |= take_in(person, colleague)
        elif action == "undo":
            person.undo()
        else:
            person.decide(action, int(rng.integers(images)), rng)
    disagreed |= take_in(*people)
    disagreed |= take_in(*reversed(people))
    if not disagreed:
        assert meaning(people[0].view()) == meaning(people[1].view())


# Each of these has found a fault.
@example(seed=89)  # an undone exclusion stayed in silence, as the image was judged again
@example(seed=122)  # a merge left an image excluded from the cluster that it is confirmed in
@example(seed=146)  # an exclusion named a cluster that the same import merged away
@example(seed=161)  # an exclusion that a merge had lifted stayed
@example(seed=169)  # a merge was lost, as its cluster had since gone into another
@example(seed=192)  # a name was lost, as a merge had handed it on
@example(seed=249)  # a merge overwrote a name that an earlier one had handed on
@example(seed=595)  # after an undo, a colleague's merge joined the wrong cluster
@settings(max_examples=settings().max_examples // 2)
@given(seed=st.integers(0, 2**32))
def test_an_exchange_loses_no_decision_and_can_be_taken_back(seed):
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as root:
        work_and_exchange(Path(root), seed)


def test_a_cluster_that_each_merged_into_another_stays_where_i_put_it(tmp_path):
    serials = count()
    me, colleague = (Person(tmp_path / name, serials) for name in ("first", "second"))
    me.library.cluster(CLUSTERS)
    colleague.library.restore(me.backup())
    me.grouping.merge(3, 1)
    colleague.grouping.merge(0, 1)
    (result,) = me.library.restore(colleague.backup())
    assert "merged" in result.notes[0]
    assert me.view().heirs == [0, 3, 2, 3, 4]
    me.grouping.undo()
    assert me.view().heirs == [0, 1, 2, 3, 4]
