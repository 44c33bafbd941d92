"""The page as a whole: its first minute, overview, other views and craft."""

import csv
import threading
from functools import partial

import httpx
import numpy as np
import pytest
from playwright.sync_api import expect

from imgrove import Library
from imgrove.demo import draw_collection
from imgrove.web.server import PageServer, listen

from browsing import (
    cards_on,
    drag,
    images_in,
    key,
    open_page,
    press,
    serious_violations,
    settle,
    tile,
    visit,
)
from helpers import blobs, traits

pytestmark = pytest.mark.usefixtures("chromium")


def test_first_clusters_can_be_corrected_while_the_rest_is_indexed(tmp_path):
    draw_collection(tmp_path / "images", copies=12)
    library, go_on = Library.open(tmp_path / "images"), threading.Event()
    server = PageServer(library, "default", listen(0))

    def update(own, progress, first):
        def pausing(done, total):
            progress(done, total)
            if done >= first:
                go_on.wait(120)

        own.update(["classic"], progress=pausing, first=first)

    threading.Thread(target=partial(server.run, open_browser=False), daemon=True).start()
    with open_page(server.address) as page:
        expect(page.locator("main")).to_contain_text("no grouping")
        server.work.start(update, lambda own: own.cluster(4), sample=48)
        expect(page.locator("#work")).to_contain_text("48 of 192")
        expect(page.locator("main")).to_contain_text("Correct a few images")
        sampled = Library.load(library.store)
        assert [len(set(own)) for own in traits(sampled)] == [4, 4]  # spread over the folder
        page.get_by_text("Start reviewing").click()
        settle(page)
        [(cluster, images)] = cards_on(page)
        key(page, "Enter")
        go_on.set()
        expect(page.locator("#totals")).to_contain_text("192 images")
        expect(page.locator("#work")).to_be_hidden()
    server.stop()
    grouping = Library.load(library.store).grouping()
    assert grouping.confirmed().tolist() == sorted(images)
    assert (grouping.labels()[images] == cluster).all()


def test_levels_suggestions_and_the_list(page, shapes):
    prototypes = page.locator(".prototype")
    expect(prototypes).to_have_count(4)
    shapes.grouping().merge(0, 1)  # made elsewhere, and noticed
    expect(prototypes).to_have_count(3)
    expect(page.locator("tbody tr").first).to_contain_text("96")
    press(page, "size")
    expect(page.locator("tbody tr").last).to_contain_text("96")
    press(page, "Split")
    expect(prototypes).to_have_count(4)
    finer = shapes.grouping().levels()[-1]
    press(page, f"{finer} clusters")
    expect(prototypes).to_have_count(finer)
    for place in range(6):
        prototypes.nth(place).click()
    page.get_by_text("Review 5 clusters").click()
    expect(page.locator(".card")).to_have_count(5)


def test_hundreds_of_clusters_and_a_huge_one():
    library = Library.from_vectors(blobs(100_000, 300, width=8)[0])
    library.cluster(300)
    with open_page(library.serve()) as page:
        expect(page.locator(".prototype")).to_have_count(300)
        corners = (
            "all => all.map((own) => own.getBoundingClientRect()).map((r) => [r.x, r.y, r.width])"
        )
        before = np.array(page.locator(".prototype").evaluate_all(corners))
        assert len(np.unique(before.round(), axis=0)) == 300
        press(page, "Zoom in")
        zoomed = np.array(page.locator(".prototype").evaluate_all(corners))
        assert zoomed[0, 2] > 1.4 * before[0, 2]
        drag(page, page.locator(".map"), (0.5, 0.5), (0.4, 0.5))
        assert page.locator(".prototype").evaluate_all(corners)[0][0] < zoomed[0, 0] - 50

        whole = library.cluster(1, name="whole")
        page.get_by_label("Grouping").select_option("whole")
        expect(page.locator(".prototype")).to_have_count(1)
        visit(page, "browse")
        key(page, "End")
        shown = images_in(page)
        assert len(shown) < 150
        assert shown == whole.members(0)[-len(shown) :].tolist()
        key(page, "a")
        assert (whole.clusters()[0].accepted, len(whole.confirmed())) == (100_000, 0)


def test_browsing_filtering_and_viewing(page, shapes):
    grouping = shapes.grouping()
    visit(page, "browse?cluster=1")
    images = grouping.members(1).tolist()
    assert images_in(page) == images
    tile(page, images[9]).click()
    key(page, "a")
    expect(tile(page, images[9])).to_contain_text("accepted")
    assert grouping.clusters()[1].accepted == 10
    tile(page, images[20]).click()
    key(page, "c")
    assert grouping.confirmed().tolist() == [images[20]]

    page.get_by_label("Order").select_option("path")
    page.get_by_label("Filter").fill(f"id < {sorted(images)[5]}")
    key(page, "Enter")
    page.reload()
    settle(page)
    assert images_in(page) == sorted(sorted(images)[:5], key=lambda own: shapes.paths(own))
    first = images_in(page)[0]
    key(page, "v")
    expect(page.locator("dialog")).to_contain_text(str(shapes.paths(first)[0]))
    expect(page.locator("dialog dl")).to_contain_text("width")
    key(page, "Escape")
    page.go_back()
    expect(page.locator(".tile")).to_have_count(len(images))
    page.get_by_label("Filter").fill("colour == 1")
    key(page, "Enter")
    expect(page.locator("main")).to_contain_text("no column")


def test_an_audit_feeds_the_progress(page, shapes):
    visit(page, "progress")
    page.get_by_text("Check accuracy").click()
    settle(page)
    page.locator(".tile").first.click()
    for _ in range(5):
        page.mouse.wheel(0, 400)
        settle(page)
    press(page, "The others are right")
    expect(page.locator("tbody")).to_contain_text("98%")
    expect(page.locator(".chart circle")).to_have_count(1)
    assert shapes.grouping().estimates()[0].audited == 60


def test_the_library_view(page, shapes, tmp_path):
    visit(page, "library")
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV").click()
    with open(download.value.path(), encoding="utf-8") as table:
        exported = {int(row["id"]): int(row["cluster"]) for row in csv.DictReader(table)}
    assert exported == dict(enumerate(shapes.grouping().labels()))
    page.get_by_label("New folder").fill(str(tmp_path / "sorted"))
    press(page, "Export")
    expect(page.locator("#message")).to_contain_text("192 files exported")
    assert len(list(tmp_path.glob("sorted/cluster-*/*.png"))) == 192

    page.get_by_label("Feature space to add").select_option("classic")
    press(page, "Add")
    expect(page.get_by_label("Feature space", exact=True)).to_contain_text("classic")
    page.get_by_label("Name of the grouping").fill("by colour")
    page.get_by_label("Clusters", exact=True).fill("2")
    page.get_by_label("Method").select_option("hmrf")
    page.get_by_role("button", name="Cluster").click()
    expect(page.locator(".prototype")).to_have_count(2)
    assert shapes.grouping("by colour").method == "hmrf"
    visit(page, "tidy?show=questions")
    expect(page.locator("main")).to_contain_text("nothing to ask")


def test_suspects_duplicates_and_skipped_files(quick):
    red, blue = (sorted((quick.folder / colour).iterdir()) for colour in ("red", "blue"))
    stray = red[0].rename(quick.folder / "blue" / "stray.png")
    (quick.folder / "blue" / "copy.png").write_bytes(blue[0].read_bytes())
    (quick.folder / "red" / "empty.png").touch()
    quick.update(progress=False)
    grouping = quick.cluster(hints="folders")
    image = next(own for own in quick.ids if stray in quick.paths(own))
    with open_page(quick.serve()) as page:
        visit(page, "tidy")
        assert images_in(page)[0] == image
        tile(page, image).click()
        press(page, "Take the suggestion")
        assert grouping.table().set_index("id").name[image] == "red"
        visit(page, "tidy?show=duplicates")
        expect(page.locator("main")).to_contain_text("blue/copy.png")
        visit(page, "tidy?show=unassigned")
        expect(page.locator("main")).to_contain_text("Every image has a cluster")
        visit(page, "library")
        expect(page.locator("tbody")).to_contain_text("empty.png")


def test_the_page_works_under_a_proxys_prefix(page):
    direct = httpx.URL(page.url)
    proxied = direct.copy_with(path=f"/user/proxy/1{direct.path}")
    requests = []

    def forward(route):
        requests.append(route.request.url)
        route.fulfill(response=route.fetch(url=route.request.url.replace("/user/proxy/1", "")))

    page.route("**/*", forward)
    page.goto(f"{proxied}#/review")
    settle(page)
    key(page, "Enter")
    expect(page.locator("#totals")).to_contain_text("21 confirmed")
    page.unroute_all(behavior="ignoreErrors")
    assert all(own.startswith(str(proxied)) for own in requests)


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_every_view_is_accessible_and_fits_a_small_window(page, scheme):
    page.emulate_media(color_scheme=scheme)
    views = "overview review browse search?like=0 tidy progress progress?audit=1 library"
    for place in [*views.split(), "review?open=0,1&style=rings"]:
        visit(page, place)
        if place in ("review", "browse"):
            page.locator(".tile").first.click()
        assert serious_violations(page) == [], place
        assert page.locator("main").evaluate("own => own.scrollWidth <= own.clientWidth")
    for opening in "?", "v", "g":
        key(page, opening)
        expect(page.locator("dialog")).to_be_visible()
        assert serious_violations(page) == [], opening
        key(page, "Escape")
