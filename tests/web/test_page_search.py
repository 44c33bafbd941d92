"""Searching in the page."""

import pytest
from playwright.sync_api import expect

from browsing import drag, images_in, key, press, settle, tile, visit
from helpers import traits


def test_searching_with_marks(page, shapes):
    colour, query = traits(shapes)[0], shapes.paths(0)[0]
    visit(page, "search?text=star")
    expect(page.locator("#problem")).to_contain_text("siglip2")
    visit(page, "search")
    page.get_by_label("Example file").set_input_files(query)
    twin, marked = shapes.search([query]), []
    for explore in None, 1, 0:
        hits = [hit.id for hit in twin.next(24, explore=explore)]
        expect(tile(page, hits[0])).to_be_visible()
        settle(page)
        assert images_in(page) == hits
        good = [image for image in hits if colour[image] == colour[0]]
        page.get_by_label("Explore").select_option("1" if explore is None else "0")
        for image in good:
            tile(page, image).click()
        twin.mark(good, [image for image in hits if image not in good])
        marked += good
        press(page, "Learn and show more")
    press(page, "Make them a cluster")
    assert shapes.grouping().confirmed().tolist() == sorted(marked)


@pytest.mark.parametrize("event", ["drop", "paste"])
def test_a_dropped_or_pasted_file(page, shapes, event):
    visit(page, "search")
    page.evaluate(
        """([kind, bytes]) => {
            const data = new DataTransfer();
            data.items.add(new File([new Uint8Array(bytes)], "example.png"));
            dispatchEvent(kind === "drop" ? new DragEvent(kind, { dataTransfer: data })
                : new ClipboardEvent(kind, { clipboardData: data }));
        }""",
        [event, list(shapes.paths(7)[0].read_bytes())],
    )
    expect(page.locator(".tile")).to_have_count(24)
    assert images_in(page) == [hit.id for hit in shapes.search(shapes.paths(7)).next(24)]


def test_searching_by_a_box_and_by_a_sketch(page, shapes):
    shapes.update(["parts", "regions", "strokes"], progress=False)
    page.reload()
    visit(page, "browse")
    image, dialog = images_in(page)[0], page.locator("dialog")
    key(page, "v")
    for name, lines in shapes.outlines(image).items():
        dialog.get_by_label("Outlines").select_option(name)
        expect(dialog.locator("polyline")).to_have_count(len(lines))
    drag(page, dialog.locator(".figure"), (0.9, 0.9), (0.1, 0.1))
    expect(page.locator(".tile rect").first).to_be_attached()
    press(page, "Draw")
    drag(page, page.locator("canvas"), (0.1, 0.5), (0.9, 0.5))
    expect(page.locator(".tile polyline").first).to_be_attached()
