import shutil

import numpy as np
import pytest
from PIL import Image

from imgrove import Library
from imgrove.base.errors import InputError

from helpers import blobs, by_path, members, noise_image


@pytest.fixture
def noisy():
    """A grouping from hints, the true classes, and the images whose hints are wrong."""
    vectors, classes = blobs(900, 6, spread=0.5)
    wrong, given = np.arange(0, 800, 10), classes.copy()
    given[wrong] = (given[wrong] + 1) % 6
    library = Library.from_vectors(vectors)
    return (
        library.cluster(hints={image: f"kind {given[image]}" for image in range(800)}),
        classes,
        wrong,
    )


def test_suspects_come_first_and_nothing_moves_in_silence(noisy):
    grouping, classes, wrong = noisy
    found = grouping.suspects()
    assert (sorted(found[:80]), len(found) < 85) == (wrong.tolist(), True)
    assert all(grouping.second_opinions()[image][0] == classes[image] for image in wrong)
    assert np.flatnonzero(grouping.labels() != classes).tolist()[:80] == wrong.tolist()
    assert (grouping.labels()[800:] == classes[800:]).mean() > 0.9
    first, *others = grouping.review()
    assert sorted(image for card in (first, *others) for image in card.images) == sorted(found)
    grouping.correct(belongs={classes[first.images[0]]: (fixed := first.images[:5])})
    assert sorted(grouping.suspects(75)) == sorted({*wrong} - {*fixed})
    changed = grouping.table().query("original != name").dropna(subset="original")
    assert changed["id"].tolist() == sorted(fixed)


def test_hints_follow_merges_splits_and_exclusions(noisy):
    grouping, *_ = noisy
    grouping.merge(0, 1)
    new = grouping.split(0)
    grouping.correct(excluded={2: [image := members(grouping, 2)[0]]})
    assert len(members(grouping, new)) > 100
    assert grouping.labels()[image] != 2


def test_trusted_labels_are_accepted_but_not_confirmed():
    vectors, classes = blobs(200, 4)
    grouping = Library.from_vectors(vectors).cluster(
        hints=dict(enumerate((classes + (np.arange(200) == 0)) % 4)), trust=True
    )
    with pytest.warns(UserWarning, match="were trusted"):
        assert len(grouping.suspects()) == 0
    assert (len(grouping.confirmed()), grouping.review()) == (0, [])
    assert sum(cluster.accepted for cluster in grouping.clusters()) == 200
    assert sum(len(card.images) for card in grouping.audit(20).cards) == 20


def test_identical_files_with_two_labels_and_leaks_are_reported(quick):
    for split, colour in [
        ("train", "blue"),
        ("train", "red"),
        ("test", "green"),
        ("test", "yellow"),
    ]:
        (quick.folder / split).mkdir(exist_ok=True)
        shutil.move(quick.folder / colour, quick.folder / split)
    quick.update()
    shutil.copy(quick.paths(0)[0], quick.folder / "test" / "green" / "leak.png")
    quick.update()
    grouping = quick.cluster(hints="folders")
    assert [c.name for c in grouping.clusters()] == ["blue", "green", "red", "yellow"]
    assert [(c.image, c.claim) for c in grouping.conflicts()] == [(0, "green, blue")]
    assert grouping.review()[0].images[0] == 0
    assert {"test/green/leak.png", "train/blue/00-blue-circle.png"} <= set(quick.leaks()["path"])
    grouping.assign({0: "blue", 1: "new name"})
    assert (grouping.conflicts(), grouping.clusters()[-1].name) == ([], "new name")


def test_strangers_are_left_unassigned_and_offered_as_a_kind(quick, method):
    frozen = (grouping := quick.cluster(method=method, hints="folders", trust=True)).snapshot(
        "last year"
    )
    counts, rows = frozen.counts("extension"), by_path(frozen)
    for seed in range(8):
        noise_image(seed).save(quick.folder / f"{seed}.png")
    shutil.copy(quick.paths(5)[0], quick.folder / "copy.png")
    Image.open(quick.paths(30)[0]).rotate(180).save(quick.folder / "known.png")
    quick.paths(7)[0].unlink()
    quick.update()
    strangers, known = list(range(48, 56)), 56
    grouping.correct(belongs={0: [30]})
    grouping.undo()
    assert grouping.unassigned().tolist() == strangers
    assert frozen.predict([known, 48]).tolist() == [grouping.labels()[30], -1]
    (kind,) = grouping.new_kinds()
    new = grouping.adopt(kind)
    assert set(kind) <= set(members(grouping, new)) <= set(strangers)

    frozen = Library.load(quick.store).grouping("last year")
    assert (by_path(frozen), frozen.labels()[known]) == (rows, -1)
    assert frozen.counts("extension").equals(counts)
    for change in (
        frozen.undo,
        lambda: frozen.rename(0, "x"),
        lambda: quick.cluster(name="last year"),
    ):
        with pytest.raises(Exception, match=r"never changes|not overwritten"):
            change()


def test_an_audit_of_one_cluster_is_not_taken_for_the_whole(noisy):
    grouping, *_ = noisy
    (card,) = (audit := grouping.audit(30, cluster=2)).cards
    assert (card.cluster, audit.answer(card.images[3:], card.images[:3]).value) == (
        2,
        pytest.approx(0.9, abs=0.03),
    )
    assert grouping.estimate() is None


class Colleague:
    def __init__(self, name, vectors, folder, monkeypatch):
        self.name, self.library, self._folder = (
            name,
            Library.from_vectors(vectors, folder / name),
            folder,
        )
        self._monkeypatch = monkeypatch

    @property
    def grouping(self):
        self._monkeypatch.setenv("IMGROVE_AUTHOR", self.name)
        return self.library.grouping()

    def take(self, other):
        other.library.backup(file := self._folder / f"{len(list(self._folder.iterdir()))}.imgrove")
        (result,) = self.library.restore(file)
        return result


@pytest.fixture
def pair(tmp_path, monkeypatch):
    return [Colleague(name, blobs(300, 6)[0], tmp_path, monkeypatch) for name in ("a", "b")]


def test_colleagues_merge_with_conflicts_once_and_undo_their_own(pair):
    a, b = pair
    a.library.cluster(6)
    a.grouping.correct(belongs={0: [0, 1]})
    assert b.take(a).outcome == "restored"
    assert not b.grouping.undo()
    a.grouping.correct(belongs={1: [10, 11]}, excluded={2: [12]})
    a.grouping.rename(mine := a.grouping.create([20]), "mine")
    b.grouping.correct(belongs={2: [10, 12, 13, 1], 1: [11]})
    b.grouping.rename(b.grouping.create([21]), "theirs")  # the same id as "mine"
    b.grouping.merge(4, 5)

    assert a.take(b)[1:4] == ("merged", 4, 2)
    labels, names = a.grouping.labels(), {c.name: c.id for c in a.grouping.clusters()}
    assert labels[[1, 10, 11, 13, 20, 21]].tolist() == [2, 1, 1, 2, mine, names["theirs"]]
    assert labels[12] != 2
    assert 5 not in labels
    assert [(c.image, c.source, c.claim) for c in a.grouping.conflicts()] == [
        (10, "b", "cluster 2"),
        (12, "b", "cluster 2"),
    ]
    assert {10, 12} <= {image for card in a.grouping.review(2) for image in card.images}
    assert a.take(b).outcome == "unchanged"
    np.testing.assert_array_equal(a.grouping.labels(), labels)

    assert sum(a.grouping.undo() for _ in range(9)) == 4
    assert a.grouping.confirmed().tolist() == [1, 11, 13, 21]
    assert sum(a.grouping.redo() for _ in range(9)) == 4
    np.testing.assert_array_equal(a.grouping.labels(), labels)

    a.grouping.correct(belongs={2: [10], 3: [12]})
    assert a.grouping.conflicts() == []
    assert b.take(a).conflicts == 0
    assert a.take(b).outcome == "unchanged"
    shown = [
        {i: (g.table()["name"][i] or g.labels()[i]) for i in g.confirmed()}
        for g in (a.grouping, b.grouping)
    ]
    assert shown[0] == shown[1]


def test_groupings_that_began_apart_merge_by_name_and_content(pair):
    a, b = pair
    classes = blobs(300, 6)[1]
    for person, seed in ((a, 0), (b, 1)):
        person.library.cluster(6, seed=seed)
        person.grouping.rename(person.grouping.labels()[np.argmax(classes == 0)], "zero")
    rows = [np.flatnonzero(classes == kind)[:5] for kind in range(3)]
    b.grouping.correct(belongs={b.grouping.labels()[own[0]]: own for own in rows})
    before = a.grouping.labels()
    assert a.take(b)[1:4] == ("merged", 3, 0)
    assert len(a.grouping.confirmed()) == 15
    np.testing.assert_array_equal(a.grouping.labels(), before)


def test_bad_hints_are_refused():
    library = Library.from_vectors(np.eye(4))
    for hints, message in [
        ({9: "a"}, "no image 9"),
        ({}, "no label"),
        ("folders", "no folders"),
        ({0: "a\nb"}, "one line"),
    ]:
        with pytest.raises(InputError, match=message):
            library.cluster(hints=hints)


@pytest.fixture
def sharing(pair):
    """Two colleagues who start from one grouping: cat, dog and fox in turn."""
    a, b = pair
    a.library.cluster(hints={image: ("cat", "dog", "fox")[image % 3] for image in range(300)})
    b.take(a)
    return a, b


def names(person, *images):
    return person.grouping.table()["name"][list(images)].tolist()


def test_an_open_disagreement_comes_back_as_one(sharing):
    a, b = sharing
    for person, name in ((a, "dog"), (b, "fox")):
        person.grouping.assign({0: name})
        person.grouping.rename(0, f"cat of {person.name}")
        person.grouping.set_taxonomy({"dog": f"pets of {person.name}"})
    assert a.take(b)[3:] == (1, ["b calls cat of a cat of b.", "b puts dog under pets of b."])
    assert b.take(a)[3:] == (1, ["a calls cat of b cat of a.", "a puts dog under pets of a."])
    assert (names(b, 0, 3), b.grouping.clusters()[1].parent) == (["fox", "cat of b"], "pets of b")
    a.grouping.assign({0: "dog"})
    assert (b.take(a).conflicts, names(b, 0), b.grouping.conflicts()) == (0, ["dog"], [])


def test_a_merge_makes_no_cycle_and_no_second_cluster_of_one_name(sharing):
    a, b = sharing
    a.grouping.assign({0: "lynx"})
    a.grouping.set_taxonomy({"dog": "cat"})
    b.grouping.rename(2, "lynx")
    b.grouping.set_taxonomy({"cat": "dog", "fox": "wild"})
    assert a.take(b).notes == ["b calls fox lynx.", "b puts cat under dog."]
    assert a.grouping.counts()["lineage"].tolist() == ["cat", "cat > dog", "wild > fox", "lynx"]


def test_a_colleagues_work_outlives_the_undoing_of_a_merge(sharing):
    a, b = sharing
    a.grouping.merge(0, 1)
    b.grouping.assign({2: "dog", 1: "dog"})
    a.take(b)
    assert names(a, 1, 2) == ["cat", "cat"]
    a.grouping.undo()
    assert (names(a, 0, 1, 2), a.grouping.confirmed().tolist()) == (["cat", "dog", "dog"], [1, 2])
    a.grouping.redo()
    assert (names(a, 1, 2), len(a.grouping.clusters())) == (["cat", "cat"], 2)


def test_a_colleagues_retraction_is_a_conflict_once(sharing):
    a, b = sharing
    a.grouping.assign({1: "dog"})
    b.grouping.assign({0: "fox"})
    a.take(b)
    b.grouping.undo()
    assert a.take(b).conflicts == 1
    assert a.grouping.conflicts() == [(0, 2, "b", "took the decision back")]
    assert (a.take(b).outcome, b.take(a).conflicts, names(b, 0)) == ("unchanged", 0, ["cat"])


def test_a_restore_never_replaces_given_labels(pair):
    a, b = pair
    a.library.cluster(hints={0: "cat", 1: "dog"}, trust=True)
    b.library.cluster(4)
    assert a.take(b).outcome == "merged"
    assert [(c.name, c.accepted) for c in a.grouping.clusters()] == [("cat", 1), ("dog", 1)]


def test_groupings_of_different_images_stay_apart(pair):
    a, b = pair
    for person, where in ((a, "id < 100"), (b, "id >= 100")):
        person.library.cluster(2, where=where)
        person.grouping.rename(0, person.name)
    name, outcome, *_ = a.take(b)
    assert (name.startswith("default ("), outcome) == (True, "restored")
    assert [a.library.grouping(n).counts()["images"].sum() for n in ("default", name)] == [100, 200]
    a.library.backup(file := a.library.store / "both.imgrove")
    assert [own.outcome for own in b.library.restore(file)] == ["restored", "unchanged"]


def test_an_older_table_does_not_overrule_a_newer(sharing):
    a, b = sharing
    a.library.add_table({"id": [0, 1], "site": ["old", "kept"]})
    b.library.add_table({"id": [0], "site": ["new"]})
    b.take(a), a.take(b)
    assert [own.library.table()["site"][:2].tolist() for own in sharing] == [["new", "kept"]] * 2


def test_arguments_of_the_wrong_kind_are_refused():
    grouping = (library := Library.from_vectors(np.eye(4))).cluster(2)
    for call, wrong in ((grouping.assign, [1]), (grouping.counts, 3), (library.add_table, 5)):
        with pytest.raises(InputError):
            call(wrong)
