"""Any sequence of actions, against a plain model of what the person has decided."""

from copy import deepcopy
from dataclasses import dataclass, field

import numpy as np
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from imgrove import Library
from imgrove.base.errors import InputError

from helpers import blobs, members

VECTORS, _ = blobs(60, 3, width=4, spread=0.6)
image_sets = st.lists(st.integers(0, 14) | st.integers(0, 59), min_size=1, max_size=8, unique=True)
picks = st.integers(0, 99)


@dataclass
class Decided:
    labels: np.ndarray
    clusters: list
    home: dict = field(default_factory=dict)
    barred: set = field(default_factory=set)  # (image, cluster)
    names: dict = field(default_factory=dict)

    def put(self, images, cluster):
        for image in images:
            self.barred = (self.barred | {(image, self.labels[image])}) - {(image, cluster)}
            self.home[image] = cluster


class Sorting(RuleBasedStateMachine):
    def __init__(self, method):
        super().__init__()
        self.library = Library.from_vectors(VECTORS)
        self.grouping = self.library.cluster(3, method)
        self.past, self.future = [Decided(self.grouping.labels(), [0, 1, 2])], []
        self.ever_used = {0, 1, 2}

    def cluster(self, pick):
        return self.past[-1].clusters[pick % len(self.past[-1].clusters)]

    def begin(self, new=None):
        self.past.append(deepcopy(self.past[-1]))
        self.future.clear()
        if new is not None:
            assert new not in self.ever_used
            self.ever_used.add(new)
            self.past[-1].clusters.append(new)
        return self.past[-1]

    def end(self):
        self.past[-1].labels = self.grouping.labels()

    @rule(pick=picks, images=image_sets)
    def confirm(self, pick, images):
        self.grouping.correct(belongs={self.cluster(pick): images})
        self.begin().put(images, self.cluster(pick))
        self.end()

    @rule(pick=picks)
    def send_a_card_elsewhere(self, pick):
        for card in self.grouping.review(1, 6):
            self.confirm(pick, card.images)

    @rule(pick=picks, images=image_sets)
    def exclude(self, pick, images):
        cluster, now = self.cluster(pick), self.begin()
        self.grouping.correct(excluded={cluster: images})
        now.barred |= {(image, cluster) for image in images}
        now.home = {i: c for i, c in now.home.items() if (i, c) not in now.barred}
        self.end()

    @rule(images=image_sets)
    def create(self, images):
        new = self.grouping.create(images)
        self.begin(new).put(images, new)
        self.end()

    @rule(first=picks, second=picks)
    def merge(self, first, second):
        a, b = self.cluster(first), self.cluster(second)
        if a == b:
            return
        self.grouping.merge(a, b)
        now = self.begin()
        now.labels[now.labels == b] = a
        now.clusters.remove(b)
        now.home = {i: a if c == b else c for i, c in now.home.items()}
        now.barred = {(i, a if c == b else c) for i, c in now.barred}
        now.barred -= {(i, a) for i in members(self.grouping, a)}
        if b in now.names:
            now.names.setdefault(a, now.names.pop(b))

    @rule(pick=picks, examples=st.integers(0, 2))
    def split(self, pick, examples):
        cluster = self.cluster(pick)
        inside = members(self.grouping, cluster)
        try:
            new = self.grouping.split(cluster, inside[:examples] or None)
        except InputError:
            return
        self.begin(new).put(inside[:examples], new)
        assert sorted(members(self.grouping, cluster) + members(self.grouping, new)) == inside
        self.end()

    @rule(pick=picks, name=st.sampled_from(["a", "b"]))
    def rename(self, pick, name):
        self.grouping.rename(self.cluster(pick), name)
        self.begin().names[self.cluster(pick)] = name

    @rule()
    def undo(self):
        assert self.grouping.undo() == (len(self.past) > 1)
        if len(self.past) > 1:
            self.future.append(self.past.pop())

    @rule()
    def redo(self):
        assert self.grouping.redo() == bool(self.future)
        if self.future:
            self.past.append(self.future.pop())

    @rule()
    def reopen(self):
        self.grouping = self.library.grouping()

    @invariant()
    def every_decision_holds(self):
        now, labels = self.past[-1], self.grouping.labels()
        np.testing.assert_array_equal(labels, now.labels)
        assert set(labels) <= {-1, *now.clusters}
        assert all(labels[image] == cluster for image, cluster in now.home.items())
        assert all(labels[image] != cluster for image, cluster in now.barred if cluster >= 0)
        assert self.grouping.confirmed().tolist() == sorted(now.home)
        assert all(c.name == now.names.get(c.id) for c in self.grouping.clusters())
        assert ((confidence := self.grouping.confidence()) >= 0).all()
        assert (confidence <= 1).all()


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_decisions_hold_through_any_sequence_of_actions(method):
    run_state_machine_as_test(lambda: Sorting(method), settings=settings(stateful_step_count=25))
