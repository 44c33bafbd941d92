"""Times features through Python, HTTP and the command line, on stored libraries of several sizes.

The vectors are plankton's, resampled with noise. Each timing is the best of its repeats.
"""

import subprocess
import sys
import tempfile
from itertools import count
from pathlib import Path

import httpx
import psutil
from common import arguments, in_own_process, labelled, timed
from million import K, resampled

from imgrove import Library

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
from helpers import imgrove, serving

REPEATS = 3
FEATURES = ["cluster", "open", "round", "browse", "nearest", "feedback", "export"]


def best(function, repeats=REPEATS):
    return min(timed(function)[1] for _ in range(repeats))


def through_python(store, k, new_file):
    library = Library.load(store)
    times = {"cluster": best(lambda: library.cluster(k), 2)}
    times["open"] = best(lambda: Library.load(store).grouping().clusters())
    grouping, search = library.grouping(), library.search(5)

    def one_round():
        [card] = grouping.review(1)
        grouping.correct({card.cluster: card.images})

    def feedback():
        hits = [hit.id for hit in search.next(24)]
        search.mark(hits[:12], hits[12:])

    return times | {
        "round": best(one_round),
        "browse": best(lambda: grouping.members(0)),
        "nearest": best(lambda: library.nearest(5)),
        "feedback": best(feedback),
        "export": best(lambda: grouping.export(new_file()), 1),
    }


def through_http(store):
    with serving("serve", "--store", store) as address, httpx.Client(timeout=600) as client:

        def call(route, body=None):
            verb = "GET" if body is None else "POST"
            return client.request(verb, f"{address}api/{route}", json=body).raise_for_status()

        def one_round():
            [card] = call("cards", {"besides": []}).json()
            call("correct", {"belongs": {card["cluster"]: card["images"]}})

        def feedback():
            hits = [hit["id"] for hit in found["hits"]]
            marks = {"relevant": hits[:12], "irrelevant": hits[12:]}
            found.update(call(f"searches/{found['key']}", marks).json())

        times = {
            "open": best(lambda: (call("clusters"), call("overview")), 1),
            "round": best(one_round, 10),
            "browse": best(lambda: call("members", {"cluster": 0})),
        }
        [server] = [own for own in psutil.Process().children() if "serve" in own.cmdline()]
        memory = server.memory_info()
        print(
            f"The server holds {memory.rss / 1e9:.2f} GB while a person corrects, "
            f"{memory.shared / 1e9:.2f} GB of it mapped from files."
        )
        found = call("searches", {"like": [5]}).json()
        return times | {
            "nearest": best(lambda: call("searches", {"like": [5], "method": "nearest"})),
            "feedback": best(feedback),
            "export": best(lambda: call("download/clusters.csv"), 1),
        }


def through_commands(store, k, new_file):
    def run(*words):
        imgrove(*words, "--store", store, check=True)

    return {
        "cluster": best(lambda: run("cluster", "-k", k, "--name", new_file().stem), 1),
        "open": best(lambda: run("status"), 1),
        "export": best(lambda: run("export", new_file()), 1),
    }


def store_vectors(store, *collection):
    Library.from_vectors(resampled(*collection)[0], store)


def measure(store, k):
    names = count()

    def new_file():
        return store.parent / f"file{next(names)}.csv"

    ways = [through_python(store, k, new_file), through_http(store)]
    ways.append(through_commands(store, k, new_file))
    print(f"{'ms':10}{'Python':>10}{'HTTP':>10}{'command':>10}")
    for name in FEATURES:
        cells = [f"{1000 * way[name]:10.1f}" if name in way else " " * 10 for way in ways]
        print(f"{name:10}{''.join(cells)}", flush=True)


def start_up(library):
    def python(*words):
        command = [sys.executable, *map(str, words)]
        return best(lambda: subprocess.run(command, check=True, capture_output=True), 5)

    peer, query = python("-c", "import sklearn"), library.paths(0)[0]
    print(f"import sklearn: {peer:.2f} s")
    for words in ["--help"], ["search", "--store", library.store, "--like", query]:
        seconds = python("-m", "imgrove", *words)
        print(f"imgrove {words[0]}: {seconds:.2f} s, {seconds / peer:.2f} of that")


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--sizes", type=int, nargs="*", default=[1000, 30_000, 1_000_000])
    parser.add_argument("-k", type=int, default=K)
    args = parser.parse_args()
    plankton, classes = labelled(args, "plankton")
    start_up(plankton)
    for size in args.sizes:
        print(f"\n{size:,} vectors")
        with tempfile.TemporaryDirectory() as scratch:
            store = Path(scratch) / "store"
            in_own_process(store_vectors, store, plankton.vectors(), classes, size)
            measure(store, args.k)
