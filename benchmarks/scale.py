"""Times features through Python, HTTP and the command line, on stored libraries of several sizes.

Those of `--vectors` have plankton's vectors, resampled with noise, and no pictures.
"""

import shutil
import subprocess
import sys
import tempfile
from itertools import count
from pathlib import Path

import httpx
import numpy as np
import psutil
from common import arguments, in_own_process, labelled, timed
from million import K, resampled

from imgrove import Library

from helpers import imgrove, serving

# What is derived from the vectors is deleted before each way starts, so it times a first use.
ONCE = ("first clustering", "first nearest", "duplicates", "export")
WITH_PICTURES = ("update", "duplicates", "nearest to a file")
names = count()


def best(function, repeats=3):
    return min(timed(function)[1] for _ in range(repeats))


def run_all(library, features, command_line=False):
    for cache in library.store.rglob("*.npz"):
        if "first clustering" in features or cache.stem not in ("tree", "codes"):
            cache.unlink()
    return {
        name: best(feature, 1 if name in ONCE or command_line else 3)
        for name, feature in features.items()
        if library.folder or name not in WITH_PICTURES
    }


def through_python(store, k):
    library, kept = Library.load(store), {}

    def grouping():
        return kept.get("grouping") or kept.setdefault("grouping", library.grouping())

    def one_round():
        [card] = grouping().review(1)
        grouping().correct({card.cluster: card.images})

    def feedback():
        search = kept.get("search") or kept.setdefault("search", library.search(5))
        hits = [hit.id for hit in search.next(24)]
        search.mark(hits[:12], hits[12:])

    features = {
        "first clustering": lambda: library.cluster(k),
        "open": lambda: Library.load(store).grouping().clusters(),
        "update": library.update,
        "round": one_round,
        "round and browse": lambda: (one_round(), grouping().members(0)),
        "split and undo": lambda: (grouping().split(1), grouping().undo()),
        "merge and undo": lambda: (grouping().merge(1, 2), grouping().undo()),
        "suggestions": lambda: (grouping().suggestions(4), grouping().levels()),
        "audit": lambda: grouping().audit(),
        "counts": lambda: grouping().counts(),
        "first nearest": lambda: library.nearest(5),
        "nearest": lambda: library.nearest(6),
        "nearest to a file": lambda: library.nearest(library.paths(5)[0]),
        "feedback": feedback,
        "duplicates": library.duplicates,
        "export": lambda: grouping().export(store.parent / f"{next(names)}.csv"),
        "backup": lambda: library.backup(store.parent / f"{next(names)}.imgrove"),
    }
    return run_all(library, features)


def resident(when, server):
    held, mapped = (getattr(server.memory_info(), kind) / 1e9 for kind in ("rss", "shared"))
    print(f"{when}, the server holds {held:.2f} GB, {mapped:.2f} GB of it mapped from files.")


def through_http(store, k):
    with serving("serve", "--store", store) as address, httpx.Client(timeout=900) as client:
        found = {}

        def call(route, body=None):
            verb = "GET" if body is None else "POST"
            return client.request(verb, f"{address}api/{route}", json=body).raise_for_status()

        def one_round():
            [card] = call("cards", {"besides": []}).json()
            call("correct", {"belongs": {card["cluster"]: card["images"]}})

        def nearest():
            call("searches", {"like": [5], "method": "nearest"})

        def feedback():
            found.update(found or call("searches", {"like": [5]}).json())
            hits = [hit["id"] for hit in found["hits"]]
            marks = {"relevant": hits[:12], "irrelevant": hits[12:]}
            found.update(call(f"searches/{found['key']}", marks).json())

        times = {"open": best(lambda: (call("clusters"), call("overview")), 1)}
        times["round"] = best(one_round, 10)
        [server] = [own for own in psutil.Process().children() if "serve" in own.cmdline()]
        resident("While a person corrects", server)
        features = {
            "round and browse": lambda: (one_round(), call("members", {"cluster": 0})),
            "split and undo": lambda: (call("split", {"cluster": 1}), call("undo", {})),
            "merge and undo": lambda: (call("merge", {"kept": 1, "absorbed": 2}), call("undo", {})),
            "suggestions": lambda: call("overview"),
            "audit": lambda: call("audit"),
            "counts": lambda: call("download/counts.csv"),
            "first nearest": nearest,
            "nearest": nearest,
            "feedback": feedback,
            "duplicates": lambda: call("duplicates"),
            "export": lambda: call("download/clusters.csv"),
            "backup": lambda: call("download/backup.imgrove"),
        }
        times |= run_all(Library.load(store), features)
        resident("After all the rest", server)
        return times


def through_commands(store, k):
    def run(*words):
        imgrove(*words, "--store", store, check=True)

    library = Library.load(store)
    features = {
        "first clustering": lambda: run("cluster", "-k", k, "--name", "commands"),
        "open": lambda: run("status"),
        "update": lambda: run("index"),
        "counts": lambda: run("counts"),
        "nearest to a file": lambda: run("search", "--like", library.paths(5)[0]),
        "duplicates": lambda: run("duplicates"),
        "export": lambda: run("export", store.parent / f"{next(names)}.csv"),
        "backup": lambda: run("backup", store.parent / f"{next(names)}.imgrove"),
    }
    return run_all(library, features, command_line=True)


def store_vectors(store, base, classes, size, width):
    """Through a file, since the largest does not fit in memory twice."""
    if width != base.shape[1]:
        base = base @ np.random.default_rng(0).standard_normal((base.shape[1], width), np.float32)
        base /= np.linalg.norm(base, axis=1, keepdims=True)
    mapped = np.lib.format.open_memmap(store.parent / "given.npy", "w+", np.float32, (size, width))
    Library.from_vectors(resampled(base, classes, size, mapped)[0], store)
    (store.parent / "given.npy").unlink()


def measure(title, fill, k):
    print(f"\n{title}, k = {k}", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        fill(store := Path(scratch) / "store")
        ways = [way(store, k) for way in (through_python, through_http, through_commands)]
    print(f"{'ms':20}{'Python':>10}{'HTTP':>10}{'command':>10}")
    for name in ways[0]:
        cells = [f"{1000 * way[name]:10.0f}" if name in way else " " * 10 for way in ways]
        print(f"{name:20}{''.join(cells)}", flush=True)


def start_up(library):
    def python(*words):
        command = [sys.executable, *map(str, words)]
        return best(lambda: subprocess.run(command, check=True, capture_output=True), 5)

    peer, query = python("-c", "import sklearn"), library.paths(0)[0]
    print(f"import sklearn: {peer:.2f} s")
    for words in ["--help"], ["search", "--store", library.store, "--like", query]:
        seconds = python("-m", "imgrove", *words)
        print(f"imgrove {words[0]}: {seconds:.2f} s, {seconds / peer:.2f} of that")


def main(args):
    (wang, _), (plankton, classes) = labelled(args, "wang"), labelled(args, "plankton")
    with tempfile.TemporaryDirectory() as scratch:  # loads the kernels
        through_python(shutil.copytree(wang.store, Path(scratch) / "store"), 10)
    if not args.vectors:
        start_up(plankton)
        for library, k in (wang, 10), (plankton, K):
            measure(library.folder.name, lambda to, own=library: shutil.copytree(own.store, to), k)
    for size, width, k in args.vectors or [(100_000, 1024, 1000), (1_000_000, 384, K)]:
        made = np.array(plankton.vectors()), classes, size, width
        measure(
            f"{size:,} x {width}", lambda to, made=made: in_own_process(store_vectors, to, *made), k
        )


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument(
        "--vectors", type=int, nargs=3, action="append", metavar=("SIZE", "WIDTH", "K")
    )
    main(parser.parse_args())
