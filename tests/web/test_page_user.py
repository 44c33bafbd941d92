"""The simulated user of the page: what it may know, what it pays, and how it is scored."""

import numpy as np
import pytest

from imgrove import Library

from simulators.page_user import SCREEN, NotShownError, Page, Policy, User, simulate

SIZE = 300


def blobs(k=3, spread=1.0):
    classes = np.repeat(np.arange(3), SIZE)
    noise = np.random.default_rng(0).normal(size=(len(classes), 8))
    vectors = (10 * np.eye(8)[classes] + spread * noise).astype(np.float32)
    return Library.from_vectors(vectors).cluster(k), classes


def test_only_viewed_images_are_known_or_clickable():
    grouping, classes = blobs()
    page, members = Page(grouping, classes), grouping.members(0).tolist()
    with pytest.raises(NotShownError):
        page.class_of(members[0])
    assert page.browse(0) == members[:SCREEN]
    assert page.class_of(members[0]) == classes[members[0]]
    hidden = members[SCREEN]
    for act, value in [
        (page.class_of, hidden),
        (page.is_open, hidden),
        (page.accept, hidden),
        (page.create, [hidden]),
        (page.move, {hidden: 1}),
        (page.enter, {}),
    ]:
        with pytest.raises(NotShownError):
            act(value)
    assert page.actions.total() == 1
    page.browse(1)
    with pytest.raises(NotShownError):
        page.move({members[0]: 1})


def test_the_classes_of_unviewed_images_change_no_decision():
    def run(classes):
        page = Page(grouping := blobs(spread=3.5)[0], classes)
        user = User(page)
        while user.work():
            pass
        return page, (page.actions, user.names, page.counts(), grouping.labels().tolist())

    classes = blobs()[1]
    page, outcome = run(classes)
    unviewed = np.setdiff1d(np.arange(len(classes)), list(page._viewed))
    assert len(unviewed) > SCREEN
    changed = classes.copy()
    changed[unviewed] = 7
    assert run(changed)[1] == outcome


def test_a_card_costs_its_view_its_clicks_and_its_keys():
    grouping, classes = blobs()
    page = Page(grouping, classes)
    (cluster, images), _ = page.deal()
    other = (cluster + 1) % 3
    page.enter({images[0]: other, images[1]: other, images[2]: None})
    assert page.actions == {"views": 1, "clicks": 3, "keys": 2}
    assert set(grouping.confirmed()) == set(images) - {images[2]}
    assert grouping.labels()[images[0]] == other


def test_a_range_is_accepted_without_what_was_clicked_out():
    grouping, classes = blobs()
    page = Page(grouping, classes)
    first = page.browse(0)
    last = page.scroll(100)[-1]
    page.move({first[0]: None})
    page.accept(last)
    assert page.actions == {"views": 2, "clicks": 2, "keys": 2}
    assert sum(own.accepted for own in grouping.clusters()) == 100 + SCREEN - 1
    assert not page.is_open(last)
    assert page.is_open(first[0])


def test_creating_and_merging_are_paid_for():
    grouping, classes = blobs()
    page = Page(grouping, classes)
    new = page.create(page.browse(0)[:3])
    assert page.actions == {"views": 1, "clicks": 3, "keys": 1}
    page.browse(new)
    page.merge(0)
    assert page.actions == {"views": 2, "clicks": 3, "keys": 2}
    assert new not in page.counts()


@pytest.mark.parametrize("k", [3, 6])
def test_clean_classes_are_labelled_in_bulk(k):
    grouping, classes = blobs(k)
    scores, actions = simulate(grouping, classes)
    assert scores[-1].actions == actions.total()
    assert scores[-1].labelled == sum(c.confirmed + c.accepted for c in grouping.clusters())
    assert scores[-1].precision == 1
    assert scores[-1].share > 0.95
    assert scores[-1].per_action > 10


def test_errors_that_were_never_viewed_lower_the_precision():
    grouping, classes = blobs()
    classes[grouping.members(0)[SCREEN : SCREEN + 20]] = 7
    score = simulate(grouping, classes)[0][-1]
    assert score.labelled - score.right == 20


def test_cards_teach_classes_that_the_first_clusters_mix():
    grouping, classes = blobs(k=1)
    scores, _ = simulate(grouping, classes, Policy(least_share=0.9))
    assert len(grouping.clusters()) == 3
    assert scores[-1].share >= 0.9
    assert scores[-1].precision == 1
