"""Correcting clusters in the page."""

from playwright.sync_api import expect
from sklearn.metrics import v_measure_score

from imgrove.grouping.review import Card

from browsing import (
    cards_on,
    drag,
    judge_card,
    key,
    move,
    press,
    settle,
    tile,
    visit,
)
from helpers import traits
from simulators.person import Person


def test_a_few_cards_sort_everything_another_way(page, shapes):
    colour, shape = traits(shapes)
    grouping, person, shown = shapes.grouping(), Person(colour), []
    assert v_measure_score(colour, grouping.labels()) < 0.2
    visit(page, "review")
    for _ in range(4):
        [card] = cards_on(page)
        shown += card[1]
        judge_card(page, *person.judge([Card(*card)]))
    assert v_measure_score(colour, grouping.labels()) > 0.7
    assert len(set(shown)) == len(shown)
    assert set(grouping.confirmed()) <= set(shown)
    expect(page.locator("aside")).to_contain_text("Last round moved")
    for choice in page.locator("aside .cluster").all():
        size = (grouping.labels() == int(choice.get_attribute("data-cluster"))).sum()
        expect(choice).to_contain_text(f"{size} images")
    key(page, *"uuuu")
    assert v_measure_score(shape, grouping.labels()) > 0.95
    page.reload()
    settle(page)
    key(page, "U")
    assert grouping.rounds == 1


def test_the_card_after_many_corrections_follows_them(page, shapes):
    visit(page, "review")
    page.evaluate("void (performance.now = () => 0)")  # so that a busy machine is in time too
    [(_, images)], (colour, _) = cards_on(page), traits(shapes)
    judge_card(page, {c: [i for i in images if colour[i] == c] for c in set(colour[images])}, {})
    [(cluster, images)] = cards_on(page)
    assert (shapes.grouping().labels()[images] != cluster).mean() < 1 / 3


def test_judged_cards_leave_the_pages_memory(page):
    visit(page, "review")
    session, nodes = page.context.new_cdp_session(page), []
    for presses in (2, 5):
        key(page, *["Enter"] * presses)
        session.send("HeapProfiler.collectGarbage")
        nodes.append(session.send("Memory.getDOMCounters")["nodes"])
    assert nodes[1] - nodes[0] < 250  # a card has about 100


def test_the_keyboard_alone(page, shapes):
    page.get_by_text("Start reviewing").press("Enter")
    settle(page)
    [(cluster, images)], grouping = cards_on(page), shapes.grouping()
    key(page, " ", "Shift+ArrowRight")
    likeliest = int(page.locator("aside .cluster").first.get_attribute("data-cluster"))
    key(page, "1", "ArrowRight", " ", "k", "ArrowRight", " ")
    for image, caption in zip(images, ["→", "→", "not sure", "not this"], strict=False):
        expect(tile(page, image)).to_contain_text(caption)
    key(page, "Enter")
    assert grouping.confirmed().tolist() == sorted(images[:2] + images[4:])
    labels = grouping.labels()
    assert labels[images[:2]].tolist() == [likeliest] * 2
    assert labels[images[3]] != cluster
    assert not set(cards_on(page)[0][1]) & set(images)


def test_ranges_bands_and_dragging(page, shapes):
    visit(page, "review?open=0,1")
    images, chosen = cards_on(page)[0][1], page.locator(".tile[aria-selected=true]")
    tile(page, images[1]).click()
    tile(page, images[3]).click(modifiers=["Shift"])
    expect(chosen).to_have_count(3)
    key(page, "Escape")
    drag(page, tile(page, images[0]), (0.5, 0.5), (1.5, 0.6))
    expect(chosen).to_have_count(2)
    tile(page, images[0]).drag_to(page.locator('.card[data-cluster="1"] h2'))
    key(page, "Enter")
    assert shapes.grouping().labels()[images].tolist() == [1, 1] + [0] * 19


def test_restructuring(page, shapes):
    grouping, name = shapes.grouping(), "<img src=x onerror=alert(1)>"
    visit(page, "review?open=0")
    key(page, "r")
    page.keyboard.type(name)
    key(page, "Enter")
    expect(page.locator(".card h2")).to_have_text(name)

    visit(page, "review?open=1")
    before, moved = grouping.labels(), cards_on(page)[0][1][:3]
    move(page, moved, 0)
    key(page, "g")
    page.keyboard.type("<im")
    key(page, "Enter")
    assert ((grouping.labels() == 0) == (before < 2)).all()
    assert grouping.confirmed().tolist() == sorted(moved)

    visit(page, "review?open=0")
    key(page, "p")
    expect(page.locator("#totals")).to_contain_text("4 clusters")
    key(page, " ", "m")
    page.keyboard.type("odd ones")
    key(page, "Enter", " ", "n", "j")
    assert [own.name for own in grouping.clusters()] == [name, None, None, None, "odd ones", None]
    assert grouping.clusters()[0].junk


def test_only_what_was_shown_is_confirmed(page, shapes):
    page.set_viewport_size({"width": 820, "height": 330})
    visit(page, "review")
    images = cards_on(page)[0][1]
    visible = [own for own in images if tile(page, own).bounding_box()["y"] < 330]
    key(page, "Enter")
    confirmed = set(shapes.grouping().confirmed())
    assert confirmed
    assert confirmed <= set(visible) < set(images)


def test_marks_survive_a_reload_and_a_lost_connection(page, shapes):
    visit(page, "review")
    images = cards_on(page)[0][1]
    tile(page, images[0]).click()
    page.reload()
    settle(page)
    expect(tile(page, images[0])).to_contain_text("not this")
    page.route(
        "**/correct*", lambda route: (route.fetch(), route.abort())
    )  # only the reply is lost
    page.route("**/status*", lambda route: route.abort())
    page.keyboard.press("Enter")
    expect(page.locator("#problem")).to_contain_text("does not answer")
    page.unroute_all(behavior="wait")
    page.reload()
    settle(page)
    expect(page.locator("#problem")).to_be_empty()
    assert shapes.grouping().confirmed().tolist() == sorted(images[1:])
    assert shapes.grouping().rounds == 1


def test_rings_put_the_surest_in_the_middle(page, shapes):
    visit(page, "review?open=2&style=rings")
    images, members = cards_on(page)[0][1], shapes.grouping().members(2).tolist()
    assert images == members[:11] + members[-10:]
    middle, *others = [tile(page, own).bounding_box() for own in images]
    assert abs(sum(own["x"] for own in others) / 20 - middle["x"]) < 2
    press(page, "The rest are right")
    assert shapes.grouping().confirmed().tolist() == sorted(images)
