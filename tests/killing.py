"""Kills processes that index, correct and migrate. For a long run: python tests/killing.py 200"""

import multiprocessing
import os
import shutil
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from imgrove import Library
from imgrove.ingest import indexer

from helpers import noise_image

OLD_STORE, IMAGES = Path(__file__).parent / "data" / "folder-format-2" / "store", 120
# A forked child starts at once, so that the kill lands in the work and not among the imports.
CONTEXT = multiprocessing.get_context("forkserver")
CONTEXT.set_forkserver_preload(
    ["killing", "imgrove.features.classic", "imgrove.algorithms.clustering.adaptive.method"]
)


def index(root, say):
    indexer.COMMIT_SECONDS = 0.01
    say.send("ready")
    Library.open(root / "images", root / "fresh").update(["classic"], progress=False)


def correct(root, say):
    grouping = Library.load(root / "store").grouping()
    grouping.correct(belongs={0: [0]})
    say.send("ready")
    for number in range(10**6):
        image, cluster = 1 + (os.getpid() + number) % (IMAGES - 1), number % 3
        grouping.correct(belongs={cluster: [image]})
        say.send((grouping.rounds, image, cluster))


def migrate(root, say):
    say.send("ready")
    Library.load(root / "fresh")


def killed(job, root, seconds):
    """What the job had acknowledged, and whether it was still running."""
    hear, say = CONTEXT.Pipe(duplex=False)
    (process := CONTEXT.Process(target=job, args=(root, say))).start()
    say.close()
    hear.recv()
    time.sleep(seconds)
    process.kill()
    process.join()
    heard = []
    try:
        while True:
            heard.append(hear.recv())
    except EOFError:
        return heard, process.exitcode != 0


def run(root, kills, seed=0):
    """Raises if anything acknowledged is lost. Returns how many processes it started."""
    rng, started = np.random.default_rng(seed), 0
    (root / "images").mkdir()
    for number in range(IMAGES):
        noise_image(number).save(root / "images" / f"{number:03}.png")
    whole = Library.open(root / "images", root / "store")
    whole.update(["classic"], progress=False)
    whole.cluster(3).correct(belongs={0: [0]})
    while kills:
        job, longest = [(index, 0.3), (correct, 0.1), (migrate, 0.01)][kills % 3]
        shutil.rmtree(root / "fresh", ignore_errors=True)
        if job is migrate:
            shutil.copytree(OLD_STORE, root / "fresh")
        heard, was_running = killed(job, root, rng.uniform(0, longest))
        kills, started = kills - was_running, started + 1
        if job is index:
            library = Library.open(root / "images", root / "fresh")
            library.update(["classic"], progress=False)
            np.testing.assert_array_equal(library.vectors(), whole.vectors())
        elif job is migrate:
            library = Library.load(root / "fresh")
            assert library.grouping().confirmed().tolist() == [0, 1, 8]
        else:
            library = Library.load(root / "store")
            for rounds, image, cluster in heard[-1:]:
                assert library.grouping().rounds in (rounds, rounds + 1)
                assert library.grouping().labels()[image] == cluster
        assert library.verify() == []
        del library
    return started


if __name__ == "__main__":
    import killing

    with tempfile.TemporaryDirectory() as folder:
        started = killing.run(Path(folder), int(sys.argv[1]))
    print(f"{sys.argv[1]} kills of {started} processes: nothing was lost")
