"""The commands that index and cluster."""

from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Annotated

from typer import Option

from imgrove.algorithms.clustering import DEFAULT_METHOD
from imgrove.base.errors import InputError
from imgrove.cli.options import (
    Column,
    Folder,
    Hints,
    Json,
    K,
    Method,
    Name,
    Store,
    Strategy,
    Trust,
    Using,
    Weight,
    Where,
    as_records,
    given,
    open_library,
    read_labels,
    show,
    update,
)


def index(
    folder: Folder = None,
    features: Annotated[list[str] | None, Option(help="A feature space to add.")] = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="A Dask scheduler to run on.")
    ] = None,
    allow_empty: Annotated[
        bool, Option("--allow-empty", help="Go on though the folder has lost all its images.")
    ] = False,
    store: Store = None,
    as_json: Json = False,
) -> None:
    """Index the images that are new or have changed."""
    library = open_library(folder, store, create=True)
    with _executor(scheduler) as executor:
        report = update(library, features, executor=executor, allow_empty=allow_empty)
    result = report._asdict() | {
        "images": len(library),
        "unreadable": as_records(report.unreadable),
    }
    line = f"{len(library):,} images, {report.added:,} new; {len(report.unreadable):,} unreadable"
    show(result, [line], as_json)


def cluster(
    folder: Folder = None,
    k: K = None,
    method: Method = DEFAULT_METHOD,
    using: Using = None,
    name: Name = "default",
    classes: Annotated[
        list[str] | None, Option("--class", help="A class name to start from; repeat it.")
    ] = None,
    where: Where = None,
    hints: Hints = None,
    column: Column = None,
    trust: Trust = False,
    seed: int = 0,
    weight: Weight = None,
    strategy: Strategy = None,
    store: Store = None,
    as_json: Json = False,
) -> None:
    """Index a folder, sort it into clusters, and list them: id, images, a typical file."""
    library = open_library(folder, store, create=True)
    options = given(weight=weight, strategy=strategy)
    library.check_cluster(k, method, name, seed, hints=hints, **options)
    if folder:
        update(library, [using] if using else None)
    labels = None if hints is None else read_labels(library, hints, column)
    clusters = library.cluster(
        k, method, name, using, seed, where, labels, trust=trust, classes=classes or None, **options
    ).clusters()
    rows = [
        {
            "cluster": c.id,
            "images": c.size,
            "prototype": [*library.paths(c.prototype), c.prototype][0],
        }
        | ({"name": c.name} if c.name else {})
        for c in clusters
    ]
    show(rows, ([*row.values()] for row in rows), as_json)


@contextmanager
def _executor(scheduler: str | None) -> Iterator[Executor | None]:
    if scheduler is None:
        yield None
        return
    if not find_spec("distributed"):
        raise InputError("--scheduler needs one more package: pip install distributed")
    from distributed import Client

    with Client(scheduler, timeout=15) as client:
        yield client.get_executor(pure=False)
