"""The commands that open the page."""

from functools import partial
from typing import TYPE_CHECKING, Annotated
from unicodedata import normalize

from typer import Option

from imgrove.algorithms.clustering import DEFAULT_METHOD
from imgrove.cli.options import (
    Column,
    Folder,
    Hints,
    K,
    Method,
    Name,
    Store,
    Strategy,
    Trust,
    Using,
    Weight,
    Where,
    given,
    open_library,
    read_labels,
    say,
    update,
)

if TYPE_CHECKING:
    from imgrove.library import Library

FIRST_SAMPLE = 1000  # files, from which the first clusters are made while the rest are read

Port = Annotated[int, Option(min=0, max=65535, help="0 takes any free port.")]
Browser = Annotated[bool, Option(help="Open the page in your browser.")]


def serve(
    folder: Folder = None,
    k: K = None,
    method: Method = DEFAULT_METHOD,
    name: Name = "default",
    using: Using = None,
    weight: Weight = None,
    strategy: Strategy = None,
    where: Where = None,
    hints: Hints = None,
    column: Column = None,
    trust: Trust = False,
    host: Annotated[str, Option(help="Listen here, not only on this machine.")] = "127.0.0.1",
    allow_host: Annotated[list[str] | None, Option(help="A proxy's host name.")] = None,
    store: Store = None,
    port: Port = 0,
    browser: Browser = True,
) -> None:
    """Index a folder, cluster it, and correct the clusters in your browser."""
    from imgrove.web.server import PageServer, listen

    listener, name = listen(port, host), name.strip()
    library, options = (
        open_library(folder, store, create=True),
        given(weight=weight, strategy=strategy),
    )
    known = {normalize("NFC", grouping) for grouping in library.groupings()}
    if is_new := normalize("NFC", name) not in known:
        library.check_cluster(k, method, name, hints=hints, **options)
    elif given(k=k, using=using, where=where, hints=hints) or options or method != DEFAULT_METHOD:
        say(f"Reopening {name!r} as it is. For other options, give another --name.")
    server = PageServer(library, name, listener, allow_host or ())

    def cluster(opened: "Library") -> None:
        labels = None if hints is None else read_labels(opened, hints, column)
        opened.cluster(k, method, name, using, 0, where, labels, trust=trust, **options)

    # Labels and filters are about the whole folder, so with those there is no early sample.
    sample = 0 if hints or where else max(FIRST_SAMPLE, 10 * (k or 0))
    index = partial(update, features=[using] if using else None)
    server.work.start(index, cluster if is_new else None, sample, on_failure=server.stop)
    say("Stop with Ctrl+C.")
    print(server.address, flush=True)
    server.run(open_browser=browser)
    if server.work.fatal:
        raise server.work.fatal


def demo(store: Store = None, port: Port = 0, browser: Browser = True) -> None:
    """Draw 320 coloured shapes and serve them. Teach it to sort by colour, or by shape."""
    from imgrove.demo import SHAPES, draw_collection
    from imgrove.store.places import data_home

    folder = data_home() / "demo"
    draw_collection(folder)
    known = "default" in open_library(folder, store, create=True).groupings()
    serve(folder, None if known else len(SHAPES), store=store, port=port, browser=browser)
