"""The commands that open the page."""

from typing import Annotated

from typer import Option

from imgrove.cli.options import (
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
    say,
    update,
)
from imgrove.clustering import DEFAULT_METHOD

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
    trust: Trust = False,
    host: Annotated[str, Option(help="Listen here, not only on this machine.")] = "127.0.0.1",
    allow_host: Annotated[list[str] | None, Option(help="A proxy's host name.")] = None,
    store: Store = None,
    port: Port = 0,
    browser: Browser = True,
) -> None:
    """Index a folder, cluster it, and correct the clusters in your browser."""
    from imgrove.web.server import PageServer, listen

    with listen(
        port, host
    ) as listener:  # first, so that a busy port does not show only after indexing
        library = open_library(folder, store, create=True)
        is_new = name.strip() not in library.groupings()
        options = given(weight=weight, strategy=strategy)
        if is_new:
            library.check_cluster(k, method, name, **options)
        if library.folder and (folder or library.folder.is_dir()):
            update(library, [using] if using else None)
        if is_new:
            say("Clustering. The first run after installing also compiles, which takes a while.")
            library.cluster(k, method, name, using, 0, where, hints, trust=trust, **options)
        elif k is not None or method != DEFAULT_METHOD or using or options:
            say(f"Reopening {name!r} as it is. For other options, give another --name.")
        library.grouping(name).clusters()
        say("Your work is saved as you go. Stop with Ctrl+C.")
        server = PageServer(library, name.strip(), listener, allow_host or ())
        print(server.address, flush=True)
        server.run(open_browser=browser)


def demo(store: Store = None, port: Port = 0, browser: Browser = True) -> None:
    """Draw 320 coloured shapes and serve them. Teach it to sort by colour, or by shape."""
    from imgrove.demo import SHAPES, draw_collection
    from imgrove.store.places import data_home

    folder = data_home() / "demo"
    draw_collection(folder)
    known = "default" in open_library(folder, store, create=True).groupings()
    serve(folder, None if known else len(SHAPES), store=store, port=port, browser=browser)
