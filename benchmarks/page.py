"""From a key press to the next card painted, beside the same round in Python; the page's memory."""

import shutil
import tempfile
from pathlib import Path

import numpy as np
from common import arguments, labelled, timed

from imgrove import Library

from browsing import key, open_page, settle, visit
from helpers import serving

ROUNDS = 200
# Ends in the first frame after one in which the new card's thumbnails were all there.
TIME_NEXT_CARD = """() => {
    const frame = () => new Promise(requestAnimationFrame);
    const old = document.querySelector(".card");
    const ready = () => {
        const images = [...document.querySelectorAll(".card .tile img")];
        return !old.isConnected && images.length && images.every((image) => image.complete);
    };
    window.painted = new Promise((done) => addEventListener("keydown", async (event) => {
        do await frame(); while (!ready());
        await frame();
        done(performance.now() - event.timeStamp);
    }, { once: true, capture: true }));
}"""


def memory(session):
    session.send("HeapProfiler.collectGarbage")
    nodes = session.send("Memory.getDOMCounters")["nodes"]
    return f"{session.send('Runtime.getHeapUsage')['usedSize'] / 1e6:.2f} MB, {nodes} nodes"


def report(what, times):
    print(f"{what}: median {np.median(times):.0f} ms, 95% under {np.quantile(times, 0.95):.0f} ms")


def python_round(grouping, card):
    grouping.correct({card.cluster: card.images[1:]}, {card.cluster: card.images[:1]})
    return grouping.review(1)[0]


def main(store, k):
    grouping = Library.load(store).cluster(k, name="python")
    card, times = grouping.review(1)[0], []
    for _ in range(ROUNDS):
        card, seconds = timed(python_round, grouping, card)
        times.append(1000 * seconds)
    report("A round in Python", times)

    with serving("serve", "--store", store, "--name", "page", "-k", k) as address:
        with open_page(address) as page:
            visit(page, "review")
            session, times = page.context.new_cdp_session(page), []
            for done in range(1, ROUNDS + 1):
                key(page, " ")
                page.wait_for_timeout(250)  # far less than a person needs for 21 images
                page.evaluate(TIME_NEXT_CARD)
                page.keyboard.press("Enter")
                times.append(page.evaluate("painted"))
                settle(page)
                if done in (10, ROUNDS // 2, ROUNDS):
                    print(f"After {done} rounds: {memory(session)}")
            report("From the key to the next card", times)
        assert Library.load(store).grouping("page").rounds == ROUNDS


if __name__ == "__main__":
    library, classes = labelled(arguments(__doc__).parse_args(), "plankton")
    with tempfile.TemporaryDirectory() as scratch:
        main(shutil.copytree(library.store, Path(scratch) / "store"), int(classes.max()) + 1)
