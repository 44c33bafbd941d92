"""Drives the page in headless Chromium."""

import os
import shutil
from contextlib import contextmanager

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
expect.set_options(timeout=60_000)  # a first round compiles its kernels


def find_chromium():
    names = [os.environ.get("CHROMIUM"), "chromium", "chromium-browser", "google-chrome"]
    return next((path for name in names if name and (path := shutil.which(name))), None)


@contextmanager
def open_page(address):
    """The page, in a small window. A script error or a console error fails at the end."""
    errors = []

    def log(message):
        if message.type == "error" and "Failed to load" not in message.text:
            errors.append(message.text)

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium(), args=QUIET)
        page = browser.new_page(viewport={"width": 1280, "height": 720})
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on("console", log)
        page.on("response", lambda got: got.status == 500 and errors.append(got.url))
        page.on("dialog", lambda dialog: dialog.accept())
        page.goto(address)
        yield page
        assert not errors


def settle(page):
    """Until every round is answered, the view is drawn and its thumbnails are there."""
    expect(page.locator("main[data-view]:not([inert])")).to_be_attached()
    page.evaluate("""async () => {
        const frame = () => new Promise(requestAnimationFrame);
        const busy = () => document.querySelector("[aria-busy=true], [inert]")
            || [...document.querySelectorAll(".tile img")].some((image) => !image.complete);
        for (let calm = 0; calm < 4; calm = busy() ? 0 : calm + 1) await frame();
    }""")


def visit(page, place):
    page.evaluate("(place) => { location.hash = `#/${place}`; }", place)
    settle(page)


def press(page, name, within=None):
    (within or page).get_by_role("button", name=name).first.click()
    settle(page)


def key(page, *keys):
    for name in keys:
        page.keyboard.press(name)
        settle(page)


def tile(page, image):
    return page.locator(f'.tile[data-image="{image}"]')


def images_in(locator):
    return locator.locator(".tile").evaluate_all(
        "tiles => tiles.sort((a, b) => a.place - b.place).map((tile) => +tile.dataset.image)"
    )


def cards_on(page):
    """(cluster, images) for each open card."""
    cards = page.locator(".card").all()
    return [(int(card.get_attribute("data-cluster")), images_in(card)) for card in cards]


def move(page, images, cluster):
    for image in images:
        tile(page, image).click()
    page.keyboard.press("m")
    page.locator(f'dialog .cluster[data-cluster="{cluster}"]').click()


def judge_card(page, belongs, excluded):
    """Enter verdicts on the one open card as a person would, and accept the rest."""
    [(shown_in, _)] = cards_on(page)
    for cluster in set(belongs) - {shown_in}:
        move(page, belongs[cluster], cluster)
    for image in excluded.get(shown_in, []):
        tile(page, image).click()
    key(page, "Enter")


def drag(page, locator, *fractions):
    box = locator.bounding_box()
    for step, (x, y) in enumerate(fractions):
        page.mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"], steps=3)
        page.mouse.down() if step == 0 else None
    page.mouse.up()


def serious_violations(page):
    found = Axe().run(page).response["violations"]
    serious = [own for own in found if own["impact"] in ("serious", "critical")]
    return [(own["id"], own["nodes"][0]["html"]) for own in serious]
