import csv

import pytest
from browsing import cards_on, find_chromium, mark, open_page, press, settle
from helpers import serving, traits, unavailable
from playwright.sync_api import expect
from sklearn.metrics import v_measure_score

from imgrove.experiments.person import Person
from imgrove.grouping.review import Card


@pytest.fixture
def page(shapes):
    if not find_chromium():
        unavailable("No Chromium on PATH or in the CHROMIUM variable.")
    arguments = "serve", shapes.folder, "--store", shapes.store, "-k", 4
    with serving(*arguments) as address, open_page(address) as page:
        yield page


def open_cluster(page, cluster):
    page.locator(f'.prototype[data-cluster="{cluster}"]').click()
    settle(page)
    return page.locator(f'.card[data-cluster="{cluster}"]')


def test_correcting_searching_and_exporting(page, shapes, tmp_path):
    colour, shape = traits(shapes)
    grouping, person = shapes.grouping(), Person(colour)
    first = grouping.labels()
    expect(page.locator(".prototype")).to_have_count(4)
    for cluster in range(4):
        open_cluster(page, cluster)
    belongs, _ = person.judge([Card(cluster, images[:14]) for cluster, images in cards_on(page)])
    mark(page, belongs, {})
    other, images = cards_on(page)[0]
    wrong = next(i for i in images[14:] if person.cluster_of[colour[i]] != other)
    mark(page, {}, {other: [wrong]})
    press(page, "Apply round (57)")

    labels = grouping.labels()
    expect(page.locator("#message")).to_contain_text(f"{(labels != first).sum()} images changed")
    assert all((labels[images] == cluster).all() for cluster, images in belongs.items())
    assert labels[wrong] != other
    assert v_measure_score(colour, labels) > 0.7 > v_measure_score(colour, first)
    assert all((labels[images] == cluster).all() for cluster, images in cards_on(page))

    query = cards_on(page)[0][1][0]
    press(page, f"Image {query}", page.locator(f'.tile[data-image="{query}"]'))
    found = page.locator("dialog .tile img")
    expect(found.first).to_have_js_property("naturalWidth", 160)
    hits = [f"Image {hit.id}" for hit in shapes.nearest(query, 24)]
    assert found.evaluate_all("images => images.map(image => image.alt)") == hits
    page.keyboard.press("Escape")

    press(page, "Undo")
    assert v_measure_score(shape, grouping.labels()) > 0.95
    page.reload()
    press(page, "Redo")
    expect(page.locator("#totals")).to_contain_text("56 confirmed")

    press(page, "Export")
    with page.expect_download() as download:
        page.get_by_text("Download a CSV").click()
    with open(download.value.path(), encoding="utf-8") as table:
        assert {int(r["id"]): int(r["cluster"]) for r in csv.DictReader(table)} == dict(
            enumerate(labels)
        )
    page.get_by_label("New folder").fill(str(tmp_path / "sorted"))
    press(page, "Copy into folders")
    expect(page.locator("#message")).to_contain_text("192 files copied")
    assert len(list(tmp_path.glob("sorted/cluster-*/*.png"))) == 192


def test_restructuring_and_auditing(page, shapes):
    prototypes, name = page.locator(".prototype"), "<img src=x onerror=alert(1)>"
    card = open_cluster(page, 0)
    card.get_by_label("Name").fill(name)
    page.keyboard.press("Enter")
    expect(prototypes.first).to_have_text(name)

    open_cluster(page, 1).get_by_label("Merge into…").select_option("0")
    expect(prototypes).to_have_count(3)
    press(page, "Split", page.locator("#suggestions"))
    expect(prototypes).to_have_count(4)
    card.locator(".tile").first.drag_to(page.locator("#new-cluster"))
    expect(prototypes).to_have_count(5)
    press(page, "Junk", card)
    press(page, "10", page.locator("#levels"))
    expect(prototypes).to_have_count(10)
    assert shapes.grouping().clusters()[0][1::3] == (name, True)

    press(page, "Check accuracy")
    page.locator("dialog .picture").first.click()
    press(page, "The others are right")
    expect(page.locator("#totals")).to_contain_text("about 98% right")

    page.get_by_label("Grouping").select_option("")
    page.locator("dialog").get_by_label("Name").fill("by colour")
    page.locator("dialog").get_by_label("Clusters").fill("2")
    page.keyboard.press("Enter")
    expect(prototypes).to_have_count(2)
    assert shapes.groupings() == ["by colour", "default"]


def test_marks_survive_a_lost_connection(page, shapes):
    press(page, "Review next")
    press(page, "The unmarked ones are right")
    page.route("**/correct*", lambda route: route.abort())
    press(page, "Apply round (21)")
    expect(page.locator("#message")).to_contain_text("does not answer")
    page.unroute("**/correct*")
    press(page, "Apply round (21)")
    assert len(shapes.grouping().confirmed()) == 21


def test_the_click_that_ends_naming_is_not_lost(page, shapes):
    card = open_cluster(page, 0)
    card.get_by_label("Name").fill("first")
    card.get_by_role("button", name="Junk").click(delay=400)
    card.get_by_label("Name").fill("")
    page.locator('.prototype[data-cluster="1"]').click(delay=400)
    expect(page.locator(".card")).to_have_count(2)
    assert shapes.grouping().clusters()[0][1::3] == (None, True)


def test_dragging_and_then_merging_takes_in_nothing_else(page, shapes):
    before, card = shapes.grouping().labels(), open_cluster(page, 1)
    mark(page, {0: cards_on(page)[0][1][:16]}, {})
    card.get_by_label("Merge into…").select_option("0")
    expect(page.locator("#totals")).to_contain_text("3 clusters · 16 confirmed")
    assert ((shapes.grouping().labels() == 0) == (before < 2)).all()


def test_searching_with_marks(page, shapes, tmp_path):
    colour, _ = traits(shapes)
    dialog, query = page.locator("dialog"), shapes.paths(0)[0]
    press(page, "Search")
    dialog.get_by_label("Words").fill("a star")
    press(page, "Find")
    expect(dialog.get_by_role("alert")).to_contain_text("--features siglip2")
    dialog.get_by_label("Words").fill("")
    dialog.get_by_label("Example file").set_input_files(query)
    press(page, "Find")
    twin, marked = shapes.search([query]), []
    for _ in range(2):
        hits = [hit.id for hit in twin.next(20)]
        expect(dialog.locator(".tile").first).to_have_attribute("data-image", str(hits[0]))
        good = [image for image in hits if colour[image] == colour[0]]
        for image in hits:
            verdict = "right" if image in good else "wrong"
            dialog.locator(f'.tile[data-image="{image}"]').get_by_label(verdict).click()
        twin.mark(good, set(hits) - set(good))
        marked += good
        press(page, "Learn and show more")
    press(page, "Make the ✓ a cluster")
    expect(page.locator(".prototype[data-cluster='4']")).to_be_visible()
    assert shapes.grouping().confirmed().tolist() == sorted(marked)
    press(page, "Duplicates")
    expect(dialog).to_contain_text(f"{len(shapes.duplicates())} group")


def drag(page, locator, *fractions):
    box = locator.bounding_box()
    for step, (x, y) in enumerate(fractions):
        page.mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"], steps=3)
        page.mouse.down() if step == 0 else None
    page.mouse.up()


def test_searching_by_a_box_and_by_a_sketch(page, shapes):
    shapes.update(["parts", "regions", "strokes"], progress=False)
    page.reload()
    dialog = page.locator("dialog")
    press(page, "Review next")
    image = cards_on(page)[0][1][0]
    press(page, f"Image {image}")
    for outlines in ("colour regions", "texture regions", "parts", "skeleton"):
        dialog.get_by_label("Outlines").select_option(outlines)
        expect(dialog.locator(".query polyline")).to_have_count(
            len(shapes.outlines(image)[outlines])
        )
    drag(page, dialog.locator(".query .figure"), (0.9, 0.9), (0.1, 0.1))
    expect(dialog.locator(".tile rect")).to_have_count(24)
    page.keyboard.press("Escape")
    press(page, "Draw")
    drag(page, dialog.locator("canvas"), (0.1, 0.5), (0.9, 0.5))
    expect(dialog.locator(".tile")).to_have_count(24)
    expect(dialog.locator(".tile polyline").first).to_be_attached()


def test_another_method_and_its_questions(page, shapes):
    page.get_by_label("Grouping").select_option("")
    page.locator("dialog").get_by_label("Name").fill("thesis")
    page.locator("dialog").get_by_label("Method").select_option("hmrf")
    press(page, "Cluster", page.locator("dialog"))
    press(page, "Questions")
    expect(page.locator("dialog")).to_contain_text("nothing to ask")
    assert shapes.grouping("thesis").method == "hmrf"
