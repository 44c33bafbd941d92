"""The commands that do one thing and print the result."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from imgrove.cli.options import (
    Folder,
    Json,
    K,
    Method,
    Name,
    Store,
    Strategy,
    Using,
    Weight,
    as_records,
    given,
    open_library,
    show,
    update,
)
from imgrove.clustering import DEFAULT_METHOD
from imgrove.errors import InputError


def index(
    folder: Folder = None,
    features: Annotated[list[str] | None, Option(help="A feature space to add.")] = None,
    store: Store = None,
    as_json: Json = False,
) -> None:
    """Index the images that are new or have changed."""
    library = open_library(folder, store, create=True)
    report = update(library, features)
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
    seed: int = 0,
    weight: Weight = None,
    strategy: Strategy = None,
    store: Store = None,
    as_json: Json = False,
) -> None:
    """Index a folder, sort it into clusters, and list them: id, images, a typical file."""
    library = open_library(folder, store, create=True)
    options = given(weight=weight, strategy=strategy)
    library.check_cluster(k, method, name, seed, **options)
    if folder:
        update(library, [using] if using else None)
    clusters = library.cluster(
        k, method, name, using, seed, classes=classes or None, **options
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
    show(rows, ("\t".join(map(str, row.values())) for row in rows), as_json)


def export(
    paths: Annotated[
        list[Path],
        Argument(metavar="[FOLDER] DEST", help="The folder of images, and what to write."),
    ],
    format: Annotated[
        str | None, Option(help="csv or folders. Default: csv if DEST ends in .csv.")
    ] = None,
    name: Name = "default",
    store: Store = None,
    as_json: Json = False,
) -> None:
    """Write a grouping as a table, or as one folder of copies for each cluster."""
    *folders, destination = paths
    if len(folders) > 1 or not (folders or store):
        raise InputError("Give the folder of images, or --store, and then one destination.")
    library = open_library(folders[0] if folders else None, store)
    files = library.grouping(name).export(destination, format)
    show(
        {"files": files, "destination": destination}, [f"{files:,} files in {destination}"], as_json
    )


def status(folder: Folder = None, store: Store = None, as_json: Json = False) -> None:
    """Describe a library: its images, feature spaces, groupings and unreadable files."""
    library = open_library(folder, store)
    groupings = [library.grouping(name) for name in library.groupings()]
    facts = {
        "folder": library.folder,
        "store": library.store,
        "images": len(library),
        "files": library.file_count(),
    }
    unreadable = library.unreadable()
    lines = [f"{name}: {value}" for name, value in facts.items() if value is not None]
    lines.append(f"features: {', '.join(library.features) or 'none'}")
    summaries = []
    for grouping in groupings:
        rounds, confirmed = grouping.rounds, len(grouping.confirmed())
        summaries.append(
            {
                "name": grouping.name,
                "method": grouping.method,
                "rounds": rounds,
                "confirmed": confirmed,
            }
        )
        lines.append(
            f"grouping {grouping.name}: {grouping.method}, {rounds} rounds, {confirmed} confirmed"
        )
    lines += [f"unreadable: {path}: {reason}" for path, reason in unreadable]
    rest = {
        "features": library.features,
        "groupings": summaries,
        "unreadable": as_records(unreadable),
    }
    show(facts | rest, lines, as_json)
