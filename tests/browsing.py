"""Drives the page in headless Chromium."""

import os
import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
expect.set_options(timeout=60_000)  # a first round compiles its kernels


def find_chromium():
    names = [os.environ.get("CHROMIUM"), "chromium", "chromium-browser", "google-chrome"]
    return next((path for name in names if name and (path := shutil.which(name))), None)


@contextmanager
def open_page(address):
    """The loaded page. A script error or a console error fails at the end."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium(), args=QUIET)
        page, errors = browser.new_page(viewport={"width": 1360, "height": 900}), []
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on(
            "console",
            lambda m: (
                m.type == "error" and "Failed to load" not in m.text and errors.append(m.text)
            ),
        )
        page.goto(address)
        expect(page.locator(".prototype").first).to_be_visible()
        yield page
        assert not errors


def press(page, name, within=None):
    (within or page).get_by_role("button", name=name).first.click()
    settle(page)


def settle(page):
    expect(page.locator("body")).to_have_attribute("aria-busy", "false")


def cards_on(page):
    """[cluster, images] for each open card."""
    return page.evaluate("""() => [...document.querySelectorAll(".card")].map((card) => [
        Number(card.dataset.cluster),
        [...card.querySelectorAll(".tile")].map((tile) => Number(tile.dataset.image)),
    ])""")


def mark(page, belongs, excluded):
    """Enter a round's verdicts as a person would: by clicking and by dragging."""
    shown_in = {image: cluster for cluster, images in cards_on(page) for image in images}
    for verdicts, verdict in ((belongs, "right"), (excluded, "wrong")):
        for cluster, images in verdicts.items():
            for image in images:
                tile = page.locator(f'.tile[data-image="{image}"]')
                if shown_in[image] == cluster:
                    tile.get_by_role("button", name=verdict).click()
                else:
                    tile.drag_to(page.locator(f'.prototype[data-cluster="{cluster}"]'))
